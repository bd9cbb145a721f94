"""The commands that hold a whole config to a made-up release."""

import os
import shutil

import pytest

from doctor.report.text import ONLY_CODEX
from doctor.targets import scratch
from doctor.targets.sandbox import Sandbox
from tests.support.cases import LEGACY_ON
from tests.support.gateway import Account
from tests.support.releases import FIXTURES

RECORDED = FIXTURES / "targets/record-1.json"


def verdict(run):
    (file,) = run.json["files"]
    return run.exit_code, file["status"], file["coverage"]


def test_a_record_names_file_line_and_near_match_through_includes(doctor, write_config, command):
    assert doctor("target", "record", command, "--out", "ci/target.json").exit_code == 0
    write_config('{kitchen: {$include: "part.json5"}}')
    write_config("{\n  seats: 2,\n  lmap: 'dim',\n}", "part.json5")
    run = doctor("preflight", ".", "--target", "ci/target.json", "--json", env={"PATH": ""})
    (finding,) = run.findings()
    assert (finding["source"], finding["line"], finding["path"]) == (
        "part.json5",
        3,
        "kitchen.lmap",
    )
    assert finding["fixHint"].startswith("Did you mean lamp?")
    assert verdict(run) == (1, "blocked", "schema")
    assert run.json["files"][0]["target"] == "2027.1.1"


def test_a_wrapped_config_has_its_own_lines(doctor, write_config):
    text = "kind: ConfigMap\ndata:\n  openclaw.json: |\n    {kitchen: {\n      lamp: 'Dim'}}\n"
    run = doctor("preflight", write_config(text, "map.yaml"), "--target", RECORDED, "--json")
    assert [(f["line"], f["fixHint"]) for f in run.findings()] == [(5, 'Did you mean "dim"?')]


def test_the_targets_codex_plugin_overrules_our_schema(doctor, write_config):
    def findings(**settings):
        config = write_config({"plugins": {"entries": {"codex": {"config": settings}}}})
        return doctor("preflight", config, "--target", RECORDED, "--json").ids("error")

    assert findings(pace="brisk") == []
    assert findings(sessionCatalog={}) == ["target.rejected"]
    assert findings(unheardOf=1) == ["settings.unknown-key"]


def test_what_the_target_cannot_check_is_named(doctor, write_config):
    config = write_config({"plugins": {"entries": {"own": {"config": {"a": 1}}}}})
    run = doctor("preflight", config, "--target", RECORDED, "--json")
    assert (run.exit_code, run.ids()) == (0, ["target.unchecked"])
    text = doctor("preflight", config, "--target", RECORDED).stdout
    assert text.endswith("no problems. Not checked: 1 section.\n")


@pytest.mark.parametrize("target", [(), ("--target", FIXTURES / "targets/codex")])
def test_without_a_release_one_line_says_what_was_left_out(target, doctor, write_config):
    config = write_config({"kitchn": {}})
    assert verdict(doctor("preflight", config, *target, "--json")) == (0, "ready", "codex")
    for output in ("text", "github"):
        run = doctor("preflight", config, *target, "--format", output)
        assert run.stdout.count(ONLY_CODEX) == 1
    assert ONLY_CODEX not in doctor("preflight", config, "--target", RECORDED).stdout


@pytest.mark.parametrize(
    ("config", "by_schema", "rehearsed"),
    [
        ({"kitchen": {"seats": 2}}, "ready", "ready"),
        ({"kitchen": {"seats": 13}}, "ready", "blocked"),
        ({"kitchen": {"lamp": "free text"}}, "blocked", "blocked"),
        ({"galley": {"lamp": "free text"}}, "blocked", "blocked"),
        ({"galley": {"seats": 2}}, "blocked", "repairable"),
        ({"galley": {"seats": 13}}, "blocked", "blocked"),
        (LEGACY_ON, "repairable", "repairable"),
        ({"meta": {"fault": "widen"}, "tools": {"allow": ["read"]}}, "ready", "ready"),
        ({"meta": {"fault": "widen"}, "tools": {"allow": ["a"]}, "galley": {}}, *["blocked"] * 2),
    ],
)
def test_a_rehearsal_gives_the_releases_own_verdict(
    config, by_schema, rehearsed, doctor, write_config, command
):
    path = write_config(config)
    before, arguments = path.read_bytes(), ("preflight", path, "--target", command, "--json")
    assert verdict(doctor(*arguments))[1:] == (by_schema, "schema")
    assert verdict(doctor(*arguments, "--rehearse"))[1:] == (rehearsed, "rehearsal")
    assert path.read_bytes() == before


def test_a_rehearsal_without_a_sandbox_says_so(doctor, write_config, command, monkeypatch):
    monkeypatch.setattr(scratch, "best_sandbox", lambda: Sandbox.NONE)
    config = write_config({"kitchen": {"seats": 77}})
    run = doctor("preflight", config, "--target", command, "--rehearse", "--json")
    assert run.ids() == ["target.no-sandbox"]


@pytest.mark.parametrize("target", [(), ("--target", RECORDED)])
def test_a_rehearsal_needs_a_release_that_can_run(target, doctor, write_config):
    run = doctor("preflight", write_config({}), *target, "--rehearse")
    assert run.exit_code == 2 and "--target openclaw@" in run.stderr


def test_recording_overwrites_only_a_record(doctor, write_config, command):
    config = write_config({"kitchen": {}})
    assert doctor("target", "record", command, "--out", config).exit_code == 2
    assert "kitchen" in config.read_text()
    shutil.copy(RECORDED, "old.json")
    assert doctor("target", "record", command, "--out", "old.json", "--json").json["ok"]


def test_a_record_is_named_when_its_report_is_lost(command, user, tmp_path):
    account = Account(tmp_path)
    account.variables["PATH"] = user.variables["PATH"]
    said = account.lost_output("target", "record", command, "--out", "target.json")
    assert "target.json was written." in said


def test_the_bare_command_uses_the_installed_release(doctor, write_config, command, user, tmp_path):
    path = os.pathsep.join([str(command.parent), user.variables["PATH"]])
    variables = {"PATH": path, "CODEX_DOCTOR_CACHE": tmp_path / "cache"}
    arguments = ("--config", write_config({"kitchn": {}}), "--only", "target", "--json")
    assert verdict(doctor(*arguments, "--no-probes", env=variables)) == (0, "checked", "codex")
    assert verdict(doctor(*arguments, env=variables)) == (1, "checked", "schema")
    assert verdict(doctor(*arguments, "--no-probes", env=variables)) == (1, "checked", "schema")


def test_an_installed_openclaw_that_cannot_be_used_is_named(doctor, write_config):
    program = write_config("#!/bin/sh\nexit 1\n", "bin/openclaw")
    program.chmod(0o755)
    arguments = ("--config", write_config({}), "--only", "target", "--json")
    run = doctor(*arguments, env={"PATH": program.parent})
    assert (verdict(run), run.ids()) == ((0, "checked", "codex"), ["target.unavailable"])
