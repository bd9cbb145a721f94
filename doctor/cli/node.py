"""`codex-doctor node`."""

from typing import Annotated

import typer

from doctor.cli.gateway_options import TOKEN_VARIABLE, check_token
from doctor.cli.options import ConfigOption, ProfileOption

MAX_NAME_LENGTH = 64


def node(
    url: Annotated[
        str,
        typer.Option(
            "--url",
            metavar="URL",
            help="The gateway, ours or OpenClaw's: wss://, or ws:// to a private address.",
        ),
    ],
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            envvar=TOKEN_VARIABLE,
            help="From `codex-doctor nodes token`, or OpenClaw's. Needed only until paired.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="How it is listed. By default, the host name."),
    ] = None,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Let a gateway elsewhere list and read this machine's Codex sessions."""
    import asyncio
    import logging
    import socket

    from doctor.config.environment import Environment
    from doctor.runtime.node.service import run_node
    from doctor.runtime.wire.addresses import check_url
    from doctor.runtime.wire.errors import Unreachable

    try:
        check_url(url)
    except Unreachable as error:
        raise typer.BadParameter(str(error), param_hint="--url") from None
    check_token(token)
    name = socket.gethostname()[:MAX_NAME_LENGTH] if name is None else name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        message = f"A name has 1 to {MAX_NAME_LENGTH} characters."
        raise typer.BadParameter(message, param_hint="--name")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(run_node(config, Environment.current(profile), url, token, name))
