"""Every condition of onboarding, one to a row."""

import json
import os
import pty
import subprocess
import sys

import pytest

from doctor.bundle import installed
from doctor.config.plugins import TOOL_NAMES
from doctor.onboarding import flow
from doctor.onboarding.results import Reason
from tests.support.cases import LEGACY_ON, snapshot, with_settings

ON = {"enabled": True, "config": {"supervision": {"enabled": True}}}
GO = ("--yes", "--backend-verified")
# As the real one does, this rewrites the config that it is given.
INSTALLS = """
echo "$@" > "$HOME/arguments"
cp "$OPENCLAW_CONFIG_PATH" "$HOME/given"
echo '{}' > "$OPENCLAW_CONFIG_PATH"
"""
FAILS = """echo '{}' > "$OPENCLAW_CONFIG_PATH"; exit 1"""


def plugins(**section):
    return {"plugins": section}


def entries(**named):
    return plugins(entries={name.replace("_", "-"): entry for name, entry in named.items()})


def without_codex(machine, monkeypatch):
    (machine.bin / "codex").unlink()


def broken_runtime(machine, monkeypatch):
    monkeypatch.setattr(flow, "verify_installed", installed.verify_installed)
    monkeypatch.setitem(sys.modules, "codex_cli_bin", None)


def openclaw(script, plugin=None):
    def prepare(machine, monkeypatch):
        machine.add_openclaw(script=script)
        if plugin is not None:
            machine.add_plugin(**plugin)

    return prepare


def gateway(pid):
    def prepare(machine, monkeypatch):
        machine.add_openclaw(script="true")
        lock = machine.state / "tmp/openclaw-1000/gateway.state.lock"
        lock.parent.mkdir(parents=True)
        lock.write_text(json.dumps({"pid": pid, "port": 1}))

    return prepare


def read_only(machine, monkeypatch):
    machine.config.chmod(0o444)


def managed(machine, monkeypatch):
    os.environ["OPENCLAW_NIX_MODE"] = "1"


def shared_part(machine, monkeypatch):
    (machine.state / "part.json5").write_text("{ entries: {} }")
    (machine.state / "other.json").write_text(machine.config.read_text())


def no_room_for_files(machine, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(machine.home / "absent"))


def row(name, reason, config=None, prepare=None, flags=GO):
    return pytest.param(reason, {} if config is None else config, prepare, flags, id=name)


CONDITIONS = [
    row("empty config", "checks-passed"),
    row("allowed", "checks-passed", plugins(allow=["codex"], deny=["other"])),
    row("empty allow list", "checks-passed", plugins(allow=[])),
    row("plugin on", "checks-passed", entries(codex={"enabled": True})),
    row("legacy on", "checks-passed", LEGACY_ON),
    row("plugin present", "checks-passed", prepare=openclaw("exit 1", {})),
    row("plugin installs", "checks-passed", prepare=openclaw("true")),
    row("gateway has ended", "checks-passed", prepare=gateway(2**22 + 1)),
    row("done", "already-enabled", entries(codex=ON), without_codex, ()),
    row("done but for the plugin", "already-enabled", entries(codex=ON), openclaw("true")),
    row("syntax error", "config-invalid", "{ plugins: "),
    row("unknown key", "config-invalid", with_settings({"supervison": {}})),
    row("scalar supervision", "config-invalid", with_settings({"supervision": False})),
    row("scalar entry", "config-invalid", entries(codex=False)),
    row("quoted false", "config-invalid", with_settings({"supervision": {"enabled": "false"}})),
    row("all plugins off", "plugins-disabled", plugins(enabled=False)),
    row("plugin off", "plugin-disabled", entries(codex={"enabled": False})),
    row("plugin off, other spelling", "plugin-disabled", entries(Codex={"enabled": False})),
    row("plugin off, supervision on", "plugin-disabled", entries(codex={**ON, "enabled": False})),
    row("denied", "plugin-denied", plugins(deny=[" CODEX "])),
    row("legacy id denied", "plugin-denied", plugins(deny=["codex-supervisor"])),
    row("not allowed", "plugin-not-allowed", plugins(allow=["other"])),
    row("switched off", "supervision-disabled", with_settings({"supervision": {"enabled": False}})),
    row("legacy off", "supervision-disabled", entries(codex_supervisor={"enabled": False})),
    row("no codex", "no-native-codex", LEGACY_ON, without_codex),
    row("backend fails", "backend-failed", LEGACY_ON, flags=("--yes", "--backend", "codex")),
    row("runtime broken", "runtime-failed", LEGACY_ON, broken_runtime),
    row("no terminal", "not-confirmed", LEGACY_ON, openclaw(INSTALLS), ("--backend-verified",)),
    row("install fails", "install-failed", LEGACY_ON, openclaw(FAILS)),
    row("plugin broken", "install-failed", LEGACY_ON, openclaw("true", {"codex": None})),
    row("gateway runs", "install-failed", LEGACY_ON, gateway(os.getpid())),
    row("read-only file", "write-failed", LEGACY_ON, read_only),
    row("managed config", "write-failed", LEGACY_ON, managed),
    row("shared include", "write-failed", plugins(**{"$include": "part.json5"}), shared_part),
    row("no temporary folder", "system-error", LEGACY_ON, no_room_for_files),
]  # fmt: skip


