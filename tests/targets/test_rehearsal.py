import base64
import copy
import json
from dataclasses import replace

import pytest

from doctor.targets.problems import TargetError
from doctor.targets.residue import without_residue
from doctor.targets.sandbox import Sandbox, works
from doctor.targets.scratch import Seal
from doctor.targets.stand_ins import StandIns
from doctor.targets.state_database import moved_to_state
from doctor.targets.verdict import key_path
from tests.support.releases import noting

MARKER = {"meta": {"migrations": {"kitchen": True}}}
SECRETS = {
    "galley": {"doorCode": "hunter2", "menu": "https://me:hunter3@example.test/a?k=hunter4"},
    "env": {"PLAIN": "hunter5", "MIXED": "hunter6 ${PROVIDER_KEY}"},
    "mcp": {"servers": {"a": {"args": ["-phunter7"], "headers": {"X-Own": "hunter8"}}}},
    "plugins": {"entries": {"own": {"config": {"anything": "hunter9", "pin": 902211}}}},
    "skills": {
        "note": "log in with hunter10",
        "flags": ["--api-key", "hunter11", "--token=hunter12"],
        "webhookUrl": "https://example.test/hunter13",
        "sk-hunter14hunter14hunter14": "123e4567-e89b-42d3-a456-426614174000",
        "lookalike": "5ea1ed000000f",
    },
}


def test_a_migration_comes_back_without_the_traces_of_its_run(rehearser):
    config = {"galley": {"seats": 4, "sink": "steel"}, "plugins": {"load": {"paths": ["/none"]}}}
    untouched = copy.deepcopy(config)
    rehearsal = rehearser.doctor(config, {})
    assert rehearsal.value == {"kitchen": {"seats": 4}, "plugins": config["plugins"], **MARKER}
    assert rehearser.validate(rehearsal.value, {}).unchecked == [("plugins", "load", "paths", 0)]
    assert config == untouched


def test_a_current_config_comes_back_as_it_was(rehearser):
    config = {"meta": {"lastTouchedVersion": "1.0.0"}, "kitchen": {"seats": 1}}
    assert rehearser.doctor(config, {}).value == config


def test_the_release_sees_no_secret_and_each_comes_back(rehearser, user):
    value = rehearser.doctor({**SECRETS, "meta": {"tell": True}}, user.variables).value
    seen = base64.b64decode(value.pop("meta")["seen"]).decode()
    assert "doorCode" in seen
    cached = "".join(path.read_text() for path in user.user_home.glob(".cache/**/rehearsals/*"))
    for secret in ("hunter", "from-the-shell", "902211", "123e4567"):
        assert secret not in seen + cached
    value["galley"] = value.pop("kitchen")
    assert value == SECRETS


def test_what_migrations_read_is_not_hidden(record):
    config = {
        "kitchen": {"lamp": "dim", "doorCode": {"source": "env", "provider": "a", "id": "CODE"}},
        "models": {"baseUrl": "https://example.test/v1", "primary": "openai-codex/gpt-5.5"},
        "gateway": {"token": "${A_LONG_NAME_WITH_A1B2C3D4E5F6G7H8}", "maxTokens": 100},
    }
    assert StandIns(record).hide(config) == config


def test_a_variable_is_passed_on_only_if_it_is_one_of_the_settings_choices(record):
    config = {"kitchen": {"lamp": "${LAMP}", "doorCode": "${CODE}", "menu": "${MENU}${UNSET}"}}
    stand_ins = StandIns(record)
    given = stand_ins.variables(config, {"LAMP": "dim", "CODE": "1234", "MENU": "https://a.test"})
    assert given.pop("LAMP") == "dim"
    assert given["MENU"].startswith("https://")
    assert stand_ins.restore(given) == {"CODE": "${CODE}", "MENU": "${MENU}"}


def test_of_openclaws_own_variables_only_a_settings_choice_is_passed_on(record):
    config = {"kitchen": {"lamp": "${OPENCLAW_A}", "menu": "${OPENCLAW_B}${OPENCLAW_C}"}}
    known = {"OPENCLAW_A": "dim", "OPENCLAW_B": "true", "OPENCLAW_C": "/srv"}
    assert StandIns(record).variables(config, known) == {"OPENCLAW_A": "dim"}


