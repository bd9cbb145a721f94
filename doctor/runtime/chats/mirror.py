"""The part of a source's conversation that its branch starts with. No I/O."""

from collections.abc import Iterable

from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.items import items_of, text_of
from doctor.runtime.store.records import Message, Role, now

MAX_MESSAGES = 200
MAX_TOTAL_BYTES = 512 * 1024
MAX_MESSAGE_BYTES = 64 * 1024
CUT = "\n[The rest of this message was cut.]"

_ROLES: dict[str, Role] = {"userMessage": "user", "agentMessage": "assistant"}


def is_finished(turn: Json) -> bool:
    """A turn that another process is running reads as interrupted too, but has no end time."""
    if turn.get("status") == "interrupted":
        return turn.get("completedAt") is not None
    return turn.get("status") in ("completed", "failed")


def cut(text: str, max_bytes: int) -> str:
    """At most so many bytes of UTF-8, the note of the cut included, with no character split."""
    encoded = text[: max_bytes + 1].encode(errors="replace")
    if len(encoded) <= max_bytes:
        return encoded.decode()
    return encoded[: max_bytes - len(CUT)].decode(errors="ignore") + CUT


class Mirror:
    """Feed it turns, newest first, until it is `full`."""

    def __init__(self) -> None:
        self.full = False
        self._newest_first: list[Message] = []
        self._bytes = 0
        self._begun = False

    @property
    def messages(self) -> list[Message]:
        return self._newest_first[::-1]

    @property
    def room(self) -> int:
        return MAX_MESSAGES - len(self._newest_first)

    def take(self, turns: Iterable[Json]) -> None:
        for turn in turns:
            self._begun = self._begun or is_finished(turn)
            for item in reversed(items_of(turn)) if self._begun else ():
                if self.full:
                    return
                role = _ROLES.get(str(item.get("type")))
                if role and (text := text_of(item)).strip():
                    self._add(Message(role, cut(text, MAX_MESSAGE_BYTES), _time_of(item, turn)))

    def _add(self, message: Message) -> None:
        self._bytes += len(message.text.encode())
        if self._bytes <= MAX_TOTAL_BYTES:
            self._newest_first.append(message)
        self.full = self._bytes >= MAX_TOTAL_BYTES or not self.room


def as_model_input(messages: Iterable[Message]) -> list[Json]:
    """The items for `thread/inject_items`."""
    kinds = {"user": "input_text", "assistant": "output_text"}
    return [
        {"type": "message", "role": role, "content": [{"type": kinds[role], "text": text}]}
        for role, text, *_ in messages
    ]


def _time_of(item: Json, turn: Json) -> int:
    match item, turn:
        case {"startedAtMs": int(millis)}, _:
            return millis
        case _, {"startedAt": int(seconds)}:
            return seconds * 1000
    return now()
