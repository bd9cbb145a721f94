"""Which changes to a whole config may grant more access."""

import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_file
from doctor.migrate.access import compare_access, report_changes, report_widening

MARKED = {"meta.migrations.modelPolicyAllowlist": True}
NO_WIDER = [
    ({"gateway.nodes.allowCommands": ["a"]}, {"gateway.nodes.commands.allow": ["a"]}),
    ({"gateway.nodes.denyCommands": ["a", "b"]}, {"gateway.nodes.commands.deny": ["b", "a"]}),
    ({"routing.allowFrom": ["1"]}, {"channels.whatsapp.allowFrom": ["1"]}),
    ({"channels.discord.dm.policy": "open"}, {"channels.discord.dmPolicy": "open"}),
    ({"channels.a.allowFrom": ["1"]}, {"channels.a.accounts.default.allowFrom": ["1"]}),
    ({"tools.exec.security": "allowlist", "tools.exec.ask": "on-miss"}, {"tools.exec.mode": "ask"}),
    ({"agents.defaults.sandbox.perSession": True}, {"agents.defaults.sandbox.scope": "session"}),
    ({"mcp.servers.a.disabled": True}, {"mcp.servers.a.enabled": False}),
    (
        {"browser.ssrfPolicy.allowPrivateNetwork": True},
        {"browser.ssrfPolicy.dangerouslyAllowPrivateNetwork": True},
    ),
    (
        {"agents.defaults.models": {"a/b": {}}},
        {"agents.defaults.modelPolicy.allow": ["a/b"], **MARKED},
    ),
    ({"plugins.allow": ["a", "b"]}, {"plugins.allow": ["a"]}),
    ({}, {"plugins.allow": ["a"]}),
    ({"tools.deny": ["a"]}, {"tools.deny": ["a", "b"]}),
    ({"tools.alsoAllow": ["a"]}, {}),
    ({"tools.exec.mode": "full"}, {"tools.exec.mode": "ask"}),
    ({}, {"channels.a.dmPolicy": "pairing"}),
]
WIDER = [
    ({"plugins.allow": ["a"]}, {"plugins.allow": ["a", "codex"]}),
    ({"plugins.allow": ["a"]}, {"plugins.allow": []}),
    ({"tools.allow": ["a"]}, {}),
    ({"tools.deny": ["a", "b"]}, {"tools.deny": ["a"]}),
    ({"tools.deny": ["a"], "tools.x": 1}, {"tools.x": 1, "agents.entries.m.tools.deny": ["a"]}),
    ({"agents.entries.a.tools.deny": ["x"]}, {"agents.entries.b.tools.deny": ["x"]}),
    ({"gateway.nodes.denyCommands": ["a"]}, {"gateway.nodes.commands.allow": ["a"]}),
    ({}, {"tools.alsoAllow": ["exec"]}),
    ({}, {"channels.a.allowFrom": ["*"]}),
    ({"channels.a.groupAllowFrom": ["1"]}, {}),
    ({"channels.a.dmPolicy": "allowlist"}, {"channels.a.dmPolicy": "open"}),
    ({"channels.a.requireMention": True}, {}),
    ({"tools.exec.security": "allowlist"}, {"tools.exec.mode": "full"}),
    ({"tools.exec.security": "full", "tools.exec.ask": "always"}, {"tools.exec.mode": "full"}),
    ({"tools.exec.mode": "deny"}, {}),
    ({"tools.profile": "minimal"}, {"tools.profile": "messaging"}),
    ({"agents.defaults.sandbox.mode": "all"}, {"agents.defaults.sandbox.mode": "non-main"}),
    (
        {"agents.defaults.sandbox.mode": "all"},
        {"agents.defaults.sandbox.mode": "all", "agents.entries.a.sandbox.mode": "off"},
    ),
    ({"agents.defaults.sandbox.docker.network": "none"}, {}),
    ({"plugins.entries.a.enabled": False}, {"plugins.entries.a.enabled": True}),
    ({"plugins.entries.a.enabled": False}, {}),
    ({"agents.defaults.models": {"a/b": {}}}, {"agents.defaults.models": {"a/b": {}}, **MARKED}),
    (
        {"browser.ssrfPolicy.hostnameAllowlist": ["a"]},
        {"browser.ssrfPolicy.allowedHostnames": ["a"]},
    ),
    ({"channels.a.allowFrom": ["1"]}, {"channels.a.groupAllowFrom": ["1"]}),
    ({"channels.a.groups.1": {}}, {"channels.a.groups.1": {}, "channels.a.groups.*": {}}),
    ({"channels.a.accounts.b.guilds.1.channels.2": {}}, {"channels.a.accounts.b.guilds.1": {}}),
    ({"future.allowTeleport": False}, {"future.allowTeleport": True}),
]


def nested(flat):
    config = {}
    for name, value in flat.items():
        *outer, key = name.split(".")
        section = config
        for each in outer:
            section = section.setdefault(each, {})
        section[key] = value
    return config


@pytest.mark.parametrize(("before", "after"), NO_WIDER, ids=str)
def test_a_move_or_a_restriction_is_shown_and_passes(before, after):
    assert [each.is_wider for each in compare_access(nested(before), nested(after))] == [False]


@pytest.mark.parametrize(("before", "after"), WIDER, ids=str)
def test_a_change_that_may_grant_more_is_found(before, after):
    assert any(each.is_wider for each in compare_access(nested(before), nested(after)))


def test_other_changes_are_not_about_access():
    agent = {"tools": {"deny": ["exec"]}}
    before = {"agents.list": [{"id": "a", **agent}], "tools.exec.timeoutSec": 5}
    after = {"agents.entries.a": agent, "tools.exec.timeoutSeconds": 5, **MARKED}
    assert list(compare_access(nested(before), nested(after))) == []


def test_a_report_shows_only_harmless_values(write_config, tmp_path):
    path = write_config(nested({"tools.deny": ["exec"], "channels.a.allowFrom": ["+4712345678"]}))
    (config,) = load_file(path, Environment({}, tmp_path)).configs
    after = nested({"tools.deny": [], "channels.a.allowFrom": ["*"]})
    assert [finding.message for finding in report_changes(config.root, after)] == [
        'tools.deny loses "exec".',
        'channels.a.allowFrom gains "*" and loses ***.',
    ]


@pytest.mark.parametrize(("model", "lapses"), [("anthropic/opus", True), ("claude-cli/new", False)])
def test_a_tool_policy_whose_models_are_renamed_may_grant_more(model, lapses, write_config):
    def config(model):
        tools = {"byProvider": {"claude-cli": {"deny": ["exec"]}}}
        return {"agents": {"defaults": {"model": model}}, "tools": tools}

    path = write_config(config("claude-cli/opus"))
    root = load_file(path, Environment({}, path.parent)).configs[0].root
    found = [finding.location.path for finding in report_widening(root, config(model))]
    assert found == ["tools.byProvider.claude-cli"] * lapses
