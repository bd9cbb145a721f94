"""What a chat keeps of its turns, with a model that says only "done"."""

import asyncio
import json

import pytest

from doctor.runtime.app_server.failures import failure_in_words
from doctor.runtime.catalog.items import kind_of
from tests.support.chats import operating, refused, requests_ending_in, text_of
from tests.support.codex import eventually, free_port
from tests.support.gateway import Account
from tests.support.mock_provider import config_toml


def replayed(events):
    """The items that a client has after these events."""
    items = {}
    for event in events:
        if event["type"] == "item":
            items[event["id"]] = dict(event["item"])
        elif event["type"] == "text":
            item = items[event["id"]]
            item["text"] = item.get("text", "") + event["text"]
        else:
            del items[event["id"]]
    return sorted(items.values(), key=lambda item: item["order"])


async def test_commands_answers_and_failures_outlast_a_restart(world):
    async with world.serving() as gateway, operating(gateway) as operator:
        key = await operator.create(cwd=str(world.work))
        for command, decision in (("echo $((6 * 7)); exit 3", "allow-once"), ("touch no", "deny")):
            run_id = await operator.start(key, f"SHELL {command}")
            await operator.decide(decision)
            assert await operator.reply(run_id) == "done"
        run_id = await operator.start(key, "ASK Which colour?")
        question = {"id": (await operator.waiting("questions"))["id"]}
        for nothing in ([], [""], [" "]):
            with refused("BAD_ANSWER"):
                answers = {"answers": {"choice": nothing}}
                await operator.call("question.resolve", question | {"answers": answers})
        answers = {"answers": {"choice": ["blue"]}}
        await operator.call("question.resolve", question | {"answers": answers})
        await operator.reply(run_id)
        await operator.run(key, "FAIL")
        await eventually(lambda: "scripted" in json.dumps(operator.seen("chat.event")))
        pushed = operator.seen("chat.event")

    operator = await world.operator()
    items = await operator.items(key)

    asked = ["userMessage", "toolResult", "decision", "agentMessage", "turn"]
    assert [kind_of(item) for item in items[:5]] == asked
    ran, allowed, refused_, denied = items[1], items[2], items[6], items[7]
    assert (ran["text"], ran["raw"]["exitCode"]) == ("42\n", 3)
    assert "6 * 7" in ran["raw"]["command"] and "touch no" in refused_["raw"]["command"]
    assert allowed["text"].startswith("Allowed by cli at 127.0.0.1.")
    assert (refused_["raw"]["status"], denied["raw"]["outcome"]) == ("declined", "denied")
    assert "Answered by cli at 127.0.0.1. Which colour? blue" in [i.get("text") for i in items]
    assert items[-1]["text"] == "The turn failed: scripted failure"
    whole = (await operator.call("chat.items", {"sessionKey": key}))["items"]
    assert sum("Model metadata" in item.get("text", "") for item in whole) == 1
    assert [each["prev"] for each in pushed[1:]] == [each["event"]["seq"] for each in pushed[:-1]]
    assert replayed(each["event"] for each in pushed) == whole
    newest = await operator.call("chat.items", {"sessionKey": key, "limit": 4})
    older = await operator.call("chat.items", {"sessionKey": key, "cursor": newest["nextCursor"]})
    assert older["items"] + newest["items"] == whole


async def test_retries_are_told_and_leave_no_halves(world, operator):
    key = await operator.create()

    assert await operator.say(key, "DROP 2 the whole answer") == "the whole answer"

    _, retry, answer, _ = await operator.items(key)
    assert retry["text"].startswith("Codex is trying again: Reconnecting... 2/5 (stream disc")
    assert answer["text"] == "the whole answer"
    shown = ""
    for delta in operator.seen("chat", state="delta"):
        shown = ("" if delta.get("replace") else shown) + delta["deltaText"]
    assert shown == "the whole answer"


