"""Defines the findings, steps and result of verifying a package."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from doctor.findings import Code, Finding, Severity
from doctor.report.text import counted

MISSING = Code("bundle.missing-file", Severity.ERROR, "A packaged file is gone.")
CHANGED = Code("bundle.changed-file", Severity.ERROR, "A file differs from its hash.")
EXTRA = Code("bundle.extra-file", Severity.ERROR, "A file is not the package's.")
UNHASHED = Code(
    "bundle.unhashed",
    Severity.INFO,
    "These files have no recorded hashes. That is so for a source checkout, and for the official "
    "plugin.",
)
BAD_MANIFEST = Code(
    "bundle.manifest",
    Severity.ERROR,
    "A manifest is unusable. It is missing, unreadable, newer, or another package's.",
)
BAD_SCHEMA = Code("bundle.schema", Severity.ERROR, "A JSON Schema is missing or invalid.")
WRONG_TOOLS = Code("bundle.tools", Severity.ERROR, "The five supervision tools are not offered.")
BAD_DEPENDENCY = Code("bundle.dependency", Severity.ERROR, "A dependency is missing or mismatched.")
RUNTIME_MISSING = Code(
    "bundle.runtime-missing", Severity.ERROR, "The runtime is not installed, so not verified."
)
BASE_INSTALL = Code(
    "bundle.base-install",
    Severity.INFO,
    "The base install has no runtime. It migrates and validates.",
)
BAD_CODEX = Code(
    "bundle.codex",
    Severity.ERROR,
    "The managed Codex cannot run. It is damaged, not executable, or for another platform.",
)
NOT_WORKING = Code(
    "bundle.not-working", Severity.ERROR, "The runtime cannot start or list sessions."
)

REINSTALL = "Install codex-doctor again."


class Step(NamedTuple):
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str
    findings: Sequence[Finding] = ()


def completed_step(name: str, detail: str, findings: Iterable[Finding]) -> Step:
    """A step that was carried out. `detail` is what it proved, if it found no error."""
    found = list(findings)
    if errors := sum(finding.severity is Severity.ERROR for finding in found):
        return Step(name, "failed", counted(errors, "error"), found)
    return Step(name, "passed", detail, found)


class Verification(NamedTuple):
    # Such as "codex-doctor 0.1.0".
    subject: str
    steps: Sequence[Step]

    @property
    def findings(self) -> list[Finding]:
        return [finding for step in self.steps for finding in step.findings]

    @property
    def ok(self) -> bool:
        return all(step.status != "failed" for step in self.steps)

    @property
    def summary(self) -> str:
        if failed := [step.name for step in self.steps if step.status == "failed"]:
            return f"{self.subject} fails verification: {', '.join(failed)}"
        skipped = [step.name for step in self.steps if step.status == "skipped"]
        if skipped:
            return f"{self.subject} shows no fault; not checked: {', '.join(skipped)}"
        return f"{self.subject} is whole"
