"""Where the runtime is put together, for `serve` and for commands that run in process alike."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.homes import LocalHosts
from doctor.runtime.catalog.index import Pace
from doctor.runtime.gateway.catalog_methods import HOST_EVENT, catalog_methods
from doctor.runtime.gateway.fleet import NODE_EVENTS, Fleet
from doctor.runtime.gateway.methods import Caller, Methods
from doctor.runtime.gateway.node_methods import node_methods
from doctor.runtime.gateway.pairings import Pairings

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

    @contextmanager
    def attending(self, caller: Caller) -> Iterator[None]:
        self.callers.add(caller)
        try:
            yield
        finally:
            self.callers.remove(caller)


@asynccontextmanager
async def open_runtime(
    settings: Callable[[], Settings], environment: Environment, *, lasting: bool
) -> AsyncIterator[Runtime]:
    """A lasting runtime keeps indexes and watches the config. Any other only answers calls."""
    settings()  # Invalid settings stop us here, with their finding.
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(Pool(settings, environment.variables))
        local_hosts = LocalHosts(settings, pool, Pace() if lasting else None)
        stack.callback(local_hosts.close)
        callers: set[Caller] = set()
        fleet = Fleet(Pairings(environment.doctor_dir), callers)
        if lasting:
            fleet.pairings.current()  # A damaged or newer file stops the start.
            stack.callback(asyncio.create_task(fleet.follow_pairings()).cancel)
            stack.callback(asyncio.create_task(_follow_settings(local_hosts)).cancel)
        catalog = Catalog(settings, lambda: [*local_hosts(), *fleet.hosts()])
        methods = {**catalog_methods(catalog), **node_methods(fleet)}
        yield Runtime(methods, ("tick", HOST_EVENT, *NODE_EVENTS), fleet, callers, pool)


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
