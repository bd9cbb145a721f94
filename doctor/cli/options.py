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
