"""A gateway and a node in separate network namespaces, with a fault at each step of an action."""

import asyncio
import ssl
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress

import pytest

from doctor.runtime.wire.errors import GatewayError, Unreachable
from tests.support.certificates import self_signed
from tests.support.chats import operating, requests_ending_in, text_of
from tests.support.codex import eventually
from tests.support.fleet import add_sessions, audit_of, items_on
from tests.support.gateway import Account
from tests.support.mock_provider import MockProvider
from tests.support.namespaces import NEAR, two_namespaces
from tests.support.nodes import (
    SCOPES,
    admit_next,
    approve_commands,
    node_hosts,
    until,
    until_status,
)
from tests.support.relay import relaying

pytestmark = pytest.mark.interop

TOKEN = "a-token-that-is-long-enough"
LEASE = ("call node.lease.take", "reply node.lease.take")
FAULTS = [("cut", "wss"), ("kill_gateway", "wss"), ("kill_node", "ws")]


class Site:
    def __init__(self, folder, network, provider, stack):
        self.network, self.provider, self.stack = network, provider, stack
        self.hub, self.machine = Account(folder / "hub"), Account(folder / "machine")
        self.threads = add_sessions(self.machine, provider, 18)
        self.certificate, self.key = self_signed(folder, NEAR)

    async def start(self, scheme, relayed):
        self.listen, self.url = ["--listen", NEAR], f"{scheme}://{NEAR}:18878"
        if scheme == "wss":
            self.listen += ["--tls-cert", self.certificate, "--tls-key", self.key]
        await self.start_gateway()
        if relayed:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(self.certificate, self.key)
            trusting = ssl.create_default_context(cafile=self.certificate)
            opening = relaying(self.url, NEAR, tls if scheme == "wss" else None, trusting)
            self.relay = await self.stack.enter_async_context(opening)
            self.url = self.relay.url
        self.start_node()
        self.node_id = await admit_next(self.operator)
        await approve_commands(self.operator, self.node_id)
        self.host_id = f"node:{self.node_id}"

    async def start_gateway(self):
        self.gateway = self.stack.enter_context(self.hub.serve(*self.listen, token=TOKEN))
        self.operator = await self.stack.enter_async_context(operating(self.gateway, SCOPES))

    def start_node(self):
        starting = self.machine.node(
            self.url, TOKEN, "--allow-control", SSL_CERT_FILE=str(self.certificate)
        )
        with self.network.at_far_end():
            self.node = self.stack.enter_context(starting)

    async def connection(self, *, connected):
        await until_status(self.operator, self.node_id, connected=connected)

    async def cut(self):
        self.relay.cut()
        await self.connection(connected=False)

    async def kill_gateway(self):
        self.gateway.process.kill()
        self.gateway.process.wait()
        self.relay.cut()
        await self.start_gateway()

    async def kill_node(self):
        self.node.kill()
        self.node.wait()
        await self.cut()
        self.start_node()

    async def interrupt(self, work, step, fault):
        """Start the work, lose the frame `step` in the fault, and wait until the node is back."""
        arrived, task = self.relay.hold(step), asyncio.create_task(work)
        async with asyncio.timeout(60):
            await arrived
        await getattr(self, fault)()
        with suppress(GatewayError, Unreachable):
            await task
        self.relay.is_open = True
        await self.connection(connected=True)

    async def settled(self, key):
        """The history, once the gateway's copy of every chat is the node's record."""
        await self.operator.while_idle(key)

        def same():
            return sorted(items_on(self.hub), key=repr) == sorted(items_on(self.machine), key=repr)

        await eventually(same, 60)
        return await self.operator.history(key)


@asynccontextmanager
async def site_in(folder, scheme, relayed=True):
    with two_namespaces() as network, ExitStack() as far:
        with network.at_far_end():
            provider = far.enter_context(MockProvider())
        async with AsyncExitStack() as stack:
            site = Site(folder, network, provider, stack)
            await site.start(scheme, relayed)
            yield site


async def first_turn(site, source, message):
    """As a client does after a failure: the same calls, with the same key."""
    key = await site.operator.continue_(source, site.host_id)
    await site.operator.send(key, message, "first")
    return key


