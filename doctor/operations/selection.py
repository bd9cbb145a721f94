"""Selects the findings to report, and those that fail the run."""

from collections.abc import Iterable, Sequence

from doctor.checks.suite import CODES
from doctor.findings import Code, Finding, Severity
from doctor.migrate import notes
from doctor.probes.outcome import TITLES
from doctor.report.results import Tally


class Selection:
    def __init__(
        self,
        only: Sequence[str] | None = None,
        skip: Sequence[str] | None = None,
        fail_on: Severity = Severity.ERROR,
    ) -> None:
        self.only, self.skip, self.fail_on = _names(only), _names(skip), fail_on

    def includes(self, code: Code) -> bool:
        names = _names_of(code)
        return not names & self.skip and (not self.only or bool(names & self.only))

    def filter(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if self.includes(finding.code)]

    def fails(self, findings: Iterable[Finding]) -> bool:
        return any(finding.severity.reaches(self.fail_on) for finding in findings)

    def new_tally(self) -> Tally:
        run = sum(map(self.includes, CODES))
        return Tally(checks_run=run, checks_skipped=len(CODES) - run)


def _names_of(code: Code) -> set[str]:
    return {code.id, code.id.partition(".")[0]}


def _names(given: Sequence[str] | None) -> set[str]:
    """The given ids and groups. An unknown one is refused: it must not switch a gate off."""
    names = {name.strip() for option in given or () for name in option.split(",")}
    usual = (*CODES, *(value for value in vars(notes).values() if isinstance(value, Code)))
    if rare := names.difference(TITLES, *map(_names_of, usual)):
        from doctor.operations.codes import all_codes, unknown_check

        if unknown := rare.difference(*map(_names_of, all_codes().values())):
            raise unknown_check(min(unknown))
    return names
