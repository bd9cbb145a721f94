"""The pairing methods as the `nodes` commands use them, on our gateway or OpenClaw's."""

from collections.abc import Iterable

from doctor.cli.catalog_calls import records
from doctor.cli.link import Link
from doctor.findings import Code, Refusal, Severity
from doctor.runtime.wire.frames import Json

NO_MATCH = Code(
    "node.no-match", Severity.ERROR, "The id fits no node or request, or more than one."
)

SHORTEST_PREFIX = 8
_METHODS = {"device": "device.pair", "commands": "node.pair"}


async def paired_nodes(link: Link) -> list[Json]:
    return records(await link.call("node.list", {}), "nodes", "nodeId")


async def pending_requests(link: Link) -> list[Json]:
    """Both kinds, each with a `kind` and a `nodeId`."""
    devices = records(await link.call("device.pair.list", {}), "pending", "requestId")
    commands = records(await link.call("node.pair.list", {}), "pending", "requestId")
    return [
        *(
            each | {"kind": "device", "nodeId": str(each.get("deviceId"))}
            for each in devices
            if _asks_only_to_be_a_node(each)
        ),
        *(each | {"kind": "commands", "nodeId": str(each.get("nodeId"))} for each in commands),
    ]


async def decide(link: Link, request: Json, verb: str) -> None:
    await link.call(f"{_METHODS[request['kind']]}.{verb}", {"requestId": request["requestId"]})


def the_one(given: str, candidates: Iterable[tuple[str, Json]], what: str, listing: str) -> Json:
    """By id, or the start of one. Never by name, since any machine can take any name."""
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
    """OpenClaw lists would-be operators too. Approving a node must never make one."""
    roles = request.get("roles") or [request.get("role")]
    return roles == ["node"] and request.get("role") in (None, "node") and not request.get("scopes")
