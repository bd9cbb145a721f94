import asyncio
import json
import subprocess

import pytest

from doctor.runtime.chats import runner, threads
from doctor.runtime.store.events import EventTable
from tests.support.chats import operating, refused, requests_ending_in, text_of
from tests.support.codex import eventually, listening_codex, run_turn, start_turn, stdio
from tests.support.mock_provider import config_toml

STEPS = ("thread/fork", "thread/start", "thread/inject_items", "turn/start", "thread/unsubscribe")


@pytest.mark.echo
async def test_the_first_turn_forks_starts_injects_runs_and_disposes(world, operator, provider):
    before = world.rollout(world.source).read_bytes()
    key = await operator.continue_(world.source)
    mirrored = await operator.texts(key)

    assert await operator.say(key, "go on") == "echo: go on"

    assert [method for method in world.tap.methods if method in STEPS] == [*STEPS, STEPS[-1]]
    (fork,), (start,) = world.sent("thread/fork"), world.sent("thread/start")
    assert fork["threadId"] == world.source and fork["ephemeral"]
    assert not {"model", "modelProvider"} & fork.keys()
    assert (start["model"], start["modelProvider"]) == ("mock-model", "mock")
    assert (start["threadSource"], start["cwd"]) == ("appServer", world.threads[world.source].cwd)
    session = await operator.session(key)
    assert (session["binding"], session["model"]) == ("bound", "mock-model")
    own, fork_id = (each["threadId"] for each in world.sent("thread/unsubscribe"))
    assert own == session["threadId"] and fork_id not in (own, world.source)
    seen = [text_of(item) for item in requests_ending_in(provider, "go on")[-1]["input"]]
    assert [text for text in seen if text in mirrored] == mirrored
    assert world.rollout(world.source).read_bytes() == before
    assert not world.sent("thread/resume")
    assert await operator.texts(key) == [*mirrored, "go on", "echo: go on"]


