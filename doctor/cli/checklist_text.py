"""A line of a checklist, for a person."""

from doctor.probes.outcome import Line, Status
from doctor.report.terminal import Terminal

_MARKS: dict[Status, tuple[str, str]] = {
    "ok": ("ok", "green"),
    "warning": ("warn", "bold yellow"),
    "error": ("FAIL", "bold red"),
    "skipped": ("-", "dim"),
}


def write_line(terminal: Terminal, line: Line) -> None:
    _, title, outcome = line
    mark, style = _MARKS[outcome.status]
    summary = outcome.summary, "dim" if outcome.status == "skipped" else ""
    terminal.line("  ", (f"{mark:<4}", style), f"  {title:<15}  ", summary)
