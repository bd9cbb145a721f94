"""The part of a source's conversation that its branch starts with. No I/O."""

from collections.abc import Iterable, Iterator

from doctor.encoding import truncate
from doctor.report.table import shorten
from doctor.runtime.app_server.records import Item, Turn
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.items import iso_time, kind_of, own_item
from doctor.runtime.catalog.large_turns import LEFT_OUT
from doctor.runtime.store.records import now

MAX_MESSAGES = 200
MAX_TOTAL_BYTES = 512 * 1024
MAX_MESSAGE_BYTES = 64 * 1024
LEFT_OUT_ID = "left-out:"
CUT = "\n[The rest of this message was cut.]"


def cut(text: str, max_bytes: int) -> str:
    """At most so many bytes of UTF-8, the note of the cut included, with no character split."""
    kept = truncate(text, max_bytes)
    return kept if len(kept) == len(text) else truncate(kept, max_bytes - len(CUT)) + CUT


class Mirror:
    """Collects turns, newest first, until it is `full`."""

    def __init__(self) -> None:
        self.full = False
        # The newest finished turn.
        self.last_turn: str | None = None
        self._newest_first: list[Json] = []
        self._bytes = 0
        self._unfinished: dict[str, Turn] = {}
        self._too_large: list[Turn] = []
        self._copied_turns: set[str] = set()
        self._has_older = False

    @property
    def items(self) -> list[Json]:
        """The messages, then a notice for each thing that was left out."""
        at = {"timestamp": iso_time(now(), "milliseconds")}
        notices = (
            own_item("notice", text, {"level": "warning"}) | {"id": f"{LEFT_OUT_ID}{number}"} | at
            for number, text in enumerate(self._left_out())
        )
        return [*reversed(self._newest_first), *notices]

    def take(self, turns: Iterable[Turn], *, has_older: bool = False) -> None:
        for turn in turns:
            if not (self.last_turn or turn.finished):
                self._unfinished[turn.id] = turn
                continue
            self.last_turn = self.last_turn or turn.id
            for item in reversed(turn.items):
                is_message = item.is_reply or item.type == "userMessage"
                if self.full and is_message:
                    self._has_older = True
                    return
                if is_message and (text := item.text).strip():
                    self._add(item, turn, cut(text, MAX_MESSAGE_BYTES))
                elif item.raw == LEFT_OUT:
                    self._too_large.append(turn)
        self._has_older = self._bytes > MAX_TOTAL_BYTES or (self.full and has_older)

    def _left_out(self) -> Iterator[str]:
        if self._has_older:
            since = _in_words(self._newest_first[-1]["timestamp"])
            yield (
                f"Older turns were left out. This branch has the newest {len(self._copied_turns)}, "
                f"from {since} on: at most {MAX_MESSAGES} messages and 512 KiB are copied."
            )
        for turn in reversed(self._too_large):
            yield f"The turn {_name(turn)} is over 20 MiB, so some or all of it was left out."
        for turn in reversed(self._unfinished.values()):
            yield f"The turn {_name(turn)} was left out, because it had not finished."

    def _add(self, item: Item, turn: Turn, text: str) -> None:
        self._bytes += len(text.encode())
        if self._bytes <= MAX_TOTAL_BYTES:
            copy = own_item("plan", text, {}) if item.type == "plan" else {"type": item.type}
            id = f"mirror:{len(self._newest_first)}"
            about = {"id": id, "text": text, "timestamp": _time_of(item, turn), "mirrored": True}
            self._newest_first.append(copy | about)
            self._copied_turns.add(turn.id)
        self.full = self._bytes >= MAX_TOTAL_BYTES or len(self._newest_first) >= MAX_MESSAGES


def for_the_model(item: Json) -> tuple[str, str]:
    """A mirrored item's role, and its text as the model wrote or read it."""
    if kind_of(item) == "plan":
        return "assistant", f"<proposed_plan>\n{item['text'].rstrip()}\n</proposed_plan>"
    return "user" if item["type"] == "userMessage" else "assistant", item["text"]


def _name(turn: Turn) -> str:
    asked = next((item.text for item in turn.items if item.type == "userMessage"), "")
    quoted = f"“{shorten(' '.join(asked[:400].split()), 60)}”" if asked.strip() else ""
    began = iso_time(turn.started_at * 1000) if turn.started_at else None
    return " ".join(filter(None, (quoted, began and f"of {_in_words(began)}"))) or turn.id


def _in_words(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"


def _time_of(item: Item, turn: Turn) -> str | None:
    began = item.started_at_ms or (turn.started_at or 0) * 1000
    return (iso_time(began, "milliseconds") if began else None) or iso_time(now(), "milliseconds")
