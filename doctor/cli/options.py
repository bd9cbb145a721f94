"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        readable=False,
        help="The OpenClaw config. By default it is found as OpenClaw finds it.",
    ),
]
ProfileOption = Annotated[
    str | None,
    typer.Option("--profile", metavar="NAME", help="Use this OpenClaw profile's state and config."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _lift_masking(context: typer.Context, wanted: bool) -> None:
    if wanted:
        from doctor.documents import masking

        context.with_resource(masking.showing_secrets())


# Takes effect by itself, for as long as the command runs.
ShowSecretsOption = Annotated[
    bool,
    typer.Option(
        "--show-secrets",
        callback=_lift_masking,
        help="Print diffs and source lines unmasked. For your own terminal, not for logs.",
    ),
]
