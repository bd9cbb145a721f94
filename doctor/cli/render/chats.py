"""Prints the list of chats and the audit log."""

import shlex
import sys
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from doctor.cli.gateway_options import LOCAL_HOST
from doctor.report.terminal import Terminal
from doctor.runtime.store.audit import ARCHIVE_REQUESTED

_UNSETTLED = "No outcome is recorded. If codex-doctor sessions still lists it, it is not archived."


def moved_on(thread_id: str, host_id: str) -> str:
    host = [] if host_id == LOCAL_HOST else ["--host", host_id]
    command = shlex.join(["codex-doctor", "continue", thread_id, *host, "--fresh"])
    return f"The original has moved on since this branch was made. For a fresh one: {command}"


def print_page(page: Mapping[str, Any], next_offset: int) -> None:
    terminal, notes = Terminal(sys.stdout), Terminal(sys.stderr)
    chats, entries = page.get("sessions", ()), page.get("entries", ())
    for chat in chats:
        _print_chat(terminal, chat)
    for entry in entries:
        _print_entry(terminal, entry)
    if page["hasMore"]:
        notes.line((f"For older ones, add --offset {next_offset}", "dim"))
    elif not (chats or entries):
        notes.line(
            "Nothing yet. Begin with codex-doctor continue THREAD, or codex-doctor chat new."
        )


def _print_chat(terminal: Terminal, chat: Mapping[str, Any]) -> None:
    title = str(chat.get("label") or "Untitled chat")
    terminal.line((_time(chat.get("updatedAt")), "dim"), "  ", (title, "bold"))
    facts = (
        chat["key"],
        chat.get("host") and f"on {chat['host'].get('label')}",
        chat.get("model"),
        chat.get("modelSelectionLocked") and "locked",
        chat.get("binding") == "pending" and "not started",
        chat.get("hasActiveRun") and "running",
    )
    terminal.line("  ", " · ".join(str(fact) for fact in facts if fact))
    if notice := chat.get("notice"):
        terminal.line("  ", (str(notice), "yellow"))
    if refusal := chat.get("refusal"):
        terminal.line("  ", (str(refusal.get("message")), "yellow"))


def _print_entry(terminal: Terminal, entry: Mapping[str, Any]) -> None:
    deed = " ".join(str(entry[key]) for key in ("action", "subject") if entry.get(key))
    terminal.line((_time(entry.get("at")), "dim"), "  ", (deed, "bold"), f"  by {entry['actor']}")
    where = (
        entry.get("hostId") and f"on {entry['hostId'][:21]}",
        entry.get("sessionKey"),
        entry.get("threadId") and f"thread {entry['threadId']}",
        entry.get("outcome") not in ("ok", None) and f"outcome: {entry['outcome']}",
    )
    terminal.line("  ", " · ".join(str(part) for part in where if part))
    if entry["action"] == ARCHIVE_REQUESTED:
        terminal.line("  ", (_UNSETTLED, "yellow"))


def _time(millis: object) -> str:
    if not isinstance(millis, int):
        return "?"
    return f"{datetime.fromtimestamp(millis / 1000):%Y-%m-%d %H:%M:%S}"
