"""The approvals and questions that wait in one daemon.

Codex sends a request only to its thread's subscribers, so we subscribe to a thread while its status
says that it waits and somebody looks at the inbox. Codex takes the first reply from any of them,
even an error. So this module replies in one place, `_send`, with an operator's answer.
"""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field

from doctor.runtime.app_server import events
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.prompts import MAX_PROMPT_CHARACTERS, Answers
from doctor.runtime.catalog.attachment import Attachment, Change, DaemonChanged
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.live.requests import Entry, bad_answer, id_of, not_pending
from doctor.runtime.live.verdict import was_declined
from doctor.runtime.store.audit import REFUSED, AuditLog
from doctor.runtime.store.records import now

# How long Codex gets to send a waiting thread's request.
RESEND_SECONDS = 5.0


@dataclass
class _WaitingThread:
    requests: dict[str, events.ServerRequest] = field(default_factory=dict)
    listed: asyncio.Event = field(default_factory=asyncio.Event)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Inbox:
    def __init__(self, daemon: Attachment, audit: AuditLog, on_change: Callable[[], None]) -> None:
        self.entries: dict[str, Entry] = {}
        self._daemon = daemon
        self._audit = audit
        self._on_change = on_change
        self._open = False
        self._threads: dict[str, _WaitingThread] = {}
        self._answering: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        daemon.listeners.append(self._handle)

    def set_open(self, looked_at: bool) -> None:
        self._open = looked_at
        for thread_id in {*self._daemon.statuses, *self._threads}:
            self._follow_status(thread_id)

    async def settle(self) -> None:
        """Wait until `entries` has all that is waiting now."""
        if client := await self._daemon.connected():
            for thread in tuple(self._threads.values()):
                await thread.listed.wait()
            if self._threads:
                # Its reply comes after any further requests that Codex is sending again.
                with suppress(AppServerError):
                    await client.threads.loaded_page(None, 1)

    async def answer(self, request_id: str, answers: Answers | None, actor: str) -> str | None:
        """Send the operator's answer. Returns a notice if it is not known to have been first."""
        client, entry, request = self._pending(request_id)
        entry.check(answers)
        if answers and not request.fits(answers):
            raise bad_answer("The answers do not fit the form.")
        self._answering.add(request_id)
        try:
            with client.watch(entry.thread_id) as stream:
                # Keeps the events coming, and lets news of another client's answer arrive first.
                async with client.subscriptions.resume(entry.thread_id):
                    return await self._send(client, entry, request, answers, actor, stream)
        finally:
            self._answering.discard(request_id)

    def _pending(self, request_id: str) -> tuple[Client, Entry, events.ServerRequest]:
        entry, client = self.entries.get(request_id), self._daemon.client
        if not (entry and client) or request_id in self._answering:
            raise not_pending()
        if request := self._threads[entry.thread_id].requests.get(request_id):
            return client, entry, request
        entry.check(None)
        raise not_pending()

    async def _send(
        self,
        client: Client,
        entry: Entry,
        request: events.ServerRequest,
        answers: Answers | None,
        actor: str,
        stream: events.Watch,
    ) -> str | None:
        if entry.id not in self.entries:
            raise not_pending()
        action = "decline" if answers is None else "answer" if answers else "approve"
        subject = " ".join(filter(None, (entry.kind, entry.item_id)))
        # The record comes first, so that nothing is approved without one.
        record = self._audit.record(actor, action, None, entry.thread_id, subject)
        await request.answer(answers)
        self._remove(entry.id)
        declined = await was_declined(request, stream, client.threads)
        if declined is not None and declined != (answers is None):
            self._audit.settle(record, action + REFUSED, "NOT_PENDING")
            message = f"Another client {'declined' if declined else 'allowed'} that request first."
            raise CatalogError("NOT_PENDING", message, "Your answer had no effect.")
        if declined is None and request.decides_item:
            self._audit.settle(record, action, "unknown")
            return "Codex has not confirmed it. Another client may have answered first."
        return None

    def _handle(self, change: Change) -> None:
        if isinstance(change, DaemonChanged):
            self.set_open(self._open)
        if not (isinstance(change, events.Event) and (thread_id := change.thread_id)):
            return
        if isinstance(change, events.StatusChanged | events.ThreadClosed):
            self._follow_status(thread_id)
        elif thread := self._threads.get(thread_id):
            if isinstance(change, events.RequestResolved):
                for id, request in tuple(thread.requests.items()):
                    if request.id == change.request_id:
                        del thread.requests[id]
                        self._remove(id)
            elif type(change) is events.ServerRequest and id_of(change) not in thread.requests:
                thread.requests[id_of(change)] = change
                self._spawn(self._list(thread, change))

    def _follow_status(self, thread_id: str) -> None:
        status, client = self._daemon.statuses.get(thread_id), self._daemon.client
        if self._open and client and status and status.flags:
            if thread_id not in self._threads:
                thread = self._threads[thread_id] = _WaitingThread()
                self._spawn(self._subscribe(client, thread_id, thread))
        elif ended := self._threads.pop(thread_id, None):
            ended.over.set()
            ended.listed.set()
            for id in (*ended.requests, thread_id):
                self._remove(id)
            ended.requests.clear()

    async def _subscribe(self, client: Client, thread_id: str, thread: _WaitingThread) -> None:
        def list_unknown() -> None:
            """A session that waits is never left out, even if Codex does not say for what."""
            if not thread.listed.is_set():
                self._add(thread, Entry(thread_id, thread_id, now(), None, can_decline=False))

        try:
            async with client.subscriptions.resume(thread_id):
                asyncio.get_running_loop().call_later(RESEND_SECONDS, list_unknown)
                await thread.over.wait()
        except AppServerError:
            list_unknown()

    async def _list(self, thread: _WaitingThread, request: events.ServerRequest) -> None:
        id, thread_id, item = id_of(request), str(request.thread_id), None
        if request.needs_item and (client := self._daemon.client):
            with suppress(AppServerError):
                item = await client.subscriptions.item(thread_id, request.item_id)
        if id in thread.requests:
            prompt = request.prompt(item)
            prompt = prompt if len(repr(prompt)) <= MAX_PROMPT_CHARACTERS else None
            since = request.started_at_ms or self._daemon.waiting_since(thread_id)
            self._remove(thread_id)
            self._add(
                thread, Entry(id, thread_id, since, prompt, request.answerable, request.item_id)
            )

    def _add(self, thread: _WaitingThread, entry: Entry) -> None:
        self.entries[entry.id] = entry
        thread.listed.set()
        self._on_change()

    def _remove(self, request_id: str) -> None:
        if self.entries.pop(request_id, None):
            self._on_change()

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
