"""`codex-doctor` without a subcommand."""

import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from doctor import __version__
from doctor.cli.file_options import (
    AtOption,
    DryRunOption,
    FailOnOption,
    FormatOption,
    InPlaceOption,
    OnlyOption,
    SkipOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption, ShowSecretsOption
from doctor.findings import Severity
from doctor.report.reporters import Format
from doctor.report.results import Result


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"codex-doctor {__version__}")
        raise typer.Exit


def examine(
    context: typer.Context,
    fix: Annotated[
        bool,
        typer.Option("--fix", help="Migrate, and make the repairs that have one right answer."),
    ] = False,
    dry_run: DryRunOption = False,
    in_place: InPlaceOption = False,
    config: ConfigOption = None,
    at: AtOption = None,
    profile: ProfileOption = None,
    only: OnlyOption = None,
    skip: SkipOption = None,
    fail_on: FailOnOption = Severity.ERROR,
    no_probes: Annotated[
        bool, typer.Option("--no-probes", help="Start nothing and connect to nothing.")
    ] = False,
    timeout: Annotated[
        int, typer.Option("--timeout", metavar="MS", min=1, help="Each probe's deadline.")
    ] = 10_000,
    output: FormatOption = Format.TEXT,
    as_json: JsonOption = False,
    show_secrets: ShowSecretsOption = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Migrate, validate and run OpenClaw's Codex supervision.

    Without a command, examine OpenClaw's config, Codex on this machine, and the bundle.
    """
    if context.invoked_subcommand:
        _pass_on_profile(context, profile)
        return
    import sys

    from doctor.cli.render.progress import Progress
    from doctor.cli.render.results import note_writes, print_results
    from doctor.documents.source import STANDARD_INPUT
    from doctor.operations.batch import Batch
    from doctor.operations.selection import Selection
    from doctor.operations.targets import installed_target
    from doctor.operations.validate import validate
    from doctor.targets.problems import REJECTED
    from doctor.targets.target import NO_TARGET

    selection, chosen = Selection(only, skip, fail_on), Format.JSON if as_json else output

    probes = _wanted_probes(selection.only, selection.skip)
    is_local = not at and _could_run_here(config)
    may_start = not (no_probes or dry_run)

    def judge(batch: Batch) -> Iterator[Result]:
        is_wanted = is_local and selection.includes(REJECTED)
        target = installed_target(profile, Progress, may_start) if is_wanted else NO_TARGET
        if not (fix or dry_run):
            return validate(batch, selection, target)
        from doctor.operations.migrate import migrate

        return migrate(
            batch, selection, fix=True, dry_run=dry_run, in_place=in_place, target=target
        )

    if probes and may_start and is_local:
        # The run is short, and collecting among its many imports would take a twentieth of it.
        gc.disable()
        context.call_on_close(gc.enable)
        from doctor.cli.render.checklist import print_examination
        from doctor.operations.examine import examine_file

        result, lines = examine_file(config, profile, judge, selection, probes, timeout / 1000)
        note_writes(result)
        print_examination(result, lines, selection.new_tally(), chosen)
        raise typer.Exit(result.exit_code)
    batch = Batch([config] if config else None, profile, at)
    stream = sys.stderr if config == STANDARD_INPUT and fix and not dry_run else sys.stdout
    raise typer.Exit(print_results(batch, judge(batch), selection, chosen, stream))


def _wanted_probes(only: set[str], skip: set[str]) -> list[str]:
    from doctor.probes.outcome import TITLES

    groups = {name.partition(".")[0] for name in only}
    return [name for name in TITLES if name not in skip and (not only or name in groups)]


def _could_run_here(config: Path | None) -> bool:
    """Whether OpenClaw could load this config here: not a folder, a pipe or a wrapper."""
    from doctor.documents.formats import FORMATS

    if config is None:
        return True
    is_json = FORMATS.get(config.suffix.lower(), "json5") == "json5"
    return is_json and os.access(config, os.R_OK) and config.is_file()


def _pass_on_profile(context: typer.Context, profile: str | None) -> None:
    """Apply a `--profile` that stands before the command, and refuse other options there."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name != "profile" and source and source.name == "COMMANDLINE":
            context.fail(
                f"Put {option.opts[0]} after '{context.invoked_subcommand}', if it takes it."
            )
    if profile:
        from doctor.config.environment import Environment

        os.environ.update(Environment.current(profile).variables)
