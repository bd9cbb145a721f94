"""Prints findings as GitHub Actions annotations.

The runner obeys `##[...]` anywhere in a line that is not already a command, so users' text is
never printed outside of one.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from doctor.findings import Location, Severity
from doctor.report.places import PIPED, repository_path
from doctor.report.results import Result, Tally
from doctor.report.terminal import printable
from doctor.report.text import ONLY_CODEX, totals

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
# What the runner keeps for a step: so many annotations of each kind, and so much of each.
_MAX_ANNOTATIONS, _MAX_CHARACTERS = 10, 4096
_MESSAGE_ESCAPES = str.maketrans({"%": "%25"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A", ":": "%3A", ",": "%2C"})


class GithubReporter:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._counts = Counter[str]()

    def add(self, result: Result) -> None:
        for finding in result.findings:
            place = finding.location
            # The job's log shows only the message, so that names the place too.
            lines = [f"{place}: {finding.message}" if place.source else finding.message]
            lines += [f"hint: {finding.hint}"] if finding.hint else []
            self._annotate(_COMMANDS[finding.severity], finding.code.id, place, lines)
        diff = result.diff.removesuffix("\n").split("\n") if result.diff else []
        if lines := [*result.summary, *diff]:
            self._annotate("notice", result.status, Location(result.source), lines)

    def finish(self, tally: Tally) -> None:
        notice = f" {ONLY_CODEX}" if "codex" in tally.coverages else ""
        self.stream.write(f"{totals(tally)}{notice}\n")

    def _annotate(self, command: str, title: str, place: Location, lines: Sequence[str]) -> None:
        fields: dict[str, object] = {}
        if place.source and place.source != PIPED:
            file = repository_path(place.source).as_posix()
            fields = {"file": file, "line": place.line, "col": place.column}
        # Last, since the runner trims what comes last and a file's name may end in a space.
        fields["title"] = title
        properties = ",".join(
            f"{name}={printable(str(value).translate(_PROPERTY_ESCAPES))}"
            for name, value in fields.items()
            if value
        )
        shown = self._with_limits(command, list(map(printable, lines)))
        message = "%0A".join(line.translate(_MESSAGE_ESCAPES) for line in shown)
        self.stream.write(f"::{command} {properties}::{message}\n")

    def _with_limits(self, command: str, lines: list[str]) -> list[str]:
        """Add a notice where GitHub will leave annotations out."""
        self._counts[command] += 1
        if self._counts[command] == _MAX_ANNOTATIONS:
            lines.insert(1, f"GitHub shows no further {command}s. The job's log has them all.")
        if len("\n".join(lines).encode("utf-16-le")) > 2 * _MAX_CHARACTERS:
            lines.insert(1, "GitHub cuts this short. The job's log has all of it.")
        return lines
