"""Codex's turns as the flat transcript items of the gateway protocol."""

from datetime import datetime, timedelta

from doctor.documents.redaction import redact
from doctor.encoding import truncate
from doctor.runtime.app_server.events import StepsUpdated
from doctor.runtime.app_server.records import Item, Turn
from doctor.runtime.app_server.wire import object_in
from doctor.runtime.catalog.rows import Json, clip

MAX_TEXT_BYTES = 512 * 1024
MAX_FAILURE = 2000

_MARKS = {"completed": "☑", "inProgress": "▶"}
_MESSAGES = ("userMessage", "agentMessage", "reasoning")
_TOOLS = (
    "commandExecution",
    "fileChange",
    "mcpToolCall",
    "dynamicToolCall",
    "collabAgentToolCall",
    "functionCallOutput",
    "webSearch",
    "imageView",
    "imageGeneration",
)


def transcript_item(source: Item, turn: Turn | None = None) -> Json:
    if source.type in _TOOLS:
        output = source.output
        type, text = ("toolResult", output) if output else ("toolCall", source.summary)
    else:
        type, text = source.type if source.type in _MESSAGES else "other", source.text
    item: Json = {"id": source.id, "type": type} | ({"turnId": turn.id} if turn else {})
    if text:
        item["text"] = truncate(text, MAX_TEXT_BYTES)
        if len(item["text"]) < len(text):
            item["truncated"] = True
    if turn and (timestamp := _timestamp(source, turn)):
        item["timestamp"] = timestamp
    return item | {"raw": source.raw}


def items_of(turn: Turn) -> list[Item]:
    """A turn's items, followed by its failure, which Codex keeps apart."""
    if not turn.error:
        return turn.items
    failure = {"id": f"{turn.id}:turn", "type": "turn", "status": "error", "text": failure_of(turn)}
    return [*turn.items, Item.of(failure)]


def failure_of(turn: Turn) -> str:
    """Why a turn failed, which is often the only clue to a missing login or a spent quota."""
    reason = f": {redact(clip(turn.error, MAX_FAILURE))}" if turn.error else "."
    return f"The turn failed{reason}"


def own_item(kind: str, text: str, fields: Json) -> Json:
    """An item that Codex has no type for. A client that does not know `kind` shows the text."""
    return {"type": "other", "text": text, "raw": {"type": kind, **fields}}


def steps_item(update: StepsUpdated) -> Json:
    steps = (f"{_MARKS.get(status, '☐')} {step}" for step, status in update.steps)
    return own_item("steps", "\n".join(filter(None, (update.explanation, *steps))), {})


def kind_of(item: Json) -> object:
    return object_in(item.get("raw")).get("type") if item["type"] == "other" else item["type"]


def iso_time(milliseconds: int, precision: str = "seconds") -> str | None:
    try:
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return None
    return f"{moment.isoformat(timespec=precision)}Z"


def _timestamp(item: Item, turn: Turn) -> str | None:
    """The item's own time or, in older histories, its turn's."""
    ended = turn.completed_at if item.type == "agentMessage" else None
    seconds = item.started_at_ms // 1000 if item.started_at_ms else ended or turn.started_at
    return None if seconds is None else iso_time(seconds * 1000)
