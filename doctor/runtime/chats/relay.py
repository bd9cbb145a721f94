"""Takes Codex's own requests to whoever answers them: the operator, or the chat's tools.

A sub-agent asks under its own thread id, possibly after its parent's turn has ended, so one reader
for each server follows every thread. On a shared server the first reply wins, so there we answer
only within a turn of ours.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.events import ServerRequest, Watch
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.items import items_of
from doctor.runtime.catalog.local import records_of
from doctor.runtime.catalog.rows import clip
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.desk import Desk, Ticket, Verdict
from doctor.runtime.chats.prompts import FILE_CHANGE, prompt_of, response_to
from doctor.runtime.chats.reply import Reply
from doctor.runtime.chats.threads import read_thread
from doctor.runtime.store.records import Chat

MAX_ANCESTORS = 32
# Escaped as JSON, a prompt of this size still fits in a frame.
MAX_PROMPT_CHARACTERS = 1024 * 1024

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Attendance:
    """A chat, and the reply of the turn that it is running, if any."""

    chat_key: str
    thread_id: str | None
    reply: Reply | None = None


class Relay:
    def __init__(self, context: Context, tools: Tools, desk: Desk) -> None:
        self._context = context
        self._tools = tools
        self._desk = desk
        self._readers: dict[Client, asyncio.Task[None]] = {}
        self._turns: set[Attendance] = set()

    @contextmanager
    def attending(self, client: Client, chat: Chat, reply: Reply) -> Iterator[Attendance]:
        if client not in self._readers:
            reader = self._readers[client] = asyncio.create_task(self._read(client, client.watch()))
            reader.add_done_callback(lambda _: self._readers.pop(client))
        attendance = Attendance(chat.key, chat.binding.thread_id, reply)
        self._turns.add(attendance)
        try:
            yield attendance
        finally:
            self._turns.remove(attendance)

    async def close(self) -> None:
        for reader in self._readers.values():
            reader.cancel()
        await asyncio.gather(*self._readers.values(), return_exceptions=True)

    async def _read(self, client: Client, events: Watch) -> None:
        changes: dict[object, list[Json]] = {}
        answering: dict[object, asyncio.Task[None]] = {}
        with events, suppress(AppServerError):
            try:
                async for event in events:
                    match event.method, event.params:
                        case _ if isinstance(event, ServerRequest) and event.id not in answering:
                            known = changes.get(event.params.get("itemId"))
                            task = asyncio.create_task(self._answer(client, event, known))
                            answering[event.id] = task
                            task.add_done_callback(lambda _, id=event.id: answering.pop(id))  # type: ignore[misc]
                        case "serverRequest/resolved", {"requestId": id} if id in answering:
                            answering[id].cancel()
                        case "item/started", {"item": {"id": id, "changes": list(files)}}:
                            changes[id] = files
                        case "item/completed", {"item": {"id": id}}:
                            changes.pop(id, None)
            finally:
                for task in answering.values():
                    task.cancel()

    async def _answer(
        self, client: Client, request: ServerRequest, changes: list[Json] | None
    ) -> None:
        ours = client.pid is not None
        response = None
        try:
            owner = await self._owner(client, str(request.params.get("threadId")))
            if owner and (ours := ours or owner.reply is not None):
                response = await self._response(client, request, owner, changes)
        except AppServerError:
            pass
        except Exception:
            log.exception("Answering %s failed", request.method)
        with suppress(AppServerError):
            if response is not None:
                await request.respond(response)
            elif ours:
                await request.fail("codex-doctor could not put this request to the operator.")

    async def _owner(self, client: Client, thread_id: str) -> Attendance | None:
        for _ in range(MAX_ANCESTORS):
            if turn := next((each for each in self._turns if each.thread_id == thread_id), None):
                return turn
            for chat in self._context.store.chats.concerning([thread_id]):
                if chat.binding.thread_id == thread_id:
                    return Attendance(chat.key, thread_id)
            if not (
                thread_id := (await read_thread(client, thread_id)).get("parentThreadId") or ""
            ):
                break
        return None

    async def _response(
        self, client: Client, request: ServerRequest, owner: Attendance, changes: list[Json] | None
    ) -> Json | None:
        method, params, reply = request.method, request.params, owner.reply
        if method == "item/tool/call":
            return await self._tools.answer(self._context.chat(owner.chat_key), params)
        if method == FILE_CHANGE and changes is None:
            changes = await _pending_changes(client, params)
        prompt = prompt_of(method, params, changes or ())
        if prompt is None or len(repr(prompt)) > MAX_PROMPT_CHARACTERS:
            verdict = Verdict(None, excuse="it could not be shown in full")
        else:
            where = (owner.chat_key, reply.run_id if reply else None, params["threadId"])
            verdict = await self._desk.ask(Ticket(prompt, *where, params.get("itemId")))
        response = response_to(method, params, verdict.answers)
        if reply and verdict.excuse and response is not None:
            what = f"{prompt.title}: {clip(prompt.description, 200)}" if prompt else "A request."
            reply.note(f"Declined, because {verdict.excuse}. {what}")
        return response


async def _pending_changes(client: Client, request: Json) -> list[Json]:
    """For a request that Codex repeats after we have reconnected, without its item.

    A list of turns lacks the items under way. Only the reply to a resume has them.
    """
    newest = {"limit": 1, "itemsView": "full"}
    params = {"threadId": request.get("threadId"), "excludeTurns": True, "initialTurnsPage": newest}
    reply = await client.request("thread/resume", params)
    turns = records_of(reply.get("initialTurnsPage") or {"data": []})
    items = (item for turn in turns for item in items_of(turn))
    return next((i.get("changes", []) for i in items if i.get("id") == request.get("itemId")), [])
