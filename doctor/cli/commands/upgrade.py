"""`codex-doctor upgrade`."""

import sys
from typing import Annotated

import typer

from doctor.cli.file_options import (
    AllowWiderOption,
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


def upgrade(
    target: Annotated[
        list[str],
        typer.Option(
            metavar="RELEASE",
            help="openclaw@VERSION, or an openclaw command or package folder. Repeat for several.",
        ),
    ],
    paths: PathsArgument = None,
    dry_run: DryRunOption = False,
    allow_wider: AllowWiderOption = False,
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
    """Make every migration that a release of OpenClaw calls for, keeping comments and a backup.

    That release's own doctor runs on a sealed copy, and its result is carried into your files.
    """
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.results import print_results
    from doctor.documents.source import STANDARD_INPUT
    from doctor.operations.batch import Batch
    from doctor.operations.selection import Selection
    from doctor.operations.targets import named_targets
    from doctor.operations.upgrade import upgrade

    batch, selection = Batch(paths, profile, at), Selection(only, skip, fail_on)
    targets = named_targets(target, True, profile, Progress)
    results = upgrade(
        batch, selection, targets, allow_wider=allow_wider, dry_run=dry_run, in_place=in_place
    )
    stream = sys.stderr if STANDARD_INPUT in batch.paths and not dry_run else sys.stdout
    chosen = Format.JSON if as_json else output
    raise typer.Exit(print_results(batch, results, selection, chosen, stream))
