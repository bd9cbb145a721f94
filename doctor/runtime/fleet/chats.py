"""Chats that run on nodes: continuing, sending and stopping, and what a lost node means to each."""

from collections.abc import Callable
from contextlib import suppress

from doctor.findings import DoctorError
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.runner import MAX_QUEUED
from doctor.runtime.chats.service import Chats
from doctor.runtime.fleet.control import Action, NodeControl, describe_caller
from doctor.runtime.fleet.node_host import host_id_of
from doctor.runtime.fleet.outbox import ABORT, SEND, Outbox, check_allowed
from doctor.runtime.fleet.replicas import OPEN, REVOKED, Replicas
from doctor.runtime.fleet.replies import invalid_reply
from doctor.runtime.fleet.requests import NodeRequests
from doctor.runtime.store.records import Run
from doctor.runtime.store.remote import Outgoing, RemoteChat
from doctor.runtime.wire.callers import Caller
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import CONTROL_CHATS, RECORD_HAND_OVER, REVOKED_EVENT

_UNHEARD = "The node was removed, or its control was ended, before it had reported the outcome."


class NodeChats:
    def __init__(self, chats: Chats, control: NodeControl) -> None:
        self.replicas = Replicas(chats.context, control)
        self.requests = NodeRequests(chats, control, self.replicas)
        # Gets the key of each chat whose node is revoked.
        self.on_revoked: Callable[[str], None] = lambda key: None
        self._context = chats.context
        self._store = chats.context.store
        self._control = control
        self._fleet = control.fleet
        self._outbox = Outbox(chats.context, control, self.replicas)
        self._fleet.listeners.append(self._follow_node)

    def resume(self) -> None:
        """Take up what an earlier process left. No node is connected yet."""
        for node_id in self._store.remote_chats.node_ids():
            self._follow_node(node_id)

    async def continue_(self, node_id: str, params: Json, caller: Caller) -> Json:
        thread_id, method = canonical_id(params["threadId"]), "sessions.catalog.continue"
        action = Action(node_id, thread_id, method, params, describe_caller(caller))
        result = await self._control.perform(action)
        if not (isinstance(node_key := result.get("sessionKey"), str) and node_key.isascii()):
            raise invalid_reply()
        chat = self.replicas.add(node_id, node_key, thread_id)
        await self.replicas.follow(chat)
        notice = result.get("notice") and f"On {self.replicas.label(chat)}: {result['notice']}"
        return present(result | {"sessionKey": chat.key, "notice": notice})

    async def send(self, chat: RemoteChat, params: Json, caller: Caller) -> Json:
        self._check_usable(chat)
        run_id, kept = params["idempotencyKey"], self._outbox.messages(chat)
        if status := self._status_of_repeat(chat, params, kept.get(run_id)):
            return {"runId": run_id, "status": status}
        if len(kept) > MAX_QUEUED:
            message = f"{MAX_QUEUED} messages are already waiting in this chat."
            raise CatalogError("QUEUE_FULL", message, "Wait for the node, or stop them.")
        result = await self._outbox.send(chat, SEND, params, describe_caller(caller))
        if result is None:
            return {"runId": run_id, "status": "started", "kept": True}
        return {"runId": run_id, "status": str(result.get("status"))}

    async def command(self, chat: RemoteChat, params: Json, caller: Caller) -> Json:
        """A command is not kept, since what it is meant for may have passed by then."""
        self._check_usable(chat)
        run_id, words = params["idempotencyKey"], params["message"].lower().split()
        if status := self._status_of_repeat(chat, params, None):
            return {"runId": run_id, "status": status}
        cancelled = [*self.replicas.runs(chat, lambda state: state.get("cancelled"))]
        if words == ["/codex", "stop"] and self.replicas.open_runs(chat):
            answer = (await self.abort(chat, None, caller)).get("notice", "Stopping.")
        elif words == ["/codex", "resend"] and cancelled:
            for id in cancelled:
                again = {"idempotencyKey": id, "message": self.replicas.record(chat, id).message}
                await self.send(chat, again | {"again": True}, caller)
            answer = f"Messages sent again: {len(cancelled)}."
        else:
            return await self._forward(chat, params, caller)
        record = self.replicas.record(chat, run_id)
        with self._store.transaction():
            record.accept(params["message"])
            record.answer(answer)
            record.end(Run(chat.key, run_id, "", "ok"))
        return {"runId": run_id, "status": "started"}

    async def abort(self, chat: RemoteChat, run_id: str | None, caller: Caller) -> Json:
        """Each stop names its run, so one that is kept for the node cannot stop a later turn."""
        kept, run_ids, unconfirmed = self._outbox.messages(chat), [], False
        # The newest first, or stopping a turn would start the next.
        for id in reversed(dict.fromkeys((*self.replicas.open_runs(chat), *kept))):
            if run_id not in (None, id):
                continue
            run_ids.append(id)
            if call := self._outbox.messages(chat).get(id):
                self._outbox.cancel(chat, call, "aborted", None)
            if call and not call.attempted:
                self._record(caller, "stop", chat)
                continue
            stop = {"runId": id}
            unconfirmed |= not await self._outbox.send(chat, ABORT, stop, describe_caller(caller))
        self._context.changed(chat.key, "run")
        notice = f"{self.replicas.label(chat)} is away. The stop is sent when it is back."
        result = {"ok": True, "aborted": bool(run_ids), "runIds": run_ids[::-1]}
        return result | {"notice": notice} if unconfirmed else result

    def record_hand_over(self, key: str, caller: Caller, before: str) -> None:
        """For any chat. A node hears of its own."""
        subject = f"from {before}" if before else None
        if (chat := self.replicas.get(key)) is None:
            self._store.audit.record(caller.actor, "hand-over", key, None, subject)
            return
        self._record(caller, "hand-over", chat, subject)
        self._outbox.add(chat, RECORD_HAND_OVER, {"subject": subject}, describe_caller(caller))

    async def _forward(self, chat: RemoteChat, params: Json, caller: Caller) -> Json:
        if not self.replicas.is_followed(chat):
            await self.replicas.follow(chat)
        params = params | {"sessionKey": chat.node_key}
        action = Action(
            chat.node_id, chat.source_thread, SEND, params, describe_caller(caller), chat.key
        )
        return await self._control.perform(action)

    def _record(
        self, caller: Caller, action: str, chat: RemoteChat, what: str | None = None
    ) -> None:
        host_id = host_id_of(chat.node_id)
        self._store.audit.record(caller.actor, action, chat.key, chat.source_thread, what, host_id)

    def _check_usable(self, chat: RemoteChat) -> None:
        check_allowed(self._context.settings())
        if self._fleet.is_revoked(chat.node_id, CONTROL_CHATS):
            raise CatalogError(*REVOKED.values())

    def _status_of_repeat(
        self, chat: RemoteChat, params: Json, kept: Outgoing | None
    ) -> str | None:
        run_id = params["idempotencyKey"]
        first = kept.params["message"] if kept else self.replicas.record(chat, run_id).message
        if first not in (None, params["message"]):
            raise CatalogError("KEY_REUSED", "That idempotency key belongs to another message.")
        state = self.replicas.state_of(chat, run_id)
        if kept or state.get("status") in OPEN:
            return "in_flight"
        runs_again = state.get("retryable") or (params.get("again") and state.get("cancelled"))
        return None if runs_again else state.get("status")

    def _follow_node(self, node_id: str) -> None:
        """Called whenever the node's connection or rights have changed."""
        with suppress(DoctorError):  # The database or the settings, which each request reports.
            chats, link = self._store.remote_chats.of_node(node_id), self._fleet.links.get(node_id)
            if chats and link and self._fleet.is_revoked(node_id, CONTROL_CHATS):
                link.caller.emit(REVOKED_EVENT, {})
            for chat in chats:
                if self.replicas.is_followed(chat):
                    continue
                self.replicas.forget_link(chat)
                if self._fleet.is_revoked(node_id, CONTROL_CHATS):
                    self._end(chat)
                elif self._fleet.link_for(node_id, CONTROL_CHATS):
                    self._outbox.wake(chat)
                else:
                    self._outbox.show_away(chat)

    def _end(self, chat: RemoteChat) -> None:
        self.on_revoked(chat.key)
        self.requests.withdraw(chat)
        self._outbox.discard(chat)
        for run_id in self.replicas.open_runs(chat):
            self._outbox.end_run(chat, run_id, "error", "sent", _UNHEARD)
        self._context.changed(chat.key, "host")
