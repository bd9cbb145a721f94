"""`codex-doctor inbox`."""

import json
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


def inbox(
    host: Annotated[str | None, typer.Option(metavar="ID", help="Only this host.")] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """List every approval and question that waits for you, oldest first. Nothing is answered."""
    from doctor.cli.render.inbox import print_inbox
    from doctor.operations.inbox import SCOPES, read_inbox
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile, attach=True)
    reply = run_linked(route, lambda link: read_inbox(link, host), scopes=SCOPES)
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        print_inbox(Terminal(sys.stdout), reply)
