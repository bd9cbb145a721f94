"""Defines findings, their codes and places, and the errors that carry one."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"

    def reaches(self, threshold: "Severity") -> bool:
        order = list(Severity)
        return order.index(self) >= order.index(threshold)


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1."""

    source: str | None = None
    line: int | None = None
    column: int | None = None
    # The dotted name of the setting.
    path: str | None = None
    # The source line with its secrets masked, and where in it the column falls.
    excerpt: str | None = None
    caret: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.source, self.line, self.column) if part)


class Replacement(NamedTuple):
    """New text for a stretch of a file. Each end is a line and a column, the second exclusive."""

    source: str
    start: tuple[int, int]
    end: tuple[int, int]
    text: str


class Code(NamedTuple):
    """A kind of finding. Its id is a contract; its meaning is what `explain ID` prints."""

    id: str
    severity: Severity
    meaning: str

    def at(self, location: Location | None, message: str, hint: str | None = None) -> "Finding":
        return Finding(self, location or Location(), message, hint)


@dataclass(frozen=True, slots=True)
class Finding:
    code: Code
    location: Location
    message: str
    hint: str | None = None
    # A gateway's own name for its refusal.
    reason: str | None = None

    @property
    def severity(self) -> Severity:
        return self.code.severity


class DoctorError(Exception):
    """An expected failure, as opposed to a bug."""

    exit_code = 1

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class Refusal(DoctorError):
    """The job was understood, and declined."""


class CannotRun(DoctorError):
    """The job could not be started: bad usage or unreadable input."""

    exit_code = 2
