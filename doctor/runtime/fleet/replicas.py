"""The gateway's copy of each chat that runs on a node.

The node's events are copied in order, each in one transaction with the node's number for it. So the
copy is whole up to that number whenever either end stops, and stays readable without the node.
"""

import asyncio
import hashlib
from collections.abc import Callable, Iterator
from weakref import WeakValueDictionary

from doctor.encoding import well_formed
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.items import kind_of
from doctor.runtime.chats.branching import KEY_PREFIX
from doctor.runtime.chats.context import CHANGED_EVENT, Context
from doctor.runtime.chats.record import RunRecord
from doctor.runtime.chats.service import RECORD_EVENT
from doctor.runtime.chats.views import describe
from doctor.runtime.fleet import payloads
from doctor.runtime.fleet.control import NodeControl
from doctor.runtime.fleet.node_host import HOST_PREFIX, host_id_of
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.store.events import LAST
from doctor.runtime.store.records import Binding, Chat
from doctor.runtime.store.remote import RemoteChat
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import CHAT_STATE_EVENT, CONTROL_CHATS, FOLLOW_CHAT

OPEN = ("queued", "running")
REVOKED = {
    "reason": "NODE_REVOKED",
    "message": "This chat's node was removed, or its control was ended. The chat can be read.",
    "hint": "It goes on once control of that node is approved again.",
}
# Open runs are the last in a chat, and only a few can wait.
_NEWEST_ITEMS = 200


