"""Routes Codex's requests to whoever answers them: the operator, or the chat's tools.

A sub-agent asks under its own thread id, possibly after its parent's turn has ended, so one reader
for each server follows every thread. On a shared server the first reply wins, so there we answer
only what a turn of ours asks.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.events import (
    ItemCompleted,
    ItemStarted,
    RequestResolved,
    ServerRequest,
    ToolCall,
    Watch,
)
from doctor.runtime.app_server.prompts import MAX_PROMPT_CHARACTERS, Answers
from doctor.runtime.app_server.records import Item
from doctor.runtime.app_server.wire import Json
from doctor.runtime.chats.approvals import Approvals, Decision, PendingRequest
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.decisions import decision_item, withdrawn_item
from doctor.runtime.chats.record import RunRecord
from doctor.runtime.store.records import Chat

MAX_ANCESTORS = 32
# Why an answer is cancelled when Codex ends the request. One that we drop may be asked again.
_WITHDRAWN = "withdrawn"

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Owner:
    """A chat, and the record of the turn that it is running, if any."""

    chat_key: str
    thread_id: str | None
    record: RunRecord | None = None
    _turn_id: str | None = None
    _has_agent: Callable[[str], bool] = lambda thread_id: False
    # Set once the turn is running, or never will.
    _settled: asyncio.Event = field(default_factory=asyncio.Event)

    def begin(self, turn_id: str, has_agent: Callable[[str], bool]) -> None:
        self._turn_id, self._has_agent = turn_id, has_agent
        self._settled.set()

    def end(self) -> None:
        self._settled.set()

    async def has_asked(self, request: ServerRequest, agent: str | None) -> bool:
        """Whether the request is of this turn. Opening a thread also brings other clients'."""
        if self.record:
            await self._settled.wait()
        if self._turn_id is None:
            return False
        return self._has_agent(agent) if agent else request.turn_id in (None, self._turn_id)


class RequestRouter:
    def __init__(self, context: Context, tools: Tools, approvals: Approvals) -> None:
        self._context = context
        self._tools = tools
        self._approvals = approvals
        self._readers: dict[Client, asyncio.Task[None]] = {}
        self._turns: set[Owner] = set()

    @contextmanager
    def during_turn(self, client: Client, chat: Chat, record: RunRecord) -> Iterator[Owner]:
        if client not in self._readers:
            reader = self._readers[client] = asyncio.create_task(self._read(client, client.watch()))
            reader.add_done_callback(lambda _: self._readers.pop(client))
        owner = Owner(chat.key, chat.binding.thread_id, record)
        self._turns.add(owner)
        try:
            yield owner
        finally:
            self._turns.remove(owner)
            owner.end()

    async def close(self) -> None:
        for reader in self._readers.values():
            reader.cancel()
        await asyncio.gather(*self._readers.values(), return_exceptions=True)

    async def _read(self, client: Client, events: Watch) -> None:
        changes: dict[str | None, Item] = {}
        answering: dict[object, asyncio.Task[None]] = {}
        with events, suppress(AppServerError):
            try:
                async for event in events:
                    match event:
                        case ServerRequest(id=id) if id not in answering:
                            task = asyncio.create_task(
                                self._answer(client, event, changes.get(event.item_id))
                            )
                            answering[id] = task
                            task.add_done_callback(lambda _, id=id: answering.pop(id))  # type: ignore[misc]
                        case RequestResolved(request_id=resolved) if resolved in answering:
                            answering[resolved].cancel(_WITHDRAWN)
                        case ItemStarted(item=item) if item.changes:
                            changes[item.id] = item
                        case ItemCompleted():
                            changes.pop(event.item_id, None)
            finally:
                for task in answering.values():
                    task.cancel()

    async def _answer(self, client: Client, request: ServerRequest, item: Item | None) -> None:
        ours = client.pid is not None
        try:
            owner, agent = await self._owner(client, str(request.thread_id))
            if owner and (ours := ours or await owner.has_asked(request, agent)):
                if isinstance(request, ToolCall):
                    chat = self._context.chat(owner.chat_key)
                    await request.finish(*await self._tools.answer(chat, *request.call))
                    return
                if request.answerable:
                    await request.answer(await self._ask(client, request, owner, item))
                    return
        except AppServerError:
            pass
        except Exception:
            log.exception("Answering %s failed", request.method)
        if ours:
            with suppress(AppServerError):
                await request.fail("codex-doctor could not put this request to the operator.")

    async def _owner(self, client: Client, thread_id: str) -> tuple[Owner | None, str | None]:
        """The thread's chat, and the sub-agent of that chat under which the thread runs, if any."""
        agent = None
        for _ in range(MAX_ANCESTORS):
            if turn := next((each for each in self._turns if each.thread_id == thread_id), None):
                return turn, agent
            for chat in self._context.store.chats.concerning([thread_id]):
                if chat.binding.thread_id == thread_id:
                    return Owner(chat.key, thread_id), agent
            agent = thread_id
            if not (thread_id := (await client.threads.read(thread_id)).parent_id or ""):
                break
        return None, None

    async def _ask(
        self, client: Client, request: ServerRequest, owner: Owner, item: Item | None
    ) -> Answers | None:
        if request.needs_item and item is None:
            item = await client.subscriptions.item(str(request.thread_id), request.item_id)
        prompt, record = request.prompt(item), owner.record
        if prompt is None or len(repr(prompt)) > MAX_PROMPT_CHARACTERS:
            decision = Decision(None, reason="it could not be shown in full")
        else:
            where = (owner.chat_key, record.run_id if record else None, str(request.thread_id))
            pending = PendingRequest(prompt, *where, request.item_id, request.fits)
            try:
                decision = await self._approvals.ask(pending)
            except asyncio.CancelledError as cancelled:
                if _WITHDRAWN in cancelled.args:
                    self._record(owner, withdrawn_item(prompt))
                raise
        # A sub-agent's items are not in the record.
        in_full = request.thread_id != owner.thread_id
        self._record(owner, decision_item(prompt, decision, in_full=in_full))
        return decision.answers

    def _record(self, owner: Owner, entry: Json) -> None:
        if owner.record:
            owner.record.add(entry)
        # A sub-agent may ask after the turn has ended.
        elif run := self._context.store.runs.latest(owner.chat_key):
            self._context.record(run).add(entry)
