"""`codex-doctor search`."""

import json
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    LIST_TIMEOUT_MS,
    LOCAL_HOST,
    HostOption,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


def search(
    text: Annotated[str, typer.Argument(help="What to look for in the sessions' messages.")],
    host: HostOption = LOCAL_HOST,
    limit: Annotated[int, typer.Option(min=1, max=100, help="Sessions to show.")] = 20,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier page.")] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = LIST_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Search the full text of sessions, with Codex's own search."""
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.search import print_results
    from doctor.operations.search import search_sessions
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile)
    with Progress():
        reply = run_linked(route, lambda link: search_sessions(link, text, host, limit, cursor))
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        print_results(Terminal(sys.stdout), reply)
