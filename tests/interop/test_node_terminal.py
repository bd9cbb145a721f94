"""A real Codex terminal on a node, supervised from the gateway."""

import asyncio
import json

import pytest

from tests.support.chats import refused
from tests.support.codex import eventually
from tests.support.daemon import ASKING, workstation
from tests.support.fleet import audit_of, hurry, paired
from tests.support.mock_provider import MockProvider
from tests.support.nodes import until

pytestmark = pytest.mark.interop


@pytest.fixture
def station(monkeypatch):
    hurry(monkeypatch)
    with MockProvider() as provider, workstation(provider.base_url) as station:
        yield station


async def asking(station, command):
    terminal = await asyncio.to_thread(station.terminal)
    await asyncio.to_thread(terminal.type, f"SHELL {command}")
    await asyncio.to_thread(terminal.wait_for, ASKING)
    return terminal


async def test_status_is_pushed_without_control(tmp_path, station):
    async with paired(tmp_path, station, allow_control=False, attach=True) as pair:
        assert await pair.rows() == {}
        await asking(station, "touch made")

        def waiting():
            pushed = pair.operator.seen("sessions.status", hostId=pair.host_id)
            return [each["session"] for each in pushed if each["session"].get("activeFlags")]

        row, *_ = await eventually(waiting)
        assert [*await pair.rows(status="waiting")] == [row["threadId"]]
        assert await pair.rows(status="idle") == {}
        assert row["threadId"] in await pair.operator.say("main", "/codex sessions --host Laptop")
        assert (await pair.operator.call("sessions.inbox", {}))["requests"] == []
        with refused("READ_ONLY_HOST"):
            where = {"hostId": pair.host_id, "threadId": row["threadId"]}
            await pair.operator.call("sessions.stop", where)


async def test_a_request_outlasts_a_lost_link_and_is_answered_once(tmp_path, station):
    async with paired(tmp_path, station, attach=True) as pair:
        terminal = await asking(station, "echo ran >> made")
        [request] = json.loads((await pair.run("inbox", "--json")).stdout)["requests"]
        assert (request["hostId"], request["hostLabel"]) == (pair.host_id, "Laptop")
        assert "on Laptop" in (await pair.run("inbox")).stdout
        await pair.operator.call("sessions.inbox", {})

        await pair.cut()
        assert pair.operator.seen("sessions.inbox.removed", requestId=request["requestId"])
        assert "Laptop: The node is not connected" in (await pair.run("inbox")).stdout
        assert "not connected" in (await pair.run("answer", request["requestId"], "allow")).stderr
        pair.operator.events.clear()
        await pair.mend()
        await eventually(lambda: pair.operator.seen("sessions.inbox.added"))
        assert ASKING in terminal.screen()

        assert (await pair.run("answer", request["requestId"], "allow")).exit_code == 0
        await eventually((station.work / "made").exists)
        assert (await pair.run("answer", request["requestId"], "allow")).exit_code == 1
        assert (station.work / "made").read_text() == "ran\n"
        for account in (pair.hub, station):
            assert [entry.action for entry in audit_of(account)] == ["approve"]


async def test_watch_steer_stop_and_search(tmp_path, station):
    async with paired(tmp_path, station, attach=True) as pair:
        terminal = await asyncio.to_thread(station.terminal)
        await asyncio.to_thread(terminal.type, "SLOW 300")
        [thread] = await until(lambda: pair.rows(status="active"))
        where, bystander = {"hostId": pair.host_id, "threadId": thread}, await pair.client()
        assert (await pair.operator.call("sessions.watch", where))["turnId"]

        def watched(type):
            return pair.operator.seen("sessions.watch.event", type=type, **where)

        host = "--host", pair.host_id
        assert (await pair.run("steer", thread[:13], "STREAM 600 0.1", *host)).exit_code == 0
        await eventually(lambda: watched("delta"))
        assert (await pair.run("stop", thread, *host)).exit_code == 0
        await eventually(lambda: watched("turnCompleted"))
        assert (await pair.run("stop", thread, *host)).exit_code == 1
        assert not bystander.seen("sessions.watch.event")
        assert thread in (await pair.run("search", "SLOW", *host, "--json")).stdout

        await pair.cut()
        assert watched("ended")[0]["reason"] == "NODE_OFFLINE"
        for account in (pair.hub, station):
            assert [e.action for e in audit_of(account)] == ["steer", "stop", "stop-refused"]