@pytest.mark.parametrize(("reason", "config", "prepare", "flags"), CONDITIONS)
def test_condition(machine, onboard, run_doctor, monkeypatch, reason, config, prepare, flags):
    machine.configure(config)
    if prepare:
        prepare(machine, monkeypatch)
    before = snapshot(machine.home, backups=True)

    run = onboard(*flags)

    assert (run.json["reason"], run.exit_code) == (reason, 0)
    outcome = {"checks-passed": "enabled", "already-enabled": reason}.get(reason, "skipped")
    assert run.json["supervision"] == outcome
    if outcome == "enabled":
        effect = run_doctor("explain", "--json").json
        assert effect["tools"]
        assert not (effect["allowRawTranscripts"] or effect["allowWriteControls"])
        assert "homeScope" not in machine.config.read_text()
        assert run_doctor("validate").exit_code == 0
        assert run_doctor("undo").exit_code == 0
    else:
        assert onboard(*flags, "--strict").exit_code == (outcome == "skipped")
    assert snapshot(machine.home, backups=True) == before


def test_the_table_has_a_row_for_every_reason():
    assert {each.values[0] for each in CONDITIONS} == set(Reason)


def test_a_missing_config_is_created_privately_and_undo_removes_it(machine, onboard, run_doctor):
    assert onboard(*GO).json["written"]
    expected = {"gateway": {"mode": "local", "bind": "loopback"}, **entries(codex=ON)}
    assert json.loads(machine.config.read_text()) == expected
    assert machine.config.stat().st_mode & 0o777 == 0o600
    assert onboard(*GO).json["supervision"] == "already-enabled"
    assert run_doctor("undo").exit_code == 0
    assert not machine.config.exists()


@pytest.mark.parametrize(
    ("name", "errors"),
    [("-", []), ("new.yaml", ["file.unreadable"]), ("new.toml", ["file.unreadable"])],
)
def test_only_a_file_that_openclaw_can_read_is_created(machine, onboard, monkeypatch, name, errors):
    monkeypatch.chdir(machine.home)
    before = snapshot(machine.home, backups=True)
    run = onboard(*GO, "--config", name)
    assert (run.json["reason"], run.ids("error")) == ("config-invalid", errors)
    assert snapshot(machine.home, backups=True) == before


def test_the_installer_gets_a_copy_and_our_edit_keeps_every_byte(machine, onboard):
    head = "\ufeff// mine\r\n{\r\n\tsecurity: { installPolicy: 'x' }, // stays\r\n"
    machine.configure(head + "}\r\n")
    machine.add_openclaw(script=INSTALLS)

    assert onboard(*GO).json["probes"][-1]["summary"] == "installed @openclaw/codex"

    assert (machine.home / "arguments").read_text() == "plugins install @openclaw/codex\n"
    given = json.loads((machine.home / "given").read_text())
    assert given == {"security": {"installPolicy": "x"}, "plugins": {"entries": {}}}
    assert machine.config.read_bytes().decode().startswith(head + "\tplugins: {\r\n\t\tentries")


def test_a_plugin_that_openclaw_fetched_as_it_started_counts_as_installed(machine, onboard):
    machine.add_plugin()
    (machine.state / "npm").rename(machine.home / "fetched")
    machine.add_openclaw(script="mv ~/fetched ~/.openclaw/npm; echo plugin already exists; exit 1")
    assert onboard(*GO).json["supervision"] == "enabled"


def test_a_plugin_that_arrives_broken_is_not_enabled(machine, onboard):
    machine.configure("{}")
    machine.add_plugin(codex=None)
    (machine.state / "npm").rename(machine.home / "fetched")
    machine.add_openclaw(script="mv ~/fetched ~/.openclaw/npm")
    run = onboard(*GO)
    assert (run.json["reason"], run.ids("error")) == ("install-failed", ["package.codex-missing"])
    assert machine.config.read_text() == "{}"


def test_a_tool_policy_that_denies_the_legacy_id_goes_on_denying(machine, onboard):
    machine.configure({"tools": {"deny": ["codex-supervisor"]}})
    assert onboard(*GO).json["written"]
    assert json.loads(machine.config.read_text())["tools"]["deny"] == list(TOOL_NAMES)


def test_nothing_is_installed_for_a_config_that_cannot_be_written(machine, onboard):
    machine.configure({})
    machine.add_openclaw(script=INSTALLS)
    assert onboard(*GO, env={"OPENCLAW_CONFIG_READONLY": 1}).json["diff"]
    assert not (machine.home / "arguments").exists()


def test_an_edit_made_meanwhile_is_not_overwritten(machine, onboard):
    machine.configure({})
    machine.add_openclaw(script=f"echo '{{ new: 1 }}' > '{machine.config}'")
    assert onboard(*GO).json["reason"] == "write-failed"
    assert machine.config.read_text() == "{ new: 1 }\n"


@pytest.mark.parametrize("token", ["${MINE}", "team-${MINE}"])
def test_the_installers_complaint_is_passed_on_without_secrets(machine, onboard, token):
    machine.configure({"gateway": {"auth": {"token": token}}})
    machine.add_openclaw(script='echo "blocked by policy ($MINE)"; exit 1')
    run = onboard(*GO, env={"MINE": "hunter2"})
    assert "blocked by policy (***)" in run.findings("onboard.install-failed")[0]["message"]


def test_a_policy_that_was_waiting_is_pointed_out(machine, onboard):
    machine.configure(with_settings({"supervision": {"allowWriteControls": True}}))
    (finding,) = onboard(*GO).findings("onboard.policy-takes-effect", "warning")
    assert finding["path"].endswith("allowWriteControls")


@pytest.mark.parametrize(("answer", "is_written"), [("Y\n", True), ("\n", False)])
def test_a_terminal_is_shown_the_diff_and_asked(machine, answer, is_written):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer.encode())
    command = [sys.executable, "-m", "doctor", "onboard", "--backend-verified"]
    run = subprocess.run(command, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert run.stdout.index('+  "plugins"') < run.stdout.index("[y/N]")
    assert (run.returncode, machine.config.exists()) == (0, is_written)
