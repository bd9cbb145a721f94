import json

import pyjson5
import pytest

from doctor.config.plugins import TOOL_NAMES
from tests.support.cases import with_settings

LEGACY = "plugins.entries.codex-supervisor"


@pytest.fixture
def migrate(run_doctor, write_config):
    def run(content, *command):
        path = write_config(content)
        result = run_doctor(*(command or ["migrate"]), path, "--json")
        return result, pyjson5.loads(path.read_text())

    return run


def entries(**named):
    return {"plugins": {"entries": {key.replace("_", "-"): v for key, v in named.items()}}}


def test_every_value_that_is_dropped_or_loses_is_named(migrate):
    config = {
        "extra": 1,
        "endpoints": "x",
        "allowRawTranscripts": True,
        "allowWriteControls": False,
    }
    canonical = {"allowRawTranscripts": False, "allowWriteControls": False}
    run, _ = migrate(
        entries(
            CODEX_SUPERVISOR={"config": {}},
            codex_supervisor={"enabled": "yes", "hooks": {}, "config": config},
            codex={"config": {"supervision": canonical}},
        )
    )
    assert {(f["checkId"], f["path"]) for f in run.findings() if "migration" in f["checkId"]} == {
        ("migration.dropped", f"{LEGACY}.enabled"),
        ("migration.dropped", f"{LEGACY}.hooks"),
        ("migration.dropped", f"{LEGACY}.config.extra"),
        ("migration.dropped", f"{LEGACY}.config.endpoints"),
        ("migration.dropped", "plugins.entries.CODEX-SUPERVISOR.config"),
        ("migration.overridden", f"{LEGACY}.config.allowRawTranscripts"),
        ("migration.already-set", f"{LEGACY}.config.allowWriteControls"),
    }


def test_a_repeated_legacy_key_goes_too_and_the_later_one_counts(migrate):
    run, result = migrate(
        '{plugins: {entries: {\n"codex-supervisor": {enabled: true},\n"codex-supervisor": {}}}}'
    )
    assert result == entries(codex={"config": {"supervision": {"enabled": False}}})
    assert [finding["line"] for finding in run.findings("migration.dropped")] == [2]


def test_allowing_codex_is_refused_when_it_would_switch_dormant_tools_on(migrate):
    config = with_settings({"supervision": {"enabled": True}})
    config["plugins"]["allow"] = ["codex-supervisor"]
    run, result = migrate(config)
    assert (run.exit_code, run.ids(), result) == (1, ["migration.would-widen"], config)


def test_a_canonical_policy_that_wakes_up_is_pointed_out(migrate):
    run, _ = migrate(
        entries(
            codex_supervisor={"enabled": True},
            codex={"config": {"supervision": {"allowWriteControls": True}}},
        )
    )
    assert "migration.policy-activated" in run.ids("warning")


@pytest.mark.parametrize(
    "path",
    [
        "tools.byProvider.openai.deny",
        "tools.sandbox.tools.allow",
        "tools.subagents.tools.deny",
        "agents.entries.main.tools.byProvider.openai.alsoAllow",
        "channels.slack.channels.ops.toolsBySender.*.deny",
    ],
)
def test_every_kind_of_tool_policy_is_rewritten_without_repeats(path, migrate):
    def nested(value):
        for key in reversed(path.split(".")):
            value = {key: value}
        return {"plugins": {}, **value}

    _, result = migrate(nested(["exec", " Codex-Supervisor", TOOL_NAMES[4], "codex-supervisor"]))
    assert result == nested(["exec", *TOOL_NAMES])


def test_other_references_are_reported_and_left(migrate):
    config = {
        "plugins": {
            "installs": {"codex-supervisor": {}},
            "slots": {"memory": "codex-supervisor"},
            "load": {"paths": ["C:\\ext\\codex-supervisor", "./codex-supervisor2"]},
        },
        "mcp": {"servers": {"codex-supervisor": {}}},
    }
    run, result = migrate(config)
    assert (run.ids(), result) == (["legacy.reference"] * 4, config)


def test_endpoints_that_several_files_add_up_move_together(migrate, write_config):
    part = write_config(
        entries(codex_supervisor={"config": {"endpoints": [{"id": "a"}]}}), "a.json"
    )
    own = entries(codex_supervisor={"enabled": True, "config": {"endpoints": [{"id": "b"}]}})
    _, result = migrate({"$include": "a.json", **own})
    supervision = result["plugins"]["entries"]["codex"]["config"]["supervision"]
    assert supervision["endpoints"] == [{"id": "a"}, {"id": "b"}]
    assert json.loads(part.read_bytes()) == entries()


def test_a_file_that_is_included_twice_is_not_edited_behind_its_other_use(migrate, write_config):
    part = write_config("{}", "shared.json")
    shared = {"$include": "shared.json"}
    run, _ = migrate(entries(codex=shared, slack=shared, codex_supervisor={"enabled": True}))
    assert (run.ids(), part.read_text()) == (["edit.refused"], "{}")


def test_fix_makes_every_repair_in_one_write(run_doctor, write_config):
    server = {
        "turnCompletionIdleTimeoutMs": 1,
        "approvalPolicy": "untrusted",
        "remoteWorkspaceRoot": " ",
        "sandbox": "read-only",
    }
    config = with_settings({"codexDynamicToolsProfile": "x", "appServer": server})
    config["plugins"]["entries"]["codex-supervisor"] = {"enabled": True}
    path = write_config(config)
    original = path.read_bytes()

    assert run_doctor("--fix", "--dry-run", "--config", path).output.count("\n+++ ") == 1
    assert path.read_bytes() == original
    run_doctor("--fix", "--no-probes", "--config", path)

    repaired = {"approvalPolicy": "on-request", "sandbox": "read-only"}
    assert json.loads(path.read_bytes()) == with_settings(
        {"appServer": repaired, "supervision": {"enabled": True}}
    )
    run_doctor("undo", path)
    assert path.read_bytes() == original
