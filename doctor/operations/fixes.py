"""Ties findings to the repair that ends them."""

from collections.abc import Sequence

from doctor.editing.revision import Revision
from doctor.findings import Finding
from doctor.report.results import Fix


def ended_by(present: Sequence[Finding], remaining: Sequence[Finding]) -> list[Finding]:
    lasting = {(finding.code, finding.location.path) for finding in remaining}
    return [each for each in present if (each.code, each.location.path) not in lasting]


def fix_for(findings: Sequence[Finding], revision: Revision) -> Fix | None:
    from doctor.editing.replacements import replacements

    edits = replacements(revision) if findings else []
    return Fix(frozenset(findings), edits) if edits else None
