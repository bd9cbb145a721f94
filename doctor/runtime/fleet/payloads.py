"""Checks the requests and chat records that a node sends, before they are stored or passed on.

One that is not what clients expect would spoil a whole inbox, or a chat's copy for good.
"""

from datetime import datetime
from typing import Any

from jsonschema import Draft4Validator

from doctor.encoding import well_formed
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.rows import MAX_PATH, clip
from doctor.runtime.fleet.replies import invalid_reply
from doctor.runtime.wire.frames import Json

_MAX_SESSION_FIELDS = 50
_TEXT = {"type": "string"}
_ID = {"type": "string", "pattern": "^[^\ud800-\udfff]{1,2048}$"}
_NUMBER = {"type": "integer", "minimum": 0, "maximum": 2**53}
_OBJECTS = {"type": "array", "items": {"type": "object"}}


def _object(*required: str, **properties: object) -> Json:
    needed = {"required": [*required]} if required else {}
    return {"type": "object", "properties": properties, **needed}


_QUESTIONS = {"type": "array", "items": _object("questionId", options=_OBJECTS)}
_SHOWN = dict.fromkeys(("session", "title", "description", "cwd"), _TEXT)
_SHOWN_PARTS = {"changes": _OBJECTS, "questions": _QUESTIONS}
_TIMES = {"createdAtMs": _NUMBER, "expiresAtMs": _NUMBER}
_INBOX_IDS = dict.fromkeys(("requestId", "threadId", "kind"), _ID)
_INBOX_REQUEST = Draft4Validator(
    _object(*_INBOX_IDS, "createdAtMs", **_INBOX_IDS, **_TIMES, **_SHOWN, **_SHOWN_PARTS)
)
_APPROVAL = _object("kind", kind=_ID, **_SHOWN, **_SHOWN_PARTS)
_CHAT_REQUEST = Draft4Validator(
    _object("id", *_TIMES, id=_ID, **_TIMES, request=_APPROVAL, questions=_QUESTIONS)
    | {"oneOf": [{"required": ["request"]}, {"required": ["questions"]}]}
)
_ORDER = {"type": "array", "items": _NUMBER, "minItems": 2, "maxItems": 2}
_ITEM = Draft4Validator(
    _object("type", "order", type=_ID, order=_ORDER, text=_TEXT, raw=_object(type=_TEXT))
)
_EVENT = Draft4Validator(_object("seq", seq=_NUMBER, id=_ID, runId=_ID))


def inbox_request_in(request: object) -> Json:
    return _valid(_INBOX_REQUEST, request)


def chat_request_in(request: object) -> Json:
    """An approval or a question."""
    return _valid(_CHAT_REQUEST, request)


def session_in(session: object) -> Json:
    """A chat's plain fields, and why it takes no turn."""
    if not isinstance(session, dict) or len(session) > _MAX_SESSION_FIELDS:
        raise invalid_reply()
    refusal = session.get("refusal")
    fields = _plain_fields(session)
    if not all(isinstance(fields.get(name, ""), str) for name in ("label", "cwd")):
        raise invalid_reply()
    return present(fields | {"refusal": _plain_fields(refusal) if type(refusal) is dict else None})


def pushed_event_in(payload: Json) -> tuple[int, Json]:
    """The number of the event before it, and the event."""
    if type(previous := payload.get("prev")) is not int:
        raise invalid_reply()
    return previous, _event(payload.get("event"))


def events_of_page(page: Json, after: int) -> list[Json]:
    if not isinstance(page.get("events"), list):
        raise invalid_reply()
    events = [*map(_event, page["events"])]
    if page.get("hasMore") and not (events and events[-1]["seq"] > after):
        raise invalid_reply()
    return events


def _event(given: object) -> Json:
    match event := _valid(_EVENT, given):
        case {"type": "text", "id": _, "text": str()} | {"type": "removed" | "reset"}:
            return event
        case {"type": "item", "id": _, "item": item} if _is_item(_valid(_ITEM, item), event):
            return event
    raise invalid_reply()


def _is_item(item: Json, event: Json) -> bool:
    raw = item.get("raw", {})
    if raw.get("type") == "turn" and not ("runId" in event and isinstance(raw.get("status"), str)):
        return False
    if item["type"] in ("userMessage", "agentMessage") or raw.get("type") in ("turn", "notice"):
        try:
            datetime.fromisoformat(item["timestamp"])
        except (KeyError, TypeError, ValueError):
            return False
        return "text" in item
    return True


def _plain_fields(given: Json) -> Json:
    kept = {name: value for name, value in given.items() if isinstance(value, str | int)}
    return {k: well_formed(clip(v, MAX_PATH)) if type(v) is str else v for k, v in kept.items()}


def _valid(validator: Draft4Validator, value: Any) -> Json:
    if not validator.is_valid(value):
        raise invalid_reply()
    return dict(value)
