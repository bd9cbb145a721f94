"""What verifying a package finds, step by step."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from doctor.findings import Code, Finding, Severity

MISSING = Code("bundle.missing-file", Severity.ERROR, "A file of the package is gone.")
CHANGED = Code(
    "bundle.changed-file", Severity.ERROR, "A file does not match the hash recorded for it."
)
EXTRA = Code("bundle.extra-file", Severity.ERROR, "A file is there that the package never held.")
UNHASHED = Code(
    "bundle.unhashed",
    Severity.INFO,
    "No hashes are recorded for these files, so a change to them would go unnoticed. That is so "
    "for a source checkout, and for the official plugin.",
)
BAD_MANIFEST = Code(
    "bundle.manifest",
    Severity.ERROR,
    "A manifest is missing, unreadable or of a newer format, or does not fit the package.",
)
BAD_SCHEMA = Code(
    "bundle.schema", Severity.ERROR, "A JSON Schema is missing or invalid, or refers to nothing."
)
WRONG_TOOLS = Code(
    "bundle.tools", Severity.ERROR, "The package does not offer the five supervision tools."
)
BAD_DEPENDENCY = Code(
    "bundle.dependency", Severity.ERROR, "A dependency is missing, or of the wrong version."
)
RUNTIME_MISSING = Code(
    "bundle.runtime-missing",
    Severity.ERROR,
    "The runtime cannot be verified, because its dependencies are not installed.",
)
BASE_INSTALL = Code(
    "bundle.base-install",
    Severity.INFO,
    "This is the base install, which migrates and validates but cannot run the runtime.",
)
BAD_CODEX = Code(
    "bundle.codex",
    Severity.ERROR,
    "The managed Codex is damaged, cannot be executed, or is built for another platform.",
)
NOT_WORKING = Code(
    "bundle.not-working", Severity.ERROR, "The runtime did not start, or could not list sessions."
)

REINSTALL = "Install codex-doctor again."


class Step(NamedTuple):
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str
    findings: Sequence[Finding] = ()


def judged(name: str, detail: str, findings: Iterable[Finding]) -> Step:
    """A step that was carried out. `detail` is what it proved, if it found no error."""
    found = list(findings)
    if errors := sum(finding.severity is Severity.ERROR for finding in found):
        return Step(name, "failed", f"{errors:,} error{'s' * (errors != 1)}", found)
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
    def has_runtime(self) -> bool:
        return all(each.code not in (RUNTIME_MISSING, BASE_INSTALL) for each in self.findings)

    @property
    def summary(self) -> str:
        if failed := [step.name for step in self.steps if step.status == "failed"]:
            return f"{self.subject} fails verification: {', '.join(failed)}"
        skipped = [step.name for step in self.steps if step.status == "skipped"]
        if skipped:
            return f"{self.subject} shows no fault; not checked: {', '.join(skipped)}"
        return f"{self.subject} is whole"
