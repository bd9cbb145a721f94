"""A migration grants nothing that the old config did not, however the access would come about."""

import json

import pytest

from tests.support.cases import snapshot

LEGACY = "codex-supervisor"
RUNNING = {"enabled": True, "config": {"allowWriteControls": True}}
SUPERVISING = {"config": {"supervision": {"enabled": True}}}


def config(entries, **plugins):
    return {"plugins": {"entries": entries, **plugins}}


@pytest.fixture
def migrate(run_doctor, write_config):
    def run(content, **env):
        path = write_config(content)
        result = run_doctor("migrate", path, "--json", env=env)
        return result, json.loads(path.read_bytes())

    return run


@pytest.mark.parametrize(
    "tools",
    [
        {"allow": ["exec", "codex"]},
        {"profile": "coding", "alsoAllow": ["codex"]},
        {"allow": ["codex", "codex_sessions_list"]},
    ],
)
def test_a_policy_that_allows_codex_does_not_gain_the_five_tools(tools, migrate):
    before = {**config({LEGACY: RUNNING}), "agents": {"list": [{"id": "a", "tools": tools}]}}
    run, after = migrate(before)
    assert (run.exit_code, run.ids(), after) == (1, ["migration.would-widen"], before)


@pytest.mark.parametrize(
    "tools",
    [
        {"allow": ["codex", LEGACY]},
        {"allow": ["codex"], "deny": [LEGACY]},
        {"allow": ["codex", "codex_*"]},
        {"alsoAllow": ["codex"]},
    ],
)
def test_a_policy_that_already_decides_on_the_five_tools_migrates(tools, migrate):
    run, _ = migrate({**config({LEGACY: RUNNING}), "tools": tools})
    assert (run.exit_code, run.json["files"][0]["written"]) == (0, True)


@pytest.mark.parametrize(
    ("before", "check_id"),
    [
        ({**config({LEGACY: RUNNING}), "tools": {"deny": ["codex"]}}, "migration.tools-denied"),
        (config({LEGACY: {}}, allow=[LEGACY]), "migration.now-in-effect"),
        (
            {**config({LEGACY: {}, "codex": SUPERVISING}), "tools": {"allow": [LEGACY]}},
            "migration.now-in-effect",
        ),
        (config({"codex": SUPERVISING}, deny=[LEGACY]), "migration.denial-idle"),
    ],
)
def test_a_list_whose_effect_changes_is_pointed_out(before, check_id, migrate):
    assert check_id in migrate(before)[0].ids("warning")


@pytest.mark.parametrize("key", ["allow", "deny"])
@pytest.mark.parametrize("env", [{}, {"NAME": LEGACY}])
def test_a_list_that_a_variable_decides_is_not_guessed_at(key, env, migrate):
    before = config({LEGACY: RUNNING}, **{key: ["${NAME}"]})
    run, after = migrate(before, **env)
    assert (run.ids(), after) == (["migration.variable-list"], before)


def test_settings_go_to_the_spelling_of_codex_that_counts(migrate):
    _, after = migrate(config({"CODEX": {}, "codex": {"config": {}}, LEGACY: {"enabled": True}}))
    assert after == config({"CODEX": {"enabled": True}, "codex": SUPERVISING})


def supervision_in(after):
    return after["plugins"]["entries"]["codex"]["config"]["supervision"]


LAB = {"id": "lab", "transport": "websocket", "url": "unix:///srv/lab.sock"}
PROD = {**LAB, "url": "unix:///srv/prod.sock"}


