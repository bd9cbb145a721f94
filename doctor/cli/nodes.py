"""`codex-doctor nodes`."""

import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    TOKEN_VARIABLE,
    Target,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.nodes_text import Json, name_of, print_nodes, print_request
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal

if TYPE_CHECKING:
    from doctor.cli.link import Link
    from doctor.runtime.gateway.discovery import RunningGateway

app = typer.Typer(
    help="List, approve and revoke a gateway's nodes.", add_completion=False, no_args_is_help=True
)

_T = TypeVar("_T")


@app.command("list")
def list_(
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show the paired nodes."""
    from doctor.cli.nodes_calls import paired_nodes

    nodes = _run(Target(url, token, timeout, config, profile), paired_nodes)
    if as_json:
        print(json.dumps({"nodes": nodes}, indent=2))
    else:
        print_nodes(Terminal(sys.stdout), nodes)


@app.command()
def pending(
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show the devices and the commands that await approval."""
    from doctor.cli.nodes_calls import pending_requests

    target = Target(url, token, timeout, config, profile)
    requests = _run(target, pending_requests)
    if as_json:
        print(json.dumps({"pending": requests}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    if not requests:
        terminal.line("Nothing awaits approval.")
        if url is None and not _running_gateway(config, profile):
            terminal.line("New nodes can ask only while codex-doctor serve is running.")
    for request in requests:
        print_request(terminal, request, target)


@app.command()
def approve(
    id: Annotated[str, typer.Argument(metavar="REQUEST", help="A request's id, or its start.")],
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Approve one request. A new node makes two: for its device, then for its commands."""
    from doctor.cli.nodes_calls import decide, pending_requests, the_one

    async def work(link: "Link") -> tuple[Json, Json | None]:
        requests = ((each["requestId"], each) for each in await pending_requests(link))
        request = the_one(id, requests, "pending request", "pending")
        await decide(link, request, "approve")
        remaining = await pending_requests(link)
        return request, next((r for r in remaining if r["nodeId"] == request["nodeId"]), None)

    target = Target(url, token, timeout, config, profile)
    request, following = _run(target, work)
    if as_json:
        print(json.dumps({"ok": True, "approved": request, "next": following}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    is_device = request["kind"] == "device"
    terminal.line("Paired " if is_device else "Approved the commands of ", name_of(request), ".")
    if following:
        print_request(terminal, following, target)
    elif is_device:
        terminal.line("Its commands need approval too, once it offers them: see nodes pending.")


@app.command()
def revoke(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A node's or a request's id, or its start.")
    ],
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Unpair a node and disconnect it, or turn down a request."""
    from doctor.cli.nodes_calls import decide, paired_nodes, pending_requests, the_one

    async def work(link: "Link") -> Json:
        nodes = [(each["nodeId"], each) for each in await paired_nodes(link)]
        requests = [(each["requestId"], each) for each in await pending_requests(link)]
        chosen = the_one(id, nodes + requests, "paired node or pending request", "list")
        if "requestId" in chosen:
            await decide(link, chosen, "reject")
        else:
            await link.call("node.pair.remove", {"nodeId": chosen["nodeId"]})
        return chosen

    chosen = _run(Target(url, token, timeout, config, profile), work)
    if as_json:
        ids = {key: chosen.get(key) for key in ("nodeId", "requestId")}
        print(json.dumps({"ok": True, **ids}, indent=2))
    else:
        done = "Turned down the request of " if "requestId" in chosen else "Revoked "
        Terminal(sys.stdout).line(done, name_of(chosen), ".")


@app.command("token")
def token_(
    as_json: JsonOption = False, config: ConfigOption = None, profile: ProfileOption = None
) -> None:
    """Print the token for new nodes. It lets them ask to pair, and nothing else."""
    from doctor.config.environment import Environment
    from doctor.runtime.gateway.discovery import join_token, stored_token

    environment = Environment.current(profile)
    running = _running_gateway(config, profile)
    own = running.token if running else environment.variables.get(TOKEN_VARIABLE)
    token = join_token(own or stored_token(environment))
    print(json.dumps({"token": token}) if as_json else token)


def _run(target: Target, work: Callable[["Link"], Awaitable[_T]]) -> _T:
    from doctor.cli.link import run_linked

    if target.url is None and (running := _running_gateway(target.config, target.profile)):
        target = target._replace(url=running.url, token=running.token)
    # With any lesser scope, OpenClaw's Gateway refuses to approve a node's device.
    return run_linked(target, work, scopes=("operator.admin",))


def _running_gateway(config: Path | None, profile: str | None) -> "RunningGateway | None":
    """Pairings belong to the state folder, so a gateway with another Codex home will do."""
    from doctor.config.environment import Environment
    from doctor.runtime.gateway.discovery import our_gateway, running_gateways

    environment = Environment.current(profile)
    return our_gateway(config, environment) or next(running_gateways(environment), None)
