import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from doctor.runtime.catalog.hosts import MAX_PAGE_BYTES
from doctor.runtime.fleet import node_host
from doctor.runtime.fleet.replies import page_in
from doctor.runtime.gateway import connection
from doctor.runtime.wire.errors import GatewayError
from tests.support.codex import eventually
from tests.support.gateway import ARCHIVE, READ, ask
from tests.support.nodes import node_hosts, row, simulated_node, success, until_status


def locator(node):
    return {"catalogId": "codex", "hostId": node.host_id, "threadId": row()["threadId"]}


def turns(*items):
    return {"data": [{"id": "turn", "items": list(items)}], "nextCursor": None}


async def reason_of(call):
    with pytest.raises(GatewayError) as refusal:
        await call
    return refusal.value.details["reason"]


def delivered(hub):
    events = (event for event in hub.events if event.name == "sessions.catalog.host")
    return [event.payload["catalog"]["hosts"][0]["label"] for event in events]


async def test_a_nodes_rows_hold_only_what_a_row_may(hub, operator):
    extras = {"preview": "secret", "path": "/secret", "sessionKey": "secret", "canArchive": True}
    rows = [
        row(1, status="active", activeFlags=["waitingOnApproval", 7], **extras),
        row(2, name=None, fallbackName="secret", status="offline", createdAt=10**400, cwd=["x"]),
        row(3, name="x" * 9000),
    ]

    async with simulated_node(hub, rows=rows) as node:
        [host] = await node_hosts(operator)

    first, second, third = host.pop("sessions")
    where = {"hostId": node.host_id, "nodeId": node.id, "kind": "node"}
    assert host == where | {"label": "Build box", "connected": True}
    read_only = {"canContinue": False, "canArchive": False}
    assert first == row(1, status="active", activeFlags=["waitingOnApproval"], **read_only)
    assert (second["name"], second["status"]) == ("Untitled session", "error")
    assert "createdAt" not in second and "secret" not in json.dumps(second)
    assert third["name"] == "x" * 500


async def test_an_unchanged_list_is_checked_once_and_a_changed_one_again(
    hub, operator, monkeypatch
):
    checked = []
    monkeypatch.setattr(node_host, "page_in", lambda *given: checked.append(1) or page_in(*given))

    async with simulated_node(hub) as node:
        assert await node_hosts(operator) == await node_hosts(operator)
        assert len(checked) == 1
        [waiting] = await node_hosts(operator, status="waiting")
        node.result = success({"sessions": [row(name="Renamed")]})
        [changed] = await node_hosts(operator)

    assert (waiting["sessions"], changed["sessions"][0]["name"]) == ([], "Renamed")


async def test_a_search_goes_to_the_node_and_is_held_to_titles(hub, operator):
    rows = [row(1), row(2, name=None, fallbackName="task 1"), row(3)]

    async with simulated_node(hub, rows=rows) as node:
        cursors = {node.host_id: "page-2"}
        [host] = await node_hosts(operator, search="TASK 1", limitPerHost=3, cursors=cursors)

    asked = json.loads(node.invocations[0]["paramsJSON"])
    assert asked == {"limit": 3, "cursor": "page-2", "searchTerm": "TASK 1"}
    assert [each["name"] for each in host["sessions"]] == ["Remote task 1"]


@pytest.mark.parametrize(
    ("method", "extra"),
    [(ARCHIVE, {"confirmNoOtherRunner": True}), ("sessions.catalog.continue", {})],
)
async def test_a_node_is_read_only(hub, operator, method, extra):
    async with simulated_node(hub) as node:
        assert await reason_of(operator.call(method, locator(node) | extra)) == "READ_ONLY_HOST"
        assert node.invocations == []


async def test_hosts_arrive_as_each_answers_and_the_reply_has_them_all(hub, operator):
    async with simulated_node(hub, "A, slow") as slow, simulated_node(hub, "B, quick"):
        result, slow.result = slow.result, None
        listing = asyncio.create_task(node_hosts(operator, progressId="p"))

        await eventually(lambda: "B, quick" in delivered(hub) and slow.invocations)
        assert "A, slow" not in delivered(hub) and not listing.done()
        await slow.reply(slow.invocations[0], result)

        hosts = [(host["label"], len(host["sessions"])) for host in await listing]
        assert hosts == [("A, slow", 1), ("B, quick", 1)]
        assert delivered(hub)[-1] == "A, slow"


async def test_the_first_reply_of_a_burst_is_sent_on_before_the_last_is_checked(
    hub, operator, monkeypatch
):
    def noting_progress(*arguments):
        sent_meanwhile.append(len(delivered(hub)))
        return page_in(*arguments)

    sent_meanwhile = []
    monkeypatch.setattr(node_host, "page_in", noting_progress)
    async with AsyncExitStack() as stack:
        for _ in range(10):
            await stack.enter_async_context(simulated_node(hub))
        ids = [host["hostId"] for host in await node_hosts(operator)]
        await node_hosts(operator, hostIds=ids, progressId="p", limitPerHost=9)

    assert sent_meanwhile[-1] > 0


