"""`codex-doctor nodes`."""

import json
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import ACTION_TIMEOUT_MS, TimeoutOption, TokenOption, UrlOption
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.cli.render.nodes import name_of, print_nodes, print_request
from doctor.cli.streams import note_change
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route

app = typer.Typer(
    help="List, approve and revoke a gateway's nodes.", add_completion=False, no_args_is_help=True
)


@app.command("list")
def list_(
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Show the paired nodes, and the rejected devices."""
    from doctor.operations.nodes import known_nodes, run_pairing

    nodes, rejected = run_pairing(Route(url, token, timeout, config, profile), known_nodes)
    if as_json:
        print(json.dumps({"nodes": nodes} | ({"rejected": rejected} if rejected else {}), indent=2))
    else:
        print_nodes(Terminal(sys.stdout), nodes + rejected)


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
    from doctor.operations.nodes import pending_requests, run_pairing, running_gateway

    route = Route(url, token, timeout, config, profile)
    requests = run_pairing(route, pending_requests)
    if as_json:
        print(json.dumps({"pending": requests}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    if not requests:
        terminal.line("Nothing awaits approval.")
        if url is None and not running_gateway(config, profile):
            terminal.line("New nodes can ask only while codex-doctor serve is running.")
    for request in requests:
        print_request(terminal, request, route)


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
    """Approve one request: a node's device, then its commands, then control if it offers that."""
    from doctor.operations.nodes import approve, run_pairing

    route = Route(url, token, timeout, config, profile)
    request, following = run_pairing(route, lambda link: approve(link, id))
    verbs = {"device": "Paired", "control": "Approved control of"}
    done = f"{verbs.get(request['kind'], 'Approved the commands of')} {name_of(request)}."
    note_change(done)
    if as_json:
        print(json.dumps({"ok": True, "approved": request, "next": following}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    terminal.line(done)
    if following:
        print_request(terminal, following, route)
    elif request["kind"] == "device":
        terminal.line("Its commands need approval too, once it offers them: see nodes pending.")


@app.command()
def revoke(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A node's or a request's id, or its start.")
    ],
    control: Annotated[
        bool, typer.Option("--control", help="End only control of the node, and go on reading.")
    ] = False,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Unpair a node and disconnect it, or reject a request until `nodes lift`."""
    from doctor.operations.nodes import end_control, revoke, run_pairing

    route, act = Route(url, token, timeout, config, profile), end_control if control else revoke
    chosen = run_pairing(route, lambda link: act(link, id))
    verb = "Turned down the request of" if "requestId" in chosen else "Revoked"
    done = f"{'Ended control of' if control else verb} {name_of(chosen)}."
    note_change(done)
    if as_json:
        ids = {key: chosen.get(key) for key in ("nodeId", "requestId")}
        print(json.dumps({"ok": True, **ids}, indent=2))
    else:
        Terminal(sys.stdout).line(done)


@app.command()
def lift(
    id: Annotated[str, typer.Argument(metavar="NODE", help="A node's id, or its start.")],
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Lift a rejection, so that the request can be approved after all."""
    from doctor.operations.nodes import lift, run_pairing

    route = Route(url, token, timeout, config, profile)
    node, request = run_pairing(route, lambda link: lift(link, id))
    done = f"Lifted the rejection of {name_of(node)}."
    note_change(done)
    if as_json:
        print(json.dumps({"ok": True, "nodeId": node["nodeId"], "next": request}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    terminal.line(done)
    if request:
        print_request(terminal, request, route)


@app.command("token")
def token_(
    as_json: JsonOption = False, config: ConfigOption = None, profile: ProfileOption = None
) -> None:
    """Print the token for new nodes. It lets them ask to pair, and nothing else."""
    from doctor.operations.nodes import token_for_nodes

    token = token_for_nodes(config, profile)
    print(json.dumps({"token": token}) if as_json else token)
