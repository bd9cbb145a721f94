import pytest
from markdown_it import MarkdownIt

from tests.support.chats import refused, requests_ending_in
from tests.support.codex import eventually
from tests.support.nodes import simulated_node


async def test_a_locked_chat_refuses_every_way_out(world, operator):
    key = await operator.continue_(world.source)
    for _ in ("pending", "bound"):
        before = await operator.history(key)
        for command in (
            *("/new", "/reset", "/model other", "/codex model other", "/CODEX bind"),
            *(f"/codex resume {world.sources[1]}", "/codex detach", " /codex unbind"),
        ):
            with refused("LOCKED"):
                await operator.send(key, command)
        for method, params in (("patch", {"model": "other"}), ("reset", {}), ("delete", {})):
            with refused("LOCKED"):
                await operator.call(f"sessions.{method}", {"key": key, **params})
        assert await operator.history(key) == before
        await operator.say(key, "hello")

    assert "mock-model" in await operator.say(key, "/codex model")
    assert world.source in await operator.say(key, "/codex threads")
    assert await operator.say(key, "/codex fast on") == "Fast mode is on."
    assert "never" in await operator.say(key, "/codex permissions yolo")
    await operator.say(key, "faster")
    turn = world.sent("turn/start")[-1]
    assert (turn["serviceTier"], turn["approvalPolicy"]) == ("priority", "never")
    assert len(world.sent("turn/start")) == 3


@pytest.mark.parametrize("supervision", [False, True])
@pytest.mark.echo
async def test_an_ordinary_chat_runs_in_the_agents_home(world, operator, supervision):
    world.change(tools=supervision, catalog=supervision)

    assert await operator.say("main", "hello") == "echo: hello"

    thread_id = (await operator.session("agent:main:main"))["threadId"]
    assert list(world.agent_home.rglob(f"*{thread_id}.jsonl"))
    assert not world.sent("thread/start")


async def test_an_ordinary_chat_changes_its_model_and_its_thread(world, operator, provider):
    key, rival = await operator.create(), await operator.create()
    await operator.say(key, "/codex model picked")
    await operator.say(key, "on the first thread")
    assert provider.requests[-1]["model"] == "picked"
    first = (await operator.session(key))["threadId"]
    with refused("BOUND"):
        await operator.send(rival, f"/codex resume {first}")
    with refused("NOT_FOUND"):
        await operator.send(rival, f"/codex resume {world.source}")

    await operator.say(key, f"/codex bind --cwd '{world.work}' --model bound")
    await operator.say(key, "on the second thread")
    (request,) = requests_ending_in(provider, "on the second thread")
    assert request["model"] == "bound" and str(world.work) in str(request)
    assert "on the first thread" not in str(request)
    assert first in await operator.say(key, "/codex threads")
    await operator.say(key, f"/codex resume {first}")
    await operator.say(key, "back again")
    assert "on the first thread" in str(requests_ending_in(provider, "back again"))

    await operator.say(key, "/new")
    assert len(await operator.texts(key)) == 2
    assert (await operator.session(key))["binding"] == "pending"
    await operator.start(key, "SLOW 60")
    with refused("CHAT_BUSY"):
        await operator.call("sessions.delete", {"key": key})
    await operator.say(key, "/codex stop")
    await operator.while_idle(key)
    await operator.call("sessions.delete", {"key": key})
    assert [each["key"] for each in (await operator.call("sessions.list", {}))["sessions"]] == [
        rival
    ]


async def test_a_reply_keeps_what_was_typed_as_text(operator):
    reply = await operator.say("main", "/model <b>x</b>[a](http://example.invalid)")

    html = MarkdownIt().render(reply)
    assert "&lt;b&gt;x&lt;/b&gt;[a]" in html and "<a" not in html


async def test_commands_that_do_not_exist_reach_no_model(world, operator):
    key = await operator.create()
    for command in ("continue x", "archive x", "resume", "bind --cwd", "bind 'x", "fast maybe"):
        with refused("BAD_COMMAND"):
            await operator.send(key, f"/codex {command}")
    assert await operator.texts(key) == []
    assert "/codex resume THREAD" in await operator.say(key, "/codex")


async def test_a_nodes_cli_sessions_are_listed_but_not_continued(world):
    gateway = await world.serve()
    operator = await world.operator(gateway)
    row = {"status": "notLoaded", "archived": False, "name": "Title"}
    rows = [{**row, "threadId": f"from-{source}", "source": source} for source in ("cli", "vscode")]
    async with simulated_node(gateway, "approvals", rows=rows):
        (node,) = (await operator.call("node.list", {}))["nodes"]

        for name in (node["nodeId"], "approvals"):
            listing = await operator.say("main", f"/codex sessions --host {name}")
            assert "from-cli" in listing and "from-vscode" not in listing
        with refused("READ_ONLY_HOST"):
            await operator.continue_("from-cli", f"node:{node['nodeId']}")


@pytest.mark.echo
async def test_a_locked_chat_outlasts_retention_and_a_disabled_plugin(world, operator):
    key, ordinary = await operator.continue_(world.source), await operator.create()
    await operator.say(key, "one")
    with world.store.transaction() as sql:
        sql.execute("UPDATE chats SET updated_at = 0")
    enabled = world.settings
    world.change(plugin_active=False, catalog=False, tools=False)

    await world.serve()

    await eventually(lambda: not world.store.chats.get(ordinary))
    with refused("PLUGIN_DISABLED"):
        await operator.send(key, "two")
    with refused("LOCKED"):
        await operator.call("sessions.delete", {"key": key})
    assert (await operator.session(key))["refusal"]["reason"] == "PLUGIN_DISABLED"
    world.settings = enabled
    assert await operator.say(key, "two") == "echo: two"
