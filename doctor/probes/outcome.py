"""Defines a probe's result: one line of the checklist, and its findings."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from doctor.findings import Finding, Severity

Status = Literal["ok", "warning", "error", "skipped"]

# The probes in the checklist's order. Each id is also the group of that probe's check ids.
TITLES = {
    "codex": "Native Codex",
    "home": "Codex home",
    "codex-config": "config.toml",
    "app-server": "App Server",
    "index": "Session index",
    "login": "Login",
    "endpoints": "Endpoints",
    "store": "Chats",
    "nodes": "Nodes",
    "package": "Codex plugin",
    "bundle": "Bundle",
}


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
    """One line of the checklist: a probe's id, title and outcome."""

    id: str
    title: str
    outcome: Outcome

    def as_json(self) -> dict[str, Any]:
        status, summary = self.outcome.status, self.outcome.summary
        return {"id": self.id, "title": self.title, "status": status, "summary": summary}
