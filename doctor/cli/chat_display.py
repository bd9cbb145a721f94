"""A chat on the terminal. Replies go to standard output, and all else to standard error."""

import json
import sys

from doctor.report.terminal import Terminal, printable
from doctor.runtime.wire.frames import Json

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def text_of(message: object) -> str:
    """OpenClaw gives a message's content as a string or as parts."""
    match message:
        case {"content": str(text)}:
            return text
        case {"content": list(parts)}:
            return "".join(str(part.get("text", "")) for part in parts if isinstance(part, dict))
    return ""


class Display:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._notes = Terminal(sys.stderr)
        self._streamed: list[str] = []
        self._mid_line = False

    def stream(self, text: str) -> None:
        self._streamed.append(text)
        if text and not self._as_json:
            print("\n".join(map(printable, text.split("\n"))), end="", flush=True)
            self._mid_line = not text.endswith("\n")

    def finish(self, ending: Json) -> None:
        """Print what of the reply was not streamed."""
        text, streamed = text_of(ending.get("message")), "".join(self._streamed)
        if text.startswith(streamed):
            self.stream(text[len(streamed) :])
        self._streamed.clear()
        self._end_line()
        if self._as_json and ending.get("state") == "final":
            run = {key: ending.get(key) for key in ("sessionKey", "runId")}
            print(json.dumps({"ok": True, **run, "reply": text}, indent=2))

    def note(self, text: str, style: str = "dim") -> None:
        if sys.stdout.isatty():
            self._end_line()
        for line in text.split("\n"):
            self._notes.line((line, style))

    def introduce(self, history: Json) -> None:
        session = history.get("session") or {}
        model = session.get("model") or "model chosen by Codex"
        locked = " (locked)" if session.get("modelSelectionLocked") else ""
        about = (session.get("label"), session.get("cwd"), session and f"{model}{locked}")
        self.note(" · ".join(printable(str(part)) for part in about if part), "bold")
        for message in history.get("messages") or ():
            if message.get("role") == "user":
                self.note(f"\n> {text_of(message)}", "cyan")
            else:
                self.note(text_of(message))
            if problem := message.get("errorMessage"):
                self.note(str(problem), "red")
        if refusal := session.get("refusal"):
            self.note(f"{refusal.get('message')} {refusal.get('hint', '')}", "yellow")
        self.note("\nCtrl-C stops a turn, Ctrl-D leaves, and /codex help lists the commands.")

    def approval(self, request: Json) -> None:
        """All that a yes would allow. Each line has a margin, so none can pass for our prompt."""
        self.note(f"\n{printable(str(request.get('title')))}", "bold yellow")
        changes = request.get("changes") or ()
        self._quote("" if changes else request.get("description"), "bold")
        for change in changes:
            moved = f" -> {change['movePath']}" if change.get("movePath") else ""
            self._quote(f"{change.get('kind')} {change.get('path')}{moved}", "bold")
            for line in str(change.get("diff")).removesuffix("\n").split("\n"):
                self._quote(line or " ", _DIFF_STYLES.get(line[:1], ""))
        for name, key in (("In", "cwd"), ("Also", "detail"), ("Reason", "reason")):
            self._quote(request.get(key) and f"{name}: {request[key]}", "")

    def question(self, question: Json) -> None:
        self.note(f"\n{printable(str(question.get('header')))}", "bold yellow")
        self._quote(question.get("question"), "bold")
        for number, option in enumerate(question.get("options") or (), 1):
            self._quote(f"{number}. {option.get('label')}  {option.get('description', '')}", "")

    def _quote(self, text: object, style: str) -> None:
        for line in str(text).split("\n") if text else ():
            self._notes.line("  | ", (line, style))

    def _end_line(self) -> None:
        if self._mid_line:
            print(flush=True)
        self._mid_line = False
