"""The ways from real OpenClaw to us: its doctor, its wizard, and a Gateway on a config of ours."""

import asyncio
import json
import subprocess
import sys
from contextlib import suppress
from urllib.request import urlopen

import pytest

from doctor.bundle.build import build_bundle
from doctor.config.plugins import TOOL_NAMES
from tests.support.codex import eventually, free_port
from tests.support.machine import write_script
from tests.support.openclaw import with_native_codex

pytestmark = pytest.mark.interop

# OpenClaw rejects the retired timeout, which we repair, and the typo, which we do not.
REJECTED = """\
// My own notes.
{
  gateway: { mode: 'local', prot: 1 }, // stays as it is
  plugins: {
    allow: ['codex-supervisor'],
    entries: {
      codex: { config: { appServer: { turnCompletionIdleTimeoutMs: 1000 } } },
      'codex-supervisor': { enabled: true, config: { allowRawTranscripts: true } },
    },
  },
}
"""


@pytest.fixture
def openclaw(tmp_path):
    return with_native_codex(tmp_path)


def doctor(openclaw, *arguments):
    command = [sys.executable, "-m", "doctor", *arguments, "--json"]
    return json.loads(subprocess.run(command, env=openclaw.variables, capture_output=True).stdout)


def test_one_command_installs_the_hook_on_a_config_that_openclaw_rejects(openclaw, tmp_path):
    openclaw.install_plugin()
    openclaw.config.write_text(REJECTED)
    bundle = build_bundle(tmp_path).path
    assert openclaw.run("plugins", "install", bundle, "--force", "--accept-capabilities").returncode
    assert openclaw.config.read_text() == REJECTED

    report = doctor(openclaw, "bundle", "install")

    assert report["files"][0].get("hook") == "loaded", report
    (left,) = (each for each in report["findings"] if each["checkId"].startswith("hook."))
    assert (left["path"], left["line"]) == ("gateway.prot", 3)
    text = openclaw.config.read_text()
    assert text.startswith(REJECTED[: REJECTED.index("allow:")])
    assert "codex-supervisor" not in text

    # A fault that only the hook repairs shows that OpenClaw's doctor now calls us.
    openclaw.config.write_text(text.replace("{", "{ tools: { deny: ['codex-supervisor'] },", 1))
    fixed = openclaw.run("doctor", "--fix", "--non-interactive", timeout=800)
    saved = json.loads(openclaw.config.read_bytes())
    assert saved["tools"]["deny"] == list(TOOL_NAMES), fixed.stdout + fixed.stderr
    assert "codex-supervisor" not in saved["plugins"]["entries"]
    supervision = saved["plugins"]["entries"]["codex"]["config"]["supervision"]
    assert supervision == {"enabled": True, "allowRawTranscripts": True}


def test_the_wizard_does_not_call_us_and_one_line_after_it_enables_supervision(openclaw, tmp_path):
    calls = tmp_path / "calls"
    script = f'echo "$@" >> "{calls}"; exec "{sys.executable}" -m doctor "$@"'
    write_script(tmp_path / "bin/codex-doctor", script)
    openclaw.config.write_text("{}")
    assert doctor(openclaw, "bundle", "install")["files"][0]["hook"] == "loaded"
    calls.write_text("")

    quiet = ("--non-interactive", "--accept-risk", "--skip-health", "--no-install-daemon")
    wizard = openclaw.run("onboard", *quiet, "--auth-choice", "skip", timeout=600)

    assert wizard.returncode == 0, wizard.stdout + wizard.stderr
    assert calls.read_text() == ""
    result = doctor(openclaw, "onboard", "--yes", "--backend-verified")
    assert result["supervision"] == "enabled", result
    assert json.loads(openclaw.run("config", "validate", "--json").stdout)["valid"]


def test_the_gateway_starts_on_a_config_that_onboarding_created(openclaw):
    assert doctor(openclaw, "onboard", "--yes", "--backend-verified")["written"]
    port, log = free_port(), openclaw.home / "gateway.out"
    with openclaw.running(openclaw.command("gateway", "run", "--port", port)) as gateway:
        asyncio.run(eventually(lambda: gateway.poll() is not None or is_healthy(port), 600))
        assert gateway.poll() is None, log.read_text()


def is_healthy(port):
    with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/healthz", timeout=5) as reply:
        return reply.status == 200
