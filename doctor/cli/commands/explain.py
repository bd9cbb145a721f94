"""`codex-doctor explain`."""

from typing import Annotated

import typer

from doctor.cli.file_options import AtOption
from doctor.cli.options import JsonOption, ProfileOption, ShowSecretsOption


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
    show_secrets: ShowSecretsOption = False,
) -> None:
    """Show what is in effect and which line decides it, or what a finding means."""
    from pathlib import Path

    from doctor.cli.render.explain import print_check, print_configs
    from doctor.operations.batch import Batch
    from doctor.operations.explain import explain_check, explain_configs, names_a_check

    if subject and names_a_check(subject):
        print_check(explain_check(subject), as_json)
        return
    batch = Batch([Path(subject)] if subject else None, profile, at)
    raise typer.Exit(print_configs(explain_configs(batch), as_json))
