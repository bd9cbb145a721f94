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
from doctor.cli.options import JsonOption, ProfileOption, ShowSecretsOption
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
    show_secrets: ShowSecretsOption = False,
) -> None:
    """Check configs. Starts no process and writes nothing."""
    from doctor.cli.render.results import print_results
    from doctor.operations.changed import make_batch
    from doctor.operations.selection import Selection
    from doctor.operations.validate import validate

    batch, selection = make_batch(paths, profile, at, changed), Selection(only, skip, fail_on)
    chosen = Format.JSON if as_json else output
    raise typer.Exit(print_results(batch, validate(batch, selection), selection, chosen))
