"""Requests, responses and events: one JSON object in each WebSocket text message."""

import json
import secrets
from itertools import chain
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
_OPTIONS: Json = {"separators": (",", ":"), "check_circular": False}
_GAP = secrets.token_hex(16)


class Encoded:
    """A value as JSON text, which takes less memory and is not encoded again for each frame."""

    def __init__(self, value: object) -> None:
        self.text = json.dumps(value, **_OPTIONS)


def _dumps(fields: Json) -> str:
    texts = []

    def leave_gap(value: Encoded) -> str:
        texts.append(value.text)
        return _GAP

    around = json.dumps(fields, default=leave_gap, **_OPTIONS).split(f'"{_GAP}"')
    return "".join(chain.from_iterable(zip(around, (*texts, ""), strict=True)))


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


def decode(text: str | bytes) -> Frame:
    try:
        fields = json.loads(text if isinstance(text, str) else text.decode())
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
