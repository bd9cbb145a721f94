"""Prints nodes and their requests."""

from collections.abc import Sequence
from typing import Any

from doctor.report.table import align
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route

Json = dict[str, Any]

_ID_LENGTH = 16
_APPROVALS = {
    "approved": "approved",
    "pending-approval": "awaits approval",
    "pending-reapproval": "changed commands",
}
_CONTROL = {"approved": "approved", "pending": "awaits approval", "rejected": "rejected"}


def name_of(record: Json) -> str:
    return f"{record.get('displayName') or 'Unnamed node'} ({record['nodeId'][:_ID_LENGTH]})"


def print_nodes(terminal: Terminal, nodes: Sequence[Json]) -> None:
    if not nodes:
        terminal.line("No node is paired. codex-doctor nodes pending shows those that ask.")
        return
    header, *rows = align([("NODE", "LINK", "COMMANDS", "CONTROL", "NAME"), *map(_cells, nodes)])
    terminal.line(("".join(header), "dim"))
    for node, row in zip(nodes, rows, strict=True):
        styles = ("", "green" if node.get("connected") else "dim", "", "", "bold")
        terminal.line(*zip(row, styles, strict=True))


def _cells(node: Json) -> tuple[str, ...]:
    approval = _APPROVALS.get(str(node.get("approvalState")), "not approved")
    if approval == "approved" and not node.get("commands"):
        approval = "withdrawn"
    link = "connected" if node.get("connected") else "offline"
    if "rejectedAtMs" in node:
        link, approval = "rejected", "-"
    control = _CONTROL.get(str(node.get("control")), "-")
    return node["nodeId"][:_ID_LENGTH], link, approval, control, str(node.get("displayName") or "")


def print_request(terminal: Terminal, request: Json, route: Route) -> None:
    if request["kind"] == "device":
        source = f" from {request['remoteIp']}" if request.get("remoteIp") else ""
        terminal.line((name_of(request), "bold"), f" asks to pair{source}.")
        terminal.line(f"  Its own log must say: This is node {request['nodeId']}")
    else:
        what = (
            "control, which lets you run commands there"
            if request["kind"] == "control"
            else "these commands"
        )
        terminal.line((name_of(request), "bold"), f" offers {what}:")
        commands = request.get("commands")
        for command in commands if isinstance(commands, list) else ():
            terminal.line(f"  {command}")
    command = f"codex-doctor nodes approve {request['requestId']}"
    terminal.line(f"  To approve{_same_gateway(route)}: ", (command, "cyan"))


def _same_gateway(route: Route) -> str:
    """The options are named and not repeated, since their values may be secret."""
    given = {"--url": route.url, "--token": route.url and route.token}
    options = [name for name, value in (given | {"--profile": route.profile}).items() if value]
    return f", with the same {' and '.join(options)}" if options else ""
