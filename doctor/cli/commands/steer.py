"""`codex-doctor steer`."""

import json
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    LOCAL_HOST,
    HostOption,
    ThreadArgument,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


def steer(
    thread: ThreadArgument,
    text: Annotated[str, typer.Argument(help="The message.")],
    host: HostOption = LOCAL_HOST,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Add a message to a session's running turn. It never starts a turn."""
    from doctor.cli.streams import note_change
    from doctor.operations.live import steer_session
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile, attach=True)
    reply = run_linked(route, lambda link: steer_session(link, thread, host, text))
    note_change("The message was sent.")
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        Terminal(sys.stdout).line("Sent to the running turn.")
