"""One run, from its stored message to its stored reply.

A message reaches Codex at most once. `sending` is on the disk before the message leaves, and a run
found in that state first looks for its marker among the thread's turns. It looks only once it has
loaded the thread, since until then an earlier Codex could still be writing to it.
"""

import asyncio
import logging
import os
import shlex
from contextlib import AsyncExitStack, suppress

from doctor.config.access import Access, Stop
from doctor.documents.redaction import redact
from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.codex_settings import read_codex_settings, read_login
from doctor.runtime.app_server.errors import (
    AppServerError,
    Disconnected,
    ReplyTooLarge,
    RequestFailed,
    TimedOut,
)
from doctor.runtime.app_server.events import (
    ItemEvent,
    ThreadClosed,
    TurnCompleted,
    TurnStarted,
    Watch,
)
from doctor.runtime.app_server.records import Turn
from doctor.runtime.app_server.stopping import TurnWork
from doctor.runtime.app_server.thread_settings import OpenThread, Overrides
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.items import failure_of
from doctor.runtime.catalog.rows import clip
from doctor.runtime.chats.access import chat_access
from doctor.runtime.chats.binding import advance
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.policy import (
    has_native_settings,
    refusal,
    turn_settings,
)
from doctor.runtime.chats.progress import Progress
from doctor.runtime.chats.routing import RequestRouter
from doctor.runtime.chats.threads import ThreadOpener
from doctor.runtime.store.records import Chat, Run

MAX_DETAIL = 2000
CUT_SHORT = "The turn was cut short when Codex or codex-doctor stopped. It was not run again."

log = logging.getLogger(__name__)


