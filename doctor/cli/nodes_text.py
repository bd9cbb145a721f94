"""Nodes and their requests for a terminal."""

from collections.abc import Sequence
from typing import Any

from doctor.cli.gateway_options import Target
from doctor.report.terminal import Terminal

Json = dict[str, Any]

_ID_LENGTH = 16
_APPROVALS = {
    "approved": "approved",
    "pending-approval": "awaits approval",
    "pending-reapproval": "changed commands",
}


def name_of(record: Json) -> str:
    return f"{record.get('displayName') or 'Unnamed node'} ({record['nodeId'][:_ID_LENGTH]})"


def print_nodes(terminal: Terminal, nodes: Sequence[Json]) -> None:
    if not nodes:
        terminal.line("No node is paired. codex-doctor nodes pending shows those that ask.")
        return
    terminal.line((f"{'NODE':{_ID_LENGTH}}  {'LINK':9}  {'COMMANDS':16}  NAME", "dim"))
    for node in nodes:
        link = ("connected", "green") if node.get("connected") else ("offline  ", "dim")
        approval = _APPROVALS.get(str(node.get("approvalState")), "not approved")
        if approval == "approved" and not node.get("commands"):
            approval = "withdrawn"
        name = (str(node.get("displayName") or ""), "bold")
        terminal.line(node["nodeId"][:_ID_LENGTH], "  ", link, f"  {approval:16}  ", name)


def print_request(terminal: Terminal, request: Json, target: Target) -> None:
    if request["kind"] == "device":
        source = f" from {request['remoteIp']}" if request.get("remoteIp") else ""
        terminal.line((name_of(request), "bold"), f" asks to pair{source}.")
        terminal.line(f"  Its own log must say: This is node {request['nodeId']}")
    else:
        terminal.line((name_of(request), "bold"), " offers these commands:")
        commands = request.get("commands")
        for command in commands if isinstance(commands, list) else ():
            terminal.line(f"  {command}")
    command = f"codex-doctor nodes approve {request['requestId']}"
    terminal.line(f"  To approve{_same_gateway(target)}: ", (command, "cyan"))


def _same_gateway(target: Target) -> str:
    """The options are named and not repeated, since their values may be secret."""
    given = {"--url": target.url, "--token": target.url and target.token}
    options = [name for name, value in (given | {"--profile": target.profile}).items() if value]
    return f", with the same {' and '.join(options)}" if options else ""
