"""The options of every command that calls a gateway."""

from typing import Annotated

import typer

from doctor.cli.completion import completing
from doctor.runtime.client.route import ATTACH_VARIABLE, TOKEN_VARIABLE

LIST_TIMEOUT_MS = 75_000
ACTION_TIMEOUT_MS = 30_000
LOCAL_HOST = "gateway:local"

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
AttachOption = Annotated[
    bool,
    typer.Option(
        "--attach",
        envvar=ATTACH_VARIABLE,
        help="Use Codex's shared daemon whenever it is running, to see what sessions are doing.",
    ),
]
HostOption = Annotated[
    str,
    typer.Option(
        "--host", metavar="ID", help="The session's host. For a node, node: and its id's start."
    ),
]
ThreadArgument = Annotated[
    str,
    typer.Argument(
        help="A thread id from codex-doctor sessions, or enough of its start.",
        autocompletion=completing("threads"),
    ),
]
ExpectFinalOption = Annotated[
    bool, typer.Option("--expect-final", help="Accepted as in OpenClaw's commands. No effect.")
]


def check_token(token: str | None) -> None:
    from doctor.runtime.wire.frames import MAX_TOKEN_LENGTH

    if token is not None and not (token.strip() and len(token) <= MAX_TOKEN_LENGTH):
        message = f"A token has 1 to {MAX_TOKEN_LENGTH} characters, not all blank."
        raise typer.BadParameter(message, param_hint="--token")
