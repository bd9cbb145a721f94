"""`codex-doctor sessions`."""

import json
import sys
from enum import StrEnum
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    LIST_TIMEOUT_MS,
    AttachOption,
    ExpectFinalOption,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


class Activity(StrEnum):
    WAITING = "waiting"
    ACTIVE = "active"
    IDLE = "idle"
    ERROR = "error"
    UNKNOWN = "unknown"


def sessions(
    search: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only titles that contain this, in any case.")
    ] = None,
    status: Annotated[Activity | None, typer.Option(help="Only sessions in this state.")] = None,
    cwd: Annotated[
        str | None, typer.Option(metavar="DIR", help="Only sessions in this folder or below it.")
    ] = None,
    attach: AttachOption = False,
    host: Annotated[str | None, typer.Option(metavar="ID", help="Only this host.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="Sessions for each host.")] = 50,
    cursor: Annotated[
        str | None, typer.Option(help="Go on from an earlier page. Needs --host.")
    ] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = LIST_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """List native Codex sessions, most recently used first."""
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.sessions import print_hosts
    from doctor.operations.sessions import filters_of, list_sessions
    from doctor.runtime.client.link import run_linked

    if cursor and not host:
        raise typer.BadParameter("A cursor belongs to one host. Add --host.", param_hint="--cursor")
    if cwd is not None and not cwd.strip():
        raise typer.BadParameter("The folder's name is empty.", param_hint="--cwd")
    filters = filters_of(search, status and status.value, cwd)

    with Progress() as progress:
        hosts = run_linked(
            Route(url, token, timeout, config, profile, attach),
            lambda link: list_sessions(link, limit, filters, host, cursor, progress.show),
        )
    if as_json:
        print(json.dumps({"hosts": hosts}, indent=2))
    else:
        print_hosts(Terminal(sys.stdout), hosts, filters)
    if hosts and all(each.get("error") for each in hosts):
        raise typer.Exit(1)
