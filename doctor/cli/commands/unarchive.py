"""`codex-doctor unarchive`."""

import json
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    LOCAL_HOST,
    HostOption,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


def unarchive(
    thread: Annotated[str, typer.Argument(help="An archived session's thread id, or its start.")],
    host: HostOption = LOCAL_HOST,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Take an archive back."""
    from doctor.cli.render.progress import Progress
    from doctor.cli.streams import note_change
    from doctor.operations.archive import unarchive_one
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile)
    with Progress():
        reply = run_linked(route, lambda link: unarchive_one(link, thread, host))
    note_change("The session was restored.")
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        Terminal(sys.stdout).line(f"Restored {reply.get('threadId')}.")
