"""The approvals and questions that wait in the chats of nodes.

A request waits on its node, and stays here while the node is away. A broken link answers nothing.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.approvals import (
    APPROVAL_EVENTS,
    DENY,
    POLL_SECONDS,
    QUESTION_EVENTS,
)
from doctor.runtime.chats.service import Chats
from doctor.runtime.fleet.control import ITSELF, Action, NodeControl
from doctor.runtime.fleet.node_host import host_id_of
from doctor.runtime.fleet.payloads import chat_request_in
from doctor.runtime.fleet.replicas import Replicas
from doctor.runtime.store.records import now
from doctor.runtime.store.remote import RemoteChat
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import CHAT_STATE_EVENT, DECLINE_UNATTENDED

MAX_WAITING = 1000
RETRY_SECONDS = 5
_REQUESTED, _RESOLVED = zip(APPROVAL_EVENTS, QUESTION_EVENTS, strict=True)


class Waiting(NamedTuple):
    chat: RemoteChat
    # As our clients get it.
    shown: Json

    @property
    def is_question(self) -> bool:
        return "questions" in self.shown

    def answered_by(self, method: str, params: Json, caller: Json) -> Action:
        kind = "input" if self.is_question else self.shown["request"]["kind"]
        chat = self.chat
        return Action(chat.node_id, chat.source_thread, method, params, caller, chat.key, kind)


class NodeRequests:
    def __init__(self, chats: Chats, control: NodeControl, replicas: Replicas) -> None:
        self.waiting: dict[str, Waiting] = {}
        self._approvals = chats.approvals
        self._emit = chats.context.emit
        self._control = control
        self._replicas = replicas

    def chat_key_of(self, id: str) -> str | None:
        return self.waiting[id].chat.key if id in self.waiting else None

    def pending(self, *, questions: bool) -> list[Json]:
        return [each.shown for each in self.waiting.values() if each.is_question == questions]

    def take_event(self, node_id: str, name: str, payload: Json, subscriber: str | None) -> None:
        if name in _RESOLVED:
            known = self.waiting.get(str(payload.get("id")))
            if known and known.chat.node_id == node_id:
                self._remove(known, payload)
        elif name in _REQUESTED:
            request = chat_request_in(payload)
            if chat := self._replicas.named(
                node_id, request.get("request", request).get("sessionKey")
            ):
                self._add(chat, request)
        elif name == CHAT_STATE_EVENT and (
            chat := self._replicas.named(node_id, payload.get("sessionKey"))
        ):
            requests = [*map(chat_request_in, payload.get("requests") or ())]
            self.withdraw(chat, keep=[each["id"] for each in requests])
            for request in requests:
                # Those who were answering get time to return, as after a restart.
                self._approvals.note_departure()
                self._add(chat, request)

    def withdraw(self, chat: RemoteChat, keep: Collection[str] = ()) -> None:
        """Drop the chat's requests, whose outcome we did not hear."""
        for id, known in tuple(self.waiting.items()):
            if known.chat.key == chat.key and id not in keep:
                unheard = {"status": "cancelled"} if known.is_question else {"decision": None}
                self._remove(known, {"id": id, "ts": now(), **unheard})

    def _add(self, chat: RemoteChat, request: Json) -> None:
        """One that is known is announced again, since an answer to it may have been refused."""
        known = self.waiting.get(id := request["id"])
        if known.chat.key != chat.key if known else len(self.waiting) >= MAX_WAITING:
            return
        shown = self._control.fleet.links[chat.node_id].by_our_clock(request)
        where = {"sessionKey": chat.key, "hostId": host_id_of(chat.node_id)}
        where["hostLabel"] = self._replicas.label(chat)
        shown |= where if "questions" in shown else {"request": shown["request"] | where}
        self.waiting[id] = waiting = Waiting(chat, shown)
        self._emit(_REQUESTED[waiting.is_question], shown)
        if not known:
            self._control.start(self._decline_if_unattended(id))

    def _remove(self, known: Waiting, resolution: Json) -> None:
        del self.waiting[known.shown["id"]]
        request = {} if known.is_question else {"request": known.shown["request"]}
        self._emit(_RESOLVED[known.is_question], resolution | request)

    async def _decline_if_unattended(self, id: str) -> None:
        """As in a local chat. Only the gateway knows whether anyone is there."""
        while known := self.waiting.get(id):
            if self._approvals.unattended and self._replicas.is_followed(known.chat):
                params = {"id": id, "decision": DENY}
                with suppress(CatalogError):
                    await self._control.perform(
                        known.answered_by(DECLINE_UNATTENDED, params, ITSELF)
                    )
                await asyncio.sleep(RETRY_SECONDS)
            await asyncio.sleep(POLL_SECONDS)
