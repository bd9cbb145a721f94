"""Where a release's loader differs from the schema that it prints.

None of this is assumed. Recording puts each probe to the release, and keeps those that hold.
"""

from collections.abc import Collection, Iterator
from typing import Any

from doctor.config.schemas import Violation
from doctor.targets.values import KeyPath, at, object_at

AGENT_LIST, TOOL_LISTS = "takes-agent-list", "refuses-allow-with-also-allow"
AGENT_CASE = "ignores-case-of-agent-ids"
_ANY = "*"

# Keys that the loader takes out before it applies the schema. `*` stands for any key.
_IGNORED: dict[str, tuple[KeyPath, ...]] = {
    "ignores-default-agent": (("agents", "entries", _ANY, "default"),),
    "ignores-context-budgets": (
        ("agents", "defaults", "contextTokens"),
        ("agents", "entries", _ANY, "contextTokens"),
        ("models", "providers", _ANY, "contextTokens"),
        ("models", "providers", _ANY, "contextWindow"),
    ),
    "ignores-copilot-discovery": (("plugins", "entries", "github-copilot", "config", "discovery"),),
}
_COPILOT = {"github-copilot": {"config": {"discovery": {"enabled": True}}}}
_SERVER = {"command": "a", "codex": {"agents": ["Main"]}}
# The places in the schema that give the pattern of an agent's id.
_AGENT_IDS = (
    "properties.agents.properties.entries.propertyNames",
    "properties.mcp.properties.servers.additionalProperties.properties.codex.properties.agents.items",
)

# Configs that the schema may reject and the loader accept.
LENIENT_PROBES: dict[str, dict[str, Any]] = {
    AGENT_LIST: {"agents": {"list": [{"id": "main"}]}},
    "ignores-default-agent": {"agents": {"entries": {"main": {"default": True}}}},
    "ignores-context-budgets": {"agents": {"defaults": {"contextTokens": 1000}}},
    "ignores-copilot-discovery": {"plugins": {"entries": _COPILOT}},
    AGENT_CASE: {"agents": {"entries": {"Main": {}}}, "mcp": {"servers": {"a": _SERVER}}},
}
# Configs that the schema accepts and the loader may reject.
STRICT_PROBES: dict[str, dict[str, Any]] = {
    TOOL_LISTS: {"tools": {"allow": ["read"], "alsoAllow": ["write"]}},
}


def with_keyed_agents(config: Any) -> tuple[Any, dict[str, int]]:
    """The config with `agents.list` read as `agents.entries`, and each agent's place in it."""
    agents = object_at(config, "agents")
    listed = agents.get("list")
    if not isinstance(listed, list) or "entries" in agents:
        return config, {}
    names = [at(agent, "id") for agent in listed]
    places = {name: index for index, name in enumerate(names) if isinstance(name, str)}
    if len(places) < len(listed):
        return config, {}
    entries = {
        name: {key: value for key, value in listed[index].items() if key != "id"}
        for name, index in places.items()
    }
    rest = {key: value for key, value in agents.items() if key != "list"}
    return config | {"agents": rest | {"entries": entries}}, places


def ignore_case_of_agent_ids(schema: dict[str, Any]) -> None:
    """Put back the flag that a pattern loses when the schema is printed."""
    for place in _AGENT_IDS:
        if "pattern" in (rules := object_at(schema, *place.split("."))):
            rules["pattern"] = f"(?i){rules['pattern']}"


def as_listed(path: KeyPath, places: dict[str, int]) -> KeyPath:
    """Where a setting of `with_keyed_agents` is written."""
    if places and path[:2] == ("agents", "entries") and len(path) > 2:
        return ("agents", "list", places[str(path[2])], *path[3:])
    return path


def is_ignored(problem: Violation, traits: Collection[str]) -> bool:
    return problem.is_unknown_key and any(
        len(pattern) == len(problem.path)
        and all(wanted in (_ANY, key) for wanted, key in zip(pattern, problem.path, strict=True))
        for trait in traits
        for pattern in _IGNORED.get(trait, ())
    )


def tool_list_conflicts(config: Any) -> Iterator[Violation]:
    listed = at(config, "agents", "list")
    owners: list[KeyPath] = [()]
    owners += [("agents", "entries", name) for name in object_at(config, "agents", "entries")]
    owners += [("agents", "list", i) for i in range(len(listed) if type(listed) is list else 0)]
    for tools in ((*owner, "tools") for owner in owners):
        providers = object_at(config, *tools, "byProvider")
        policies = [(*tools, "byProvider", name) for name in providers]
        for path in (tools, (*tools, "sandbox", "tools"), *policies):
            policy = object_at(config, *path)
            if policy.get("allow") and policy.get("alsoAllow"):
                yield Violation((*path, "alsoAllow"), "cannot be set beside allow")
