"""Requests, responses and events: one JSON object in each WebSocket text message."""

import json
from typing import Any, NamedTuple

from doctor.runtime.wire.errors import GatewayError, invalid

Json = dict[str, Any]

PROTOCOL = 4
MAX_HANDSHAKE_BYTES = 64 * 1024
MAX_FRAME_BYTES = 25 * 1024 * 1024
MAX_ID_LENGTH = 256
MAX_TOKEN_LENGTH = 4096
TICK_SECONDS = 30
# Two missed ticks mean that the other end is gone, whatever TCP believes.
SILENT_TICKS = 2.5

# ASCII output keeps lone surrogates encodable, and makes a frame's length its size in bytes.
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Request(NamedTuple):
    id: str
    method: str
    params: object


class Response(NamedTuple):
    id: str
    outcome: Json | GatewayError


class Event(NamedTuple):
    name: str
    payload: Json
    seq: int | None = None


Frame = Request | Response | Event


def encode(frame: Frame) -> str:
    match frame:
        case Request(id, method, params):
            return _dumps({"type": "req", "id": id, "method": method, "params": params})
        case Response(id, GatewayError() as error):
            return _dumps({"type": "res", "id": id, "ok": False, "error": error.to_json()})
        case Response(id, payload):
            return _dumps({"type": "res", "id": id, "ok": True, "payload": payload})
        case Event(name, payload, seq):
            numbered = {} if seq is None else {"seq": seq}
            return _dumps({"type": "event", "event": name, "payload": payload, **numbered})


def decode(text: str) -> Frame:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        raise invalid("The frame is not JSON, or is nested too deeply.", "BAD_FRAME") from None
    match fields:
        case {"type": "req", "id": str(id)} if 0 < len(id) <= MAX_ID_LENGTH:
            # A bad method is left to dispatch, whose refusal can carry the request's id.
            method = fields.get("method")
            return Request(id, method if isinstance(method, str) else "", fields.get("params"))
        case {"type": "res", "id": str(id), "ok": True}:
            return Response(id, _payload(fields))
        case {"type": "res", "id": str(id), "ok": False}:
            return Response(id, GatewayError.from_json(fields.get("error")))
        case {"type": "event", "event": str(name)}:
            return Event(name, _payload(fields), fields.get("seq"))
    raise invalid("The frame is not a request, a response or an event.", "BAD_FRAME")


def _payload(fields: Json) -> Json:
    payload = fields.get("payload")
    return payload if isinstance(payload, dict) else {}
