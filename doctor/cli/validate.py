"""`codex-doctor validate`."""

import typer

from doctor.cli.file_options import (
    AtOption,
    ChangedOption,
    FailOnOption,
    FormatOption,
    OnlyOption,
    PathsArgument,
    SkipOption,
)
from doctor.cli.options import JsonOption, ProfileOption
from doctor.findings import Severity
from doctor.report.reporters import Format


def validate(
    paths: PathsArgument = None,
    changed: ChangedOption = False,
    at: AtOption = None,
    profile: ProfileOption = None,
    only: OnlyOption = None,
    skip: SkipOption = None,
    fail_on: FailOnOption = Severity.ERROR,
    output: FormatOption = Format.TEXT,
    as_json: JsonOption = False,
) -> None:
    """Check configs. Starts no process and writes nothing."""
    from doctor.cli.batch import report
    from doctor.cli.changed import make_batch
    from doctor.cli.selection import Selection
    from doctor.cli.validation import validate_file

    batch, selection = make_batch(paths, profile, at, changed), Selection(only, skip, fail_on)
    results = batch.results(lambda path: validate_file(batch.load(path), selection))
    raise typer.Exit(report(results, Format.JSON if as_json else output, selection))
