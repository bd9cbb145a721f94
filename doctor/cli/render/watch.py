"""Prints a watched session as it happens, in the form of a transcript."""

from doctor.cli.render.transcript import print_text, speaker_of
from doctor.report.terminal import Terminal, printable, without_codes
from doctor.runtime.app_server.wire import object_in
from doctor.runtime.client.catalog import title_of
from doctor.runtime.wire.frames import Json

TOOL_LINES = 200
_EXPORT = "codex-doctor transcript THREAD --format markdown"
_WAITS = {"waitingOnApproval": "approval", "waitingOnUserInput": "an answer"}
# The kinds of delta that are printed as they come, and the item that each belongs to.
_STREAMED: dict[str, Json] = {
    "message": {"type": "agentMessage"},
    "plan": {"type": "other", "raw": {"type": "plan"}},
    "output": {"type": "other", "raw": {"type": "Output"}},
}


class WatchDisplay:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._streamed: dict[str, str] = {}
        self._started: set[str] = set()
        # Events can repeat what the first reply held.
        self._printed: set[tuple[object, ...]] = set()
        self._streaming: str | None = None
        self._mid_line = False

    def show(self, event: Json) -> None:
        match event:
            case {"type": "watching", "session": dict(session), "items": list(items)}:
                self._note(f"{title_of(session)} · {session.get('cwd')} · Ctrl-C leaves\n", "bold")
                for item in items:
                    self._item(item)
                self._status(session)
            case {"type": "itemStarted", "item": {"type": "toolCall" | "toolResult"} as item}:
                self._item(item)
            case {"type": "itemStarted", "item": {"id": str(id)}}:
                self._started.add(id)
            case {"type": "itemCompleted", "item": dict(item)}:
                self._item(item)
            case {"type": "delta", "kind": str(kind), "itemId": str(id)} if kind in _STREAMED:
                self._stream(id, kind, str(event.get("text")))
            case {"type": "status", "activeFlags": [_, *_]}:
                self._status(event)
            case {"type": "tokens", "total": int(total), "input": int(read), "output": int(out)}:
                self._note(f"{total:,} tokens so far: {read:,} in, {out:,} out", "dim")
            case {"type": "turnCompleted", "error": str(error)}:
                self._note(f"The turn failed: {error}\n", "red")
            case {"type": "turnCompleted", "status": str(status)}:
                self._note(f"Turn {status}.\n", "dim")
            case {"type": "turnStarted"}:
                self._streamed, self._started = {}, set()
            case {"type": "warning", "message": str(message)}:
                self._note(message, "yellow")
            case {"type": "reverted"}:
                self._note("Codex took back the latest turns.", "yellow")
            case {"type": "ended", "reason": "CLOSED", "message": str(message)}:
                self._note(message, "dim")
        self._terminal.stream.flush()

    def _status(self, status: Json) -> None:
        if waits := [_WAITS[flag] for flag in status.get("activeFlags") or () if flag in _WAITS]:
            self._note(f"Waiting for {' and '.join(waits)}. See codex-doctor inbox.", "yellow")
        elif status.get("status") != "active":
            self._note("No turn is running.", "dim")

    def _item(self, item: Json) -> None:
        id, text = str(item.get("id")), item.get("text", "")
        state = (item.get("turnId"), id, object_in(item.get("raw")).get("status"), hash(text))
        if state in self._printed:
            return
        self._printed.add(state)
        self._end_stream()
        # Codex streams none of a command's first output, and we may have joined halfway.
        if self._streamed.pop(id, None) != text:
            print_text(self._terminal, [item], TOOL_LINES, _EXPORT)
        elif item["type"] == "toolResult":
            print_text(self._terminal, [item | {"text": ""}])

    def _stream(self, item_id: str, kind: str, text: str) -> None:
        if item_id != self._streaming:
            self._end_stream()
            self._terminal.line(speaker_of(_STREAMED[kind]))
            self._streaming = item_id
        # Codex does not repeat the start of a message that began before the watch did.
        if kind != "output" and item_id not in self._started:
            self._started.add(item_id)
            text = f"… {text}"
        self._streamed[item_id] = self._streamed.get(item_id, "") + text
        # The margin keeps what is said apart from our own lines.
        for piece in without_codes(text).expandtabs().splitlines(keepends=True):
            words = piece.rstrip("\r\n")
            margin, self._mid_line = "" if self._mid_line else "  ", words == piece
            self._terminal.stream.write(margin + printable(words) + "\n" * (words != piece))

    def _note(self, text: str, style: str) -> None:
        self._end_stream()
        for line in text.split("\n"):
            self._terminal.line((line, style))

    def _end_stream(self) -> None:
        if self._streaming:
            self._terminal.stream.write("\n\n" if self._mid_line else "\n")
        self._streaming, self._mid_line = None, False
