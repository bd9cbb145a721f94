"""Putting the chats together, and their upkeep in a gateway that lasts."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.findings import DoctorError
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.commands import Commands
from doctor.runtime.chats.context import CHANGED_EVENT, Context
from doctor.runtime.chats.desk import APPROVAL_EVENTS, QUESTION_EVENTS, Desk
from doctor.runtime.chats.relay import Relay
from doctor.runtime.chats.reply import CHAT_EVENT
from doctor.runtime.chats.retention import Limits, expired
from doctor.runtime.chats.roster import Roster
from doctor.runtime.chats.runner import Runner
from doctor.runtime.gateway.chat_approvals import approval_methods
from doctor.runtime.gateway.chat_methods import chat_methods, roster_methods
from doctor.runtime.gateway.methods import APPROVALS, WRITE, Caller, Methods
from doctor.runtime.store.records import now
from doctor.runtime.store.store import Store
from doctor.runtime.tools.chat_tools import ChatTools
from doctor.runtime.wire.frames import Json

CHAT_EVENTS = (CHAT_EVENT, CHANGED_EVENT, *APPROVAL_EVENTS, *QUESTION_EVENTS)
RECOVERY_SECONDS = 10
RECOVERIES_BETWEEN_PRUNINGS = 360

log = logging.getLogger(__name__)


class Chats(NamedTuple):
    methods: Methods
    # To be told of each caller that has disconnected.
    on_departure: Callable[[Caller], None]


@asynccontextmanager
async def open_chats(
    settings: Callable[[], Settings],
    environment: Environment,
    pool: Pool,
    store: Store,
    catalog: Catalog,
    callers: Collection[Caller],
    *,
    lasting: bool,
) -> AsyncIterator[Chats]:
    def emit(name: str, payload: Json) -> None:
        scope = WRITE if name in (CHAT_EVENT, CHANGED_EVENT) else APPROVALS
        for caller in callers:
            if caller.identity.holds(scope):
                caller.emit(name, payload)

    def workspace() -> Path:
        chosen = settings().workspace_dir
        return environment.resolve(chosen) if chosen else environment.state_dir / "workspace"

    def on_departure(caller: Caller) -> None:
        if caller.identity.holds(APPROVALS):
            desk.note_departure()

    context = Context(settings, pool, store, emit, workspace)
    desk = Desk(context, lambda: any(caller.identity.holds(APPROVALS) for caller in callers))
    tools = ChatTools(context)
    relay = Relay(context, tools, desk)
    runner = Runner(context, tools, relay)
    roster = Roster(context, runner)
    commands = Commands(context, roster, runner, catalog)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(relay.close)
        stack.push_async_callback(runner.close)
        if lasting:
            # An unusable database stops the start. Those who were answering get time to return.
            if store.runs.busy_chats():
                desk.note_departure()
            stack.callback(asyncio.create_task(_keep_up(store, runner, roster)).cancel)
        methods = {
            **chat_methods(context, catalog, roster, runner, commands),
            **roster_methods(context, roster),
            **approval_methods(desk),
        }
        yield Chats(methods, on_departure)


async def _keep_up(store: Store, runner: Runner, roster: Roster) -> None:
    for number in count():
        try:
            runner.recover()
            if number % RECOVERIES_BETWEEN_PRUNINGS == 0:
                for chat in expired(store.chats.newest(), store.messages.sizes(), Limits(), now()):
                    with suppress(CatalogError):  # It is running a turn.
                        roster.delete(chat)
        except DoctorError as error:
            log.error("%s", error)
        await asyncio.sleep(RECOVERY_SECONDS)