async def test_a_node_that_hangs_fails_alone_and_recovers(hub, operator, monkeypatch):
    async with simulated_node(hub, "A") as hanging, simulated_node(hub, "B"):
        result, hanging.result = hanging.result, None
        with monkeypatch.context() as patch:
            patch.setattr(node_host, "LIST_SECONDS", 2)
            patch.setattr(node_host, "READ_SECONDS", 0.05)
            failed, healthy = await node_hosts(operator)
            assert await reason_of(operator.call(READ, locator(hanging))) == "HOST_TIMEOUT"

        assert (failed["error"]["code"], failed["sessions"]) == ("HOST_TIMEOUT", [])
        assert failed["connected"] and healthy["sessions"]
        assert (await hanging.reply(hanging.invocations[0], result))["ignored"]
        hanging.result = result
        assert all(host["sessions"] for host in await node_hosts(operator))


async def test_a_node_that_dies_in_mid_reply_fails_alone_and_recovers(hub, operator):
    async with simulated_node(hub, "A") as dying, simulated_node(hub, "B"):
        async with hub.socket() as socket:
            await ask(socket, "connect", dying.greeting(token=hub.token)(socket.challenge))
            listing = asyncio.create_task(node_hosts(operator))
            assert (await socket.receive_json())["event"] == "node.invoke.request"
            with socket.get_extra_info("socket").dup() as raw:
                # A masked text frame that announces 4,096 bytes, and the first few of them.
                raw.send(b"\x81\xfe\x10\x00\0\0\0\0" + b'{"type":"req",')
                raw.shutdown(2)
            failed, healthy = await listing

        assert (failed["error"]["code"], failed["connected"]) == ("NODE_OFFLINE", False)
        assert (failed["sessions"], len(healthy["sessions"])) == ([], 1)
        async with dying.connected(hub):
            assert all(host["sessions"] for host in await node_hosts(operator))
            changes = [event.payload for event in hub.events if event.name == "node.changed"]
            assert [(c["nodeId"], c["connected"]) for c in changes[-2:]] == [
                (dying.id, False),
                (dying.id, True),
            ]


async def test_a_node_that_sends_garbage_fails_alone_and_recovers(hub, operator):
    garbage = [
        {},
        {"ok": True},
        {"ok": True, "payloadJSON": "{"},
        {"ok": True, "payloadJSON": "[" * 100_000},
        {"ok": False, "error": {"code": ["x"], "message": "/home/secret"}},
        success([]),
        success({"sessions": [None]}),
        success({"sessions": [row(threadId="x" * 257)]}),
        success({"sessions": [row(archived=True)]}),
        success({"sessions": [row()] * 51}),
        success({"sessions": [], "nextCursor": "x" * 4097}),
    ]
    async with simulated_node(hub, "A") as node, simulated_node(hub, "B"):
        for result in garbage:
            node.result = {"payload": None, **result}
            failed, healthy = await node_hosts(operator)

            assert (failed["error"]["code"], failed["sessions"]) == ("NODE_INVOKE_FAILED", [])
            assert healthy["sessions"] and "secret" not in json.dumps(failed)

        node.result = {"ok": True, "payload": {"sessions": [row()]}}
        assert all(host["sessions"] for host in await node_hosts(operator))


async def test_a_transcript_that_clients_could_not_take_is_refused(hub, operator):
    item = {"id": "i", "type": "agentMessage", "text": "Hello"}
    async with simulated_node(hub) as node:
        for payload, reason in [
            (turns(item | {"n": float("inf")}), "NODE_INVOKE_FAILED"),
            (turns(item | {"n": json.loads("[" * 200 + "]" * 200)}), "NODE_INVOKE_FAILED"),
            ({"data": [{"items": []}]}, "NODE_INVOKE_FAILED"),
            (turns(item) | {"padding": "x" * MAX_PAGE_BYTES}, "PAGE_TOO_LARGE"),
        ]:
            node.result = success(payload)
            assert await reason_of(operator.call(READ, locator(node) | {"limit": 1})) == reason

        node.result = success(turns(item))
        assert (await operator.call(READ, locator(node)))["items"][0]["text"] == "Hello"


async def test_a_node_cannot_answer_for_another(hub, operator):
    async with simulated_node(hub, "A") as asked, simulated_node(hub, "B") as other:
        result, asked.result = asked.result, None
        listing = asyncio.create_task(node_hosts(operator, hostIds=[asked.host_id]))
        [invocation] = await eventually(lambda: asked.invocations)
        forged = success({"sessions": []})

        assert (await other.reply(invocation, forged))["ignored"]
        with pytest.raises(GatewayError, match="nodeId"):
            await other.reply(invocation, forged | {"nodeId": asked.id})
        await asked.reply(invocation, result)
        assert (await listing)[0]["sessions"]


async def test_a_node_that_stops_answering_pings_is_offline(hub, operator, monkeypatch):
    async with simulated_node(hub) as node:
        monkeypatch.setattr(connection, "TICK_SECONDS", 0.02)
        monkeypatch.setattr(connection, "SILENT_TICKS", 100)

    async with hub.socket(autoping=False) as socket:
        await ask(socket, "connect", node.greeting(token=hub.token)(socket.challenge))
        await until_status(operator, node.id, connected=False)
    async with node.connected(hub):
        await eventually(lambda: len(node.events) > 110)
        assert (await node_hosts(operator))[0]["sessions"]
