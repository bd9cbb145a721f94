import asyncio
import stat

import pytest

from doctor.findings import CannotRun
from doctor.runtime.fleet import fleet
from doctor.runtime.fleet.labels import labels_of
from doctor.runtime.fleet.pairings import Node
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.fleet.pending import EXPIRY_SECONDS, PendingDevices
from doctor.runtime.gateway.authentication import MAX_FAILURES
from doctor.runtime.gateway.discovery import join_token
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.node_commands import (
    CONTROL_CHATS,
    EVENTS_METHOD,
    LIST_THREADS,
    RESULT_METHOD,
)
from tests.support.codex import eventually
from tests.support.gateway import LIST, READ, ask, hosts_of, serving
from tests.support.nodes import (
    SCOPES,
    SimulatedNode,
    approve_commands,
    node_hosts,
    pending,
    simulated_node,
    until_status,
)
from tests.support.refusals import REFUSALS


@pytest.fixture
def pairings(tmp_path):
    """The gateway's file, as another process sees it."""
    return Pairings(tmp_path / ".openclaw/codex-doctor")


async def refusal_of(call):
    with pytest.raises(GatewayError) as refusal:
        await call
    return refusal.value.details


def read(operator, node):
    return operator.call(READ, {"catalogId": "codex", "hostId": node.host_id, "threadId": "t"})


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda refusal: refusal.name)
async def test_refusals_have_openclaws_codes(hub, refusal):
    await refusal.check(hub)


async def test_a_node_is_not_used_before_its_device_and_its_commands_are_approved(hub, operator):
    node = SimulatedNode()
    asked = [(await node.refusal(hub)).details["requestId"] for _ in range(2)]
    [request] = await pending(operator, "device")
    assert asked == [request["requestId"]] * 2
    assert (request["deviceId"], request["displayName"]) == (node.id, "Build box")

    await operator.call("device.pair.approve", {"requestId": request["requestId"]})
    async with node.connected(hub):
        assert await node_hosts(operator) == []
        assert (await refusal_of(read(operator, node)))["reason"] == "UNKNOWN_HOST"
        assert node.invocations == []

        await approve_commands(operator, node.id)

        assert len((await node_hosts(operator))[0]["sessions"]) == 1
        assert node.events[0].name == "node.pair.resolved"
    assert [event.name for event in hub.events if "pair" in event.name] == [
        "device.pair.requested",
        "device.pair.resolved",
        "node.pair.requested",
        "node.pair.resolved",
    ]


async def test_an_accepted_request_cannot_be_played_again(hub):
    async with simulated_node(hub) as node:
        async with hub.socket() as socket:
            recorded = node.greeting(token=hub.token)(socket.challenge)
            assert (await ask(socket, "connect", recorded))["ok"]

        async with hub.socket() as socket:
            reply = await ask(socket, "connect", recorded)

    assert reply["error"]["details"]["code"] == "DEVICE_AUTH_NONCE_MISMATCH"


async def test_a_new_command_needs_approval_and_stops_no_other(hub, operator):
    async with simulated_node(hub) as node:
        node.commands = [LIST_THREADS, "system.run"]

    async with node.connected(hub):
        await until_status(
            operator, node.id, approvalState="pending-reapproval", commands=[LIST_THREADS]
        )
        assert (await node_hosts(operator))[0]["sessions"]
        await approve_commands(operator, node.id)
        await until_status(operator, node.id, approvalState="approved", commands=node.commands)


async def test_control_is_approved_apart_and_reading_goes_on_meanwhile(hub, operator):
    node = SimulatedNode()
    reading = sorted(node.commands)
    node.commands.append(CONTROL_CHATS)

    async def expect(control, commands):
        status = {"approvalState": "approved", "control": control, "commands": commands}
        await until_status(operator, node.id, **status)
        assert (await node_hosts(operator))[0]["sessions"]

    async with node.paired(hub):
        await expect("pending", reading)
        [request] = await pending(operator, "node")
        assert (request["control"], request["commands"]) == (True, [CONTROL_CHATS])
        await operator.call("node.pair.reject", {"requestId": request["requestId"]})
    async with node.connected(hub):
        await expect("rejected", reading)
        assert await pending(operator, "node") == []

        await operator.call("node.pair.lift", {"nodeId": node.id})
        await approve_commands(operator, node.id)
        await expect("approved", [*reading, CONTROL_CHATS])

        await operator.call("node.pair.endControl", {"nodeId": node.id})
        await expect("rejected", reading)


