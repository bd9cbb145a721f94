"""`codex-doctor preflight`."""

from typing import Annotated

import typer

from doctor.cli.file_options import (
    AllowWiderOption,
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


def preflight(
    paths: PathsArgument = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RELEASE",
            show_default=False,
            help="Hold the whole config to openclaw@VERSION, an openclaw command or package "
            "folder, or a recorded target. A package of @openclaw/codex covers its own settings.",
        ),
    ] = None,
    rehearse: Annotated[
        bool,
        typer.Option(
            "--rehearse", help="Also run each target's own doctor and validation on a sealed copy."
        ),
    ] = False,
    allow_wider: AllowWiderOption = False,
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
    """Will these configs survive the upgrade? Exits 0 if ready, 3 once repaired, 1 if blocked."""
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.results import print_results
    from doctor.operations.changed import make_batch
    from doctor.operations.preflight import preflight
    from doctor.operations.selection import Selection
    from doctor.operations.targets import named_targets

    batch = make_batch(paths, profile, at, changed, target or ())
    selection = Selection(only, skip, fail_on)
    targets = named_targets(target or [], rehearse, profile, Progress)
    results = preflight(batch, selection, targets, allow_wider)
    raise typer.Exit(print_results(batch, results, selection, Format.JSON if as_json else output))
