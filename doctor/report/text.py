"""Prints findings as text: the place, the source line, the consequence and the next step."""

from itertools import filterfalse
from typing import TextIO

from doctor.findings import Finding, Severity
from doctor.report.results import Result, Tally
from doctor.report.table import width
from doctor.report.terminal import Terminal, printable

ONLY_CODEX = (
    "Only the Codex settings were checked. "
    "For the rest: codex-doctor preflight --target openclaw@VERSION"
)
_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "blue"}
DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class TextReporter:
    def __init__(self, stream: TextIO) -> None:
        self.terminal = Terminal(stream)

    def add(self, result: Result) -> None:
        if result.diff:
            write_diff(self.terminal, result.diff)
            self.terminal.line()
        access = [each for each in result.findings if _is_about_access(each)]
        for finding in filterfalse(_is_about_access, result.findings):
            write_finding(self.terminal, finding)
            self.terminal.line()
        if access:
            self.terminal.line(("Changes to access", "bold"))
            for finding in access:
                colour = "" if finding.severity is Severity.INFO else "yellow"
                self.terminal.line((f"  {finding.location}: ", "dim"), (finding.message, colour))
            self.terminal.line()
        for number, line in enumerate(result.summary):
            self.terminal.line((line, "" if number else "bold"))

    def finish(self, tally: Tally) -> None:
        if "codex" in tally.coverages:
            self.terminal.line(ONLY_CODEX)
        style = "bold red" if tally.exit_code in (1, 2) else "bold green"
        self.terminal.line((totals(tally), style))


def totals(tally: Tally) -> str:
    statuses = ", ".join(
        f"{counted(count, 'file')} {status.replace('-', ' ')}"
        for status, count in tally.statuses.items()
    )
    problems = ", ".join(
        counted(tally.severities[severity], severity)
        for severity in (Severity.ERROR, Severity.WARNING)
        if tally.severities[severity]
    )
    if not statuses:
        return "No config to check."
    gaps = f" Not checked: {counted(tally.unchecked, 'section')}." if tally.unchecked else ""
    return f"{statuses}: {problems or 'no problems'}.{gaps}"


def write_finding(terminal: Terminal, finding: Finding) -> None:
    place, colour = finding.location, _COLOURS[finding.severity]
    terminal.line(
        (f"{place}: " if place.source else "", "bold"),
        (f"{finding.severity}: ", f"bold {colour}"),
        finding.message,
        (f" [{finding.code.id}]", "dim"),
    )
    if place.excerpt:
        gutter = f"  {place.line} "
        lead = printable(place.excerpt[: place.caret].expandtabs(4))
        terminal.line((f"{gutter}| ", "dim"), place.excerpt.expandtabs(4))
        terminal.line((f"{' ' * len(gutter)}| ", "dim"), " " * width(lead), ("^", colour))
    if finding.hint:
        terminal.line(("  hint: ", "cyan"), finding.hint)


def write_diff(terminal: Terminal, diff: str) -> None:
    for line in diff.removesuffix("\n").split("\n"):
        is_header = line.startswith(("--- ", "+++ "))
        terminal.line((line, "bold" if is_header else DIFF_STYLES.get(line[:1], "")))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _is_about_access(finding: Finding) -> bool:
    return finding.code.id.startswith("access.")
