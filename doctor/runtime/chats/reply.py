"""A run's reply as it grows, and the `chat` events that show it."""

from collections.abc import Callable

from doctor.runtime.app_server.wire import Json
from doctor.runtime.chats.mirror import cut
from doctor.runtime.chats.views import describe_message, present
from doctor.runtime.store.records import Message, Run

CHAT_EVENT = "chat"
# Escaped as JSON, this still fits in a frame.
MAX_REPLY_BYTES = 3 * 1024 * 1024
_BREAK = "\n\n"


class Reply:
    """A turn's messages, and our notes among them, make the paragraphs of one reply."""

    def __init__(self, run: Run, emit: Callable[[str, Json], None]) -> None:
        self.run_id = run.id
        self.seq = 0
        self._about = {"runId": run.id, "sessionKey": run.chat_key, "agentId": "main"}
        self._emit = emit
        self._parts: dict[object, list[str]] = {}
        self._last_part: object = None

    @property
    def text(self) -> str:
        return cut(_BREAK.join(map("".join, self._parts.values())), MAX_REPLY_BYTES)

    def status(self, phase: str, detail: str | None = None) -> None:
        self._send(present({"state": "status", "phase": phase, "detail": detail}))

    def extend(self, part: object, text: str) -> None:
        if not text:
            return
        lead = _BREAK if self._parts and part != self._last_part else ""
        self._parts.setdefault(part, []).append(text)
        self._last_part = part
        self._send({"state": "delta", "deltaText": lead + cut(text, MAX_REPLY_BYTES)})

    def complete(self, part: object, text: str) -> None:
        """The whole text of a part, which may have been streamed in full, in part or not at all."""
        streamed = "".join(self._parts.get(part, ()))
        if text.startswith(streamed):
            self.extend(part, text[len(streamed) :])
        elif text:
            self._parts[part] = [text]

    def note(self, text: str) -> None:
        self.extend(object(), f"[{text}]")

    def end(self, run: Run, message: Message | None) -> None:
        fields = {
            "state": "final" if run.state == "ok" else run.state,
            "message": describe_message(message) if message else None,
            "errorMessage": run.error,
            "retryable": run.retryable or None,
        }
        self._send(present(fields))

    def _send(self, fields: Json) -> None:
        self.seq += 1
        self._emit(CHAT_EVENT, {**self._about, "seq": self.seq, **fields})
