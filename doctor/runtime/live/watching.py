"""Sends a running session's events to those who watch it, and to nobody else."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from doctor.runtime.app_server import events
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError, Disconnected, ThreadNotFound
from doctor.runtime.app_server.records import Turn
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.attachment import Attachment, Change, DaemonChanged
from doctor.runtime.live.watch_events import items_of, watch_event
from doctor.runtime.wire.callers import Caller

WATCH_EVENT = "sessions.watch.event"
# Codex stores a new thread a moment after its first turn has begun.
RETRY_SECONDS = 0.05
# A watcher that is further behind loses its watch, so that it cannot fill our memory.
MAX_BACKLOG_BYTES = 8 * 2**20
_TOO_SLOW = {"type": "ended", "reason": "TOO_SLOW", "message": "The watcher fell too far behind."}


@dataclass
class _Watched:
    task: asyncio.Task[None] | None = None
    callers: set[Caller] = field(default_factory=set)
    # Set when the status changes, or the last watcher leaves.
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class Watches:
    def __init__(self, host_id: str, daemon: Attachment) -> None:
        self._host_id = host_id
        self._daemon = daemon
        self._threads: dict[str, _Watched] = {}
        daemon.listeners.append(self._handle)

    async def watch(self, client: Client, thread_id: str, caller: Caller) -> Json:
        """The newest turn so far. The thread must be loaded, or subscribing would load it."""
        watched = self._threads.setdefault(thread_id, _Watched())
        watched.callers.add(caller)
        watched.task = watched.task or asyncio.create_task(self._hold(client, thread_id, watched))
        try:
            async with client.subscriptions.resume(thread_id, newest_turn=True) as opened:
                turn = opened.newest_turn
        except ThreadNotFound:  # It has had no turn yet.
            turn = None
        except BaseException:
            self.unwatch(caller, thread_id)
            raise
        running = turn.id if turn and turn.running else None
        return present({"turnId": running, "items": items_of(turn) if turn else []})

    def unwatch(self, caller: Caller, thread_id: str | None = None) -> None:
        for id, watched in tuple(self._threads.items()):
            if thread_id in (None, id):
                watched.callers.discard(caller)
                if not watched.callers:
                    del self._threads[id]
                    watched.changed.set()

    async def _hold(self, client: Client, thread_id: str, watched: _Watched) -> None:
        """Stay subscribed while anyone watches. A thread without turns takes no subscriber."""
        late = False
        while watched.callers:
            try:
                async with client.subscriptions.resume(thread_id, newest_turn=late) as opened:
                    if late and (turn := opened.newest_turn):
                        self._catch_up(thread_id, turn)
                    while watched.callers:
                        await watched.changed.wait()
                        watched.changed.clear()
            except ThreadNotFound:
                late, status = True, self._daemon.statuses.get(thread_id)
                with suppress(TimeoutError):
                    async with asyncio.timeout(
                        RETRY_SECONDS if status and status.type == "active" else None
                    ):
                        await watched.changed.wait()
                watched.changed.clear()
            except Disconnected:  # `_handle` ends the watch, with the reason.
                return
            except AppServerError as error:
                if watched.callers:
                    self._end(thread_id, "FAILED", str(error))

    def _catch_up(self, thread_id: str, turn: Turn) -> None:
        self._emit(thread_id, {"type": "turnStarted", "turnId": turn.id})
        for item in items_of(turn):
            kind = "itemStarted" if item["raw"].get("status") == "inProgress" else "itemCompleted"
            self._emit(thread_id, {"type": kind, "turnId": turn.id, "item": item})
        if not turn.running:
            self._emit(
                thread_id, {"type": "turnCompleted", "turnId": turn.id, "status": turn.status}
            )

    def _handle(self, change: Change) -> None:
        if isinstance(change, DaemonChanged):
            for id in tuple(self._threads):
                self._end(id, "DAEMON_GONE", "The connection to Codex's daemon has ended.")
        elif isinstance(change, events.Event) and (id := change.thread_id or "") in self._threads:
            if id not in self._daemon.statuses:
                self._end(id, "CLOSED", "The session was closed.")
            elif event := watch_event(change):
                if event["type"] == "status":
                    self._threads[id].changed.set()
                self._emit(id, event)

    def _end(self, thread_id: str, reason: str, message: str) -> None:
        callers = tuple(self._threads[thread_id].callers)
        self._emit(thread_id, {"type": "ended", "reason": reason, "message": message})
        for caller in callers:
            self.unwatch(caller, thread_id)

    def _emit(self, thread_id: str, event: Json) -> None:
        where = {"hostId": self._host_id, "threadId": thread_id}
        watched = self._threads.get(thread_id)
        for caller in tuple(watched.callers) if watched else ():
            behind = caller.backlog() > MAX_BACKLOG_BYTES
            caller.emit(WATCH_EVENT, where | (_TOO_SLOW if behind else event))
            if behind:
                self.unwatch(caller, thread_id)
