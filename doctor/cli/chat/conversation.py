"""Runs one chat at the terminal: sends, follows the reply, and answers Codex meanwhile."""

import asyncio
import shlex
import signal
import sys
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import typer

from doctor.cli.chat.answers import ask, chat_of
from doctor.cli.chat.display import Display
from doctor.cli.chat.keyboard import Keyboard
from doctor.cli.render.chats import moved_on
from doctor.findings import Code, Refusal, Severity
from doctor.runtime.catalog.items import kind_of
from doctor.runtime.client.link import Link
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import Event, Json

TURN_FAILED = Code("chat.turn-failed", Severity.ERROR, "The turn failed, or was stopped.")
RECENT_MESSAGES = 6
RECENT_ITEMS = 20
POLL_SECONDS = 0.25
INTERRUPTED = 130

_T = TypeVar("_T")


class Conversation:
    def __init__(self, display: Display, patience: float, *, take_over: bool = False) -> None:
        self._display = display
        self._patience = patience
        self._take_over = take_over
        self._keyboard = Keyboard()
        self._link: Link
        self._key = ""
        self._run_id: str | None = None
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._pending: dict[str, Json] = {}
        # The requests that another client is to answer, while it holds the chat's lease.
        self._withheld: dict[str, Json] = {}
        self._lease: Json = {}
        # Set when `_pending` changes, and at Ctrl-C.
        self._stirred = asyncio.Event()
        self._interrupts = 0

    def on_event(self, event: Event) -> None:
        name, payload = event.name, event.payload
        if name in ("chat", "chat.event"):
            if payload.get("sessionKey") == self._key and self._run_id is not None:
                self._events.put_nowait(payload.get("event", payload))
        elif name in ("plugin.approval.requested", "question.requested"):
            if self._keyboard.is_terminal and chat_of(payload) == self._key:
                self._pending[payload["id"]] = payload
                self._follow_lease(self._lease)
        elif name in ("plugin.approval.resolved", "question.resolved"):
            self._pending.pop(payload.get("id", ""), None)
            self._withheld.pop(payload.get("id", ""), None)
            self._stirred.set()
        elif name == "chat.lease" and payload.get("sessionKey") == self._key:
            self._follow_lease(payload)

    def _follow_lease(self, lease: Json) -> None:
        self._lease = lease
        if holder := _other_holder(lease):
            if lease.pop("lost", False):
                self._display.holder(f"{holder} has taken over", self._key)
            elif self._pending:
                self._display.holder(f"A request is waiting, but {holder} answers", self._key)
            self._withheld |= self._pending
            self._pending.clear()
        else:
            self._pending |= self._withheld
            self._withheld.clear()
        self._stirred.set()

    async def one_turn(self, link: Link, key: str, text: str, run_id: str | None) -> None:
        await self._mention_origin(await self._join(link, key, 1))
        ending = await self._say(text, run_id or str(uuid.uuid4()))
        if self._interrupts:
            raise typer.Exit(INTERRUPTED)
        if ending["state"] != "final":
            raise Refusal(TURN_FAILED.at(None, _problem(ending)))

    async def interact(self, link: Link, key: str) -> None:
        history = await self._join(link, key, RECENT_MESSAGES)
        if self._keyboard.is_terminal:
            self._display.introduce(history, await self._recent_items(history))
            if (holder := _other_holder(self._lease)) and not self._withheld:
                self._display.holder(f"{holder} answers", self._key)
            await self._mention_origin(history)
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
        self._lease = history.get("lease") or {}
        if self._take_over:
            before = _other_holder(self._lease)
            self._lease = await link.call("chat.takeOver", {"sessionKey": self._key})
            self._display.note(
                f"You now answer this chat's requests{f', not {before}' if before else ''}."
            )
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, self._interrupt)
        kinds = (("plugin.approval", "approvals"), ("question", "questions"))
        for prefix, field in kinds if self._keyboard.is_terminal else ():
            with suppress(GatewayError):  # OpenClaw keeps questions behind another scope.
                for pending in (await link.call(f"{prefix}.list", {})).get(field, ()):
                    self.on_event(Event(f"{prefix}.requested", pending))
        return history

    async def _recent_items(self, history: Json) -> list[Json] | None:
        """The newest items, less the reply under way, which is followed instead."""
        try:
            params = {"sessionKey": self._key, "limit": RECENT_ITEMS}
            items = (await self._link.call("chat.items", params))["items"]
        except GatewayError:
            return None
        running = history.get("inFlightRun", {}).get("runId", "")
        followed = ("agentMessage", "plan", "turn")
        return [i for i in items if not (i.get("runId") == running and kind_of(i) in followed)]

    async def _mention_origin(self, history: Json) -> None:
        if source := (history.get("session") or {}).get("source"):
            with suppress(GatewayError):
                if (await self._link.call("chat.origin", {"sessionKey": self._key}))["movedOn"]:
                    self._display.note(moved_on(source["threadId"], source["hostId"]), "yellow")

    async def _next_message(self) -> str | None:
        async def typed() -> str | None:
            await self._drop_late_answer()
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
        except Unreachable as error:
            repeat = f"--idempotency-key {shlex.quote(params['idempotencyKey'])}"
            advice = f"The message may have arrived. Sent again with {repeat}, it runs only once."
            raise Unreachable(f"{error} {advice}") from None
        return None

    async def _follow(self, run_id: str, so_far: Json) -> Json:
        self._run_id = run_id
        self._display.stream(so_far.get("text", ""))

        async def ending() -> Json:
            while True:
                event = await self._events.get()
                if event.get("runId") != run_id:
                    continue
                if "item" in event:
                    self._display.item(event["item"])
                elif event.get("state") in ("final", "error", "aborted"):
                    return event
                elif event.get("seq", 1) > so_far.get("seq", 0):
                    self._progress(event)

        last: Json = {}
        try:
            last = await self._attending(ending)
        finally:
            self._display.finish(last)
        return last

    def _progress(self, event: Json) -> None:
        self._display.stream(event.get("deltaText", ""), replace=bool(event.get("replace")))
        # A notice also comes as an item.
        if (detail := event.get("detail")) and event.get("phase") != "notice":
            self._display.note(f"· {detail}".replace("\n", "\n· "))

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

    async def _drop_late_answer(self) -> None:
        if await self._keyboard.drop_late_answer():
            self._display.note("Your answer came too late, and was not sent.", "yellow")

    async def _answer(self, id: str) -> None:
        pending = self._pending[id]
        await self._drop_late_answer()
        task = asyncio.ensure_future(ask(pending, self._display, self._keyboard))
        await self._race(task, lambda: id not in self._pending or self._interrupts > 0)
        settled = self._pending.pop(id, None) is None
        if not task.cancelled():
            method, params = task.result()
            # A gateway that has no leases refuses the parameter.
            fence = {"fence": self._lease["fence"]} if "fence" in self._lease else {}
            try:
                await self._link.call(method, params | fence)
            except GatewayError as error:
                self._display.note(error.message)
                if error.details.get("reason") == "BAD_ANSWER":
                    self._pending[id] = pending
        elif settled:
            self._keyboard.withdraw_prompt()
            if id not in self._withheld:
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


def _other_holder(lease: Json) -> str | None:
    return None if lease.get("yours") else lease.get("holder")


def _problem(ending: Json) -> str:
    return str(ending.get("errorMessage") or "The turn was stopped.")
