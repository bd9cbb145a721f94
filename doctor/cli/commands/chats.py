"""`codex-doctor chats`."""

import json
from typing import Annotated

import typer

from doctor.cli.gateway_options import ACTION_TIMEOUT_MS, TimeoutOption, TokenOption, UrlOption
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.runtime.client.route import Route


def chats(
    audit: Annotated[
        bool, typer.Option("--audit", help="Show who continued, archived and approved what.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many to show.")] = 50,
    offset: Annotated[int, typer.Option(min=0, help="How many of the newest to skip.")] = 0,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """List the chats, or their audit log, newest first."""
    from doctor.cli.render.chats import print_page
    from doctor.operations.chats import list_audit, list_chats
    from doctor.runtime.client.link import run_linked

    route, fetch = Route(url, token, timeout, config, profile), list_audit if audit else list_chats
    page = run_linked(route, lambda link: fetch(link, limit, offset))
    if as_json:
        print(json.dumps(page, indent=2))
    else:
        print_page(page, offset + limit)
