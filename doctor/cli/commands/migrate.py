"""`codex-doctor migrate`."""

import sys

import typer

from doctor.cli.file_options import (
    AtOption,
    DryRunOption,
    FailOnOption,
    FormatOption,
    InPlaceOption,
    OnlyOption,
    PathsArgument,
    SkipOption,
)
from doctor.cli.options import JsonOption, ProfileOption, ShowSecretsOption
from doctor.findings import Severity
from doctor.report.reporters import Format


def migrate(
    paths: PathsArgument = None,
    dry_run: DryRunOption = False,
    in_place: InPlaceOption = False,
    at: AtOption = None,
    profile: ProfileOption = None,
    only: OnlyOption = None,
    skip: SkipOption = None,
    fail_on: FailOnOption = Severity.ERROR,
    output: FormatOption = Format.TEXT,
    as_json: JsonOption = False,
    show_secrets: ShowSecretsOption = False,
) -> None:
    """Move the codex-supervisor entry to codex.config.supervision, keeping a backup.

    With -, the migrated text goes to standard output and the report to standard error.
    """
    from doctor.cli.render.results import print_results
    from doctor.documents.source import STANDARD_INPUT
    from doctor.operations.batch import Batch
    from doctor.operations.migrate import migrate
    from doctor.operations.selection import Selection

    batch, selection = Batch(paths, profile, at), Selection(only, skip, fail_on)
    results = migrate(batch, selection, dry_run=dry_run, in_place=in_place)
    stream = sys.stderr if STANDARD_INPUT in batch.paths and not dry_run else sys.stdout
    chosen = Format.JSON if as_json else output
    raise typer.Exit(print_results(batch, results, selection, chosen, stream))
