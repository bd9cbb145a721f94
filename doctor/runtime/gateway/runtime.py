"""Assembles the runtime, for `serve` and for commands that run in process."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.claims import Claims
from doctor.runtime.catalog.homes import LocalHosts
from doctor.runtime.catalog.index import Pace
from doctor.runtime.chats.service import CHAT_EVENTS
from doctor.runtime.fleet.chats import NodeChats
from doctor.runtime.fleet.control import NodeControl
from doctor.runtime.fleet.fleet import NODE_EVENTS, Fleet
from doctor.runtime.fleet.live import NodeSessions
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.gateway.catalog_methods import HOST_EVENT, HOST_IDS_EVENT
from doctor.runtime.gateway.frame_budget import FrameBudget
from doctor.runtime.gateway.inbox_methods import INBOX_EVENTS
from doctor.runtime.gateway.lease_methods import add_lease_methods
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.gateway.node_chat_methods import add_node_chat_methods
from doctor.runtime.gateway.node_methods import add_node_methods
from doctor.runtime.gateway.node_session_methods import add_node_session_methods
from doctor.runtime.gateway.services import Callers, Services, open_services
from doctor.runtime.leases.approvals import LEASE_EVENT, ApprovalLeases
from doctor.runtime.live.hosts import LIVE_EVENTS
from doctor.runtime.store.store import Store
from doctor.runtime.web.passes import Passes

SETTINGS_POLL_SECONDS = 1
EVENTS: tuple[str, ...] = ("tick", LEASE_EVENT, HOST_EVENT, HOST_IDS_EVENT)
EVENTS += (*CHAT_EVENTS, *LIVE_EVENTS, *INBOX_EVENTS, *NODE_EVENTS)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    methods: Methods
    # The names of the events that callers may receive.
    events: tuple[str, ...]
    fleet: Fleet
    callers: Callers
    pool: Pool
    passes: Passes | None = None
    budget: FrameBudget = field(default_factory=FrameBudget)


@asynccontextmanager
async def open_runtime(
    settings: Callable[[], Settings],
    environment: Environment,
    *,
    lasting: bool,
    attach: bool = False,
) -> AsyncIterator[Runtime]:
    """A lasting runtime keeps indexes and watches the config. Any other only answers calls."""
    settings()  # Invalid settings stop us here, with their finding.
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(Pool(settings, environment.variables))
        store = stack.enter_context(closing(Store(environment.doctor_dir)))
        local_hosts = LocalHosts(
            settings, pool, Pace() if lasting else None, Claims(store), attach=attach
        )
        stack.callback(local_hosts.close)
        callers = Callers()
        fleet = Fleet(Pairings(environment.doctor_dir), callers)
        if lasting:
            fleet.pairings.current()  # A damaged or newer file stops the start.
            stack.callback(asyncio.create_task(fleet.follow_pairings()).cancel)
            stack.callback(asyncio.create_task(_follow_settings(local_hosts, pool)).cancel)
        catalog = Catalog(settings, lambda: [*local_hosts(), *fleet.hosts()])
        services = await stack.enter_async_context(
            open_services(settings, environment, pool, store, catalog, callers, lasting=lasting)
        )
        local_hosts.on_open = services.live.add
        control = NodeControl(fleet, store.audit, settings)
        stack.push_async_callback(control.close)
        _add_fleet_and_leases(services, control, lasting=lasting)
        yield Runtime(services.methods, EVENTS, fleet, callers, pool)


def _add_fleet_and_leases(services: Services, control: NodeControl, *, lasting: bool) -> None:
    """Leases are checked first, so they hold for the chats of nodes too."""
    methods, callers, chats = services.methods, services.callers, services.chats
    sessions, remote = NodeSessions(control, callers), NodeChats(chats, control)

    def chat_of_request(id: str) -> str | None:
        own = (each.chat_key for each in chats.approvals.waiting if each.id == id)
        return next(own, None) or remote.requests.chat_key_of(id)

    leases = ApprovalLeases(chats.context.store, callers, remote.record_hand_over)
    remote.on_revoked, control.check_fence = leases.end, leases.check_fence
    handlers = sessions.take_event, remote.replicas.take_event, remote.requests.take_event
    add_node_methods(methods, control.fleet, handlers)
    add_node_session_methods(services, control, sessions)
    add_node_chat_methods(services, control, remote, lasting=lasting)
    add_lease_methods(methods, leases, chats.registry, chats.context.store.audit, chat_of_request)
    callers.on_leave += (leases.release, sessions.on_leave)
    if lasting:
        remote.resume()


async def _follow_settings(local_hosts: LocalHosts, pool: Pool) -> None:
    """Stop what changed settings no longer allow. Requests read the settings themselves."""
    reported = None
    while True:
        try:
            local_hosts()
            pool.follow_settings()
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