@pytest.mark.parametrize(
    ("legacy", "settings", "is_carried"),
    [
        ([LAB], {"supervision": {"endpoints": [PROD]}}, False),
        ([LAB], {"supervision": {"endpoints": [LAB, {**PROD, "id": "prod"}]}}, False),
        ([], {"supervision": {"endpoints": [PROD]}}, False),
        ([], {"appServer": {"transport": "websocket", "url": "ws://127.0.0.1:9"}}, False),
        ([LAB, {**PROD, "id": "b"}], {"supervision": {"endpoints": [{**LAB, "id": "c"}]}}, True),
        ([], {"supervision": {"endpoints": []}}, True),
    ],
)
def test_a_policy_is_carried_only_to_servers_it_was_granted_for(
    legacy, settings, is_carried, migrate
):
    entry = {"enabled": True, "config": {"allowWriteControls": True, "endpoints": legacy}}
    run, after = migrate(config({LEGACY: entry, "codex": {"config": settings}}))
    assert ("allowWriteControls" in supervision_in(after)) is is_carried
    assert ("migration.other-endpoints" in run.ids()) is not is_carried


def test_a_policy_written_at_the_destination_wins_and_its_new_reach_is_named(migrate):
    own = {"supervision": {"enabled": True, "allowWriteControls": True}}
    entry = {"enabled": True, "config": {"endpoints": [PROD]}}
    run, after = migrate(config({LEGACY: entry, "codex": {"config": own}}))
    assert supervision_in(after) == {**own["supervision"], "endpoints": [PROD]}
    assert run.ids("warning") == ["migration.policy-activated"]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"enabled": False}, {"enabled": False, "allowWriteControls": True}),
        ({"enabled": "no", "config": {}}, {"enabled": True}),
        ({}, {"enabled": True, "allowWriteControls": True}),
    ],
)
def test_spellings_of_the_legacy_id_count_as_openclaw_loaded_them(later, expected, migrate):
    _, after = migrate(config({LEGACY: RUNNING, "Codex-Supervisor": later}))
    assert list(after["plugins"]["entries"]) == ["codex"]
    assert supervision_in(after) == expected


class TestSharedFiles:
    @pytest.fixture
    def fleet(self, write_config):
        def write(**production):
            write_config(config({LEGACY: RUNNING}), "fleet/shared.json")
            write_config({"$include": "shared.json"}, "fleet/dev.json")
            return write_config({"$include": "shared.json", **production}, "fleet/prod.json").parent

        return write

    @pytest.mark.parametrize(
        "plugins",
        [
            {"deny": [LEGACY]},
            {"entries": {LEGACY: {"enabled": False}}},
            {"entries": {LEGACY: {"config": {"allowWriteControls": False}}}},
        ],
    )
    @pytest.mark.parametrize(
        "names",
        [
            ["."],
            ["dev.json"],
            ["prod.json"],
            ["shared.json"],
            ["shared.json", "dev.json", "prod.json"],
        ],
    )
    def test_configs_that_need_different_edits_get_none(self, plugins, names, fleet, run_doctor):
        folder = fleet(plugins=plugins)
        before = snapshot(folder)
        run = run_doctor("migrate", *(folder / name for name in names), "--json")
        assert (run.exit_code, snapshot(folder)) == (1, before)
        assert "migration.shared-conflict" in run.ids()

    def test_a_part_of_a_broken_config_is_not_migrated_alone(self, write_config, run_doctor):
        part = write_config(config({LEGACY: RUNNING}), "fleet/parts/plugins.json")
        write_config('{ $include: "parts/plugins.json" oops }', "fleet/openclaw.json")
        before = part.read_bytes()
        run = run_doctor("migrate", "fleet", "--json")
        assert (run.ids(), part.read_bytes()) == (["file.syntax"], before)

    def test_configs_that_agree_are_all_migrated(self, fleet, run_doctor):
        folder = fleet(tools={"deny": [LEGACY]})
        run = run_doctor("migrate", *sorted(folder.iterdir()), "--json")
        assert [each["status"] for each in run.json["files"]] == ["written", "written", "skipped"]
        assert "migration.shared-file" not in run.ids()
        assert run_doctor("validate", folder, "--json").ids() == []

    def test_a_config_that_was_not_named_is_pointed_out(self, fleet, run_doctor):
        run = run_doctor("migrate", fleet(tools={"deny": [LEGACY]}) / "dev.json", "--json")
        assert "prod.json" in run.findings("migration.shared-file")[0]["message"]