@pytest.mark.parametrize(("fault", "scheme"), FAULTS)
async def test_a_first_turn_runs_once_and_is_copied_whole(tmp_path, fault, scheme):
    steps = (
        *LEASE,
        "call sessions.catalog.continue",
        "reply sessions.catalog.continue",
        "reply chat.events",
        "call chat.send",
        "reply chat.send",
        "event chat.event running",
        "event chat.event text",
        "event chat.event ok",
    )
    async with site_in(tmp_path, scheme) as site:
        for number, (step, source) in enumerate(zip(steps, site.threads, strict=False)):
            message = f"STREAM 4 0.1{number}"
            await site.interrupt(first_turn(site, source, message), step, fault)
            key = await first_turn(site, source, message)

            messages = [m for m in (await site.settled(key))["messages"] if m.get("runId")]
            runs = len(requests_ending_in(site.provider, message))
            assert [text_of(m) for m in messages if m["role"] == "user"] == [message], step
            if fault == "kill_node" and messages[0]["status"] != "ok":
                assert runs <= 1 and steps.index(step) > steps.index("call chat.send"), step
            else:
                assert (runs, len(text_of(messages[1]).split())) == (1, 4), step
        assert number == len(steps) - 1


@pytest.mark.parametrize(("fault", "scheme"), FAULTS)
async def test_a_command_runs_only_if_its_approval_arrived(tmp_path, fault, scheme):
    delivered = ("reply plugin.approval.resolve", "event plugin.approval.resolved")
    asked = "event plugin.approval.requested"
    async with site_in(tmp_path, scheme) as site:
        key = await site.operator.continue_(site.threads[0], site.host_id)
        for number, step in enumerate((asked, *LEASE, "call plugin.approval.resolve", *delivered)):
            made = site.machine.home / "work" / str(number)
            asking = site.operator.send(key, f"SHELL echo ran >> {number}")
            if step == asked:
                await site.interrupt(asking, step, fault)
            else:
                await asking
                await site.interrupt(site.operator.decide("allow-once"), step, fault)

            still_waits = step not in delivered and fault != "kill_node"
            if still_waits:
                await site.operator.waiting()
                assert not made.exists(), step
                await site.operator.decide("allow-once")
            await site.settled(key)
            runs = made.read_text().count("ran") if made.exists() else 0
            assert runs in ((0, step in delivered) if fault == "kill_node" else (1,)), step
            assert (await site.operator.call("plugin.approval.list", {}))["approvals"] == []
        approved = [entry for entry in audit_of(site.machine) if entry.action == "approve"]
        assert len(approved) == (len(delivered) if fault == "kill_node" else number + 1)


@pytest.mark.parametrize(("fault", "scheme"), FAULTS)
async def test_an_archive_happens_only_if_it_arrived_and_no_log_lies(tmp_path, fault, scheme):
    steps = (*LEASE, "call sessions.catalog.archive", "reply sessions.catalog.archive")
    async with site_in(tmp_path, scheme) as site:
        for step, thread in zip(steps, site.threads, strict=False):
            await site.interrupt(site.operator.archive(thread, site.host_id), step, fault)

        async def listed():
            return (await node_hosts(site.operator))[0]["sessions"]

        assert [row["threadId"] for row in await until(listed)] == site.threads[:3] + site.threads[
            4:
        ]
        [done] = audit_of(site.machine)
        assert (done.action, done.thread_id) == ("archive", site.threads[3])
        not_sent = "unknown" if fault == "kill_gateway" else "NODE_OFFLINE"
        assert [e.outcome for e in audit_of(site.hub)] == [not_sent] * 2 + ["unknown"] * 2
        await site.operator.archive(site.threads[0], site.host_id)


async def test_a_pulled_cable_is_noticed_and_the_chat_catches_up(tmp_path):
    async with site_in(tmp_path, "wss", relayed=False) as site:
        key = await site.operator.continue_(site.threads[0], site.host_id)
        first = await site.operator.start(key, "STREAM 30 0.1")
        await eventually(lambda: site.operator.seen("chat", state="delta"), 60)

        site.network.set_cable("down")
        kept = await site.operator.send(key, "SAY later")
        assert kept["kept"]
        await site.connection(connected=False)
        site.network.set_cable("up")

        assert len((await site.operator.reply(first)).split()) == 30
        assert await site.operator.reply(kept["runId"]) == "later"
        await site.settled(key)
        assert len(requests_ending_in(site.provider, "SAY later")) == 1
