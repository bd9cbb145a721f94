"""A gateway and a node that offers control, in this process, with a relay between them."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace

from doctor.config.settings import Rejection
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import listening
from doctor.runtime.live_settings import LiveSettings
from doctor.runtime.node import service, uplink
from doctor.runtime.store.events import LAST
from doctor.runtime.store.store import Store
from tests.support.chats import operating
from tests.support.codex import make_settings
from tests.support.gateway import TOKEN, Account, Gateway, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.nodes import SCOPES, admit_next, approve_commands, node_hosts, until_status
from tests.support.relay import relaying


def hurry(monkeypatch):
    """Shorten a node's pauses."""
    monkeypatch.setattr(uplink, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(uplink, "LONGEST_PAUSE", 0.05)
    monkeypatch.setattr(uplink, "PAIRING_PAUSE", 0.05)
    monkeypatch.setattr(service, "SETTINGS_POLL_SECONDS", 0.02)


def audit_of(account):
    """Oldest first."""
    with closing(Store(account.environment.doctor_dir)) as store:
        return store.audit.newest(10_000)[::-1]


def items_on(account):
    """The record of each chat, less the numbers that differ between machines."""
    with closing(Store(account.environment.doctor_dir)) as store:
        records = (store.events.items(c.key, (LAST, LAST), 1000)[0] for c in store.chats.newest())
        return [[item | {"order": None} for item in items] for items in records]


def add_sessions(account, provider, count):
    """Gives the account stored sessions in its folder `work`, and returns their ids."""
    account.configure(supervision={"enabled": True})
    threads = make_codex_home(account.codex_home, count, long_turns=0, base_url=provider.base_url)
    (work := account.home / "work").mkdir()
    for rollout in account.codex_home.rglob("rollout-*.jsonl"):
        # A branch keeps to its source's sandbox too.
        text = rollout.read_text().replace('"read-only"', '"workspace-write"')
        rollout.write_text(re.sub(r"/home/dev/[\w-]+", str(work), text))
    with (account.codex_home / "config.toml").open("a") as config:
        config.write(f'[projects."{work}"]\ntrust_level = "trusted"\n')
    return listed(threads)


@asynccontextmanager
async def running_node(account, url, **options):
    link = uplink.Uplink(url, TOKEN, "Laptop", account.environment.doctor_dir)
    settings = LiveSettings(None, account.environment).current
    life = asyncio.create_task(
        service.follow_settings(link, settings, account.environment, service.Options(**options))
    )
    try:
        yield link
        assert not life.done()
    finally:
        life.cancel()
        await asyncio.wait([life])


class Pair:
    """The gateway starts no Codex, so whatever runs has run on the node."""

    def __init__(self, folder, machine, stack):
        self.hub, self.machine, self.stack = Account(folder), machine, stack
        self.settings = make_settings(Rejection("websocket-needs-url"))

    async def start(self, **options):
        enter = self.stack.enter_async_context
        opening = open_runtime(lambda: self.settings, self.hub.environment, lasting=True)
        self.gateway = Gateway(await enter(listening(await enter(opening), TOKEN, 0)))
        self.relay = await enter(relaying(self.gateway.url))
        session = await enter(AsyncExitStack())
        self.operator = await session.enter_async_context(operating(self.gateway, SCOPES))
        self.dismiss_operator = session.aclose
        await enter(running_node(self.machine, self.relay.url, **options))
        self.node_id = await admit_next(self.operator)
        self.host_id = f"node:{self.node_id}"

    async def client(self, scopes=("operator.write", "operator.approvals")):
        return await self.stack.enter_async_context(operating(self.gateway, scopes))

    def change(self, **settings):
        self.settings = replace(self.settings, **settings)

    async def approve_control(self):
        await approve_commands(self.operator, self.node_id)

    async def rows(self, **params):
        [host] = await node_hosts(self.operator, **params)
        return {row["threadId"]: row for row in host["sessions"]}

    def holds_a_lease(self):
        with closing(Store(self.machine.environment.doctor_dir)) as store:
            return bool(
                store.database.query("SELECT 1 FROM leases WHERE holder = ?", self.relay.url)
            )

    async def cut(self):
        self.relay.cut()
        await until_status(self.operator, self.node_id, connected=False)

    async def mend(self):
        self.relay.is_open = True
        await until_status(self.operator, self.node_id, connected=True)

    async def run(self, *arguments):
        """A command of the gateway's user."""
        where = "--url", self.gateway.url, "--token", TOKEN
        return await asyncio.to_thread(self.hub.run, *arguments, *where)


@asynccontextmanager
async def paired(folder, machine, *, approved=True, allow_control=True, attach=False):
    async with AsyncExitStack() as stack:
        pair = Pair(folder, machine, stack)
        await pair.start(allow_control=allow_control, attach=attach)
        if approved and allow_control:
            await pair.approve_control()
        yield pair
