"""The bundle inside real OpenClaw."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from doctor.bundle.build import build_bundle
from doctor.config.plugins import TOOL_NAMES
from doctor.packages.archive import read_package
from tests.support.openclaw import PACKAGE, PEER, OpenClaw
from tests.support.packages import write_folder

pytestmark = pytest.mark.interop

SECRET = "correct-horse-battery"
SCRIPTS = Path(sys.executable).parent
# Calls the hook as OpenClaw does, more than once, with OpenClaw's own SDK behind it.
CALLER = """
import { getHealthCheck } from "openclaw/plugin-sdk/health";
import { normalizeCompatibilityConfig } from "./doctor-contract-api.js";
const cfg = JSON.parse(process.env.CONFIG);
normalizeCompatibilityConfig({ cfg });
const { config, changes } = normalizeCompatibilityConfig({ cfg });
await getHealthCheck("codex-doctor/validate").detect({ cfg });
console.log(JSON.stringify({ deny: config.tools.deny, changes: changes.length }));
"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return build_bundle(tmp_path_factory.mktemp("bundle")).path


def test_openclaw_doctor_saves_our_repairs_and_shows_our_findings(bundle, tmp_path, run_doctor):
    openclaw = OpenClaw(tmp_path / "host")
    openclaw.variables |= {"TOKEN": SECRET, "BIN": str(SCRIPTS), "npm_config_offline": "true"}
    # Without it, OpenClaw puts all of its settings back as they were.
    openclaw.install_plugin()
    installed = openclaw.run("plugins", "install", bundle, "--force", "--accept-capabilities")
    assert installed.returncode == 0, installed.stdout + installed.stderr

    config = json.loads(openclaw.config.read_bytes())
    config["tools"] = {"deny": ["codex-supervisor"]}
    # The list leaves the legacy plugin out. By itself, OpenClaw would switch supervision on.
    config["plugins"]["allow"] = ["codex", "codex-doctor"]
    entries = config["plugins"]["entries"]
    entries["codex-supervisor"] = {"enabled": True, "config": {"allowWriteControls": True, "x": 1}}
    entries["codex"]["config"] = {"appServer": {"remoteWorkspaceRoot": "", "authToken": "${TOKEN}"}}
    entries["codex-doctor"]["config"] = {"command": "${BIN}/codex-doctor"}
    openclaw.config.write_text(json.dumps(config))

    fixed = openclaw.run("doctor", "--fix", "--non-interactive", timeout=600)

    output, saved = fixed.stdout + fixed.stderr, json.loads(openclaw.config.read_bytes())
    assert fixed.returncode == 0, output
    assert saved["tools"]["deny"] == list(TOOL_NAMES)
    assert saved["plugins"]["entries"]["codex"]["config"] == {
        "appServer": {"authToken": "${TOKEN}"},
        "supervision": {"enabled": False, "allowWriteControls": True},
    }
    assert "codex-doctor: tools.deny" in output
    assert "codex-doctor/migration.dropped" in output
    findings = run_doctor("validate", openclaw.config, "--json", env=openclaw.variables).ids()
    assert findings
    assert all(f"codex-doctor/{check_id}" in output for check_id in findings)
    assert "could not be run" not in output
    assert SECRET not in output

    (official,) = openclaw.config.parent.glob("npm/**/node_modules/@openclaw/codex")
    ours = openclaw.config.parent / "extensions/codex-doctor"
    for package in (ours, official, *PACKAGE.glob("openclaw-codex-*.tgz")):
        assert run_doctor("bundle", "verify", package, "--json").ids("error") == []


@pytest.mark.parametrize(
    ("entry", "programs", "outcome"),
    [
        ({"config": {"command": "~/mine"}}, {"mine": f'"{SCRIPTS}/codex-doctor" "$@"'}, "repaired"),
        ({}, {"python3": f'exec "{sys.executable}" "$@"'}, "repaired"),
        ({"enabled": False}, {"codex-doctor": "exit 1"}, "silent"),
        ({}, {}, "(ENOENT)"),
        ({}, {"codex-doctor": "/bin/cat; echo $CONFIG >&2; echo oops; exit 3"}, "(exit code 3)"),
    ],
    ids=["named", "bundled-copy", "disabled", "absent", "broken"],
)
def test_the_hook_finds_us_or_warns_once_and_carries_on(entry, programs, outcome, bundle, tmp_path):
    plugin = write_folder(tmp_path / "plugin", read_package(bundle) | {"call.js": CALLER.encode()})
    (plugin / "node_modules").symlink_to(PACKAGE / "oc/node_modules")
    for name, script in programs.items():
        write_folder(tmp_path, {name: f"#!/bin/sh\n{script}\n".encode()})
        (tmp_path / name).chmod(0o755)
    config = {
        "gateway": {"auth": {"token": SECRET}},
        "tools": {"deny": ["codex-supervisor"]},
        "plugins": {"entries": {"codex-doctor": entry}},
    }

    run = subprocess.run(
        [PEER / "node/bin/node", plugin / "call.js"],
        env={"HOME": str(tmp_path), "PATH": str(tmp_path), "CONFIG": json.dumps(config)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    deny = list(TOOL_NAMES) if outcome == "repaired" else ["codex-supervisor"]
    assert json.loads(run.stdout) == {"deny": deny, "changes": int(outcome == "repaired")}
    assert run.stderr.count("[codex-doctor]") == (outcome not in ("repaired", "silent"))
    assert outcome in ("repaired", "silent") or outcome in run.stderr
    assert SECRET not in run.stderr