async def test_codex_is_not_made_to_trust_the_folder(world, operator):
    subprocess.run(["git", "init", "-q", world.work], check=True)
    config = world.home / "config.toml"
    config.write_text(config.read_text() + "[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
    before = config.read_bytes()
    world.change(harness=world.settings.supervision, sandbox="workspace-write")
    key = await operator.create(cwd=str(world.work))

    await operator.say(key, "one")
    world.change(sandbox="read-only", approval_policy="never")
    await operator.say(key, "two")

    assert config.read_bytes() == before
    first, second = world.sent("turn/start")
    assert (first["approvalPolicy"], first["approvalsReviewer"]) == ("on-request", "user")
    assert first["sandboxPolicy"]["type"] == "workspaceWrite"
    assert first["sandboxPolicy"]["excludeSlashTmp"] is True
    assert (second["approvalPolicy"], second["sandboxPolicy"]["type"]) == ("never", "readOnly")


async def test_later_turns_name_no_model_and_accept_a_native_change(world, open_client, provider):
    async with world.serving() as gateway, operating(gateway) as operator:
        key = await operator.continue_(world.source)
        await operator.say(key, "one")
        thread_id = (await operator.session(key))["threadId"]
    native = await open_client(stdio(world.home))
    await native.request("thread/resume", {"threadId": thread_id, "model": "chosen-in-codex"})
    await run_turn(native, thread_id, "typed in Codex")
    await native.close()

    operator = await world.operator()
    await operator.say(key, "after the native change")

    assert requests_ending_in(provider, "after the native change")[0]["model"] == "chosen-in-codex"
    assert (await operator.session(key))["model"] == "chosen-in-codex"
    for params in (*world.sent("thread/resume"), *world.sent("turn/start")):
        assert not {"model", "modelProvider"} & params.keys()


async def test_a_failed_fork_leaves_the_branch_pending_and_the_message_retryable(
    world, operator, open_client, provider
):
    key = await operator.continue_(world.source)
    native = await open_client(stdio(world.home))
    await native.request("thread/archive", {"threadId": world.source})

    failure = await operator.run(key, "after a failed fork", "run-1")

    assert failure["retryable"] and "archived or deleted" in failure["errorMessage"]
    history = await operator.history(key)
    assert history["session"]["binding"] == "pending"
    assert history["messages"][-1]["retryable"]
    await native.request("thread/unarchive", {"threadId": world.source})
    assert (await operator.run(key, "after a failed fork", "run-1"))["state"] == "final"
    assert (await operator.texts(key)).count("after a failed fork") == 1
    assert len(requests_ending_in(provider, "after a failed fork")) == 1


async def test_a_failed_start_leaves_the_branch_pending_and_disposes_of_the_fork(
    world, operator, monkeypatch
):
    key = await operator.continue_(world.source)
    with monkeypatch.context() as patch:
        patch.setattr(threads, "THREAD_CONFIG", {"model_context_window": "no number"})
        failure = await operator.run(key, "hello", "run-1")

    assert failure["retryable"] and (await operator.session(key))["binding"] == "pending"
    assert [method for method in world.tap.methods if method in STEPS] == [*STEPS[:2], STEPS[-1]]
    assert (await operator.run(key, "hello", "run-1"))["state"] == "final"


@pytest.mark.echo
async def test_a_branch_never_moves_to_another_home(world, operator, provider):
    key = await operator.continue_(world.source)
    original = world.settings

    world.change(tools=False)
    with refused("SUPERVISION_DISABLED"):
        await operator.send(key, "hello")
    world.change(tools=True, supervision=original.harness)
    with refused("CONNECTION_CHANGED"):
        await operator.send(key, "hello")
    world.change(supervision=stdio(world.home, command="/nonexistent/codex"))
    assert (await operator.run(key, "hello"))["retryable"]

    assert not list(world.agent_home.rglob("rollout-*"))
    world.settings = original
    assert await operator.say(key, "hello") == "echo: hello"


async def test_a_binding_race_or_a_late_switch_stops_the_turn(world, operator, monkeypatch):
    key = await operator.continue_(world.source)
    pending = world.store.chats.get(key).binding
    rival = pending._replace(state="committed", thread_id="a-rival")
    meanwhile = [lambda: world.change(tools=False)]
    meanwhile.append(lambda: world.store.chats.swap_binding(key, pending, rival))
    read = EventTable.mirrored
    monkeypatch.setattr(EventTable, "mirrored", lambda *a: (meanwhile.pop(0)(), read(*a))[1])

    assert "Supervision is disabled" in (await operator.run(key, "hello"))["errorMessage"]
    assert world.store.chats.get(key).binding == pending
    world.change(tools=True)
    assert "changed meanwhile" in (await operator.run(key, "hello"))["errorMessage"]

    assert world.store.chats.get(key).binding == rival
    assert not world.sent("turn/start")


@pytest.mark.echo
async def test_a_repeated_key_runs_once_and_queued_messages_keep_their_order(operator, provider):
    key = await operator.create()
    await operator.start(key, "STREAM 3 0.05", "first")
    await operator.start(key, "queued once", "second")

    assert (await operator.send(key, "queued once", "second"))["status"] == "in_flight"
    with refused("KEY_REUSED"):
        await operator.send(key, "something else", "second")
    streamed = await operator.reply("first")
    await operator.reply("second")

    assert (await operator.send(key, "queued once", "second"))["status"] == "ok"
    assert len(requests_ending_in(provider, "queued once")) == 1
    expected = ["STREAM 3 0.05", streamed, "queued once", "echo: queued once"]
    assert await operator.texts(key) == expected
    events = operator.seen("chat", runId="first")
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    deltas = [event["deltaText"] for event in events if event["state"] == "delta"]
    assert len(deltas) == 3 and "".join(deltas) == streamed
    newest = await operator.history(key, limit=3)
    older = await operator.history(key, before=newest["messages"][0]["id"])
    assert (newest["hasMore"], older["hasMore"], len(older["messages"])) == (True, False, 1)


@pytest.mark.echo
async def test_abort_stops_the_turn_and_the_queue_and_keeps_the_text_so_far(
    operator, provider, monkeypatch
):
    monkeypatch.setattr(runner, "MAX_QUEUED", 1)
    key = await operator.create()
    running = await operator.start(key, "STREAM 2000 0.05")
    queued = await operator.start(key, "never run")
    with refused("QUEUE_FULL"):
        await operator.send(key, "one too many")
    (first, *_) = await eventually(lambda: operator.seen("chat", state="delta"))
    assert (await operator.history(key))["inFlightRun"]["text"].startswith(first["deltaText"])

    reply = await operator.call("chat.abort", {"sessionKey": key})

    assert reply == {"ok": True, "aborted": True, "runIds": [running, queued]}
    ending = await operator.ending(running)
    assert ending["state"] == (await operator.ending(queued))["state"] == "aborted"
    assert text_of(ending["message"]).startswith(first["deltaText"])
    assert not (await operator.call("chat.abort", {"sessionKey": key}))["aborted"]
    assert await operator.say(key, "and then") == "echo: and then"
    assert not requests_ending_in(provider, "never run")


@pytest.mark.echo
async def test_a_chat_goes_on_after_a_failed_model_request(world, operator):
    key = await operator.continue_(world.source)

    failure = await operator.run(key, "FAIL", "run-1")

    assert "scripted failure" in failure["errorMessage"] and "retryable" not in failure
    assert (await operator.send(key, "FAIL", "run-1"))["status"] == "error"
    assert await operator.say(key, "half \ud83d a character") == "echo: half ? a character"


async def test_two_processes_get_one_chat_and_take_turns(world, operator):
    other = await world.operator()
    keys = await asyncio.gather(*(each.continue_(world.source) for each in (operator, other) * 2))
    (key,) = set(keys)
    assert len(await other.texts(key)) == 6

    run_id = await operator.start(key, "SLOW 60")

    with refused("CHAT_BUSY"):
        await other.send(key, "me too")
    assert (await other.send(key, "SLOW 60", run_id))["status"] == "in_flight"
    assert (await other.session(key))["hasActiveRun"]


async def test_another_clients_turn_is_never_joined(world, open_client):
    with listening_codex(world.home) as connection:
        world.change(supervision=connection)
        operator = await world.operator()
        key = await operator.continue_(world.source)
        await operator.say(key, "one")
        thread_id = (await operator.session(key))["threadId"]
        native = await open_client(connection)
        await native.request("thread/resume", {"threadId": thread_id})
        await start_turn(native, thread_id, "SLOW 60")

        failure = await operator.run(key, "two")

        assert failure["retryable"] and "Another client" in failure["errorMessage"]


async def test_twenty_chats_run_turns_at_once(operator, provider):
    keys = [await operator.create() for _ in range(20)]
    runs = [await operator.start(key, "SLOW 99") for key in keys]

    await eventually(lambda: len(requests_ending_in(provider, "SLOW 99")) == 20, 90)

    for key, run_id in zip(keys, runs, strict=True):
        await operator.call("chat.abort", {"sessionKey": key})
        assert (await operator.ending(run_id))["state"] == "aborted"


async def test_a_changed_default_model_is_pointed_out(world, provider):
    async with world.serving() as gateway, operating(gateway) as operator:
        world.change(harness=world.settings.supervision)
        first = await operator.create()
        await operator.say(first, "one")
        source = (await operator.session(first))["threadId"]
        await operator.call("sessions.delete", {"key": first})
        (world.home / "config.toml").write_text(config_toml(provider.base_url, "newer-model"))
        key = await operator.continue_(source)

        await operator.say(key, "two")

        assert "ran on mock-model. Codex now chooses newer-model" in json.dumps(operator.events)
