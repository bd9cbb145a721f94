"""Compares what is in effect before and after an upgrade, with and without our repairs."""

from typing import Any, NamedTuple

from doctor.checks.effect import PURPOSES, effect_of
from doctor.checks.legacy import check_default_endpoint
from doctor.config.load import Config
from doctor.config.plugins import POLICIES
from doctor.migrate.supervisor.legacy import legacy_entry, tool_policies, was_running

_LABELS = {
    "tools": "agent tools",
    "allowRawTranscripts": "reading transcripts",
    "allowWriteControls": "steering and interrupting",
    "harness": "home of ordinary chats",
    "supervision": "home of supervision",
}


class EffectChange(NamedTuple):
    subject: str
    before: str
    unrepaired: str
    repaired: str


def effect_changes(original: Config, repaired: Config) -> list[EffectChange]:
    unrepaired, after = _describe(original), _describe(repaired)
    before = unrepaired | _under_the_old_plugin(original, repaired, after)
    rows = [
        EffectChange(subject, before[subject], unrepaired[subject], after[subject])
        for subject in after
    ]
    for policy in tool_policies(original):
        effect = "denies the tools" if policy.key == "deny" else "allows the tools"
        rows.append(EffectChange(policy.name, effect, "no effect", effect))
    return [row for row in rows if len({row.before, row.unrepaired, row.repaired}) > 1]


def _describe(config: Config) -> dict[str, str]:
    effect = effect_of(config)
    facts = effect.facts
    active, tools = effect.switches["pluginActive"].on, effect.switches["tools"].on
    return {
        "codex plugin": _on(active),
        _LABELS["tools"]: _on(tools),
        **{_LABELS[name]: _on(facts[name]) for name in POLICIES},
        "endpoints": describe_endpoints(facts["endpoints"]) if tools else "none",
        **{_LABELS[each]: describe_home(facts[each]) if active else "none" for each in PURPOSES},
        "sandbox": facts["sandbox"] or "danger-full-access",
        "approvals": facts["approvalPolicy"] or "never",
    }


def _under_the_old_plugin(
    original: Config, repaired: Config, after: dict[str, str]
) -> dict[str, str]:
    plugins = original.plugins
    entry = legacy_entry(plugins)
    if not (entry and was_running(plugins)) or (plugins.section / "enabled").value is False:
        return {}
    own = (entry / "config" / "endpoints").items
    if any(check_default_endpoint(original)):
        endpoints = "local (the running daemon)"
    elif plugins.supervision / "endpoints" or not repaired.plugins.tools.on:
        endpoints = f"{len(own)} of the legacy entry" if own else "local (the running daemon)"
    else:
        endpoints = after["endpoints"]
    policies = {_LABELS[name]: _on((entry / "config" / name).value is True) for name in POLICIES}
    return {_LABELS["tools"]: "on", "endpoints": endpoints, **policies}


def describe_home(connection: dict[str, Any]) -> str:
    if "error" in connection:
        return f"rejected ({connection['error']})"
    return f"{connection['homeScope']} ({connection['codexHome'] or 'on the server'})"


def describe_endpoints(endpoints: Any) -> str:
    if isinstance(endpoints, dict):
        return f"rejected ({endpoints['error']})"
    named = (f"{each['id']} ({each.get('error') or each['transport']})" for each in endpoints)
    return ", ".join(named) or "none"


def _on(state: bool) -> str:
    return "on" if state else "off"
