"""One run, from its stored message to its stored reply.

A message reaches Codex at most once. `sending` is on the disk before the message leaves, and a run
found in that state first looks for its marker among the thread's turns. It looks only once it has
loaded the thread, since until then an earlier Codex could still be writing to it.
"""

import asyncio
import logging
import os
from contextlib import AsyncExitStack, suppress

from doctor.documents.masking import redact
from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import (
    AppServerError,
    BadReply,
    Disconnected,
    EmptyThread,
    RequestFailed,
    TimedOut,
)
from doctor.runtime.app_server.events import Watch
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.items import items_of, text_of, tool_summary
from doctor.runtime.catalog.local import records_of
from doctor.runtime.catalog.rows import clip, status_of
from doctor.runtime.chats.binding import advance
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.policy import turn_settings
from doctor.runtime.chats.relay import Relay
from doctor.runtime.chats.reply import Reply
from doctor.runtime.chats.threads import ThreadOpener
from doctor.runtime.store.records import Chat, Run

MAX_DETAIL = 2000
CUT_SHORT = "The turn was cut short when Codex or the gateway stopped. It was not run again."

log = logging.getLogger(__name__)


class Turn:
    def __init__(self, context: Context, tools: Tools, relay: Relay, run: Run) -> None:
        self.run = run
        self.reply = Reply(run, context.emit)
        self._context = context
        self._tools = tools
        self._relay = relay
        self._aborted = asyncio.Event()
        self._started = asyncio.Event()

    def abort(self) -> None:
        self._aborted.set()

    async def perform(self) -> Run:
        """The run as it ended, not yet saved."""
        try:
            try:
                return await self._attempt()
            except (Disconnected, TimedOut):
                return await self._attempt()
        except (CatalogError, DoctorError) as error:
            return self.run._replace(state="error", error=explain(error))

    async def _attempt(self) -> Run:
        context = self._context
        self.reply.status("preparing_context")
        chat = context.chat(self.run.chat_key)
        client = await context.pool.client(connection_for(chat, context.settings()))
        async with AsyncExitStack() as stack:
            attendance = stack.enter_context(self._relay.attending(client, chat, self.reply))
            opener = ThreadOpener(context, self._tools, client, stack, self._tell)
            chat, thread = await opener.open(chat)
            attendance.thread_id = thread_id = thread["id"]
            events = stack.enter_context(client.watch(thread_id))
            turn = await self._delivered_turn(client, thread_id)
            if turn is None:
                if self._aborted.is_set():
                    return self.run._replace(state="aborted")
                turn = await self._send(client, chat, thread)
            else:
                self._started.set()
            self._save(self.run._replace(state="running", delivery="sent", turn_id=turn["id"]))
            if live := turn.get("status") == "inProgress":
                interrupter = asyncio.create_task(self._interrupt(client, thread_id, turn["id"]))
                stack.callback(interrupter.cancel)
                turn = await self._follow(events, turn["id"])
            chat = context.chat(chat.key)
            # Only now is it certain that Codex has stored the thread.
            if chat.binding.thread_id == thread_id:
                context.rebind(chat, advance(chat.binding, "run"))
            return self._outcome(turn, recovered=not live)

    async def _delivered_turn(self, client: Client, thread_id: str) -> Json | None:
        """The turn that an earlier attempt started, if it did."""
        if self.run.delivery == "unsent":
            return None
        with suppress(EmptyThread):
            newest = {"threadId": thread_id, "limit": 100, "itemsView": "summary"}
            for turn in records_of(await client.request("thread/turns/list", newest)):
                markers = (item.get("clientId") for item in items_of(turn))
                if turn["id"] == self.run.turn_id or self.run.marker in markers:
                    return turn
        if self.run.delivery == "sent":
            raise CatalogError("CUT_SHORT", CUT_SHORT)
        return None

    async def _send(self, client: Client, chat: Chat, thread: Json) -> Json:
        context = self._context
        if status_of(thread) == "active":
            # Codex would add the message to that turn, whose approvals are someone else's.
            message = "Another client is running a turn on this chat's thread."
            raise CatalogError("ACTIVE", message, "Wait until it finishes.")
        # Only a Codex that we started is sure to see our files.
        if client.pid and not os.access(cwd := str(thread.get("cwd")), os.X_OK):
            self._tell(f"The chat's folder is gone, so commands will fail: {clip(cwd, MAX_DETAIL)}")
        codex_config = await client.request("config/read", {"cwd": thread.get("cwd")})
        settings = context.settings()
        connection_for(chat, settings)
        question = context.store.messages.of_run(self.run, "user")
        params = {
            **turn_settings(chat, settings, codex_config.get("config") or {}),
            "threadId": thread["id"],
            "clientUserMessageId": self.run.marker,
            "input": [{"type": "text", "text": question.text if question else ""}],
        }
        self.reply.status("starting_model")
        self._save(self.run._replace(state="running", delivery="sending"))
        try:
            reply = await client.request("turn/start", params)
        except RequestFailed:
            self._save(self.run._replace(delivery="unsent"))
            raise
        match reply:
            case {"turn": {"id": str()} as turn}:
                return dict(turn)
        raise BadReply()

    async def _follow(self, events: Watch, turn_id: str) -> Json:
        async for event in events:
            if event.params.get("turnId", turn_id) != turn_id:
                continue
            match event.method, event.params:
                case "item/agentMessage/delta", {"itemId": str(id), "delta": str(text)}:
                    self.reply.extend(id, text)
                case "item/completed", {"item": {"type": "agentMessage", "id": str(id)} as item}:
                    self.reply.complete(id, text_of(dict(item)))
                case "item/started", {"item": dict(item)} if summary := tool_summary(item):
                    self.reply.status("tool", clip(summary, MAX_DETAIL))
                case "turn/started", _:
                    self._started.set()
                case "turn/completed", {"turn": dict(turn)} if turn.get("id") == turn_id:
                    return turn
                case "thread/closed" | "thread/archived", _:
                    raise CatalogError("CUT_SHORT", "Codex closed the thread during the turn.")
        raise Disconnected()

    async def _interrupt(self, client: Client, thread_id: str, turn_id: str) -> None:
        await self._aborted.wait()
        await self._started.wait()
        # Whatever the answer, it is `turn/completed` that ends the run.
        with suppress(AppServerError):
            await client.request("turn/interrupt", {"threadId": thread_id, "turnId": turn_id})

    def _outcome(self, turn: Json, *, recovered: bool) -> Run:
        for item in items_of(turn):
            # Older histories number their items anew, so a stored one may repeat what we streamed.
            if item.get("type") == "agentMessage" and text_of(item) not in self.reply.text:
                self.reply.complete(item.get("id"), text_of(item))
        match turn:
            case {"status": "completed"}:
                return self.run._replace(state="ok")
            case {"status": "interrupted"} if recovered and not self._aborted.is_set():
                return self.run._replace(state="error", error=CUT_SHORT)
            case {"status": "interrupted"}:
                return self.run._replace(state="aborted")
            case {"error": {"message": str(message)}}:
                # Part of the transcript, and the only clue to a missing login or a spent quota.
                reason = f"The turn failed: {redact(clip(message, MAX_DETAIL))}"
                return self.run._replace(state="error", error=reason)
        return self.run._replace(state="error", error="The turn failed.")

    def _tell(self, detail: str) -> None:
        self.reply.status("preparing_context", detail)

    def _save(self, run: Run) -> None:
        self._context.store.runs.save(run)
        self.run = run


def explain(error: CatalogError | DoctorError) -> str:
    """Words for any client. What names a path goes to the log."""
    if isinstance(error, CatalogError):
        return " ".join(filter(None, (error.message, error.hint)))
    if isinstance(error, AppServerError):
        if type(error) is RequestFailed:
            log.warning("Codex said: %s", printable(redact(clip(error.detail, MAX_DETAIL))))
        return " ".join(filter(None, (error.finding.message, error.finding.hint)))
    return f"The gateway cannot go on ({error.finding.code.id}). Run codex-doctor on its machine."
