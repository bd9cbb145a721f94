"""Onboarding and the probes beside real OpenClaw, which installs from npm's cache."""

import asyncio
import json
import subprocess
import sys

import pytest

from doctor.config.environment import Environment
from doctor.onboarding.installing import check_installable
from doctor.runtime.app_server.launch import managed_binary
from tests.support.codex import empty_home, eventually
from tests.support.machine import write_script
from tests.support.mock_provider import MockProvider
from tests.support.openclaw import PACKAGE, OpenClaw, has_loopback_only

pytestmark = pytest.mark.interop

BEFORE = """\
// My own notes.
{
  gateway: { mode: 'local' }, // stays as it is
  plugins: {
    entries: {
      'codex-supervisor': { enabled: true },
    },
  },
}
"""


@pytest.fixture
def openclaw(tmp_path):
    assert has_loopback_only(), "Run this through `make interop`."
    openclaw = OpenClaw(tmp_path / "home")
    native = write_script(tmp_path / "bin/codex", f'exec "{managed_binary()}" "$@"')
    openclaw.variables |= {
        "PATH": f"{native.parent}:{openclaw.variables['PATH']}",
        "npm_config_cache": str(PACKAGE / "npm-cache"),
        "npm_config_offline": "true",
    }
    openclaw.config.write_text(BEFORE)
    with MockProvider() as provider:
        empty_home(openclaw.home / ".codex", provider.base_url)
        yield openclaw


def doctor(openclaw, *arguments):
    command = [sys.executable, "-m", "doctor", *arguments]
    run = subprocess.run(command, env=openclaw.variables, capture_output=True, text=True)
    assert not run.stderr
    return json.loads(run.stdout) if "--json" in arguments else run.returncode


def test_the_plugin_is_installed_and_the_config_keeps_its_comments(openclaw):
    result = doctor(openclaw, "onboard", "--yes", "--json")

    assert result["supervision"] == "enabled", result
    assert result["probes"][-1]["summary"] == "installed @openclaw/codex"
    after = openclaw.config.read_text()
    assert after.startswith(BEFORE[: BEFORE.index("'codex-supervisor'")])
    assert "meta" not in after
    assert not list(openclaw.config.parent.glob("*.bak*"))

    plugin = json.loads(openclaw.run("plugins", "inspect", "codex", "--json").stdout)["plugin"]
    assert (plugin["explicitlyEnabled"], plugin["trustedOfficialInstall"]) == (True, True)
    assert "pending" not in openclaw.run("config", "validate").stderr
    _, line = doctor(openclaw, "--only", "package", "--json")["probes"]
    assert line["status"] == "ok"
    assert line["summary"] == f"@openclaw/codex {plugin['version']} in OpenClaw 2026.9.5"
    assert doctor(openclaw, "onboard", "--json")["supervision"] == "already-enabled"
    assert doctor(openclaw, "undo") == 0
    assert openclaw.config.read_text() == BEFORE

    # A Gateway would do the next install itself, so it must be noticed.
    (openclaw.home / ".installed").touch()
    environment = Environment(openclaw.variables, openclaw.home)
    assert not check_installable(environment).findings
    with openclaw.gateway():
        asyncio.run(eventually(lambda: check_installable(environment).findings, timeout=300))


def test_a_failed_install_leaves_the_config_untouched(openclaw, tmp_path):
    openclaw.variables["npm_config_cache"] = str(tmp_path / "empty-cache")

    result = doctor(openclaw, "onboard", "--yes", "--json")

    assert (result["supervision"], result["reason"]) == ("skipped", "install-failed")
    assert "npm" in result["findings"][-1]["message"]
    assert openclaw.config.read_text() == BEFORE


def test_a_value_that_codex_rejects_is_reported(openclaw):
    """On its defaults Codex calls home, so this runs only where there is no way out."""
    with (openclaw.home / ".codex/config.toml").open("a") as toml:
        toml.write("[history]\npersistence = 3\n")
    (finding,) = doctor(openclaw, "--only", "app-server", "--json")["findings"]
    assert finding["checkId"] == "app-server.config-rejected"
    assert "history.persistence" in finding["message"]
