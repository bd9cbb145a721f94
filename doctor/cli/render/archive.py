"""Prints what `archive` selected and archived."""

import json
import sys
from collections.abc import Sequence

from doctor.cli.render.sessions import print_sessions
from doctor.cli.streams import note_change
from doctor.report.terminal import Terminal
from doctor.runtime.catalog.archiving import CONFIRMATION
from doctor.runtime.wire.frames import Json


def print_archived(thread_id: str, as_json: bool) -> None:
    note_change(f"Archived {thread_id}.")
    if as_json:
        print(json.dumps({"ok": True, "threadId": thread_id, "archived": True}, indent=2))
    else:
        Terminal(sys.stdout).line(f"Archived {thread_id}.")


def print_preview(sessions: Sequence[Json], as_json: bool) -> None:
    terminal = Terminal(sys.stdout)
    if as_json:
        print(json.dumps({"ok": True, "preview": True, "sessions": sessions}, indent=2))
    elif not sessions:
        terminal.line("No session matches.")
    else:
        print_sessions(terminal, sessions)
        terminal.line()
        terminal.line((f"{len(sessions):,} selected. Nothing was archived.", "bold"))
        terminal.line(CONFIRMATION)
        terminal.line("If none of these is in use, add --confirm-no-other-runner.")


class ArchiveReport:
    """Prints each result as it comes, and the total."""

    def __init__(self, selected: int, as_json: bool) -> None:
        self._selected, self._as_json = selected, as_json
        self._results: list[Json] = []
        self._archived = 0
        self._terminal = Terminal(sys.stdout)

    @property
    def ok(self) -> bool:
        return self._archived == self._selected

    def add(self, result: Json) -> None:
        self._results.append(result)
        if result["archived"]:
            self._archived += 1
            note_change(f"Archived {result['threadId']}.")
        if not self._as_json:
            _print_result(self._terminal, result)

    def finish(self) -> None:
        if self._as_json:
            totals = {"ok": self.ok, "preview": False, "selected": self._selected}
            print(json.dumps({**totals, "results": self._results}, indent=2))
        else:
            self._terminal.line((f"Archived {self._archived:,} of {self._selected:,}.", "bold"))


def _print_result(terminal: Terminal, result: Json) -> None:
    verdict = ("archived", "green") if result["archived"] else ("failed  ", "red")
    if result.get("error", {}).get("code") == "NO_ANSWER":
        verdict = ("unknown ", "yellow")
    terminal.line(verdict, "  ", (result["threadId"], "dim"), "  ", result["name"])
    if not result["archived"]:
        terminal.line(f"          {result['error']['message']}")
