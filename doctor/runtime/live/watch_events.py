"""Codex's events as the events of `sessions.watch`. No I/O."""

import json

from doctor.documents.redaction import redact
from doctor.runtime.app_server import events
from doctor.runtime.app_server.records import Item, Turn
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.items import steps_item, transcript_item
from doctor.runtime.catalog.rows import clip, status_name

MAX_MESSAGE = 2000
# Of one item, and of a turn's items together. Both leave room in a frame.
MAX_ITEM_BYTES = 4 * 2**20
MAX_TURN_BYTES = 8 * 2**20
_DELTAS: dict[type, str] = {
    events.MessageDelta: "message",
    events.ReasoningDelta: "reasoning",
    events.PlanDelta: "plan",
    events.OutputDelta: "output",
}


def watch_event(event: events.Event) -> Json | None:
    fields: Json
    match event:
        case events.Delta() if type(event) in _DELTAS:
            kind = _DELTAS[type(event)]
            fields = {"type": "delta", "itemId": event.item_id, "kind": kind, "text": event.text}
        case events.ItemEvent():
            name = "itemStarted" if isinstance(event, events.ItemStarted) else "itemCompleted"
            fields = {"type": name, "item": _item(event.item, Turn.of({"id": event.turn_id or ""}))}
        case events.StepsUpdated():
            where = {"id": f"{event.turn_id}:steps", "turnId": event.turn_id}
            fields = {"type": "itemCompleted", "item": steps_item(event) | where}
        case events.TurnStarted():
            fields = {"type": "turnStarted"}
        case events.TurnCompleted(turn=turn):
            fields = {"type": "turnCompleted", "status": turn.status, "error": _words(turn.error)}
        case events.TokensUsed(usage=(total, read, written, window)):
            counts = {"total": total, "input": read, "output": written, "contextWindow": window}
            fields = {"type": "tokens", **counts}
        case events.StatusChanged(status=status):
            flags = list(status.flags)
            fields = {"type": "status", "status": status_name(status), "activeFlags": flags}
        # A failure that Codex does not retry is the turn's own error.
        case events.Problem() if event.is_warning or event.will_retry:
            fields = {
                "type": "warning",
                "message": _words(event.message),
                "willRetry": event.will_retry,
            }
        case events.ThreadReverted():
            fields = {"type": "reverted"}
        case _:
            return None
    return present(fields | {"turnId": event.turn_id})


def items_of(turn: Turn) -> list[Json]:
    """As many of the turn's newest items as fit, oldest first."""
    items, room = [], MAX_TURN_BYTES
    for source in reversed(turn.items):
        item = _item(source, turn)
        if (room := room - len(json.dumps(item))) < 0:
            break
        items.append(item)
    return items[::-1]


def _item(source: Item, turn: Turn) -> Json:
    item = transcript_item(source, turn)
    if len(json.dumps(item)) > MAX_ITEM_BYTES:
        brief = {"id": source.id, "type": source.type, "status": source.status}
        return item | {"raw": present(brief), "truncated": True}
    return item


def _words(text: str | None) -> str | None:
    return redact(clip(text, MAX_MESSAGE)) if text else None
