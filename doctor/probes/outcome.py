"""What a probe reports: one line of the checklist, and the findings behind it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from doctor.findings import Finding, Severity

Status = Literal["ok", "warning", "error", "skipped"]


class Outcome(NamedTuple):
    summary: str
    findings: Sequence[Finding] = ()
    # There was nothing to check, and the summary says why.
    skipped: bool = False

    @property
    def status(self) -> Status:
        severities = {finding.severity for finding in self.findings}
        if Severity.ERROR in severities:
            return "error"
        if Severity.WARNING in severities:
            return "warning"
        return "skipped" if self.skipped else "ok"


class Line(NamedTuple):
    """An outcome under its name. The id is also the group of its own check ids."""

    id: str
    title: str
    outcome: Outcome

    def as_json(self) -> dict[str, Any]:
        status, summary = self.outcome.status, self.outcome.summary
        return {"id": self.id, "title": self.title, "status": status, "summary": summary}
