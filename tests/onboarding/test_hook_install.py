"""`bundle install` when something stands in its way. Real OpenClaw is in tests/interop."""

import json
import os
import sysconfig

import pytest

from tests.support.cases import LEGACY_ON, snapshot

VALID = """echo '{"valid": true}'"""
LOADED = """echo '{"plugin": {"status": "loaded", "imported": true}}'"""
LEGACY = {"codex-supervisor": {"enabled": True}}


def add_openclaw(machine, validate=VALID, install="true", inspect=LOADED):
    keep = 'cp "$OPENCLAW_CONFIG_PATH" "$HOME/given"; echo {} > "$OPENCLAW_CONFIG_PATH"'
    cases = f"validate) {validate};; install) {keep}; {install};; inspect) {inspect};;"
    machine.add_openclaw(script=f"case $2 in {cases} esac")


def rejects(path):
    return f"""echo '{json.dumps({"valid": False, "issues": [{"path": path, "message": "No"}]})}'"""


def test_one_write_repairs_and_admits_the_hook_and_undo_takes_it_back(machine, run_doctor):
    before = """// mine
{ plugins: { allow: ['codex-supervisor'], entries: { 'codex-supervisor': { enabled: true } } } }"""
    machine.configure(before)
    add_openclaw(machine)
    assert "+" in run_doctor("bundle", "install", "--dry-run").stdout
    assert (machine.config.read_text(), (machine.home / "given").exists()) == (before, False)

    run = run_doctor("bundle", "install", "--json")

    assert (run.exit_code, run.json["files"][0]["hook"]) == (0, "loaded")
    after = machine.config.read_text()
    assert after.startswith("// mine\n{ plugins: { allow: ['codex', 'codex-doctor'], ")
    assert f"{sysconfig.get_path('scripts')}/codex-doctor" in after
    assert "codex-supervisor" not in after + (machine.home / "given").read_text()
    assert run_doctor("bundle", "install", "--json").json["files"][0]["status"] == "unchanged"
    assert run_doctor("undo").exit_code == 0
    assert machine.config.read_text() == before


@pytest.mark.parametrize(
    ("plugins", "openclaw", "check_id"),
    [
        ({"enabled": False}, {}, "hook.switched-off"),
        ({"deny": ["codex-doctor"]}, {}, "hook.switched-off"),
        ({"entries": {"codex-doctor": {"enabled": False}}}, {}, "hook.switched-off"),
        ({"entries": {"codex-doctor": {"config": {"command": "~/gone"}}}}, {}, "hook.not-loaded"),
        ({}, None, "hook.no-host"),
        ({}, {"validate": "echo crashed; exit 1"}, "hook.install-failed"),
        ({}, {"validate": rejects("security.installPolicy.exec")}, "hook.install-failed"),
        ({}, {"install": "echo blocked by policy; exit 1"}, "hook.install-failed"),
        ({}, {"inspect": """echo '{"plugin": {"status": "error"}}'"""}, "hook.not-loaded"),
    ],
)
def test_whatever_fails_leaves_the_config_untouched(
    machine, run_doctor, plugins, openclaw, check_id
):
    policy = {"installPolicy": {"enabled": True, "exec": 1}}
    machine.configure({"plugins": {"entries": LEGACY, **plugins}, "security": policy})
    if openclaw is not None:
        add_openclaw(machine, **openclaw)
    before = snapshot(machine.state, backups=True)
    run = run_doctor("bundle", "install", "--json")
    assert run.ids("error") == [check_id] and run.exit_code
    assert snapshot(machine.state, backups=True) == before


def test_a_running_gateway_is_not_given_the_install(machine, run_doctor, write_config):
    machine.configure(LEGACY_ON)
    add_openclaw(machine)
    write_config({"pid": os.getpid()}, machine.state / "tmp/openclaw/gateway.1.lock")
    assert run_doctor("bundle", "install", "--json").ids() == ["onboard.gateway-running"]
    assert not (machine.home / "given").exists()