async def test_a_rejection_holds_across_a_restart_until_it_is_lifted(hub_settings, tmp_path):
    node = SimulatedNode()
    async with serving(hub_settings, tmp_path) as hub, hub.operator(SCOPES) as operator:
        request = (await node.refusal(hub)).details["requestId"]
        await operator.call("device.pair.reject", {"requestId": request})

    async with serving(hub_settings, tmp_path) as hub, hub.operator(SCOPES) as operator:
        node.name = "Another name"
        assert (await node.refusal(hub)).details["code"] == "PAIRING_REJECTED"
        devices = await operator.call("device.pair.list", {})
        assert (devices["pending"], devices["rejected"][0]["deviceId"]) == ([], node.id)

        await operator.call("node.pair.lift", {"nodeId": node.id})

        assert len(await pending(operator, "device")) == 1
        assert (await node.refusal(hub)).details["code"] == "PAIRING_REQUIRED"


@pytest.mark.parametrize(
    "names",
    [
        ("Build box", "build  BOX\u200b"),
        ("Local Codex", "LocaI Codex · work", "L\u043ecal Codex"),
        ("Laptop (node 0123abcd)", "\u2800"),
        ("x" * 64, "x" * 64),
    ],
)
def test_a_name_that_could_be_mistaken_shows_the_nodes_id(names):
    nodes = [Node(f"{n}" * 64, "", name, "", "", frozenset()) for n, name in enumerate(names)]
    plain = [
        Node(name, "", name, "", "", frozenset()) for name in ("Büro", "Сервер", "ci-1", "ci-2")
    ]

    labels = labels_of(nodes + plain)

    assert all(labels[node.id].endswith(f" (node {node.id[:8]})") for node in nodes)
    assert all(labels[node.id] == node.name for node in plain)


async def test_an_approval_covers_only_what_its_request_showed(hub, operator):
    node = SimulatedNode()
    first = (await node.refusal(hub)).details["requestId"]
    node.name = "Another name"
    second = (await node.refusal(hub)).details["requestId"]
    stale = await refusal_of(operator.call("device.pair.approve", {"requestId": first}))
    await operator.call("device.pair.approve", {"requestId": second})
    [shown] = await pending(operator, "node")
    node.commands.append("system.run")

    async with node.connected(hub):
        approval = operator.call("node.pair.approve", {"requestId": shown["requestId"]})
        assert stale["code"] == (await refusal_of(approval))["code"] == "UNKNOWN_REQUEST"
        [wider] = await pending(operator, "node")
        await operator.call("node.pair.reject", {"requestId": wider["requestId"]})
        await until_status(operator, node.id, approvalState="unapproved", commands=[])


async def test_approvals_and_requests_outlast_the_gateway(hub_settings, tmp_path, pairings):
    async with (
        serving(hub_settings, tmp_path) as hub,
        simulated_node(hub) as node,
        simulated_node(hub, "Waiting", approve=False) as waiting,
    ):
        own_token = node.client.hello["auth"]["deviceToken"]

    async with serving(hub_settings, tmp_path) as hub, hub.operator(SCOPES) as operator:
        assert [host["error"]["code"] for host in await node_hosts(operator)] == ["NODE_OFFLINE"]
        assert [each["nodeId"] for each in await pending(operator, "node")] == [waiting.id]
        async with node.connected(hub, deviceToken=own_token):
            assert (await node_hosts(operator))[0]["sessions"]
        stolen = await waiting.refusal(hub, deviceToken=own_token)

    assert stolen.details["code"] == "AUTH_DEVICE_TOKEN_MISMATCH"
    assert stat.S_IMODE(pairings.path.stat().st_mode) == 0o600


async def test_revoking_disconnects_at_once_and_ends_what_was_under_way(hub, operator):
    async with simulated_node(hub) as node:
        node.result = None
        reading = asyncio.create_task(refusal_of(read(operator, node)))
        await eventually(lambda: node.invocations)

        await operator.call("node.pair.remove", {"nodeId": node.id})

        assert (await reading)["reason"] == "NODE_OFFLINE"
        await asyncio.wait_for(node.client.closed(), 10)
    assert await node_hosts(operator) == []
    assert (await node.refusal(hub)).details["code"] == "PAIRING_REQUIRED"


