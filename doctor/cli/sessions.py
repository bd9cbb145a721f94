"""`codex-doctor sessions`."""

import json
import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from doctor.cli.gateway_options import (
    LIST_TIMEOUT_MS,
    ExpectFinalOption,
    Target,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal

if TYPE_CHECKING:
    from doctor.runtime.wire.frames import Json


def sessions(
    search: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only titles that contain this, in any case.")
    ] = None,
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
    from doctor.cli.catalog_calls import fill_page, list_hosts
    from doctor.cli.link import Link, run_linked
    from doctor.cli.progress import Progress

    if cursor and not host:
        raise typer.BadParameter("A cursor belongs to one host. Add --host.", param_hint="--cursor")

    async def fetch(link: Link) -> list["Json"]:
        with Progress("Waiting for hosts. Codex's first start indexes every session") as progress:
            hosts = await list_hosts(link, limit, search, host, cursor)
            progress.activity = "Looking through older sessions"
            return [await fill_page(link, each, limit, search) for each in hosts]

    hosts = run_linked(Target(url, token, timeout, config, profile), fetch)
    if as_json:
        print(json.dumps({"hosts": hosts}, indent=2))
    else:
        _print_hosts(Terminal(sys.stdout), hosts, search)
    if hosts and all(each.get("error") for each in hosts):
        raise typer.Exit(1)


def _print_hosts(terminal: Terminal, hosts: list["Json"], search: str | None) -> None:
    from doctor.cli.session_table import UNKNOWN_ACTIVITY

    if not hosts:
        terminal.line("The gateway has no hosts with Codex sessions.")
    for host in hosts:
        if host is not hosts[0]:
            terminal.line()
        _print_host(terminal, host, search)
    if any(row.get("status") == "notLoaded" for host in hosts for row in host["sessions"]):
        terminal.line()
        terminal.line(
            (f"{UNKNOWN_ACTIVITY}: stored, and possibly in use by another program.", "dim")
        )


def _print_host(terminal: Terminal, host: "Json", search: str | None) -> None:
    from doctor.cli.catalog_calls import error_of
    from doctor.cli.session_table import print_sessions

    terminal.line((str(host.get("label", "")), "bold"), "  ", (host["hostId"], "dim"))
    if host.get("error"):
        error = error_of(host)
        terminal.line((error.message, "red"), f" {error.details['hint'] or ''}".rstrip())
    elif host["sessions"]:
        print_sessions(terminal, host["sessions"])
    else:
        terminal.line("No title matches." if search else "No sessions.")
    if cursor := host.get("nextCursor"):
        options = shlex.join(["--host", host["hostId"], "--cursor", str(cursor)])
        terminal.line((f"For older sessions, add: {options}", "dim"))
