"""What a command has to say about each file, and about all of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from doctor.findings import Finding, Severity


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


class Tally:
    def __init__(self, checks_run: int = 0, checks_skipped: int = 0) -> None:
        self.checks_run = checks_run
        self.checks_skipped = checks_skipped
        self.statuses: Counter[str] = Counter()
        self.severities: Counter[Severity] = Counter()
        self.exit_code = 0

    def add(self, result: Result) -> None:
        self.statuses[result.status] += 1
        self.severities.update(finding.severity for finding in result.findings)
        # From best to worst: fine, fine once repaired, a finding, could not run.
        self.exit_code = max(self.exit_code, result.exit_code, key=(0, 3, 1, 2).index)


class Reporter(Protocol):
    """Takes results one at a time, so that memory does not grow with the number of files."""

    def add(self, result: Result) -> None: ...

    def finish(self, tally: Tally) -> None: ...