class Replicas:
    def __init__(self, context: Context, control: NodeControl) -> None:
        self._context = context
        self._store = context.store
        self._control = control
        self._fleet = control.fleet
        # The connection on which each chat's events come.
        self._followed: dict[str, NodeLink] = {}
        self._pulling: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # The node's newest number that we have heard of, while we are behind it.
        self._behind: dict[str, int] = {}
        context.describers.append(self._describe)
        self._fleet.chat_key = self._key_of

    def get(self, key: str) -> RemoteChat | None:
        return self._store.remote_chats.get(key)

    def named(self, node_id: str, node_key: object) -> RemoteChat | None:
        """The chat that a node speaks of, if that node may."""
        if isinstance(node_key, str) and self._fleet.link_for(node_id, CONTROL_CHATS):
            return self._store.remote_chats.named(node_id, well_formed(node_key))
        return None

    def record(self, chat: RemoteChat, run_id: str) -> RunRecord:
        return RunRecord(self._store.events, chat.key, run_id)

    def state_of(self, chat: RemoteChat, run_id: str) -> Json:
        """The run's `status` and flags. Empty if the copy has no such run."""
        item = self._store.events.item(chat.key, f"{run_id}:turn")
        return dict(item["raw"]) if item else {}

    def runs(self, chat: RemoteChat, wanted: Callable[[Json], object]) -> Iterator[str]:
        """The ids of the newest runs whose state is wanted, oldest first."""
        items, _ = self._store.events.items(chat.key, (LAST, LAST), _NEWEST_ITEMS)
        return (i["runId"] for i in items if kind_of(i) == "turn" and wanted(i["raw"]))

    def open_runs(self, chat: RemoteChat) -> list[str]:
        return list(self.runs(chat, lambda state: state["status"] in OPEN))

    def label(self, chat: RemoteChat) -> str:
        """That of its node."""
        return self._fleet.labels().get(chat.node_id) or chat.node_label

    def add(self, node_id: str, node_key: str, thread_id: str) -> RemoteChat:
        digest = hashlib.sha256(f"{node_id} {node_key}".encode()).hexdigest()[:16]
        key, label = KEY_PREFIX + digest, self._fleet.labels().get(node_id, "")
        with self._store.transaction():
            if known := self.get(key):
                return known
            self._store.chats.add(
                Chat(key, "", source_host=host_id_of(node_id), binding=Binding(locked=True))
            )
            chat = RemoteChat(key, node_id, node_key, thread_id, label, 0, {})
            self._store.remote_chats.add(chat)
        return chat

    async def follow(self, chat: RemoteChat) -> None:
        """Catch up, and have the node send what happens from now on."""
        link = self._fleet.link_for(chat.node_id, CONTROL_CHATS)
        await self._control.call(chat.node_id, FOLLOW_CHAT, {"sessionKey": chat.node_key})
        await self._pull(chat)
        if link:
            self._followed[chat.key] = link

    def is_followed(self, chat: RemoteChat) -> bool:
        link = self._followed.get(chat.key)
        return link is not None and link is self._fleet.link_for(chat.node_id, CONTROL_CHATS)

    def forget_link(self, chat: RemoteChat) -> None:
        self._followed.pop(chat.key, None)
        self._behind.pop(chat.key, None)

    def take_event(self, node_id: str, name: str, payload: Json, subscriber: str | None) -> None:
        if name not in (RECORD_EVENT, CHANGED_EVENT, CHAT_STATE_EVENT):
            return
        if not (chat := self.named(node_id, payload.get("sessionKey"))):
            return
        if name != RECORD_EVENT:
            self._store_session(chat, payloads.session_in(payload.get("session")))
            return
        previous, event = payloads.pushed_event_in(payload)
        if previous <= chat.seq:
            self._copy(chat.key, [event])
            return
        if chat.key not in self._behind:
            self._control.start(self._pull(chat))
        self._behind[chat.key] = event["seq"]

    async def _pull(self, chat: RemoteChat) -> None:
        async with self._pulling.setdefault(chat.key, asyncio.Lock()):
            try:
                while True:
                    after = self._store.remote_chats.seq(chat.key)
                    params = {"sessionKey": chat.node_key, "after": after}
                    heard = self._behind.get(chat.key)
                    page = await self._control.call(chat.node_id, "chat.events", params)
                    self._copy(chat.key, payloads.events_of_page(page, after))
                    if not page.get("hasMore") and self._behind.get(chat.key) == heard:
                        return
            finally:
                self._behind.pop(chat.key, None)

    def _copy(self, key: str, events: list[Json]) -> None:
        for event in events:
            # Listeners read the record as it is after their event, so each is committed by itself.
            with self._store.transaction(durable=False):
                if event["seq"] > self._store.remote_chats.seq(key):
                    self._store.events.append(key, event)
                    self._store.remote_chats.set_seq(key, event["seq"])

    def _store_session(self, chat: RemoteChat, session: Json) -> None:
        if session == chat.session:
            return
        with self._store.transaction(durable=False):
            self._store.remote_chats.set_session(chat.key, session, self.label(chat))
            label = self._context.chat(chat.key).label or session.get("label", "")
            self._store.chats.update(chat.key, label=label, cwd=session.get("cwd"))
        self._context.changed(chat.key, "run" if chat.session else "create")

    def _key_of(self, node_id: str, node_key: object) -> str | None:
        chat = self.named(node_id, node_key)
        return chat.key if chat else None

    def _describe(self, row: Chat) -> Json | None:
        chat = self.get(row.key) if (row.source_host or "").startswith(HOST_PREFIX) else None
        if chat is None:
            return None
        settings = self._context.settings()
        own = describe(row, settings, running=False)
        revoked = self._fleet.is_revoked(chat.node_id, CONTROL_CHATS)
        running = chat.session.get("hasActiveRun") or self._store.outgoing.has_message(chat.key)
        connected = self._fleet.link_for(chat.node_id, CONTROL_CHATS) is not None
        label = self.label(chat)
        away = f"{label} is away. Messages are kept, and sent when it is back."
        ours = {
            **{name: own[name] for name in ("key", "label", "kind", "createdAt", "updatedAt")},
            "source": {"hostId": row.source_host, "threadId": chat.source_thread},
            "host": {"hostId": row.source_host, "label": label, "connected": connected},
            "notice": None if connected or revoked else away,
            "hasActiveRun": bool(running) and not revoked,
            "refusal": REVOKED if revoked else chat.session.get("refusal"),
        }
        return present(own | chat.session | ours)
