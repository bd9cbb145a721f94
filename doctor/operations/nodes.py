"""Lists, approves and revokes nodes, on our gateway or OpenClaw's."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TypeVar

from doctor.config.environment import Environment
from doctor.findings import Code, Refusal, Severity
from doctor.runtime.client.catalog import records
from doctor.runtime.client.link import Link, run_linked
from doctor.runtime.client.route import TOKEN_VARIABLE, Route
from doctor.runtime.gateway import discovery
from doctor.runtime.wire.frames import Json

NO_MATCH = Code("node.no-match", Severity.ERROR, "The id fits no single node or request.")

SHORTEST_PREFIX = 8
_METHODS = {"device": "device.pair", "commands": "node.pair", "control": "node.pair"}

_T = TypeVar("_T")


def run_pairing(route: Route, work: Callable[[Link], Awaitable[_T]]) -> _T:
    if route.url is None and (running := running_gateway(route.config, route.profile)):
        route = route._replace(url=running.url, token=running.token)
    # With any lesser scope, OpenClaw's Gateway refuses to approve a node's device.
    return run_linked(route, work, scopes=("operator.admin",))


def running_gateway(config: Path | None, profile: str | None) -> discovery.RunningGateway | None:
    """Any gateway of this state folder, which the pairings belong to, whatever its Codex home."""
    environment = Environment.current(profile)
    ours = discovery.our_gateway(config, environment)
    return ours or next(discovery.running_gateways(environment), None)


def token_for_nodes(config: Path | None, profile: str | None) -> str:
    environment, running = Environment.current(profile), running_gateway(config, profile)
    own = running.token if running else environment.variables.get(TOKEN_VARIABLE)
    return discovery.join_token(own or discovery.stored_token(environment))


async def paired_nodes(link: Link) -> list[Json]:
    return records(await link.call("node.list", {}), "nodes", "nodeId")


async def rejected_devices(link: Link) -> list[Json]:
    """The rejected devices. OpenClaw's Gateway keeps none."""
    reply: Json = {"rejected": []} | await link.call("device.pair.list", {})
    return [each | {"nodeId": each["deviceId"]} for each in records(reply, "rejected", "deviceId")]


async def known_nodes(link: Link) -> tuple[list[Json], list[Json]]:
    return await paired_nodes(link), await rejected_devices(link)


async def pending_requests(link: Link) -> list[Json]:
    """Each with a `kind` and a `nodeId`."""
    devices = records(await link.call("device.pair.list", {}), "pending", "requestId")
    commands = records(await link.call("node.pair.list", {}), "pending", "requestId")
    return [
        *(
            each | {"kind": "device", "nodeId": str(each.get("deviceId"))}
            for each in devices
            if _asks_only_to_be_a_node(each)
        ),
        *(
            each
            | {
                "kind": "control" if each.get("control") else "commands",
                "nodeId": str(each.get("nodeId")),
            }
            for each in commands
        ),
    ]


async def approve(link: Link, given: str) -> tuple[Json, Json | None]:
    """Approve a request. Returns it, and the same node's next one."""
    requests = ((each["requestId"], each) for each in await pending_requests(link))
    request = find_by_id(given, requests, "pending request", "pending")
    await _decide(link, request, "approve")
    return request, await _request_of(link, request["nodeId"])


async def revoke(link: Link, given: str) -> Json:
    """Unpair a node or reject a request. Returns whichever it was."""
    nodes = [(each["nodeId"], each) for each in await paired_nodes(link)]
    requests = [(each["requestId"], each) for each in await pending_requests(link)]
    chosen = find_by_id(given, nodes + requests, "paired node or pending request", "list")
    if "requestId" in chosen:
        await _decide(link, chosen, "reject")
    else:
        await link.call("node.pair.remove", {"nodeId": chosen["nodeId"]})
    return chosen


async def end_control(link: Link, given: str) -> Json:
    nodes = ((each["nodeId"], each) for each in await paired_nodes(link))
    node = find_by_id(given, nodes, "paired node", "list")
    await link.call("node.pair.endControl", {"nodeId": node["nodeId"]})
    return node


async def lift(link: Link, given: str) -> tuple[Json, Json | None]:
    """Lift the rejection of a device, or of its commands. Returns it, and its request."""
    refused = [each for each in await paired_nodes(link) if each.get("rejectedCommands")]
    candidates = ((each["nodeId"], each) for each in refused + await rejected_devices(link))
    node = find_by_id(given, candidates, "rejected device or node", "list")
    await link.call("node.pair.lift", {"nodeId": node["nodeId"]})
    return node, await _request_of(link, node["nodeId"])


async def _request_of(link: Link, node_id: str) -> Json | None:
    return next((each for each in await pending_requests(link) if each["nodeId"] == node_id), None)


async def _decide(link: Link, request: Json, verb: str) -> None:
    await link.call(f"{_METHODS[request['kind']]}.{verb}", {"requestId": request["requestId"]})


def find_by_id(given: str, candidates: Iterable[tuple[str, Json]], what: str, listing: str) -> Json:
    """Find one by its id or its id's start. Never by name, which any machine can take."""
    start = given.strip().lower().removeprefix("node:")
    found = [each for id, each in candidates if id.lower().startswith(start)]
    hint = (
        f"codex-doctor nodes {listing} shows the ids. Give at least {SHORTEST_PREFIX} characters."
    )
    if not found or len(start) < SHORTEST_PREFIX:
        raise Refusal(NO_MATCH.at(None, f"No {what} has the id {given}.", hint))
    if len(found) > 1:
        raise Refusal(
            NO_MATCH.at(None, f"More than one id starts with {given}.", "Give more of it.")
        )
    return found[0]


def _asks_only_to_be_a_node(request: Json) -> bool:
    """Whether a device asks for the node role alone. Approving must never make an operator."""
    roles = request.get("roles") or [request.get("role")]
    return roles == ["node"] and request.get("role") in (None, "node") and not request.get("scopes")
