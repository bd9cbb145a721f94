"""The options of every command that calls a gateway."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

TOKEN_VARIABLE = "CODEX_DOCTOR_TOKEN"
LIST_TIMEOUT_MS = 75_000
ACTION_TIMEOUT_MS = 30_000

UrlOption = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        help="A gateway, ours or OpenClaw's. By default our running one, or else none at all.",
    ),
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token", metavar="TOKEN", envvar=TOKEN_VARIABLE, help="The token of the gateway at --url."
    ),
]
TimeoutOption = Annotated[
    int,
    typer.Option(
        "--timeout", metavar="MS", min=1, max=2**31, help="Milliseconds to wait for each answer."
    ),
]
ExpectFinalOption = Annotated[
    bool, typer.Option("--expect-final", help="Accepted as in OpenClaw's commands. No effect.")
]


class Target(NamedTuple):
    """Where a command's calls go."""

    url: str | None
    token: str | None
    timeout_ms: int
    config: Path | None
    profile: str | None


def check_token(token: str | None) -> None:
    from doctor.runtime.wire.frames import MAX_TOKEN_LENGTH

    if token is not None and not (token.strip() and len(token) <= MAX_TOKEN_LENGTH):
        message = f"A token has 1 to {MAX_TOKEN_LENGTH} characters, not all blank."
        raise typer.BadParameter(message, param_hint="--token")
