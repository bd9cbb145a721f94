"""Our side of the hook, fed what real OpenClaw's migration is recorded to make of a config."""

import json

import pytest

from doctor.config.plugins import TOOL_NAMES
from tests.support.cases import recorded, with_settings
from tests.support.hook import applied

SECRET = "correct-horse-battery"


@pytest.fixture
def ask(run_doctor, write_config):
    def run(saved, migrated, **variables):
        request = json.dumps({"version": 1, "config": migrated}).encode()
        variables["OPENCLAW_CONFIG_PATH"] = write_config(saved)
        return run_doctor("bundle", "hook", stdin=request, env=variables)

    return run


@recorded("migration")
def test_the_repaired_result_is_that_of_our_own_migration(case, ask, run_doctor, write_config):
    reply = ask(case["input"], case["openclaw"])
    repaired = applied(case["openclaw"], reply)
    assert reply.json["changes"] or reply.ids() or not reply.json["edits"]
    assert ask(case["input"], repaired).json["edits"] == []

    ours = write_config(case["input"], "ours.json")
    run_doctor("migrate", ours)
    if case["exception"] == "X4":
        # We refuse these, and OpenClaw cannot be made to.
        assert repaired["plugins"]["entries"]["codex"]["config"]["supervision"] == {
            "enabled": False
        }
    elif case["name"] == "two-legacy-spellings":
        # OpenClaw migrated the first, which is off. The hook only ever narrows.
        assert list(repaired["plugins"]["entries"]) == ["codex"]
        assert "migration.dropped" in reply.ids()
    elif case["name"].endswith("unrelated-duplicates"):
        assert repaired == case["openclaw"]
    else:
        assert repaired == json.loads(ours.read_bytes())


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"enabled": False}, {"enabled": False, "allowWriteControls": True}),
        ({"config": {"allowWriteControls": False}}, {"enabled": True}),
        ({"config": {"allowWriteControls": True, "endpoints": [{}]}}, {"enabled": True}),
    ],
)
def test_a_later_spelling_that_openclaw_passed_over_still_limits(later, expected, ask):
    first = {"enabled": True, "config": {"allowWriteControls": True}}
    saved = {"plugins": {"entries": {"codex-supervisor": first, "Codex-Supervisor": later}}}
    migrated = with_settings({"supervision": {"enabled": True, "allowWriteControls": True}})
    migrated["plugins"]["entries"]["Codex-Supervisor"] = later
    entries = applied(migrated, ask(saved, migrated))["plugins"]["entries"]
    assert [entry["config"] for entry in entries.values()] == [{"supervision": expected}]


@pytest.mark.parametrize("was_on", [True, False])
@pytest.mark.parametrize("written", [False, "off"])
def test_a_plugin_written_as_a_scalar_stays_off(written, was_on, ask):
    saved = {"plugins": {"entries": {"codex-supervisor": {"enabled": was_on}, "codex": written}}}
    codex = {
        "config": {"supervision": {"enabled": was_on}},
        **({"enabled": True} if was_on else {}),
    }
    migrated = {"plugins": {"entries": {"codex": codex}}}
    codex = applied(migrated, ask(saved, migrated))["plugins"]["entries"]["codex"]
    assert codex == {"enabled": False, "config": {"supervision": {"enabled": False}}}


def test_allowing_codex_in_the_legacy_plugins_place_brings_no_tools(ask):
    saved, migrated = (with_settings({"supervision": {"enabled": True}}) for _ in range(2))
    saved["plugins"]["allow"], migrated["plugins"]["allow"] = ["codex-supervisor"], ["codex"]
    codex = applied(migrated, ask(saved, migrated))["plugins"]["entries"]["codex"]
    assert codex == {"enabled": True, "config": {"supervision": {"enabled": False}}}


def test_what_openclaw_leaves_of_the_entry_grants_nothing_in_the_next_run(ask, write_config):
    saved = with_settings({"supervision": {"enabled": True}})
    saved["plugins"]["entries"]["codex-supervisor"] = {"$include": "legacy.json"}
    write_config({"config": {"allowWriteControls": True}}, "legacy.json")
    migrated = with_settings({"supervision": {"enabled": True, "allowWriteControls": True}})
    assert applied(migrated, ask(saved, migrated)) == with_settings(
        {"supervision": {"enabled": True}}
    )


def test_edits_of_one_list_do_not_disturb_each_other(ask):
    others = [f"tool{n}" for n in range(9)]
    config = {"tools": {"deny": ["a", "b", "codex-supervisor", *others, " Codex-Supervisor", "z"]}}
    assert applied(config, ask(config, config))["tools"]["deny"] == [
        "a",
        "b",
        *TOOL_NAMES,
        *others,
        "z",
    ]


def test_settings_that_would_be_discarded_are_repaired_and_no_secret_comes_back(ask):
    def config(value):
        server = {"remoteWorkspaceRoot": " ", "approvalPolicy": "untrusted", "authToken": value}
        return with_settings({"appServer": server}, tools={"deny": [value, "codex-supervisor"]})

    saved = config("${TOKEN}")
    saved["plugins"]["entries"]["codex-supervisor"] = {"config": {"token": "${TOKEN}"}}
    reply = ask(saved, config(SECRET), TOKEN=SECRET)
    assert applied(config(SECRET), reply) == with_settings(
        {"appServer": {"approvalPolicy": "on-request", "authToken": SECRET}},
        tools={"deny": [SECRET, *TOOL_NAMES]},
    )
    assert (reply.ids(), SECRET in reply.output) == (
        ["migration.dropped", "migration.loosened"],
        False,
    )


def test_an_unreadable_file_is_reported_and_the_other_repairs_are_made(ask):
    config = {"tools": {"deny": ["codex-supervisor"]}, "agents": {"$include": "absent.json"}}
    reply = ask(f'{{ token: "{SECRET}', config)
    assert applied(config, reply) == config | {"tools": {"deny": list(TOOL_NAMES)}}
    assert (reply.ids(), SECRET in reply.output) == (["bundle.hook"], False)


@pytest.mark.parametrize(
    "text", ["", "[]", f'{{"{SECRET}', '{"version": 2, "config": {}}', '{"version":1, "config":1}']
)
def test_a_request_that_we_cannot_read_changes_nothing(text, run_doctor):
    reply = run_doctor("bundle", "hook", stdin=text.encode())
    assert (reply.json["edits"], reply.ids(), SECRET in reply.output) == (
        [],
        ["bundle.hook"],
        False,
    )