async def test_a_provider_that_cannot_be_reached_is_told_at_once(world, operator):
    (world.agent_home / "config.toml").write_text(config_toml(f"http://127.0.0.1:{free_port()}/v1"))
    key = await operator.create()
    run_id = await operator.start(key, "hello")

    await eventually(lambda: "trying again" in json.dumps(operator.seen("chat")), 60)

    await operator.call("chat.abort", {"sessionKey": key})
    assert (await operator.ending(run_id))["state"] == "aborted"
    assert "Codex is trying again" in (await operator.items(key))[1]["text"]


async def test_a_home_without_a_login_is_named_until_it_has_one(world):
    toml = world.agent_home / "config.toml"
    toml.write_text(toml.read_text().replace("wire_api", "requires_openai_auth = true\nwire_api"))

    async def advice():
        async with world.serving() as gateway, operating(gateway) as operator:
            key = await operator.create()
            await operator.run(key, "hello")
            return [item["text"] for item in await operator.items(key) if "login" in item["text"]]

    (notice,) = await advice()
    assert notice.endswith(f"CODEX_HOME={world.agent_home} codex login")
    (world.agent_home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": "made-up"}))
    assert await advice() == []


async def test_a_question_that_a_stop_overtook_is_kept(operator):
    key = await operator.create()
    await operator.start(key, "ASK Which colour?")
    await operator.waiting("questions")

    await operator.call("chat.abort", {"sessionKey": key})

    await eventually(lambda: "withdrawn" in json.dumps(operator.seen("chat.event")))
    (kept,) = (item for item in await operator.items(key) if kind_of(item) == "decision")
    assert kept["text"].startswith("Not answered here") and "Which colour?" in kept["text"]


async def test_text_that_was_sent_outlasts_a_killed_gateway(world):
    account = Account(world.folder, world.home)
    account.configure(supervision={"enabled": True})
    with account.serve() as gateway:
        async with operating(gateway) as operator:
            key = await operator.continue_(world.source)
            await operator.start(key, "STREAM 2000 0.05")
            await eventually(lambda: operator.seen("chat", state="delta")[2:], 60)
            gateway.process.kill()
            await asyncio.to_thread(gateway.process.wait)
    shown = "".join(delta["deltaText"] for delta in operator.seen("chat", state="delta"))

    *_, asked, reply = (await (await world.operator()).while_idle(key))["messages"]

    assert text_of(reply).startswith(shown) and "cut short" in asked["errorMessage"]


async def test_messages_that_a_stop_cancelled_can_be_sent_again_once(operator, provider):
    key = await operator.create()
    # The provider remembers other tests' messages, so this one is unlike theirs.
    running = await operator.start(key, "SLOW 67")
    for text in ("cancelled one", "cancelled two"):
        await operator.start(key, text, text)
    await eventually(lambda: requests_ending_in(provider, "SLOW 67"), 60)
    await operator.call("chat.abort", {"sessionKey": key})
    await operator.ending(running)
    assert (await operator.items(key))[-1]["raw"]["cancelled"]
    assert (await operator.send(key, "cancelled two", "cancelled two"))["status"] == "aborted"

    again = {"sessionKey": key, "message": "cancelled two", "idempotencyKey": "cancelled two"}
    for status in ("started", "in_flight"):
        assert (await operator.call("chat.send", again | {"again": True}))["status"] == status
    assert await operator.say(key, "/codex resend") == "Messages sent again: 1."

    await operator.while_idle(key)
    texts = await operator.texts(key)
    assert texts[:5] == ["SLOW 67", "cancelled two", "done", "cancelled one", "done"]
    assert len(requests_ending_in(provider, "cancelled two")) == 1


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ('{"error": {"message": "No quota.", "code": 4}}', "No quota."),
        ('status 401: {"detail": "Log in."}, url: x', "status 401: Log in., url: x"),
        ('{"error": "Busy."}', "Busy."),
        ("a {brace} alone", "a {brace} alone"),
        ('{"code": 7}', '{"code": 7}'),
    ],
)
def test_a_providers_json_becomes_words(message, words):
    assert failure_in_words({"message": message}) == words
