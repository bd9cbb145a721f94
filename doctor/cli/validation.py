"""The static checks of one file."""

from pathlib import Path

from doctor.checks.suite import check_file
from doctor.cli.selection import Selection
from doctor.config.load import ConfigFile
from doctor.documents.writing.problems import HISTORY_FOLDER, INTERRUPTED
from doctor.findings import Finding, Location
from doctor.report.results import Result


def validate_file(loaded: ConfigFile, selection: Selection) -> Result:
    findings = selection.filter([*_interrupted_write(loaded), *check_file(loaded)])
    return Result(loaded.source.name, findings, int(selection.fails(findings)))


def _interrupted_write(loaded: ConfigFile) -> list[Finding]:
    path: Path = loaded.source.path
    if not loaded.includes or not (path.parent / HISTORY_FOLDER).exists():
        return []
    from doctor.documents.writing.transaction import Writer

    if not Writer(path, loaded.environment.include_roots).is_torn():
        return []
    message = "A write of several files was cut short, so only some of them may have changed."
    hint = "Run the same command again to finish it, or 'codex-doctor undo' to take it back."
    return [INTERRUPTED.at(Location(loaded.source.name), message, hint)]
