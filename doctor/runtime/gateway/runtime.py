"""Where the runtime is put together, for `serve` and for commands that run in process alike."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.claims import Claims
from doctor.runtime.catalog.homes import LocalHosts
from doctor.runtime.catalog.index import Pace
from doctor.runtime.gateway.catalog_methods import HOST_EVENT, catalog_methods
from doctor.runtime.gateway.chat_service import CHAT_EVENTS, open_chats
from doctor.runtime.gateway.fleet import NODE_EVENTS, Fleet
from doctor.runtime.gateway.methods import Caller, Methods
from doctor.runtime.gateway.node_methods import node_methods
from doctor.runtime.gateway.pairings import Pairings
from doctor.runtime.store.store import Store

SETTINGS_POLL_SECONDS = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    methods: Methods
    # The names of the events that callers may receive.
    events: tuple[str, ...]
    fleet: Fleet
    # The operators. Nodes are the fleet's, so that no broadcast can reach one by mistake.
    callers: set[Caller]
    pool: Pool
    on_departure: Callable[[Caller], None] = lambda caller: None

    @contextmanager
    def attending(self, caller: Caller) -> Iterator[None]:
        self.callers.add(caller)
        try:
            yield
        finally:
            self.callers.remove(caller)
            self.on_departure(caller)


@asynccontextmanager
async def open_runtime(
    settings: Callable[[], Settings], environment: Environment, *, lasting: bool
) -> AsyncIterator[Runtime]:
    """A lasting runtime keeps indexes and watches the config. Any other only answers calls."""
    settings()  # Invalid settings stop us here, with their finding.
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(Pool(settings, environment.variables))
        store = stack.enter_context(closing(Store(environment.doctor_dir)))
        local_hosts = LocalHosts(settings, pool, Pace() if lasting else None, Claims(store))
        stack.callback(local_hosts.close)
        callers: set[Caller] = set()
        fleet = Fleet(Pairings(environment.doctor_dir), callers)
        if lasting:
            fleet.pairings.current()  # A damaged or newer file stops the start.
            stack.callback(asyncio.create_task(fleet.follow_pairings()).cancel)
            stack.callback(asyncio.create_task(_follow_settings(local_hosts)).cancel)
        catalog = Catalog(settings, lambda: [*local_hosts(), *fleet.hosts()])
        chats = await stack.enter_async_context(
            open_chats(settings, environment, pool, store, catalog, callers, lasting=lasting)
        )
        methods = {**catalog_methods(catalog, store.audit), **chats.methods, **node_methods(fleet)}
        events = ("tick", HOST_EVENT, *CHAT_EVENTS, *NODE_EVENTS)
        yield Runtime(methods, events, fleet, callers, pool, chats.on_departure)


async def _follow_settings(local_hosts: LocalHosts) -> None:
    """Requests read the settings themselves. This stops the polling of homes no longer allowed."""
    reported = None
    while True:
        try:
            local_hosts()
            if reported:
                log.info("The settings are valid again.")
            reported = None
        except DoctorError as error:
            local_hosts.close()
            if error.finding != reported:
                reported = error.finding
                problem = printable(f"{reported.location}: {reported.message}")
                log.error("%s Requests are refused until this is fixed.", problem)
        await asyncio.sleep(SETTINGS_POLL_SECONDS)
