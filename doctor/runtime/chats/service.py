"""Assembles the chat service, and runs its recovery and pruning."""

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
from doctor.runtime.chats.approvals import APPROVAL_EVENTS, QUESTION_EVENTS, Approvals
from doctor.runtime.chats.commands import Commands
from doctor.runtime.chats.context import CHANGED_EVENT, Context, Tools
from doctor.runtime.chats.messages import CHAT_EVENT, ReplyEvents
from doctor.runtime.chats.registry import ChatRegistry
from doctor.runtime.chats.retention import Limits, expired
from doctor.runtime.chats.routing import RequestRouter
from doctor.runtime.chats.runner import Runner
from doctor.runtime.store.records import now
from doctor.runtime.store.store import Store
from doctor.runtime.wire.callers import APPROVALS, WRITE, Caller, broadcast
from doctor.runtime.wire.frames import Json

RECORD_EVENT = "chat.event"
CHAT_EVENTS = (CHAT_EVENT, RECORD_EVENT, CHANGED_EVENT, *APPROVAL_EVENTS, *QUESTION_EVENTS)
RECOVERY_SECONDS = 10
RECOVERIES_BETWEEN_PRUNINGS = 360

log = logging.getLogger(__name__)


class Chats(NamedTuple):
    context: Context
    approvals: Approvals
    runner: Runner
    registry: ChatRegistry
    commands: Commands


@asynccontextmanager
async def open_chats(
    settings: Callable[[], Settings],
    environment: Environment,
    pool: Pool,
    store: Store,
    catalog: Catalog,
    callers: Collection[Caller],
    tools_for: Callable[[Context], Tools],
    *,
    lasting: bool,
) -> AsyncIterator[Chats]:
    def emit(name: str, payload: Json) -> None:
        scope = WRITE if name in (CHAT_EVENT, RECORD_EVENT, CHANGED_EVENT) else APPROVALS
        broadcast(callers, scope, name, payload)

    def workspace() -> Path:
        chosen = settings().workspace_dir
        return environment.resolve(chosen) if chosen else environment.state_dir / "workspace"

    def publish(key: str, previous: int, event: Json) -> None:
        replies.hear(key, event)
        emit(RECORD_EVENT, {"sessionKey": key, "prev": previous, "event": event})

    replies = ReplyEvents(store.events, emit)
    store.events.listeners.append(publish)
    context = Context(settings, pool, store, emit, workspace)
    approvals = Approvals(
        context, lambda: any(caller.identity.holds(APPROVALS) for caller in callers)
    )
    tools = tools_for(context)
    router = RequestRouter(context, tools, approvals)
    runner = Runner(context, tools, router)
    registry = ChatRegistry(context, runner, replies)
    commands = Commands(context, registry, runner, catalog)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(router.close)
        stack.push_async_callback(runner.close)
        if lasting:
            # An unusable database stops the start. Those who were answering get time to return.
            if store.runs.busy_chats():
                approvals.note_departure()
            stack.callback(asyncio.create_task(_recover_and_prune(store, runner, registry)).cancel)
        yield Chats(context, approvals, runner, registry, commands)


async def _recover_and_prune(store: Store, runner: Runner, registry: ChatRegistry) -> None:
    for number in count():
        try:
            runner.recover()
            if number % RECOVERIES_BETWEEN_PRUNINGS == 0:
                for chat in expired(store.chats.newest(), store.events.sizes(), Limits(), now()):
                    with suppress(CatalogError):  # It is running a turn.
                        registry.delete(chat)
        except DoctorError as error:
            log.error("%s", error)
        await asyncio.sleep(RECOVERY_SECONDS)
