"""Assembles what a gateway and a node with control both run: catalog, chats and live sessions."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.chats.service import Chats, open_chats
from doctor.runtime.gateway.approval_methods import add_approval_methods
from doctor.runtime.gateway.catalog_methods import add_catalog_methods
from doctor.runtime.gateway.chat_methods import add_chat_methods
from doctor.runtime.gateway.inbox_methods import MergedInbox, add_inbox_methods
from doctor.runtime.gateway.live_methods import add_live_methods
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.live.hosts import LiveHosts
from doctor.runtime.store.store import Store
from doctor.runtime.tools.chat_tools import ChatTools
from doctor.runtime.wire.callers import APPROVALS, Caller


class Callers(set[Caller]):
    """The connected operators. Nodes are the fleet's, so that no broadcast reaches one."""

    def __init__(self) -> None:
        self.on_leave: list[Callable[[Caller], None]] = []

    @contextmanager
    def connected(self, caller: Caller) -> Iterator[None]:
        self.add(caller)
        try:
            yield
        finally:
            self.remove(caller)
            for forget in self.on_leave:
                forget(caller)


class Services(NamedTuple):
    methods: Methods
    callers: Callers
    catalog: Catalog
    chats: Chats
    live: LiveHosts
    inbox: MergedInbox


@asynccontextmanager
async def open_services(
    settings: Callable[[], Settings],
    environment: Environment,
    pool: Pool,
    store: Store,
    catalog: Catalog,
    callers: Callers,
    *,
    lasting: bool,
) -> AsyncIterator[Services]:
    live = LiveHosts(catalog, store.audit, callers)
    async with open_chats(
        settings, environment, pool, store, catalog, callers, ChatTools, lasting=lasting
    ) as chats:

        def note_departure(caller: Caller) -> None:
            if caller.identity.holds(APPROVALS):
                chats.approvals.note_departure()

        methods = Methods()
        add_catalog_methods(methods, catalog, store.audit)
        add_chat_methods(methods, chats, catalog)
        add_approval_methods(methods, chats.approvals)
        add_live_methods(methods, live, catalog, chats)
        inbox = add_inbox_methods(methods, live, catalog, chats)
        callers.on_leave += (live.on_leave, inbox.forget, note_departure)
        yield Services(methods, callers, catalog, chats, live, inbox)
