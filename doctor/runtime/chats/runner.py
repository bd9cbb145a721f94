"""Accepts messages, and runs each chat's one at a time.

A process holds a chat's lock from before it acknowledges a message until its last run has ended.
So whoever gets the lock and finds open runs has found a dead process's, and takes them over.
"""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from doctor.config.access import Access
from doctor.findings import DoctorError
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.messages import CHAT_EVENT
from doctor.runtime.chats.routing import RequestRouter
from doctor.runtime.chats.turn import ChatTurn
from doctor.runtime.store.events import LAST
from doctor.runtime.store.locks import Lock
from doctor.runtime.store.records import Run

MAX_QUEUED = 16

log = logging.getLogger(__name__)


@dataclass
class _Worker:
    task: asyncio.Task[None]
    turn: ChatTurn | None = None


class Runner:
    def __init__(self, context: Context, tools: Tools, router: RequestRouter) -> None:
        self._context = context
        self._store = context.store
        self._tools = tools
        self._router = router
        self._workers: dict[str, _Worker] = {}

    def status_of_repeat(self, key: str, run_id: str, text: str, again: bool = False) -> str | None:
        """None if it is to run: it is new, failed on its way, or is cancelled and sent `again`."""
        run = self._store.runs.get(key, run_id)
        if run and self._context.record(run).message not in (None, text):
            raise CatalogError("KEY_REUSED", "That idempotency key belongs to another message.")
        if run is None or run.retryable or (again and run.cancelled):
            return None
        if run.open:
            self._adopt(key)
        return "in_flight" if run.open else run.state

    def send(self, key: str, run_id: str, text: str, again: bool = False) -> str:
        """Once this returns, the message is on the disk."""
        connection_for(self._context.chat(key), self._context.settings())
        if not self._adopt(key):
            raise _busy()
        # The worker first runs after we return, and ends at once if we accept nothing.
        with self._store.transaction():
            if status := self.status_of_repeat(key, run_id, text, again):
                return status
            if len(self._store.runs.open(key)) > MAX_QUEUED:
                message = f"{MAX_QUEUED} messages are already waiting in this chat."
                raise CatalogError("QUEUE_FULL", message, "Wait for the turn, or stop it.")
            run = self._store.runs.get(key, run_id) or Run(key, run_id, str(uuid.uuid4()))
            self._store.runs.accept(run._replace(state="queued", error=None))
            self._context.record(run).accept(text)
            self._store.chats.update(key)
        self._context.changed(key, "send")
        return "started"

    def record(self, key: str, run_id: str, text: str, answer: str) -> None:
        """Store a command and its answer as a finished run."""
        run = Run(key, run_id, "", "ok")
        record = self._context.record(run)
        with self._store.transaction():
            self._store.runs.accept(run)
            record.accept(text)
            record.answer(answer)
            record.end(run)
            self._store.chats.update(key)
        asyncio.get_running_loop().call_soon(self._announce, run)

    def resend(self, key: str) -> int:
        """Queue again the messages that a stop cancelled. Returns how many."""
        texts = (
            (run, self._context.record(run).message) for run in self._store.runs.cancelled(key)
        )
        return len([self.send(key, run.id, text, again=True) for run, text in texts if text])

    def abort(self, key: str, run_id: str | None = None) -> list[str]:
        """Stops that run, or all of the chat's. Returns their ids."""
        if not self._store.runs.open(key):
            return []
        if not self._adopt(key):
            raise _busy()
        runs = [run for run in self._store.runs.open(key) if run_id in (None, run.id)]
        worker = self._workers[key]
        for run in runs:
            if worker.turn is None and run.delivery != "unsent":
                worker.turn = ChatTurn(self._context, self._tools, self._router, run)
            if worker.turn and worker.turn.run.id == run.id:
                worker.turn.abort()
            else:
                self._finish(run._replace(state="aborted"))
        return [run.id for run in runs]

    def access_under_way(self, key: str) -> Access | None:
        worker = self._workers.get(key)
        return worker.turn.access if worker and worker.turn else None

    def recover(self) -> None:
        """Take over the runs that ended processes left open."""
        for key in self._store.runs.busy_chats():
            self._adopt(key)

    @contextmanager
    def while_idle(self, key: str) -> Iterator[None]:
        """No process runs a turn of the chat during this block."""
        lock = self._store.locks.take_chat(key)
        try:
            if lock is None or self._store.runs.open(key):
                hint = "Wait until it finishes, or stop it."
                raise CatalogError("CHAT_BUSY", "The chat is running a turn.", hint)
            yield
        finally:
            if lock:
                lock.release()

    async def close(self) -> None:
        """Open runs stay open, for the next process to settle."""
        await asyncio.sleep(0)  # A worker that has not begun could not release its lock.
        tasks = [worker.task for worker in self._workers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _adopt(self, key: str) -> bool:
        """Whether this process now works on the chat."""
        if key not in self._workers and (lock := self._store.locks.take_chat(key)):
            self._workers[key] = _Worker(asyncio.create_task(self._work(key, lock)))
        return key in self._workers

    async def _work(self, key: str, lock: Lock) -> None:
        worker = self._workers[key]
        try:
            while runs := self._store.runs.open(key):
                turn = worker.turn or ChatTurn(self._context, self._tools, self._router, runs[0])
                worker.turn = turn
                try:
                    run = await turn.perform()
                except Exception:
                    log.exception("A turn failed")
                    run = turn.run._replace(state="error", error="The gateway failed. See its log.")
                worker.turn = None
                self._finish(run)
        except DoctorError as error:
            log.error("%s", error)
        finally:
            del self._workers[key]
            lock.release()

    def _finish(self, run: Run) -> None:
        try:
            with self._store.transaction():
                self._store.runs.save(run)
                self._context.record(run).end(run)
                self._store.chats.update(run.chat_key)
        except DoctorError:
            # The run stays open for a later attempt, but its client must not wait for that.
            about = {"runId": run.id, "sessionKey": run.chat_key, "agentId": "main", "seq": LAST}
            failure = {"state": "error", "errorMessage": "The reply could not be stored."}
            self._context.emit(CHAT_EVENT, about | failure)
            raise
        self._announce(run)

    def _announce(self, run: Run) -> None:
        with suppress(DoctorError):  # Invalid settings, which are reported elsewhere.
            self._context.changed(run.chat_key, "run")


def _busy() -> CatalogError:
    message = "Another codex-doctor process is running a turn in this chat."
    return CatalogError("CHAT_BUSY", message, "Wait until it finishes, or stop it there.")
