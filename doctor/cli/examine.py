"""`codex-doctor` without a subcommand."""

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
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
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

    from doctor.cli.batch import Batch, report
    from doctor.cli.rewriting import Rewriter
    from doctor.cli.selection import Selection
    from doctor.cli.validation import validate_file
    from doctor.documents.source import STANDARD_INPUT
    from doctor.migrate.plan import ALL_REPAIRS

    selection, chosen = Selection(only, skip, fail_on), Format.JSON if as_json else output

    def judge(batch: Batch) -> Iterator[Result]:
        if fix or dry_run:
            return batch.results(Rewriter(batch, selection, ALL_REPAIRS, dry_run, in_place).rewrite)
        return batch.results(lambda path: validate_file(batch.load(path), selection))

    probes = _wanted_probes(selection.only, selection.skip)
    if probes and not (no_probes or dry_run or at) and _could_run_here(config):
        from doctor.cli.checklist import examine_file

        seconds = timeout / 1000
        raise typer.Exit(examine_file(config, profile, judge, selection, probes, seconds, chosen))
    results = judge(Batch([config] if config else None, profile, at))
    stream = sys.stderr if config == STANDARD_INPUT and fix and not dry_run else sys.stdout
    raise typer.Exit(report(results, chosen, selection, stream))


def _wanted_probes(only: set[str], skip: set[str]) -> list[str]:
    from doctor.probes.outcome import TITLES

    groups = {name.partition(".")[0] for name in only}
    return [name for name in TITLES if name not in skip and (not only or name in groups)]


def _could_run_here(config: Path | None) -> bool:
    """A folder, a pipe or a file to be rendered says nothing about this machine."""
    from doctor.documents.formats import FORMATS

    if config is None:
        return True
    is_json = FORMATS.get(config.suffix.lower(), "json5") == "json5"
    return is_json and os.access(config, os.R_OK) and config.is_file()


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
