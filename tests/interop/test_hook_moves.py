"""Values that the engine moves, carried by the real JavaScript hook."""

import json
import subprocess
import sys
from pathlib import Path

import pyjson5
import pytest

from doctor.bundle.build import build_bundle
from doctor.packages.archive import read_package
from tests.support.cases import FIXTURES
from tests.support.machine import write_script
from tests.support.openclaw import PACKAGE, PEER, OpenClaw
from tests.support.packages import write_folder

pytestmark = pytest.mark.interop

SECRET = "correct-horse-battery"
CALLER = b"""
import { normalizeCompatibilityConfig } from "./doctor-contract-api.js";
console.log(JSON.stringify(normalizeCompatibilityConfig({ cfg: JSON.parse(process.argv[2]) })));
"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return build_bundle(tmp_path_factory.mktemp("bundle")).path


def test_the_hook_makes_a_release_that_is_only_data(bundle, tmp_path):
    plugin = write_folder(tmp_path / "plugin", read_package(bundle) | {"call.js": CALLER})
    (plugin / "node_modules").symlink_to(PACKAGE / "oc/node_modules")
    write_script(
        tmp_path / "codex-doctor", f'exec "{sys.executable}" -m tests.support.made_up_release "$@"'
    )
    before, after = (
        pyjson5.loads((FIXTURES / "made-up-release" / each / "openclaw.json").read_text())
        for each in ("before", "after")
    )

    run = subprocess.run(
        [PEER / "node/bin/node", plugin / "call.js", json.dumps(before)],
        env={"HOME": str(tmp_path), "PATH": str(tmp_path)},
        cwd=FIXTURES.parent,
        capture_output=True,
        text=True,
    )

    assert (json.loads(run.stdout)["config"], run.stderr) == (after, "")


def test_openclaw_saves_what_we_move_and_the_runtime_that_it_drops(bundle, tmp_path):
    openclaw = OpenClaw(tmp_path / "host")
    openclaw.variables |= {"TOKEN": SECRET, "npm_config_offline": "true"}
    installed = openclaw.run("plugins", "install", bundle, "--force", "--accept-capabilities")
    assert installed.returncode == 0, installed.stdout + installed.stderr
    config = json.loads(openclaw.config.read_bytes())
    command = str(Path(sys.executable).parent / "codex-doctor")
    config["plugins"]["entries"]["codex-doctor"]["config"] = {"command": command}
    # OpenClaw's own doctor leaves this provider where it is, and drops the runtime.
    provider = {"baseUrl": "http://127.0.0.1:9/v1", "apiKey": "${TOKEN}", "models": []}
    config["models"] = {"providers": {"codex-cli": provider}}
    defaults = {"model": "openai/gpt-5.5", "embeddedHarness": {"runtime": "pi"}}
    config["agents"] = {"defaults": defaults}
    openclaw.config.write_text(json.dumps(config))

    fixed = openclaw.run("doctor", "--fix", "--non-interactive", timeout=800)

    output, saved = fixed.stdout + fixed.stderr, json.loads(openclaw.config.read_bytes())
    assert fixed.returncode == 0, output
    assert saved["models"]["providers"] == {"openai": provider}
    assert "codex-doctor: models.providers.codex-cli" in output
    pinned = saved["agents"]["defaults"]["models"]["openai/gpt-5.5"]
    assert pinned == {"agentRuntime": {"id": "openclaw"}}
    assert SECRET not in output + json.dumps(saved)
