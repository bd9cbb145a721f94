"""Messages as bytes: framing, size limits and the handshake's reply. No I/O."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any, NamedTuple, Protocol

from doctor.runtime.app_server.errors import RequestFailed, UnsupportedVersion

Json = dict[str, Any]

MAX_REPLY_BYTES = 20 * 2**20
# Codex drops a WebSocket that sends it a larger frame.
MAX_REQUEST_BYTES = 16 * 2**20
OLDEST_VERSION = (0, 149, 0)
# The oldest that is known to have every request that we send, and to run terminals in a daemon.
COMPLETE_VERSION = "0.169.0"

_EDGE_BYTES = 128
_RESULT_HEAD = re.compile(
    rb'\s*\{(?:\s*"jsonrpc":\s*"2.0",)?\s*"id":\s*(\d+),\s*"(?:result|error)"'
)
_ERROR_HEAD = re.compile(rb'\s*\{(?:\s*"jsonrpc":\s*"2.0",)?\s*"(?:result|error)"')
_ID_TAIL = re.compile(rb',\s*"id":\s*(\d+)\s*\}\s*$')
_USER_AGENT = re.compile(r"[^/]+/(\d{1,9})\.(\d{1,9})\.(\d{1,9})([-+][\w.+-]{1,64})?", re.ASCII)


class Oversized(NamedTuple):
    """The two ends of a message that was too large to keep."""

    head: bytes
    tail: bytes

    @classmethod
    def of(cls, message: bytes | bytearray) -> "Oversized":
        return cls(bytes(message[:_EDGE_BYTES]), bytes(message[-_EDGE_BYTES:]))

    @property
    def reply_id(self) -> int | None:
        """The request that it answers, unless it is a notification or the server's request."""
        match = _RESULT_HEAD.match(self.head) or (
            _ERROR_HEAD.match(self.head) and _ID_TAIL.search(self.tail)
        )
        return int(match[1]) if match else None


class Channel(Protocol):
    """One open transport."""

    def messages(self) -> AsyncIterator[bytes | Oversized]:
        """Everything the server sends, until the connection ends."""

    async def send(self, message: bytes) -> None: ...

    async def close(self, *, started: bool) -> None:
        """Release it. `started` says whether the server ever answered the handshake."""

    @property
    def exit_detail(self) -> str:
        """What is known about why the connection ended."""


class LineSplitter:
    """Cuts a stream into lines, keeping only the ends of one that outgrows the limit."""

    def __init__(self, limit: int = MAX_REPLY_BYTES) -> None:
        self._limit = limit
        self._line = bytearray()
        self._oversized = False

    def feed(self, chunk: bytes) -> Iterator[bytes | Oversized]:
        *finished, rest = chunk.split(b"\n")
        for part in finished:
            self._extend(part)
            line = Oversized.of(self._line) if self._oversized else bytes(self._line)
            self._line, self._oversized = bytearray(), False
            yield line
        self._extend(rest)

    def _extend(self, part: bytes) -> None:
        self._line += part
        if self._oversized or len(self._line) > self._limit:
            self._oversized = True
            del self._line[_EDGE_BYTES:-_EDGE_BYTES]


def encode(message: Json) -> bytes:
    """A message as bytes. Refuses one that Codex cannot parse, and so would never answer."""
    try:
        data = json.dumps(
            message, ensure_ascii=False, allow_nan=False, separators=(",", ":")
        ).encode()
    except ValueError:
        raise RequestFailed("The request holds text or a number that JSON cannot carry.") from None
    if len(data) > MAX_REQUEST_BYTES:
        raise RequestFailed("The request is larger than 16 MiB.")
    return data


def decode(data: bytes) -> Json | None:
    """A line's JSON object, or None for anything else, such as a wrapper script's banner."""
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def object_in(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def integer_in(fields: Json, key: str) -> int | None:
    return value if type(value := fields.get(key)) is int else None


def text_in(fields: Json, *keys: str) -> str | None:
    """The first of these fields that holds text."""
    for key in keys:
        if (value := fields.get(key)) and type(value) is str:
            return value
    return None


class ServerInfo(NamedTuple):
    version: str
    # A path on the server's machine.
    codex_home: str | None
    platform: str | None


def read_server_info(reply: Json) -> ServerInfo:
    """The handshake's reply. The version is stated nowhere but in its user agent."""
    match = _USER_AGENT.match(str(reply.get("userAgent")))
    if not match:
        raise UnsupportedVersion("The server did not state a Codex version.")
    numbers = tuple(map(int, match.groups()[:3]))
    version = ".".join(map(str, numbers))
    if numbers < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise UnsupportedVersion(f"Codex {version} is too old: {oldest} or later is needed.")
    return ServerInfo(version + (match[4] or ""), reply.get("codexHome"), reply.get("platformOs"))
