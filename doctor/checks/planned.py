"""Checks a planned revision, and points its findings at the lines on disk."""

from doctor.checks.suite import check_file
from doctor.config.schemas import Schema
from doctor.editing.revision import Revision
from doctor.findings import Finding


def check_planned(revision: Revision, target: Schema | None = None) -> list[Finding]:
    return revision.locate(check_file(revision.after, target))
