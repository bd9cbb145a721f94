"""Delivers a chat's messages and stops to its node, in order, however long the node is away.

A call is stored before it is sent, and dropped only once the node has answered it. A repeat carries
the same idempotency key, so the node runs a message at most once.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from doctor.config.access import stop_of
from doctor.config.settings import Settings
from doctor.findings import DoctorError
from doctor.runtime.catalog.archiving import InDoubt
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.connections import check_plugin_active
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.policy import refusal as refusal_for
from doctor.runtime.fleet.control import Action, NodeAway, NodeControl
from doctor.runtime.fleet.replicas import OPEN, REVOKED, Replicas
from doctor.runtime.store.records import Delivery, Run, RunState
from doctor.runtime.store.remote import Outgoing, RemoteChat
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import ACTIONS, CONTROL_CHATS

SEND, ABORT = "chat.send", "chat.abort"
RETRY_SECONDS = 2.0
# How long a sender waits for the node before it hears that its call is kept.
PATIENCE_SECONDS = 5.0
_NOTICE = "node-away"
_PASSING = ("CHAT_BUSY", "LEASE_HELD", "LEASE_LAPSED", "STILL_STARTING")


@dataclass
class _Worker:
    # Those who wait for the outcome of a call, by its id. None means that it is kept.
    senders: dict[int, asyncio.Future[Json | CatalogError | None]] = field(default_factory=dict)
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class Outbox:
    def __init__(self, context: Context, control: NodeControl, replicas: Replicas) -> None:
        self._context = context
        self._table = context.store.outgoing
        self._control = control
        self._replicas = replicas
        self._workers: dict[str, _Worker] = {}

    def messages(self, chat: RemoteChat) -> dict[str, Outgoing]:
        """By run."""
        calls = self._table.of_chat(chat.key)
        return {call.params["idempotencyKey"]: call for call in calls if call.method == SEND}

    def add(self, chat: RemoteChat, method: str, params: Json, caller: Json) -> Outgoing:
        call = self._table.add(Outgoing(chat.key, method, params, caller))
        self.wake(chat)
        return call

    async def send(self, chat: RemoteChat, method: str, params: Json, caller: Json) -> Json | None:
        """The node's result, or None if the call is kept for it. Raises the node's refusal."""
        call = self.add(chat, method, params, caller)
        senders = self._workers[chat.key].senders
        outcome = senders[call.id] = asyncio.get_running_loop().create_future()
        await asyncio.wait([outcome], timeout=PATIENCE_SECONDS)
        del senders[call.id]
        result = outcome.result() if outcome.done() else None
        if isinstance(result, CatalogError):
            raise result
        if result is None:
            self.show_away(chat)
        return result

    def wake(self, chat: RemoteChat) -> None:
        if chat.key not in self._workers:
            self._workers[chat.key] = _Worker()
            self._control.start(self._work(chat))
        self._workers[chat.key].woken.set()

    def cancel(self, chat: RemoteChat, call: Outgoing, state: RunState, why: str | None) -> None:
        """Give a message up. If it did reach the node, that node's record replaces this ending."""
        with self._context.store.transaction():
            self._table.remove(call)
            self._show_message(chat, call)
            run_id = call.params["idempotencyKey"]
            if self._replicas.state_of(chat, run_id)["status"] == "queued":
                self.end_run(chat, run_id, state, "sending" if call.attempted else "unsent", why)

    def end_run(
        self, chat: RemoteChat, run_id: str, state: RunState, delivery: Delivery, why: str | None
    ) -> None:
        self._remove_notice(chat, run_id)
        run = Run(chat.key, run_id, "", state, delivery, error=why)
        self._replicas.record(chat, run_id).end(run)

    def discard(self, chat: RemoteChat) -> None:
        """Give up all that is kept for a node that has been revoked."""
        for call in self._table.of_chat(chat.key):
            if call.method == SEND:
                self.cancel(chat, call, "error", REVOKED["message"])
                continue
            with self._context.store.transaction():
                # One that was sent is in the log already.
                if call.method == ABORT and not call.attempted:
                    self._control.record_unsent(_action_of(chat, call), REVOKED["reason"])
                self._table.remove(call)

    def show_away(self, chat: RemoteChat) -> None:
        """Say in each open run that the node is away, and what becomes of it."""
        messages = self.messages(chat)
        for call in messages.values():
            self._show_message(chat, call)
        calls = self._table.of_chat(chat.key)
        stopped = [call.params["runId"] for call in calls if call.method == ABORT]
        is_running = self._context.describe(self._context.chat(chat.key))["hasActiveRun"]
        for run_id in self._replicas.open_runs(chat) if is_running else ():
            if run_id in stopped:
                fate = "The turn is not stopped yet, and will be when the node is back."
            elif run_id in messages:
                fate = "The message is kept, and is sent when the node is back."
            else:
                fate = "The turn may go on there, and the chat catches up when the node is back."
            text = f"{self._replicas.label(chat)} is away. {fate}"
            if (self._notice(chat, run_id) or {}).get("text") != text:
                self._replicas.record(chat, run_id).notice(text, id=_NOTICE)
        self._context.changed(chat.key, "host")

    def _show_message(self, chat: RemoteChat, call: Outgoing) -> None:
        state = self._replicas.state_of(chat, run_id := call.params["idempotencyKey"])
        # An ending that came since the first attempt is the node's, and stands.
        if not state or (state["status"] not in OPEN and not call.attempted):
            self._replicas.record(chat, run_id).accept(call.params["message"])

    def _mark_unsent(self, chat: RemoteChat, run_id: str) -> None:
        """Let a stopped message be sent again, now that it is known not to have run."""
        if self._replicas.state_of(chat, run_id).get("status") == "aborted":
            self.end_run(chat, run_id, "aborted", "unsent", None)

    def _notice(self, chat: RemoteChat, run_id: str) -> Json | None:
        return self._context.store.events.item(chat.key, f"{run_id}:{_NOTICE}")

    def _remove_notice(self, chat: RemoteChat, run_id: str) -> None:
        if self._notice(chat, run_id):
            self._replicas.record(chat, run_id).remove(_NOTICE)

    async def _work(self, chat: RemoteChat) -> None:
        worker = self._workers[chat.key]
        try:
            while worker.woken.is_set():
                worker.woken.clear()
                try:
                    await self._catch_up(chat, worker)
                except (CatalogError, DoctorError):
                    for sender in worker.senders.values():
                        _settle(sender, None)
                    if self._control.fleet.link_for(chat.node_id, CONTROL_CHATS):
                        with suppress(TimeoutError):
                            async with asyncio.timeout(RETRY_SECONDS):
                                await worker.woken.wait()
                        worker.woken.set()
        finally:
            del self._workers[chat.key]

    async def _catch_up(self, chat: RemoteChat, worker: _Worker) -> None:
        if not self._replicas.is_followed(chat):
            try:
                await self._replicas.follow(chat)
            except CatalogError as error:
                # Each call then gets that refusal too, and its sender hears of it.
                if error.reason != "UNKNOWN_CHAT":
                    raise
            self._context.changed(chat.key, "host")
        while calls := self._table.of_chat(chat.key):
            await self._deliver(chat, calls[0], worker)
        for run_id in self._context.store.events.runs_with(chat.key, _NOTICE):
            self._remove_notice(chat, run_id)

    async def _deliver(self, chat: RemoteChat, call: Outgoing, worker: _Worker) -> None:
        def on_sending() -> None:
            if call.method == SEND:
                check_allowed(self._context.settings())
            if not self._table.mark_attempted(call):
                raise NodeAway("CANCELLED", "The call was withdrawn.")

        action = _action_of(chat, call)
        outcome: Json | CatalogError
        try:
            if call.method in ACTIONS:
                outcome = await self._control.perform(action, on_sending)
            else:
                outcome = await self._control.call(
                    chat.node_id, call.method, action.params, caller=call.caller
                )
        except (NodeAway, InDoubt):
            raise
        except CatalogError as refusal:
            if refusal.reason in _PASSING and call.id not in worker.senders:
                raise
            outcome = refusal
        sender = worker.senders.get(call.id)
        is_heard = sender is not None and _settle(sender, outcome)
        if call.method == SEND and isinstance(outcome, CatalogError) and not is_heard:
            self.cancel(chat, call, "error", f"{outcome.message} {outcome.hint or ''}".strip())
        if call.method == ABORT and isinstance(outcome, dict) and outcome.get("neverArrived"):
            self._mark_unsent(chat, call.params["runId"])
        self._table.remove(call)
        if call.method == SEND:
            self._context.changed(chat.key, "send")


def check_allowed(settings: Settings) -> None:
    """What stops the gateway's own chats stops those on its nodes too."""
    check_plugin_active(settings)
    if stop := stop_of(settings):
        raise refusal_for(stop)


def _action_of(chat: RemoteChat, call: Outgoing) -> Action:
    params = call.params | {"sessionKey": chat.node_key}
    return Action(chat.node_id, chat.source_thread, call.method, params, call.caller, chat.key)


def _settle(
    sender: asyncio.Future[Json | CatalogError | None], outcome: Json | CatalogError | None
) -> bool:
    if is_waiting := not sender.done():
        sender.set_result(outcome)
    return is_waiting
