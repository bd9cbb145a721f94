"""`codex-doctor` without a subcommand."""

from typing import Annotated

import typer

from doctor import __version__


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"codex-doctor {__version__}")
        raise typer.Exit


def examine(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Migrate, validate and run OpenClaw's Codex supervision."""
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
