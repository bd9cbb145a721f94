"""Describes what a config puts into effect, in words that are safe to show."""

from dataclasses import replace
from typing import Any, NamedTuple

from doctor.config.connections import Purpose, explicit_policy, resolve_connection
from doctor.config.discards import check_discards
from doctor.config.endpoints import ENDPOINTS_VARIABLE, endpoint_id, resolve_endpoints
from doctor.config.homes import default_agent
from doctor.config.load import Config
from doctor.config.plugins import POLICIES, Switch
from doctor.config.settings import Connection, Rejection
from doctor.documents.masking import show_name, show_url

PURPOSES: tuple[Purpose, ...] = ("harness", "supervision")


class Effect(NamedTuple):
    switches: dict[str, Switch]
    # The rest, as it appears in JSON.
    facts: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        decided = {}
        for name, switch in self.switches.items():
            place = switch.setting.location
            decided[name] = {"reason": switch.reason, "path": place.path} | (
                {"source": place.source, "line": place.line, "column": place.column}
                if place.line
                else {}
            )
        states = {name: switch.on for name, switch in self.switches.items()}
        return {**states, **self.facts, "decidedBy": decided}


def effect_of(config: Config) -> Effect:
    if any(check_discards(config)):
        config = replace(config, discarded=True)
    plugins = config.plugins
    approval_policy, sandbox = explicit_policy(config)
    return Effect(
        {"pluginActive": plugins.active, "catalog": plugins.catalog, "tools": plugins.tools},
        {
            **{name: plugins.policy(name) for name in POLICIES},
            **{purpose: connection_facts(config, purpose) for purpose in PURPOSES},
            "endpoints": _endpoints(config),
            "approvalPolicy": approval_policy,
            "sandbox": sandbox,
            "settingsDiscarded": config.discarded,
        },
    )


def connection_facts(config: Config, purpose: Purpose) -> dict[str, Any]:
    connection = resolve_connection(config, purpose)
    if isinstance(connection, Rejection):
        return {"error": connection.reason}
    return {
        "transport": connection.transport,
        "homeScope": connection.home_scope,
        "codexHome": _home(config, connection),
        "url": _url((config.plugins.app_server / "url").written, connection),
    }


def _home(config: Config, connection: Connection) -> str | None:
    agent = default_agent(config)[1]
    if connection.codex_home and connection.home_scope == "agent":
        if (folder := agent / "agentDir").substituted:
            return f"{folder.written}/codex-home"
        if (name := agent / "id").substituted:
            return f"{config.environment.state_dir}/agents/{name.written}/agent/codex-home"
    return str(connection.codex_home) if connection.codex_home else None


def _url(written: object, connection: Connection) -> str | None:
    """The URL as it is written, so that what a variable holds is not shown."""
    return connection.url and show_url(
        written if isinstance(written, str) and written else connection.url
    )


def _endpoints(config: Config) -> list[dict[str, Any]] | dict[str, str]:
    endpoints = resolve_endpoints(config)
    if isinstance(endpoints, Rejection):
        return {"error": endpoints.reason}
    items = (config.plugins.supervision / "endpoints").items
    default = (
        {} if config.environment.get(ENDPOINTS_VARIABLE) else config.plugins.app_server.written
    )
    rows: list[dict[str, Any]] = []
    for index, (name, _, connection) in enumerate(endpoints):
        written = items[index].written if items else default
        written = written if isinstance(written, dict) else {}
        given = str(written.get("id", written.get("label", ""))).strip() if items else ""
        # An id has its variables filled in and its punctuation replaced.
        if given and (endpoint_id(written, index) != name or show_name(given) != given):
            name = show_name(given)
        if isinstance(connection, Rejection):
            rows.append({"id": name, "error": connection.reason})
        else:
            facts = {"transport": connection.transport, "homeScope": connection.home_scope}
            rows.append({"id": name, **facts, "url": _url(written.get("url"), connection)})
    return rows
