"""Defines a command's result for each file, and the totals over all files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from doctor.findings import Finding, Replacement, Severity


class Fix(NamedTuple):
    """One repair of a config, and the findings that it ends."""

    findings: frozenset[Finding]
    replacements: Sequence[Replacement]


class Result(NamedTuple):
    source: str
    findings: Sequence[Finding] = ()
    exit_code: int = 0
    # One word for what became of the file, such as `written`, and the same for a person.
    status: str = "checked"
    summary: Sequence[str] = ()
    diff: str = ""
    # More of the file's JSON.
    details: Mapping[str, Any] = {}
    # The new text of a config that came from standard input.
    text: str | None = None
    # How much was checked: `codex`, `schema` or `rehearsal`.
    coverage: str | None = None
    fix: Fix | None = None


class Tally:
    def __init__(self, checks_run: int = 0, checks_skipped: int = 0) -> None:
        self.checks_run = checks_run
        self.checks_skipped = checks_skipped
        self.statuses: Counter[str] = Counter()
        self.severities: Counter[Severity] = Counter()
        self.exit_code = 0
        self.coverages: set[str | None] = set()
        # Sections of configs that the target has no schema for.
        self.unchecked = 0
        # More of the run's JSON.
        self.details: dict[str, Any] = {}

    def add(self, result: Result) -> None:
        self.statuses[result.status] += 1
        self.coverages.add(result.coverage)
        self.severities.update(finding.severity for finding in result.findings)
        self.unchecked += sum(each.code.id == "target.unchecked" for each in result.findings)
        # From best to worst: fine, fine once repaired, a finding, could not run.
        self.exit_code = max(self.exit_code, result.exit_code, key=(0, 3, 1, 2).index)


class Reporter(Protocol):
    """Takes results one at a time, so that memory does not grow with the number of files."""

    def add(self, result: Result) -> None: ...

    def finish(self, tally: Tally) -> None: ...