class ChatTurn:
    def __init__(self, context: Context, tools: Tools, router: RequestRouter, run: Run) -> None:
        self.run = run
        self._record = context.record(run)
        self._progress = Progress(self._record)
        # Known once this process has sent the message.
        self.access: Access | None = None
        self._context = context
        self._tools = tools
        self._router = router
        self._aborted = asyncio.Event()
        self._started = asyncio.Event()
        self._work: TurnWork | None = None
        self._cleared = False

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
        self._record.phase("preparing_context")
        chat = context.chat(self.run.chat_key)
        client = await context.pool.client(connection_for(chat, context.settings()))
        async with AsyncExitStack() as stack:
            owner = stack.enter_context(self._router.during_turn(client, chat, self._record))
            opener = ThreadOpener(context, self._tools, client, stack, self._record.notice)
            # Codex warns as it opens a thread, when we may not know its id yet.
            with client.watch() as meanwhile:
                chat, opened = await opener.open(chat)
            owner.thread_id = thread_id = opened.thread.id
            work = self._work = self._work or TurnWork(thread_id)
            events = stack.enter_context(client.watch(thread_id))
            await self._progress.warn(client.config_warnings, meanwhile, thread_id)
            turn = await self._delivered_turn(client, thread_id)
            missed = turn is not None
            if turn is None:
                if self._aborted.is_set():
                    return self.run._replace(state="aborted")
                turn = await self._send(client, chat, opened)
            else:
                self._started.set()
            self._save(self.run._replace(state="running", delivery="sent", turn_id=turn.id))
            if live := turn.running:
                # In a thread that we took over, earlier sub-agents may be another client's.
                attached = chat.binding.state == "attached"
                owner.begin(turn.id, work.has_spawned if attached else lambda agent: True)
                interrupter = asyncio.create_task(self._interrupt(client, thread_id, turn.id))
                stack.callback(interrupter.cancel)
                try:
                    turn = await self._follow(events, turn.id, work)
                except Disconnected:
                    # Our own Codex takes the turn with it. A shared one may be carrying on.
                    if client.pid:
                        self._report(await work.end_without_codex())
                        self._cleared = True
                    raise
            if missed:
                await self._catch_up(client, thread_id, turn)
            cut_short = not live and turn.status == "interrupted"
            if (self._aborted.is_set() or cut_short) and not self._cleared:
                self._report(await work.end(client.threads))
            chat = context.chat(chat.key)
            # Only now is it certain that Codex has stored the thread.
            if chat.binding.thread_id == thread_id:
                context.rebind(chat, advance(chat.binding, "run"))
            return self._outcome(turn, recovered=not live)

    async def _delivered_turn(self, client: Client, thread_id: str) -> Turn | None:
        """The turn that an earlier attempt started, if it did."""
        if self.run.delivery == "unsent":
            return None
        for turn in (await client.threads.turn_page(thread_id, None, 100, "summary")).data:
            if turn.id == self.run.turn_id or any(i.marker == self.run.marker for i in turn.items):
                return turn
        if self.run.delivery == "sent":
            raise CatalogError("CUT_SHORT", CUT_SHORT)
        return None

    async def _send(self, client: Client, chat: Chat, opened: OpenThread) -> Turn:
        thread = opened.thread
        if thread.status.type == "active":
            # Codex would add the message to that turn, whose approvals are someone else's.
            message = "Another client is running a turn on this chat's thread."
            raise CatalogError("ACTIVE", message, "Wait until it finishes.")
        # Only a Codex that we started is sure to see our files.
        if client.pid and not os.access(cwd := str(thread.cwd), os.X_OK):
            where = clip(cwd, MAX_DETAIL)
            self._record.notice(f"The chat's folder is gone, so commands will fail: {where}")
        # A branch may have another provider than the default one, which Codex answers for.
        if client.pid and not chat.binding.locked:
            await self._point_out_missing_login(client, chat)
        await self._set_mode(client, chat.key, opened)
        overrides, undo = await self._settings(client, chat.key, opened)
        # Changes nothing, but fails while there is time if Codex cannot restore these.
        await client.threads.update_settings(thread.id, undo)
        text = self._record.message or ""
        self._record.phase("starting_model")
        self._save(self.run._replace(state="running", delivery="sending"))
        try:
            turn = await client.threads.start_turn(thread.id, text, overrides, self.run.marker)
        except RequestFailed:
            self._save(self.run._replace(delivery="unsent"))
            raise
        try:
            await client.threads.update_settings(thread.id, undo)
        except RequestFailed:
            kept = "Codex did not restore the thread's settings. It keeps this turn's."
            self._record.notice(kept, in_reply=True)
        return turn

    async def _point_out_missing_login(self, client: Client, chat: Chat) -> None:
        """The agent's Codex home starts without a login, and Codex would only say 401."""
        with suppress(RequestFailed):
            login = await read_login(client, client.timeout)
            if login.required and not login.kind:
                home = shlex.quote(str(connection_for(chat, self._context.settings()).codex_home))
                self._record.notice(
                    "This chat's Codex home has no login. Run this, then restart the gateway or "
                    f"the chat: CODEX_HOME={home} codex login"
                )

    async def _set_mode(self, client: Client, key: str, opened: OpenThread) -> None:
        """Hand a chosen effort or Plan mode to the thread, which keeps it from then on."""
        chat = self._context.chat(key)
        if (chat.effort, chat.planning) != (None, None):
            mode = opened.mode_overrides(chat.effort, chat.planning)
            await client.threads.update_settings(opened.thread.id, mode)
            self._context.store.chats.update(key, effort=None, planning=None)
        if opened.planning and chat.planning is None:
            self._record.notice_once("This thread is in Plan mode. /codex plan off leaves it.")

    async def _settings(
        self, client: Client, key: str, opened: OpenThread
    ) -> tuple[Overrides, Overrides]:
        """The turn's settings, and those that undo them: Codex keeps a turn's for good."""
        codex = await read_codex_settings(client, opened.cwd)
        chat, settings = self._context.chat(key), self._context.settings()
        connection_for(chat, settings)
        native = opened.access if has_native_settings(chat) else None
        access = chat_access(self._context, chat, codex, native)
        if isinstance(access, Stop):
            raise refusal(access)
        self.access = access
        wanted = turn_settings(chat, settings, access)
        # On a shared server another client may have opened even a thread of ours.
        if native or not client.pid:
            return opened.changes_for(wanted)
        return wanted.overrides(), Overrides({})

    async def _follow(self, events: Watch, turn_id: str, work: TurnWork) -> Turn:
        async for event in events:
            if event.turn_id not in (None, turn_id):
                continue
            if isinstance(event, ItemEvent):
                work.observe(event.item)
            self._progress.take(event)
            match event:
                case TurnStarted():
                    self._started.set()
                case TurnCompleted():
                    return event.turn
                case ThreadClosed():
                    raise CatalogError("CUT_SHORT", "Codex closed the thread during the turn.")
        raise Disconnected()

    async def _interrupt(self, client: Client, thread_id: str, turn_id: str) -> None:
        await self._aborted.wait()
        await self._started.wait()
        # Whatever the answer, it is the turn's completion that ends the run.
        with suppress(AppServerError):
            await client.threads.interrupt(thread_id, turn_id)

    async def _catch_up(self, client: Client, thread_id: str, turn: Turn) -> None:
        """Record what happened while nobody followed the turn."""
        with suppress(ReplyTooLarge):
            newest = await client.threads.turn_page(thread_id, None, 1)
            turn = next((each for each in newest.data if each.id == turn.id), turn)
        self._record.catch_up(turn.items)

    def _outcome(self, turn: Turn, *, recovered: bool) -> Run:
        if turn.status == "completed":
            return self.run._replace(state="ok")
        if turn.status == "interrupted":
            if recovered and not self._aborted.is_set():
                return self.run._replace(state="error", error=CUT_SHORT)
            return self.run._replace(state="aborted")
        return self.run._replace(state="error", error=failure_of(turn))

    def _report(self, running: list[str]) -> None:
        if running:
            listed = redact(clip("; ".join(running), MAX_DETAIL))
            self._record.notice(f"Still running: {listed}", in_reply=True)

    def _save(self, run: Run) -> None:
        self._context.store.runs.save(run)
        self.run = run


def explain(error: CatalogError | DoctorError) -> str:
    """Describe a failure in words for any client. What names a path goes to the log."""
    if isinstance(error, CatalogError):
        return " ".join(filter(None, (error.message, error.hint)))
    if isinstance(error, AppServerError):
        if type(error) is RequestFailed:
            log.warning("Codex said: %s", printable(redact(clip(error.detail, MAX_DETAIL))))
        return " ".join(filter(None, (error.finding.message, error.finding.hint)))
    return f"The gateway cannot go on ({error.finding.code.id}). Run codex-doctor on its machine."
