"""Prints a chat. Replies go to standard output, and all else to standard error."""

import json
import sys

from doctor.cli.chat.reply import ReplyWriter
from doctor.cli.render.inbox import print_asked, quote
from doctor.cli.render.transcript import print_text
from doctor.report.terminal import Terminal, printable
from doctor.runtime.catalog.items import kind_of, own_item
from doctor.runtime.wire.frames import Json

TOOL_LINES = 20
_EXPORT = "codex-doctor transcript KEY --format markdown"


def text_of(message: object) -> str:
    """A message's text, which OpenClaw gives as a string or as parts."""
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
        self._reply = ReplyWriter(None if as_json else sys.stdout)

    def stream(self, text: str, *, replace: bool = False) -> None:
        """Add to the reply. With `replace`, the text is the whole reply so far."""
        if not replace:
            self._reply.extend(text)
        elif not self._reply.replace(text):
            self.note("Codex abandoned the unfinished text above.", "yellow")

    def item(self, item: Json) -> None:
        """Print a finished item. The reply and the turn's end have their own events."""
        kind = kind_of(item)
        if item.get("unfinished") or kind in ("turn", "userMessage", "reasoning"):
            return
        if kind in ("agentMessage", "plan") or item.get("raw", {}).get("inReply"):
            self._reply.settle()
        else:
            self._reply.make_way()
            print_text(self._notes, [item], TOOL_LINES, _EXPORT)

    def finish(self, ending: Json) -> None:
        """Print what of the reply was not streamed."""
        if text := text_of(ending.get("message")):
            self.stream(text, replace=True)
        self._reply.end()
        if self._as_json and ending.get("state") == "final":
            run = {key: ending.get(key) for key in ("sessionKey", "runId")}
            print(json.dumps({"ok": True, **run, "reply": text}, indent=2))

    def note(self, text: str, style: str = "dim") -> None:
        self._reply.make_way()
        for line in text.split("\n"):
            self._notes.line((line, style))

    def introduce(self, history: Json, items: list[Json] | None) -> None:
        """Print the chat so far. An older gateway, or OpenClaw's, has no `items`."""
        session = history.get("session") or {}
        model = session.get("model") or "model chosen by Codex"
        locked = " (locked)" if session.get("modelSelectionLocked") else ""
        host = (session.get("host") or {}).get("label")
        about = (session.get("label"), host, session.get("cwd"), session and f"{model}{locked}")
        self.note(" · ".join(printable(str(part)) for part in about if part), "bold")
        self._notes.line()
        print_text(self._notes, _as_items(history) if items is None else items, rest=_EXPORT)
        if notice := session.get("notice"):
            self.note(str(notice), "yellow")
        if refusal := session.get("refusal"):
            self.note(f"{refusal.get('message')} {refusal.get('hint', '')}", "yellow")
        self.note("Ctrl-C stops a turn, Ctrl-D leaves, and /codex help lists the commands.")

    def holder(self, who: str, key: str) -> None:
        command = f"codex-doctor chat {key} --take-over"
        self.note(f"\n{who} this chat's requests. To answer them here: {command}", "yellow")

    def approval(self, request: Json) -> None:
        """All that a yes would allow. Each line has a margin, so none can pass for our prompt."""
        self.note(f"\n{printable(str(request.get('title')))}", "bold yellow")
        print_asked(self._notes, request)
        quote(self._notes, request.get("hostLabel") and f"On: {request['hostLabel']}")

    def question(self, question: Json) -> None:
        self.note(f"\n{printable(str(question.get('header')))}", "bold yellow")
        quote(self._notes, question.get("question"), "bold")
        for number, option in enumerate(question.get("options") or (), 1):
            quote(self._notes, f"{number}. {option.get('label')}  {option.get('description', '')}")


def _as_items(history: Json) -> list[Json]:
    items = []
    for message in history.get("messages") or ():
        type = "userMessage" if message.get("role") == "user" else "agentMessage"
        items.append({"type": type, "text": text_of(message)})
        if problem := message.get("errorMessage"):
            items.append(own_item("turn", str(problem), {}))
    return items
