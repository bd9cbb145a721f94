"""Codex's turns as the flat transcript items of the gateway protocol."""

import json
from datetime import UTC, datetime

from doctor.runtime.catalog.rows import Json

MAX_TEXT_BYTES = 512 * 1024

_TYPES = {
    "userMessage": "userMessage",
    "agentMessage": "agentMessage",
    "reasoning": "reasoning",
}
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
_ATTACHMENTS = {
    "image": "[Image attachment]",
    "localImage": "[Image attachment]",
    "audio": "[Audio attachment]",
    "localAudio": "[Audio attachment]",
}


def items_of(turn: Json) -> list[Json]:
    """A turn's own items, oldest first."""
    return _objects(turn.get("items"))


def transcript_item(raw: Json, turn: Json) -> Json:
    kind = str(raw.get("type"))
    if kind in _TOOLS:
        output = _tool_output(raw)
        type, text = ("toolResult", output) if output else ("toolCall", tool_summary(raw))
    else:
        type, text = _TYPES.get(kind, "other"), text_of(raw)
    item: Json = {"id": str(raw.get("id")), "type": type, "turnId": turn.get("id")}
    if text:
        encoded = text.encode(errors="replace")
        item["text"] = encoded[:MAX_TEXT_BYTES].decode(errors="ignore")
        if len(encoded) > MAX_TEXT_BYTES:
            item["truncated"] = True
    if timestamp := _timestamp(raw, turn):
        item["timestamp"] = timestamp
    return item | {"raw": raw}


def text_of(raw: Json) -> str:
    """What a message says, with a few words in place of each attachment."""
    match raw:
        case {"type": "userMessage", "content": content}:
            return "\n".join(filter(None, map(_part_text, _objects(content))))
        case {"type": "reasoning"}:
            parts = raw.get("summary") or raw.get("content")
            return "\n\n".join(map(str, parts)) if isinstance(parts, list) else ""
    return _first_text(raw, "text", "review")


def tool_summary(raw: Json) -> str:
    """What a tool was asked to do: the command, the files, the query or the tool's name."""
    paths = (_first_text(change, "path") for change in _objects(raw.get("changes")))
    return "\n".join(paths) or _first_text(raw, "command", "query", "tool", "name", "path")


def _tool_output(raw: Json) -> str:
    if raw.get("type") == "imageGeneration":
        return ""  # Its result is the image itself.
    diffs = (_first_text(change, "diff") for change in _objects(raw.get("changes")))
    keys = ("aggregatedOutput", "result", "contentItems", "output", "error")
    output = next((raw[key] for key in keys if raw.get(key)), "\n".join(diffs))
    return output if isinstance(output, str) else json.dumps(output, indent=2, ensure_ascii=False)


def _part_text(part: Json) -> str:
    return _ATTACHMENTS.get(str(part.get("type"))) or _first_text(part, "text", "name")


def _timestamp(raw: Json, turn: Json) -> str | None:
    """The item's own time or, in older histories, its turn's."""
    millis = raw.get("startedAtMs") or raw.get("completedAtMs")
    ended = turn.get("completedAt") if raw.get("type") == "agentMessage" else None
    try:
        seconds = millis / 1000 if millis else ended or turn["startedAt"]
        return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None


def _first_text(fields: Json, *keys: str) -> str:
    return next((fields[key] for key in keys if fields.get(key) and type(fields[key]) is str), "")


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
