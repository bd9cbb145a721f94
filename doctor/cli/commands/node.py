"""`codex-doctor node`."""

import re
from typing import Annotated

import typer

from doctor.cli.gateway_options import AttachOption, check_token
from doctor.cli.options import ConfigOption, ProfileOption
from doctor.cli.service_options import Action, ServiceOption, ServiceVariablesOption, manage_service
from doctor.runtime.client.route import TOKEN_VARIABLE


def node(
    context: typer.Context,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="URL",
            help="The gateway, ours or OpenClaw's: wss://, or ws:// to a private address.",
        ),
    ] = None,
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
        typer.Option(
            "--name", metavar="NAME", help="How it is listed from now on. At first, the host name."
        ),
    ] = None,
    allow_control: Annotated[
        bool,
        typer.Option(
            "--allow-control",
            help="Also offer to continue, archive, answer, steer and stop sessions here.",
        ),
    ] = False,
    attach: AttachOption = False,
    service: ServiceOption = None,
    service_variables: ServiceVariablesOption = None,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Let a gateway elsewhere read this machine's Codex sessions and, if allowed, control them."""
    import asyncio
    import logging

    from doctor.config.environment import Environment
    from doctor.runtime.node.identity import MAX_NAME_LENGTH, node_name
    from doctor.runtime.node.service import Options, run_node
    from doctor.runtime.wire.addresses import check_url
    from doctor.runtime.wire.errors import Unreachable

    if service in (Action.SHOW, Action.REMOVE):
        manage_service(context, service)
    if url is None:
        context.fail("Missing option '--url'.")
    try:
        check_url(url)
    except Unreachable as error:
        raise typer.BadParameter(str(error), param_hint="--url") from None
    check_token(token)
    if name is not None and not 0 < len(name := name.strip()) <= MAX_NAME_LENGTH:
        message = f"A name has 1 to {MAX_NAME_LENGTH} characters."
        raise typer.BadParameter(message, param_hint="--name")
    if service:
        if re.search("[@?#]", url):
            message = "Others may read a service's unit, so its URL can have no user and no query."
            raise typer.BadParameter(message, param_hint="--url")
        manage_service(context, service)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    environment = Environment.current(profile)
    name = node_name(environment.doctor_dir, name)
    asyncio.run(run_node(config, environment, url, token, name, Options(attach, allow_control)))
