"""`codex-doctor preflight`."""

from pathlib import Path
from typing import Annotated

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


def preflight(
    paths: PathsArgument = None,
    target: Annotated[
        Path | None,
        typer.Option(
            metavar="PLUGIN",
            readable=False,
            help="The @openclaw/codex to upgrade to, as a folder or .tgz. By default, our schema.",
        ),
    ] = None,
    changed: ChangedOption = False,
    at: AtOption = None,
    profile: ProfileOption = None,
    only: OnlyOption = None,
    skip: SkipOption = None,
    fail_on: FailOnOption = Severity.ERROR,
    output: FormatOption = Format.TEXT,
    as_json: JsonOption = False,
) -> None:
    """Will these configs survive the upgrade? Exits 0 if ready, 3 once repaired, 1 if blocked."""
    from doctor.cli.batch import report
    from doctor.cli.changed import make_batch
    from doctor.cli.readiness import judge_readiness
    from doctor.cli.selection import Selection

    version, schema = None, None
    if target:
        from doctor.config.target import load_target

        version, schema = load_target(target)
    batch, selection = make_batch(paths, profile, at, changed), Selection(only, skip, fail_on)
    results = batch.results(
        lambda path: judge_readiness(batch.load(path), selection, schema, version)
    )
    raise typer.Exit(report(results, Format.JSON if as_json else output, selection))
