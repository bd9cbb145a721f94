"""Sessions as a table, or as two lines each in a terminal too narrow for one."""

import re
import shutil
import time
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from doctor.report.terminal import Terminal, printable

Json = dict[str, Any]

UNKNOWN_ACTIVITY = "activity unknown"
_STATUSES = {"notLoaded": UNKNOWN_ACTIVITY, "systemError": "error"}
_WAITS = {"waitingOnApproval": "needs approval", "waitingOnUserInput": "needs input"}
_COLOURS = {UNKNOWN_ACTIVITY: "dim", "idle": "", "active": "green", "error": "red"}
_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("min", 60))
_PROJECT_WIDTH = 30
_LEAST_TITLE_WIDTH = 24


class _Cells(NamedTuple):
    thread: str
    used: str
    status: str
    project: str
    title: str


_HEADER = _Cells("THREAD", "USED", "STATUS", "PROJECT", "TITLE")


def last_used(session: Json) -> float | None:
    times = (session.get("recencyAt"), session.get("updatedAt"))
    return max((each for each in times if isinstance(each, int | float) and each > 0), default=None)


def title_of(session: Json) -> str:
    return str(session.get("name") or "Untitled session")


def print_sessions(terminal: Terminal, sessions: Sequence[Json]) -> None:
    now = time.time()
    rows = [_cells(session, now) for session in sessions]
    widths = [max(_width(row[column]) for row in (_HEADER, *rows)) + 2 for column in range(4)]
    columns = shutil.get_terminal_size().columns if terminal.stream.isatty() else None
    if columns and columns < sum(widths) + _LEAST_TITLE_WIDTH:
        for row in rows:
            _print_stacked(terminal, row, columns)
        return
    room = columns - sum(widths) if columns else None
    for row in (_HEADER, *rows):
        padded = [cell + " " * (w - _width(cell)) for cell, w in zip(row, widths, strict=False)]
        cells = (*padded, _shorten(row.title, room) if room else row.title)
        styles = ("dim",) * 5 if row is _HEADER else ("dim", "", _colour(row), "cyan", "bold")
        terminal.line(*zip(cells, styles, strict=True))


def _print_stacked(terminal: Terminal, row: _Cells, columns: int) -> None:
    title = _shorten(row.title, max(columns - _width(row.project) - 2, _LEAST_TITLE_WIDTH))
    terminal.line((title, "bold"), "  ", (row.project, "cyan"))
    terminal.line("  ", (row.thread, "dim"), f"  {row.used}  ", (row.status, _colour(row)))


def _cells(session: Json, now: float) -> _Cells:
    project = re.split(r"[/\\]", str(session.get("cwd") or "").rstrip("/\\"))[-1]
    if branch := session.get("gitBranch"):
        project += f" ({branch})"
    return _Cells(
        printable(session["threadId"]),
        _age(last_used(session), now),
        printable(_status(session)),
        _shorten(printable(project), _PROJECT_WIDTH),
        printable(title_of(session)),
    )


def _status(session: Json) -> str:
    status, flags = str(session.get("status")), session.get("activeFlags")
    waits = (words for flag, words in _WAITS.items() if isinstance(flags, list) and flag in flags)
    return next(waits, _STATUSES.get(status, status))


def _colour(row: _Cells) -> str:
    return _COLOURS.get(row.status, "yellow")


def _age(then: float | None, now: float) -> str:
    if then is None:
        return "unknown"
    elapsed = now - min(then, now)
    ages = (f"{elapsed // size:.0f} {unit} ago" for unit, size in _UNITS if elapsed >= size)
    return next(ages, "just now")


def _width(text: str) -> int:
    """In terminal cells."""
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)


def _shorten(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    text = text[:width]
    while _width(text) >= width:
        text = text[:-1]
    return f"{text}…"
