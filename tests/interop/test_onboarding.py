"""Onboarding and the probes beside real OpenClaw, which installs from npm's cache."""

import asyncio
import json
import subprocess
import sys

import pytest

from doctor.config.environment import Environment
from doctor.onboarding.codex_plugin import check_installable
from tests.support.cases import with_settings
from tests.support.codex import empty_home, eventually
from tests.support.mock_provider import MockProvider
from tests.support.openclaw import with_native_codex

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
    openclaw = with_native_codex(tmp_path)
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


@pytest.mark.parametrize(
    ("where", "line", "check_id"),
    [
        (".codex", "[a]\n[a]", "codex-config.broken"),
        (".codex", 'sandbox_mode = "readonly"', "app-server.config-rejected"),
        (".codex", 'approval_policy = "untrusted"', "app-server.config-rejected"),
        (".openclaw/agents/main/agent/codex-home", 'notify = "sk marker"', "codex-config.broken"),
    ],
)
def test_a_broken_codex_config_stops_chats_and_the_finding_says_so(openclaw, where, line, check_id):
    server = {"homeScope": "user"} if where == ".codex" else {}
    openclaw.config.write_text(json.dumps(with_settings({"appServer": server})))
    toml = empty_home(openclaw.home / where, "http://127.0.0.1:9/v1") / "config.toml"
    toml.write_text(f"{line}\n{toml.read_text()}")

    command = [sys.executable, "-m", "doctor", "chat", "new", "hello"]
    chat = subprocess.run(command, env=openclaw.variables, capture_output=True, text=True)
    report = doctor(openclaw, "--only", "codex-config", "--only", "app-server", "--json")

    assert chat.returncode and "config.toml" in chat.stdout + chat.stderr
    (finding,) = report["findings"]
    assert finding["checkId"] == check_id and "no chat" in finding["message"]
    assert "defaults" not in finding["message"] and "marker" not in finding["message"]
