"""A chat's record as OpenClaw's clients know it: messages, and `chat` events.

To them a run is the user's message and one reply, whose paragraphs are what Codex said.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from doctor.encoding import encode
from doctor.report.markdown import escape_markdown
from doctor.runtime.app_server.records import Item
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.items import kind_of
from doctor.runtime.catalog.rows import clip
from doctor.runtime.chats.mirror import cut
from doctor.runtime.chats.record import MAX_REPLY_BYTES, RunRecord
from doctor.runtime.store.events import EventTable

CHAT_EVENT = "chat"
MAX_DETAIL = 2000
_BATCH = 50
_BREAK = "\n\n"
_OPEN = ("queued", "running")


def message_page(events: EventTable, key: str, before: int, limit: int) -> tuple[list[Json], bool]:
    """The newest messages that fit, at least one, oldest first; and whether there are older."""
    page: list[Json] = []
    room, upper = MAX_REPLY_BYTES, before
    while numbers := events.exchanges(key, upper, min(limit + 1, _BATCH)):
        upper = numbers[-1]
        exchanges = groupby(events.messages(key, upper, numbers[0]), lambda item: item["order"][0])
        for message in reversed([m for _, items in exchanges for m in _messages(list(items))]):
            if message["id"] < before and (text := message["content"][0]["text"]):
                room -= len(encode(text))
                if len(page) == limit or (page and room < 0):
                    return page[::-1], True
                page.append(message)
    return page[::-1], False


def _messages(exchange: Sequence[Json]) -> list[Json]:
    first, last = exchange[0], exchange[-1]
    number, run_id = first["order"][0], first.get("runId")
    if not run_id:
        role = "user" if first["type"] == "userMessage" else "assistant"
        mirrored = _message(number, role, first["text"], first) | {"mirrored": True}
        return [mirrored] if first.get("mirrored") else []
    if first["type"] != "userMessage" or kind_of(last) != "turn":
        return []
    status = last["raw"]["status"]
    asked = _message(number, "user", first["text"], first) | {"status": status, **_failure(last)}
    reply = "" if status in _OPEN else _joined(_paragraphs(exchange))
    return [asked, _message(number + 1, "assistant", reply, last)]


def _message(id: int, role: str, text: str, item: Json) -> Json:
    at = round(datetime.fromisoformat(item["timestamp"]).timestamp() * 1000)
    fields = {"id": id, "role": role, "content": [{"type": "text", "text": text}], "timestamp": at}
    return present(fields | {"runId": item.get("runId")})


def _failure(state: Json) -> Json:
    error = state["text"] if state["raw"]["status"] == "error" else None
    return present({"errorMessage": error, "retryable": state["raw"].get("retryable")})


def _paragraphs(items: Sequence[Json]) -> dict[str, list[str]]:
    paragraphs = {}
    for item in items:
        if kind_of(item) in ("agentMessage", "plan"):
            paragraphs[item["id"]] = [item.get("text", "")]
        elif item.get("raw", {}).get("inReply"):
            paragraphs[item["id"]] = [f"[{escape_markdown(item['text'])}]"]
    return paragraphs


def _joined(paragraphs: dict[str, list[str]]) -> str:
    return cut(_BREAK.join(filter(None, map("".join, paragraphs.values()))), MAX_REPLY_BYTES)


@dataclass
class _Reply:
    paragraphs: dict[str, list[str]]
    seq: int = 0


class ReplyEvents:
    """Listens to the record, and sends the `chat` events that correspond to it."""

    def __init__(self, events: EventTable, emit: Callable[[str, Json], None]) -> None:
        self._events = events
        self._emit = emit
        self._replies: dict[tuple[str, str], _Reply] = {}

    def in_flight(self, key: str) -> Json | None:
        """The run whose events this process is sending."""
        for (chat_key, run_id), reply in self._replies.items():
            if chat_key == key:
                return {"runId": run_id, "text": _joined(reply.paragraphs), "seq": reply.seq}
        return None

    def hear(self, key: str, event: Json) -> None:
        run, item = (key, event.get("runId", "")), event.get("item", {"type": None})
        if kind_of(item) == "turn":
            self._change_state(run, item)
        elif not (reply := self._replies.get(run)):
            if RunRecord(self._events, *run).running:
                self._take_up(run)
        elif event["type"] == "text":
            self._extend(run, reply, event["id"], event["text"])
        elif event["type"] == "removed":
            self._rewrite(
                run, {id: p for id, p in reply.paragraphs.items() if id != event.get("id")}
            )
        elif paragraph := _paragraphs([item] if "id" in item else []):
            self._rewrite(run, reply.paragraphs | paragraph)
        elif kind_of(item) == "notice":
            self._send(run, {"state": "status", "phase": "notice", "detail": item["text"]})
        elif item.get("unfinished") and (summary := Item.of(item["raw"]).summary):
            detail = clip(summary, MAX_DETAIL)
            self._send(run, {"state": "status", "phase": "tool", "detail": detail})

    def _take_up(self, run: tuple[str, str]) -> None:
        """Start following a run, which may have begun before this process did."""
        reply = self._replies[run] = _Reply(_paragraphs(self._events.of_run(*run)))
        if text := _joined(reply.paragraphs):
            self._send(run, {"state": "delta", "deltaText": text, "replace": True})

    def _change_state(self, run: tuple[str, str], state: Json) -> None:
        status = state["raw"]["status"]
        if status == "running":
            if run not in self._replies:
                self._take_up(run)
            if phase := state["raw"].get("phase"):
                self._send(run, {"state": "status", "phase": phase})
        elif status != "queued":
            ending = {"state": "final" if status == "ok" else status, **_failure(state)}
            for reply in _messages(self._events.messages(run[0], *[state["order"][0]] * 2))[1:]:
                if reply["content"][0]["text"] or status == "ok":
                    ending["message"] = reply
            if run in self._replies:
                self._send(run, ending)
                del self._replies[run]
            else:
                # A command ends at once, but clients expect the acknowledgement first.
                asyncio.get_running_loop().call_soon(self._send, run, ending)

    def _extend(self, run: tuple[str, str], reply: _Reply, id: str, text: str) -> None:
        pieces = reply.paragraphs.get(id)
        if pieces and pieces[-1] and id == next(reversed(reply.paragraphs)):
            pieces.append(text)
            self._send(run, {"state": "delta", "deltaText": text})
        elif pieces:
            self._rewrite(run, reply.paragraphs | {id: [*pieces, text]})

    def _rewrite(self, run: tuple[str, str], paragraphs: dict[str, list[str]]) -> None:
        before, after = _joined(self._replies[run].paragraphs), _joined(paragraphs)
        self._replies[run].paragraphs = paragraphs
        if not after.startswith(before):
            self._send(run, {"state": "delta", "deltaText": after, "replace": True})
        elif after != before:
            self._send(run, {"state": "delta", "deltaText": after[len(before) :]})

    def _send(self, run: tuple[str, str], fields: Json) -> None:
        reply = self._replies.get(run, _Reply({}))
        reply.seq += 1
        about = {"runId": run[1], "sessionKey": run[0], "agentId": "main", "seq": reply.seq}
        self._emit(CHAT_EVENT, about | fields)
