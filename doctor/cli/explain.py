"""`codex-doctor explain`."""

from typing import Annotated

import typer

from doctor.cli.file_options import AtOption
from doctor.cli.options import JsonOption, ProfileOption


def explain(
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATH|CHECK-ID]",
            show_default=False,
            help="A file, a folder, - or a check's id. By default, OpenClaw's config.",
        ),
    ] = None,
    at: AtOption = None,
    profile: ProfileOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what is in effect and which line decides it, or what a finding means."""
    from pathlib import Path

    from doctor.cli.batch import Batch
    from doctor.cli.explanation import explain_check, explain_configs, names_a_check

    if subject and names_a_check(subject):
        explain_check(subject, as_json)
        return
    raise typer.Exit(
        explain_configs(Batch([Path(subject)] if subject else None, profile, at), as_json)
    )
