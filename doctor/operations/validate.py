"""Runs the static checks on configs."""

from collections.abc import Iterator
from pathlib import Path

from doctor.config.load import ConfigFile
from doctor.documents.writing.problems import HISTORY_FOLDER, INTERRUPTED
from doctor.findings import Finding, Location, Refusal
from doctor.operations.batch import Batch
from doctor.operations.selection import Selection
from doctor.report.results import Fix, Result
from doctor.targets.target import NO_TARGET, Target


def validate(batch: Batch, selection: Selection, target: Target = NO_TARGET) -> Iterator[Result]:
    return batch.results(
        lambda path: validate_file(batch.load(path), selection, target, batch.with_fixes),
        selection,
        parallel=True,
    )


def validate_file(
    loaded: ConfigFile, selection: Selection, target: Target = NO_TARGET, with_fix: bool = False
) -> Result:
    findings = selection.filter([*_interrupted_write(loaded), *target.check(loaded)])
    fix = _fix(loaded, findings, target) if with_fix and findings else None
    exit_code = int(selection.fails(findings))
    return Result(loaded.source.name, findings, exit_code, coverage=target.coverage, fix=fix)


def _fix(loaded: ConfigFile, findings: list[Finding], target: Target) -> Fix | None:
    from doctor.migrate.engine import make_plan
    from doctor.migrate.releases.table import all_migrations
    from doctor.operations.fixes import ended_by, fix_for

    try:
        revision, _ = make_plan(loaded, all_migrations())
    except Refusal:
        return None
    return fix_for(ended_by(findings, target.check(revision.after)), revision)


def _interrupted_write(loaded: ConfigFile) -> list[Finding]:
    path: Path = loaded.source.path
    if not loaded.includes or not (path.parent / HISTORY_FOLDER).exists():
        return []
    from doctor.documents.writing.transaction import Writer

    if not Writer(path, loaded.environment.include_roots).is_half_written():
        return []
    message = "A write of several files was cut short, so only some of them may have changed."
    hint = "Run the same command again to finish it, or 'codex-doctor undo' to take it back."
    return [INTERRUPTED.at(Location(loaded.source.name), message, hint)]
