"""Writes what happens in one run to its chat's record, as transcript items.

A run has its message, the item of its state, which sorts last, and all that came between. What is
streamed is stored before it is sent, so no client has seen text that a crash then loses.
"""

import json
import uuid

from doctor.runtime.app_server.records import Item
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.items import MAX_TEXT_BYTES, iso_time, own_item, transcript_item
from doctor.runtime.chats.mirror import cut
from doctor.runtime.store.events import LAST, EventTable
from doctor.runtime.store.records import Run, now

# Escaped as JSON, this still fits in a frame.
MAX_REPLY_BYTES = 3 * 1024 * 1024
_STATES = {"queued": "Queued", "running": "Working", "ok": "", "aborted": "Stopped"}
# Fields of a tool call that its item has as `text`.
_OUTPUTS = ("aggregatedOutput", "result", "contentItems", "output")


class RunRecord:
    def __init__(self, events: EventTable, chat_key: str, run_id: str) -> None:
        self.run_id = run_id
        self._events = events
        self._key = chat_key
        # For each item that is being streamed, the characters that it still has room for.
        self._room: dict[str, int] = {}

    @property
    def message(self) -> str | None:
        """What the user sent, or None once the chat has been reset."""
        item = self._events.item(self._key, self._id("user"))
        return item["text"] if item else None

    @property
    def items(self) -> list[Json]:
        return self._events.of_run(self._key, self.run_id)

    @property
    def running(self) -> bool:
        state = self._events.item(self._key, self._id("turn"))
        return bool(state and state["raw"]["status"] == "running")

    def accept(self, text: str) -> None:
        """Put the message at the end of the chat, in place of any earlier attempt."""
        if self.message is not None:
            self._append({"type": "removed"})
        # Not placed by the clock, since the rest of the run may come from a node with another.
        self._put("user", {"type": "userMessage", "text": text, "order": [0, 0]})
        self._state(_STATES["queued"], {"status": "queued"})

    def phase(self, phase: str | None) -> None:
        """Mark the run as running. The phase is None once the model has begun to answer."""
        self._state(_STATES["running"], present({"status": "running", "phase": phase}))

    def end(self, run: Run) -> None:
        for item in self.items:
            if item.pop("unfinished", None):
                if item.get("raw", {}).get("status") == "inProgress":
                    item["raw"]["status"] = "leftRunning" if run.state == "ok" else "interrupted"
                self._append({"type": "item", "id": item["id"], "item": item})
        flags = {"retryable": run.retryable or None, "cancelled": run.cancelled or None}
        words = "Stopped before it was sent" if run.cancelled else _STATES.get(run.state, run.error)
        self._state(words or "", present({"status": run.state, **flags}))

    def answer(self, text: str) -> None:
        """Record our own reply to a command."""
        self._put("reply", {"type": "agentMessage", "text": text})

    def notice(
        self, text: str, level: str = "warning", *, id: str | None = None, in_reply: bool = False
    ) -> None:
        """Add a notice. With `in_reply`, clients that show only messages get it too."""
        fields = present({"level": level, "inReply": in_reply or None})
        self.add(own_item("notice", text, fields), id)

    def notice_once(self, text: str) -> None:
        """Add a warning that the chat does not have yet. Codex repeats them on every turn."""
        id = f"warning:{uuid.uuid5(uuid.NAMESPACE_OID, ascii(text))}"
        if not self._events.item(self._key, id):
            item = _timed(own_item("notice", text, {"level": "warning"}))
            self._append({"type": "item", "id": id, "item": item})

    def add(self, item: Json, id: str | None = None) -> None:
        self._put(id or uuid.uuid4().hex, item)

    def remove(self, id: str) -> None:
        self._room.pop(id, None)
        self._append({"type": "removed", "id": self._id(id)})

    def start(self, source: Item) -> None:
        item = _item_of(source) | {"unfinished": True}
        if source.type == "commandExecution":
            item |= {"type": "toolResult", "text": source.output}
        self._room[source.id] = MAX_REPLY_BYTES if source.is_reply else MAX_TEXT_BYTES
        self._put(source.id, item)

    def extend(self, id: str, text: str) -> None:
        """Append streamed text. If we missed the item's start, it comes with the completion."""
        if text := text[: self._room.get(id, 0)]:
            self._room[id] -= len(text)
            self._append({"type": "text", "id": self._id(id), "text": text})

    def complete(self, source: Item) -> None:
        self._room.pop(source.id, None)
        self._put(source.id, _item_of(source))

    def abandon(self) -> None:
        """Drop what the model had half said. Its commands go on."""
        for item in self.items:
            if item.get("unfinished") and item["type"] not in ("toolCall", "toolResult"):
                self.remove(self._own_id(item))

    def catch_up(self, sources: list[Item]) -> None:
        """Take over what Codex stored of the turn, some of which we may have missed."""
        known = {self._own_id(item): item for item in self.items if item["type"] != "userMessage"}
        ids = {source.id for source in sources}
        for source in sources:
            if source.type == "userMessage":
                continue
            # Older histories number their items anew, so a message is also known by its text.
            alike = (id for id in known if id not in ids and _begins(source, known[id]))
            id = source.id if source.id in known else next(alike, source.id)
            if known.pop(id, {"unfinished": True}).get("unfinished") and not source.running:
                self.complete(source._replace(id=id))

    def _state(self, text: str, fields: Json) -> None:
        self._put("turn", own_item("turn", text, fields) | {"order": [0, LAST]})

    def _put(self, id: str, item: Json) -> None:
        self._append({"type": "item", "id": self._id(id), "item": _timed(item)})

    def _append(self, event: Json) -> None:
        # The runner's transactions around the start and the end of a run are durable.
        self._events.append(self._key, event | {"runId": self.run_id}, durable=False)

    def _id(self, id: str) -> str:
        return f"{self.run_id}:{id}"

    def _own_id(self, item: Json) -> str:
        return str(item["id"]).removeprefix(self._id(""))


def _item_of(source: Item) -> Json:
    """The item as in a session's transcript, but bounded, and with nothing in it twice."""
    item = transcript_item(source)
    raw = {name: value for name, value in source.raw.items() if name not in _OUTPUTS}
    if source.is_reply:
        item = {"type": item["type"], "text": cut(source.text, MAX_REPLY_BYTES)}
    if source.is_reply or source.type == "reasoning":
        raw = {"type": source.type}
    elif len(json.dumps(raw)) > MAX_REPLY_BYTES:
        raw = {name: raw.get(name) for name in ("type", "status", "exitCode")}
        raw["name"] = cut(source.summary, MAX_TEXT_BYTES)
        item["truncated"] = True
    return item | {"raw": raw}


def _begins(source: Item, item: Json) -> bool:
    same_type = item.get("raw", {}).get("type") == source.type
    return same_type and bool(source.text) and source.text.startswith(item.get("text", ""))


def _timed(item: Json) -> Json:
    return item | {"timestamp": iso_time(now(), "milliseconds")}