async def test_a_revocation_by_another_process_holds_too(hub, operator, pairings, monkeypatch):
    monkeypatch.setattr(fleet, "POLL_SECONDS", 0.01)
    async with simulated_node(hub) as node:
        with pairings.changing() as stored:
            del stored.nodes[node.id]

        assert await node_hosts(operator) == []
        await asyncio.wait_for(node.client.closed(), 10)


@pytest.mark.parametrize(
    ("text", "words"), [('{"version": 3}', "newer"), ('{"version": 1, "nodes": [7]}', "damaged")]
)
async def test_unusable_pairings_approve_nobody_and_are_kept(
    hub, operator, pairings, hub_settings, tmp_path, text, words
):
    async with simulated_node(hub) as node:
        pairings.path.write_text(text)

        assert [host["hostId"] for host in await hosts_of(operator)] == ["gateway:local"]
        refusal = await node.refusal(hub)
    with pytest.raises(CannotRun, match=words):
        async with serving(hub_settings, tmp_path):
            pass

    assert (refusal.code, refusal.details["code"]) == ("UNAVAILABLE", "STATE_UNUSABLE")
    assert pairings.path.read_text() == text


async def test_a_node_can_call_no_operator_method_and_hears_of_no_other_node(hub):
    async with simulated_node(hub) as node, simulated_node(hub, "Other"):
        methods = set(node.client.hello["features"]["methods"]) - {RESULT_METHOD, EVENTS_METHOD}
        assert {LIST, "node.pair.approve"} <= methods
        for method in methods:
            assert (await refusal_of(node.client.call(method, {})))["code"] == "WRONG_ROLE"

        assert node.events == []


async def test_the_join_token_asks_to_pair_and_makes_no_operator(hub):
    joining = join_token(hub.token)
    async with simulated_node(hub) as node:
        own_token = node.client.hello["auth"]["deviceToken"]

    assert (await SimulatedNode().refusal(hub, token=joining)).code == "NOT_PAIRED"
    for token in (joining, own_token):
        refusal = await refusal_of(hub.operator(token=token).__aenter__())
        assert refusal["code"] == "AUTH_TOKEN_MISMATCH"


async def test_someone_guessing_tokens_does_not_lock_out_a_paired_node(hub):
    async with simulated_node(hub) as node:
        own_token = node.client.hello["auth"]["deviceToken"]

    codes = [(await node.refusal(hub, token="x")).details["code"] for _ in range(MAX_FAILURES + 1)]

    assert codes[-1] == "AUTH_RATE_LIMITED"
    async with node.connected(hub, deviceToken=own_token):
        assert node.client.hello["auth"]["role"] == "node"


@pytest.mark.parametrize(
    ("scope", "method", "missing"),
    [
        ("operator.read", "node.list", "operator.write"),
        ("operator.pairing", "node.pair.approve", "operator.write"),
        *(
            ("operator.write", f"{kind}.pair.{verb}", "operator.pairing")
            for kind in ("device", "node")
            for verb in ("list", "approve", "reject")
        ),
        *(
            ("operator.write", f"node.pair.{verb}", "operator.pairing")
            for verb in ("remove", "lift", "endControl")
        ),
    ],
)
async def test_each_method_and_event_needs_its_scope(hub, scope, method, missing):
    async with hub.operator([scope]) as client:
        await SimulatedNode().refusal(hub)

        assert (await refusal_of(client.call(method, {})))["missingScope"] == missing
        assert bool(hub.events) == (scope == "operator.pairing")


def test_waiting_devices_are_bounded_and_expire(monkeypatch):
    monkeypatch.setattr("doctor.runtime.fleet.pending.MAX_PENDING", 1)
    now = [0]
    waiting = PendingDevices(lambda: now[0])
    first, second = (Node(id, "key", "name", "linux", "1", frozenset()) for id in "ab")
    waiting.add(first, "10.0.0.1")

    with pytest.raises(GatewayError, match="Too many"):
        waiting.add(second, "10.0.0.2")
    now[0] = EXPIRY_SECONDS
    waiting.add(second, "10.0.0.2")

    assert [each.node for each in waiting.current()] == [second]
