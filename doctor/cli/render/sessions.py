"""Prints sessions as a table, or as two lines each in a terminal too narrow for one."""

import re
import shlex
import shutil
import time
from collections.abc import Sequence
from typing import NamedTuple

from doctor.report.table import align, shorten, width
from doctor.report.terminal import Terminal, printable
from doctor.runtime.client.catalog import error_of, last_used, title_of
from doctor.runtime.wire.frames import Json

UNKNOWN_ACTIVITY = "activity unknown"
_STATUS_LIMIT = "A session's status is known only with --attach, while Codex's daemon has it open."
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


def print_hosts(terminal: Terminal, hosts: list[Json], filters: Json) -> None:
    if not hosts:
        terminal.line("The gateway has no hosts with Codex sessions.")
    for host in hosts:
        if host is not hosts[0]:
            terminal.line()
        _print_host(terminal, host, filters)
    if filters.get("status", "unknown") != "unknown":
        terminal.line()
        terminal.line((_STATUS_LIMIT, "dim"))
    elif any(row.get("status") == "notLoaded" for host in hosts for row in host["sessions"]):
        terminal.line()
        terminal.line(
            (f"{UNKNOWN_ACTIVITY}: stored, and possibly in use by another program.", "dim")
        )


def _print_host(terminal: Terminal, host: Json, filters: Json) -> None:
    terminal.line((str(host.get("label", "")), "bold"), "  ", (host["hostId"], "dim"))
    if host.get("error"):
        error = error_of(host)
        terminal.line((error.message, "red"), f" {error.details['hint'] or ''}".rstrip())
    elif host["sessions"]:
        print_sessions(terminal, host["sessions"])
    else:
        none = "No sessions. Run codex-doctor if you expected some."
        what = "title" if filters.keys() == {"search"} else "session"
        terminal.line(f"No {what} matches." if filters else none)
    print_daemon_notice(terminal, host)
    if cursor := host.get("nextCursor"):
        options = shlex.join(["--host", host["hostId"], "--cursor", str(cursor)])
        terminal.line((f"For older sessions, add: {options}", "dim"))


def print_daemon_notice(terminal: Terminal, host: Json, lead: str = "") -> None:
    match host:
        case {"daemon": {"notice": str(notice)}}:
            terminal.line((lead + notice, "yellow"))


def print_sessions(terminal: Terminal, sessions: Sequence[Json]) -> None:
    now = time.time()
    rows = [_HEADER, *(_cells(session, now) for session in sessions)]
    table = align(rows)
    columns = shutil.get_terminal_size().columns if terminal.stream.isatty() else None
    room = columns and columns - width("".join(table[0][:-1]))
    if columns and (room or 0) < _LEAST_TITLE_WIDTH:
        for row in rows[1:]:
            _print_stacked(terminal, row, columns)
        return
    for row, (*padded, title) in zip(rows, table, strict=True):
        cells = (*padded, shorten(title, room) if room else title)
        styles = ("dim",) * 5 if row is _HEADER else ("dim", "", _colour(row), "cyan", "bold")
        terminal.line(*zip(cells, styles, strict=True))


def _print_stacked(terminal: Terminal, row: _Cells, columns: int) -> None:
    title = shorten(row.title, max(columns - width(row.project) - 2, _LEAST_TITLE_WIDTH))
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
        shorten(printable(project), _PROJECT_WIDTH),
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
