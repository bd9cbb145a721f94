"""Judges whether configs are ready for the upgrade."""

from collections.abc import Iterator, Sequence

from doctor.checks.legacy import DEFAULT_ENDPOINT
from doctor.checks.outdated import is_repairable
from doctor.checks.upgrade import EffectChange, effect_changes
from doctor.config.load import ConfigFile
from doctor.documents.source import STANDARD_INPUT
from doctor.findings import Finding, Refusal
from doctor.migrate.notes import REPAIRED, TOOL_POLICY
from doctor.migrate.releases.table import all_migrations
from doctor.operations.batch import Batch
from doctor.operations.fixes import ended_by, fix_for
from doctor.operations.selection import Selection
from doctor.report.results import Result
from doctor.report.table import align
from doctor.targets.problems import REJECTED
from doctor.targets.repairs import Repairs
from doctor.targets.target import Target

_EXIT_CODES = {"ready": 0, "blocked": 1, "repairable": 3}
_HEADINGS = EffectChange("", "before", "upgraded as it is", "once repaired")


def preflight(
    batch: Batch, selection: Selection, targets: Sequence[Target], allow_wider: bool = False
) -> Iterator[Result]:
    repairs = Repairs(all_migrations(), targets[-1])
    if repairs.target.rehearser:
        from doctor.targets.upgrading import Upgrade

        repairs = Upgrade(targets, allow_wider)
    return batch.results(
        lambda path: judge_readiness(batch.load(path), selection, repairs, batch.with_fixes),
        selection,
        # A rehearsal takes a gigabyte, so they take turns.
        parallel=not repairs.target.rehearser,
    )


def judge_readiness(
    loaded: ConfigFile, selection: Selection, repairs: Repairs, with_fix: bool = False
) -> Result:
    name, target = loaded.source.name, repairs.target
    result = Result(name, details={"target": target.version}, coverage=target.coverage)
    present = selection.filter(target.check(loaded))
    try:
        plan = revision, notes = repairs.plan(loaded)
    except Refusal as refusal:
        return result._replace(findings=[*present, refusal.finding], exit_code=1, status="blocked")
    if not revision.steps:
        return _unchanged(result, present, selection)

    # These two notes only repeat the findings that they answer.
    news = [note for note in notes if note.code not in (REPAIRED, TOOL_POLICY)]
    news += (finding for finding in present if finding.code == DEFAULT_ENDPOINT)
    remaining = selection.filter([*news, *revision.locate(target.check(revision.after))])
    repaired = list(filter(is_repairable, ended_by(present, remaining)))
    if not selection.fails(remaining) and (objection := repairs.objection(plan)):
        # A change that is neither needed nor made ends no finding.
        if not repaired:
            return _unchanged(result, present, selection)
        remaining += selection.filter([objection])
    status = "blocked" if selection.fails(remaining) else "repairable" if repaired else "ready"
    pairs = zip(loaded.configs, revision.after.configs, strict=True)
    changes = [shift for before, after in pairs for shift in effect_changes(before, after)]
    file = "FILE" if loaded.source.path == STANDARD_INPUT else name
    verdict = {
        "ready": "is ready.",
        "repairable": f"is ready once repaired: {repairs.command(file)}",
        "blocked": _why_blocked(target, remaining),
    }[status]
    return result._replace(
        findings=[*repaired, *remaining],
        exit_code=_EXIT_CODES[status],
        status=status,
        summary=[f"{name} {verdict}", *_table(changes)],
        diff=revision.diff,
        details={**result.details, "changes": [shift._asdict() for shift in changes]},
        fix=fix_for(repaired, revision) if with_fix and not repairs.objection(plan) else None,
    )


def _unchanged(result: Result, findings: list[Finding], selection: Selection) -> Result:
    status = "blocked" if selection.fails(findings) else "ready"
    details = {**result.details, "changes": []}
    return result._replace(
        findings=findings, exit_code=_EXIT_CODES[status], status=status, details=details
    )


def _why_blocked(target: Target, remaining: list[Finding]) -> str:
    if target.coverage == "schema" and any(finding.code == REJECTED for finding in remaining):
        return "is blocked by findings that we cannot repair. --rehearse tries OpenClaw's doctor."
    return "is blocked by findings that no repair can settle."


def _table(changes: Sequence[EffectChange]) -> Iterator[str]:
    for row in align([_HEADINGS, *changes] if changes else [], gap=3):
        yield "  " + "".join(row).rstrip()