@pytest.mark.parametrize("value", ["https://a.test", "/srv/menus", "plain"])
def test_a_variable_keeps_its_shape_and_comes_back_from_within_a_text(value, record):
    stand_ins = StandIns(record)
    given = stand_ins.variables({"kitchen": {"menu": "${MENU}/v1"}}, {"MENU": value})["MENU"]
    assert given.startswith("/") == value.startswith("/") and value not in given
    assert stand_ins.restore(f"{given}/v1") == "${MENU}/v1"


def test_a_secret_providers_command_is_judged_by_its_file_on_this_machine(rehearser, tmp_path):
    def judged():
        config = {"secrets": {"providers": {"vault": {"command": "${BIN}/vault"}}}}
        verdict = rehearser.validate(config, {"BIN": str(tmp_path)})
        return [reason.message for reason in verdict.reasons], verdict.unchecked

    assert judged() == ([], [("secrets", "providers", "vault", "command")])
    (tmp_path / "vault").touch(0o700)
    assert judged() == ([], [])
    (tmp_path / "vault").chmod(0o777)
    assert judged() == (["Too open: /BIN/vault"], [])


def test_an_unchanged_config_runs_nothing_again_even_with_a_new_secret(rehearser):
    steps = []
    for code in ("first", "other"):
        value = (
            replace(rehearser, progress=noting(steps))
            .doctor({"galley": {"doorCode": code}}, {})
            .value
        )
        assert value["kitchen"] == {"doorCode": code}
    assert len(steps) == 1


@pytest.mark.parametrize("sandbox", Sandbox)
def test_no_path_that_the_config_names_is_made(sandbox, rehearser, tmp_path):
    if not works(sandbox):
        pytest.skip(f"{sandbox} does not work here")
    for pantry in (str(tmp_path / "pantry"), f"{'../' * 9}{tmp_path}/pantry"):
        config = {"kitchen": {"pantry": pantry}}
        assert replace(rehearser, seal=Seal(sandbox)).doctor(config, {}).value == config
    assert list(tmp_path.iterdir()) == []


def test_a_hang_ends_and_says_so(rehearser):
    with pytest.raises(TargetError, match=r"within 0\.5 s"):
        replace(rehearser, seal=Seal(timeout=0.5)).doctor({"meta": {"fault": "hang"}}, {})


def test_a_dotted_path_is_split_at_the_configs_own_keys():
    config = {"m": {"a/b-5.5": {"x": [0]}}, "agents": {"list": [{"id": "ops"}]}}
    assert key_path("m.a/b-5.5.x[0]", config) == ("m", "a/b-5.5", "x", 0)
    assert key_path("agents.entries.ops.tools", config) == ("agents", "list", 0, "tools")


def test_what_describes_the_scratch_machine_is_left_out():
    before = {
        "skills": {"entries": {"off": {"enabled": False}, "on": {"enabled": True}}},
        "plugins": {"allow": ["a"]},
        "channels": {"pigeon": {}},
    }
    after = {
        "skills": {"entries": {name: {"enabled": False} for name in ("off", "on", "new")}},
        "plugins": {"allow": ["a", "b", "pigeon"], "entries": {"b": {"enabled": True}}},
        "channels": {"pigeon": {"enabled": True}},
        "agents": {"entries": {"main": {}}},
        "gateway": {"auth": {"mode": "token", "token": "generated"}},
        **MARKER,
    }
    assert without_residue(before, after) == before


def test_a_renamed_plugin_keeps_its_switch():
    before, after = (
        {"plugins": {"allow": [name], "entries": {name: {"enabled": True}}}} for name in "ab"
    )
    assert without_residue(before, json.loads(json.dumps(after))) == after


def test_a_login_keeps_the_id_that_the_credential_store_has():
    def config(name):
        auth = {"profiles": {name: {"provider": "openai"}}, "order": {"openai": [name]}}
        return {"auth": auth, "agents": {"defaults": {"model": f"openai/gpt-5.5@{name}"}}}

    before = config("openai-codex:me@example.test")
    for renamed in ("openai:me@example.test", "openai:chatgpt-me@example.test"):
        assert without_residue(before, config(renamed)) == before


def test_only_what_the_database_has_counts_as_stored():
    installs = {"x": {"spec": "x@1", "note": "left out"}}
    before = {"a": {"old": "/s", "store": "/s"}, "c": {"store": "/s"}}
    before |= {"hooks": {"on": True, "installs": installs}}
    state = {"a.store": "/s", "hooks.installs": {"x": {"spec": "x@1"}}}
    after = {"b": {"new": "/s"}, "hooks": {"on": True}}
    assert moved_to_state(before, after, state) == [("a", "store"), ("hooks", "installs")]
