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
from doctor.cli.options import JsonOption, ProfileOption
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
) -> None:
    """Move the codex-supervisor entry to codex.config.supervision, keeping a backup.

    With -, the migrated text goes to standard output and the report to standard error.
    """
    from doctor.cli.batch import Batch, report
    from doctor.cli.rewriting import Rewriter
    from doctor.cli.selection import Selection
    from doctor.documents.source import STANDARD_INPUT
    from doctor.migrate.plan import MIGRATION

    batch, selection = Batch(paths, profile, at), Selection(only, skip, fail_on)
    results = batch.results(Rewriter(batch, selection, MIGRATION, dry_run, in_place).rewrite)
    stream = sys.stderr if STANDARD_INPUT in batch.paths and not dry_run else sys.stdout
    raise typer.Exit(report(results, Format.JSON if as_json else output, selection, stream))
