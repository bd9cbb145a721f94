"""Prints the examination: the findings, then one line for each thing examined."""

import sys
from collections.abc import Sequence

from doctor.probes.outcome import Line, Status
from doctor.report.reporters import Format, make_reporter
from doctor.report.results import Result, Tally
from doctor.report.table import pad
from doctor.report.terminal import Terminal

_MARKS: dict[Status, tuple[str, str]] = {
    "ok": ("ok", "green"),
    "warning": ("warn", "bold yellow"),
    "error": ("FAIL", "bold red"),
    "skipped": ("-", "dim"),
}


def print_examination(result: Result, lines: Sequence[Line], tally: Tally, chosen: Format) -> None:
    reporter, terminal = make_reporter(chosen, sys.stdout), Terminal(sys.stdout)
    tally.add(result)
    reporter.add(result)
    if chosen is Format.TEXT:
        if result.summary:
            terminal.line()
        for line in lines:
            write_line(terminal, line)
        terminal.line()
    elif chosen is Format.JSON:
        tally.checks_run += sum(not line.outcome.skipped for line in lines[1:])
        tally.checks_skipped += sum(line.outcome.skipped for line in lines)
        tally.details["probes"] = [line.as_json() for line in lines]
    reporter.finish(tally)


def write_line(terminal: Terminal, line: Line) -> None:
    _, title, outcome = line
    mark, style = _MARKS[outcome.status]
    summary = outcome.summary, "dim" if outcome.status == "skipped" else ""
    terminal.line("  ", (pad(mark, 4), style), f"  {pad(title, 15)}  ", summary)
