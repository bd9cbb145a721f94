"""One chat at the terminal: sending, following the reply, and answering Codex meanwhile."""

import asyncio
import signal
import sys
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import typer

from doctor.cli.chat_answers import ask, chat_of
from doctor.cli.chat_display import Display
from doctor.cli.chat_keyboard import Keyboard
from doctor.cli.link import Link
from doctor.findings import Code, Refusal, Severity
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import Event, Json

TURN_FAILED = Code("chat.turn-failed", Severity.ERROR, "The turn failed, or was stopped.")
RECENT_MESSAGES = 6
POLL_SECONDS = 0.25
INTERRUPTED = 130

_T = TypeVar("_T")


class Conversation:
    def __init__(self, display: Display, patience: float) -> None:
        self._display = display
        self._patience = patience
        self._keyboard = Keyboard()
        self._link: Link
        self._key = ""
        self._run_id: str | None = None
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._pending: dict[str, Json] = {}
        # Set when `_pending` changes, and at Ctrl-C.
        self._stirred = asyncio.Event()
        self._interrupts = 0

    def on_event(self, event: Event) -> None:
        name, payload = event.name, event.payload
        if name == "chat" and payload.get("sessionKey") == self._key and self._run_id is not None:
            self._events.put_nowait(payload)
        elif name in ("plugin.approval.requested", "question.requested"):
            if self._keyboard.is_terminal and chat_of(payload) == self._key:
                self._pending[payload["id"]] = payload
                self._stirred.set()
        elif name in ("plugin.approval.resolved", "question.resolved"):
            self._pending.pop(payload.get("id", ""), None)
            self._stirred.set()

    async def one_turn(self, link: Link, key: str, text: str, run_id: str | None) -> None:
        await self._join(link, key, 1)
        ending = await self._say(text, run_id or str(uuid.uuid4()))
        if self._interrupts:
            raise typer.Exit(INTERRUPTED)
        if ending["state"] != "final":
            raise Refusal(TURN_FAILED.at(None, _problem(ending)))

    async def interact(self, link: Link, key: str) -> None:
        history = await self._join(link, key, RECENT_MESSAGES)
        if self._keyboard.is_terminal:
            self._display.introduce(history)
        if flight := history.get("inFlightRun"):
            self._report(await self._follow(flight["runId"], flight))
        failed = False
        while (text := await self._next_message()) is not None:
            try:
                failed |= bool(text.strip()) and self._report(
                    await self._say(text, str(uuid.uuid4()))
                )
            except GatewayError as error:
                self._display.note(f"{error.message} {error.details.get('hint', '')}", "red")
                failed = True
        if failed and not self._keyboard.is_terminal:
            raise typer.Exit(1)

    async def _join(self, link: Link, key: str, messages: int) -> Json:
        self._link, self._key, self._run_id = link, key, ""
        history = await link.call("chat.history", {"sessionKey": key, "limit": messages})
        self._key = str(history.get("sessionKey", key))
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, self._interrupt)
        kinds = (("plugin.approval", "approvals"), ("question", "questions"))
        for prefix, field in kinds if self._keyboard.is_terminal else ():
            with suppress(GatewayError):  # OpenClaw keeps questions behind another scope.
                for pending in (await link.call(f"{prefix}.list", {})).get(field, ()):
                    self.on_event(Event(f"{prefix}.requested", pending))
        return history

    async def _next_message(self) -> str | None:
        async def typed() -> str | None:
            if self._keyboard.is_terminal:
                print("\n> ", end="", file=sys.stderr, flush=True)
            return await self._keyboard.message()

        if self._interrupts and not self._keyboard.is_terminal:
            raise typer.Exit(INTERRUPTED)
        self._interrupts, self._run_id = 0, None
        return await self._attending(typed)

    async def _say(self, text: str, run_id: str) -> Json:
        self._run_id = run_id
        params = {"sessionKey": self._key, "message": text, "idempotencyKey": run_id}
        give_up_at = time.monotonic() + self._patience
        # A repeat gets no events if its run has ended, or belongs to another process.
        while (status := await self._offer(params, give_up_at)) in (None, "in_flight"):
            await self._attending(lambda: asyncio.sleep(POLL_SECONDS))
            if self._interrupts and status is None:
                raise typer.Exit(INTERRUPTED)
        if status == "started":
            return await self._follow(run_id, {})
        messages = (await self._link.call("chat.history", {"sessionKey": self._key}))["messages"]
        own = {each.get("role"): each for each in messages if each.get("runId") == run_id}
        outcome = {"state": "final" if status == "ok" else status, "message": own.get("assistant")}
        ending = {**own.get("user", {}), "sessionKey": self._key, "runId": run_id, **outcome}
        self._display.finish(ending)
        return ending

    async def _offer(self, params: Json, give_up_at: float) -> object:
        """The run's status, or None while another process has the chat."""
        try:
            return (await self._link.call("chat.send", params)).get("status", "started")
        except GatewayError as error:
            if error.details.get("reason") != "CHAT_BUSY" or time.monotonic() > give_up_at:
                raise
        return None

    async def _follow(self, run_id: str, so_far: Json) -> Json:
        self._run_id = run_id
        self._display.stream(so_far.get("text", ""))

        async def ending() -> Json:
            while True:
                event = await self._events.get()
                if event.get("runId") != run_id or event.get("seq", 1) <= so_far.get("seq", 0):
                    continue
                if event.get("state") in ("final", "error", "aborted"):
                    return event
                self._display.stream(event.get("deltaText", ""))
                if detail := event.get("detail"):
                    self._display.note(f"· {detail}".replace("\n", "\n· "))

        self._display.finish(last := await self._attending(ending))
        return last

    async def _attending(self, work: Callable[[], Awaitable[_T]]) -> _T:
        """The result of `work`, which is put aside and begun again for each of Codex's requests."""
        aborted = False
        while True:
            task = asyncio.ensure_future(work())
            await self._race(task, lambda: bool(self._pending) or self._interrupts > aborted)  # noqa: B023
            if not task.cancelled():
                return task.result()
            if self._interrupts > aborted:
                if aborted or not self._run_id:
                    raise typer.Exit(INTERRUPTED)
                aborted = True
                self._pending.clear()
                await self._link.call(
                    "chat.abort", {"sessionKey": self._key, "runId": self._run_id}
                )
            elif self._pending:
                await self._answer(next(iter(self._pending)))

    async def _answer(self, id: str) -> None:
        task = asyncio.ensure_future(ask(self._pending[id], self._display, self._keyboard))
        await self._race(task, lambda: id not in self._pending or self._interrupts > 0)
        settled = self._pending.pop(id, None) is None
        if not task.cancelled():
            try:
                await self._link.call(*task.result())
            except GatewayError as error:
                self._display.note(error.message)
        elif settled:
            self._display.note("\nThat no longer waits for an answer.")

    async def _race(self, task: asyncio.Future[Any], enough: Callable[[], bool]) -> None:
        """Returns with `task` done, or cancelled because `enough` came true."""

        async def stirred() -> None:
            while not enough():
                self._stirred.clear()
                await self._stirred.wait()

        lost = asyncio.ensure_future(self._link.closed())
        rivals = (task, lost, asyncio.ensure_future(stirred()))
        done, _ = await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED)
        for rival in rivals:
            rival.cancel()
        await asyncio.wait(rivals)
        if lost in done and task.cancelled():
            raise Unreachable("The connection to the gateway was lost. It keeps what was sent.")

    def _interrupt(self) -> None:
        self._interrupts += 1
        self._stirred.set()

    def _report(self, ending: Json) -> bool:
        """Whether it failed."""
        if failed := ending["state"] != "final":
            self._display.note(_problem(ending), "red")
        return bool(failed)


def _problem(ending: Json) -> str:
    return str(ending.get("errorMessage") or "The turn was stopped.")
