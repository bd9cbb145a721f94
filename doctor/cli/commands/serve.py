"""`codex-doctor serve`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from doctor.cli.gateway_options import AttachOption, check_token
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.cli.service_options import ServiceOption, ServiceVariablesOption, manage_service
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import TOKEN_VARIABLE

DEFAULT_PORT = 18877
_LINK_COMMAND = "codex-doctor page prints a new link."


def serve(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 takes any free one.")
    ] = DEFAULT_PORT,
    token: Annotated[
        str | None,
        typer.Option(
            envvar=TOKEN_VARIABLE, help="What clients must present. By default, a stored one."
        ),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="IP[:PORT]",
            help="Also listen here, for nodes and operators on other machines. The port is 18878 "
            "by default. Any address but a private one needs TLS.",
        ),
    ] = None,
    tls_cert: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="The PEM certificate for --listen."),
    ] = None,
    tls_key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="Its key, unless that file holds it."),
    ] = None,
    attach: AttachOption = False,
    service: ServiceOption = None,
    service_variables: ServiceVariablesOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Run the gateway: the operator's page, and the sessions over OpenClaw's protocol."""
    import asyncio
    import logging

    from doctor.config.environment import Environment
    from doctor.runtime.app_server.pool import Pool
    from doctor.runtime.gateway.discovery import token_path
    from doctor.runtime.gateway.remote_listener import plan_listener
    from doctor.runtime.gateway.service import run_gateway
    from doctor.runtime.web.passes import LINK_SECONDS

    check_token(token)
    if tls_key and not tls_cert:
        raise typer.BadParameter("A key needs its --tls-cert.", param_hint="--tls-key")
    if tls_cert and listen is None:
        message = "TLS is for other machines. Say where with --listen, such as 0.0.0.0:18878."
        raise typer.BadParameter(message, param_hint="--tls-cert")
    exposure = None if listen is None else plan_listener(listen, token, tls_cert, tls_key)
    if service:
        manage_service(context, service)
    environment = Environment.current(profile)
    token_file = None if token else str(token_path(environment))

    async def health(pool: Pool) -> dict[str, Any]:
        from doctor.operations.health import health_report

        return await health_report(config, environment, pool)

    def announce(url: str, remote_url: str | None, link: str) -> None:
        if service_variables:
            # A service's output is a log, where a sign-in link must not be.
            print(f"Listening on {' and '.join(filter(None, (url, remote_url)))}. {_LINK_COMMAND}")
        elif as_json:
            addresses = {"url": url, "remoteUrl": remote_url, "page": link}
            print(json.dumps(addresses | {"tokenFile": token_file}))
        else:
            terminal = Terminal(sys.stdout)
            terminal.line("Listening on ", (url, "bold"), ". Ctrl-C stops it.")
            if token_file:
                terminal.line(
                    f"Commands run by you find it themselves. Its token is in {token_file}"
                )
            if remote_url:
                terminal.line("Listening for other machines on ", (remote_url, "bold"), ".")
                terminal.line("codex-doctor nodes token prints the token that a new node needs.")
            terminal.line()
            terminal.line("Open ", (link, "bold"))
            minutes = LINK_SECONDS // 60
            terminal.line(f"The link works once, within {minutes} minutes. ", _LINK_COMMAND)
        sys.stdout.flush()

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    asyncio.run(run_gateway(config, environment, port, token, exposure, health, announce, attach))
