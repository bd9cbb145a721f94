"""`codex-doctor` without a subcommand."""

import os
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
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.findings import Severity
from doctor.report.reporters import Format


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
    output: FormatOption = Format.TEXT,
    as_json: JsonOption = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Migrate, validate and run OpenClaw's Codex supervision.

    Without a command, examine the config that OpenClaw uses.
    """
    if context.invoked_subcommand:
        _pass_on_profile(context, profile)
        return
    import sys

    from doctor.cli.batch import Batch, report
    from doctor.cli.rewriting import Rewriter
    from doctor.cli.selection import Selection
    from doctor.cli.validation import validate_file
    from doctor.documents.source import STANDARD_INPUT
    from doctor.migrate.plan import ALL_REPAIRS

    batch, selection = (
        Batch([config] if config else None, profile, at),
        Selection(only, skip, fail_on),
    )
    if fix or dry_run:
        results = batch.results(Rewriter(batch, selection, ALL_REPAIRS, dry_run, in_place).rewrite)
    else:
        results = batch.results(lambda path: validate_file(batch.load(path), selection))
    stream = sys.stderr if config == STANDARD_INPUT and fix and not dry_run else sys.stdout
    raise typer.Exit(report(results, Format.JSON if as_json else output, selection, stream))


def _pass_on_profile(context: typer.Context, profile: str | None) -> None:
    """`--profile` may stand first, as with OpenClaw. An ignored `--dry-run` would do harm."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name != "profile" and source and source.name == "COMMANDLINE":
            context.fail(
                f"Put {option.opts[0]} after '{context.invoked_subcommand}', if it takes it."
            )
    if profile:
        from doctor.config.environment import Environment

        os.environ.update(Environment.current(profile).variables)
