"""`codex-doctor serve`."""

import json
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import TOKEN_VARIABLE
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal

DEFAULT_PORT = 18877


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 takes any free one.")
    ] = DEFAULT_PORT,
    token: Annotated[
        str | None,
        typer.Option(
            envvar=TOKEN_VARIABLE, help="What clients must present. By default, a stored one."
        ),
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Run the gateway, which offers the session catalog over OpenClaw's protocol."""
    import asyncio
    import logging

    from doctor.config.environment import Environment
    from doctor.runtime.gateway.admission import MAX_TOKEN_LENGTH
    from doctor.runtime.gateway.discovery import token_path
    from doctor.runtime.gateway.service import run_gateway

    if token is not None and not (token.strip() and len(token) <= MAX_TOKEN_LENGTH):
        message = f"A token has 1 to {MAX_TOKEN_LENGTH} characters, not all blank."
        raise typer.BadParameter(message, param_hint="--token")
    environment = Environment.current(profile)
    token_file = None if token else str(token_path(environment))

    def announce(url: str) -> None:
        if as_json:
            print(json.dumps({"url": url, "tokenFile": token_file}))
        else:
            terminal = Terminal(sys.stdout)
            terminal.line("Listening on ", (url, "bold"), ". Ctrl-C stops it.")
            if token_file:
                terminal.line(
                    f"Commands run by you find it themselves. Its token is in {token_file}"
                )
        sys.stdout.flush()

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(run_gateway(config, environment, port, token, announce))
