"""Whether one file is ready for the upgrade."""

from collections.abc import Iterator, Sequence

from doctor.checks.connections import APPROVAL_RENAMED
from doctor.checks.legacy import DEFAULT_ENDPOINT
from doctor.checks.outlook import check_outlook
from doctor.checks.suite import check_file
from doctor.checks.upgrade import Shift, shifts
from doctor.cli.selection import Selection
from doctor.config.load import ConfigFile
from doctor.config.schemas import Schema
from doctor.findings import Finding, Refusal, Severity
from doctor.migrate.notes import REPAIRED, TOOL_POLICY
from doctor.migrate.plan import ALL_REPAIRS, make_plan
from doctor.report.results import Result

_EXIT_CODES = {"ready": 0, "blocked": 1, "repairable": 3}
_HEADINGS = Shift("", "before", "upgraded as it is", "once repaired")


def judge_readiness(
    loaded: ConfigFile, selection: Selection, schema: Schema | None, version: str | None
) -> Result:
    name, details = loaded.source.name, {"target": version}
    present = selection.filter(check_file(loaded, schema))
    try:
        revision, notes = make_plan(loaded, ALL_REPAIRS)
    except Refusal as refusal:
        return Result(name, [*present, refusal.finding], 1, "blocked", details=details)
    if not revision.steps:
        status = "blocked" if selection.fails(present) else "ready"
        return Result(
            name, present, _EXIT_CODES[status], status, details={**details, "changes": []}
        )

    # These two notes only repeat the findings that they answer.
    news = [note for note in notes if note.code not in (REPAIRED, TOOL_POLICY)]
    news += (finding for finding in present if finding.code == DEFAULT_ENDPOINT)
    remaining = selection.filter([*news, *check_outlook(revision, schema)])
    repaired = _repaired(present, remaining)
    status = "blocked" if selection.fails(remaining) else "repairable" if repaired else "ready"
    pairs = zip(loaded.configs, revision.after.configs, strict=True)
    changes = [shift for before, after in pairs for shift in shifts(before, after)]
    verdict = {
        "ready": "is ready.",
        "repairable": "is ready once repaired: 'codex-doctor --fix --no-probes --config FILE'.",
        "blocked": "is blocked by findings that no repair can settle.",
    }[status]
    return Result(
        name,
        [*repaired, *remaining],
        _EXIT_CODES[status],
        status,
        [f"{name} {verdict}", *_table(changes)],
        revision.diff,
        {**details, "changes": [shift._asdict() for shift in changes]},
    )


def _repaired(present: list[Finding], remaining: list[Finding]) -> list[Finding]:
    lasting = {(finding.code, finding.location.path) for finding in remaining}
    return [
        finding
        for finding in present
        if finding.severity is Severity.ERROR or finding.code == APPROVAL_RENAMED
        if (finding.code, finding.location.path) not in lasting
    ]


def _table(changes: Sequence[Shift]) -> Iterator[str]:
    rows = [_HEADINGS, *changes] if changes else []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "   ".join(map(str.ljust, row, widths)).rstrip()
