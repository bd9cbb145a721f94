"""What `--service` writes. Here no service manager answers; tests/install has a real one."""

import json
import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from doctor.config.environment import Environment
from doctor.services.definition import service_name
from tests.support.gateway import Account


@pytest.fixture
def account(tmp_path):
    account = Account(tmp_path)
    account.variables["PATH"] = str(tmp_path / "nothing")
    return account


@pytest.fixture(params=["linux", "darwin"])
def system(request, monkeypatch):
    monkeypatch.setattr("doctor.operations.service.SYSTEM", request.param)


def service(account, action, *options):
    result = account.run("serve", "--service", action, "--json", *options)
    assert result.exit_code == (0 if json.loads(result.stdout)["ok"] else 1)
    return json.loads(result.stdout)


def test_secrets_and_limits_are_kept_privately_and_nothing_else_is(account, system):
    account.configure(appServer={"headers": {"key": "${MY_HEADER}"}})
    account.codex_home.mkdir()
    (account.codex_home / "config.toml").write_text('env_key = "PROVIDER_KEY"')
    kept = {
        "MY_HEADER": "secret-1",
        "PROVIDER_KEY": "secret-2",
        "https_proxy": "http://me:secret-3@proxy.invalid",
        "OPENCLAW_CODEX_APP_SERVER_SANDBOX": "read-only",
    }
    account.variables |= kept | {"UNRELATED": "secret-4"}

    state = service(account, "install", "--token", "secret-5")

    assert "secret-" not in json.dumps(state) + Path(state["path"]).read_text()
    saved = account.environment.doctor_dir / "service-serve.json"
    variables = json.loads(saved.read_text())["variables"]
    assert variables.items() >= (kept | {"CODEX_DOCTOR_TOKEN": "secret-5"}).items()
    assert ("UNRELATED" in variables, saved.stat().st_mode & 0o777) == (False, 0o600)


def test_with_no_manager_it_is_written_and_not_called_running(account, system):
    state = service(account, "install")

    assert (state["ok"], state["installed"], state["running"]) == (False, True, None)
    assert state["findings"][0]["checkId"] == "service.manager"
    assert service(account, "remove")["installed"] is False
    assert service(account, "remove")["ok"]


def test_a_change_is_named_when_its_report_is_lost(account):
    installed = account.lost_output("serve", "--service", "install")
    assert f"{service(account, 'show')['path']} was written." in installed
    assert "is not installed now." in account.lost_output("serve", "--service", "remove")


def test_the_launchd_job_starts_a_gateway_that_logs_no_link(account, monkeypatch):
    monkeypatch.setattr("doctor.operations.service.SYSTEM", "darwin")
    state = service(account, "install", "--port", 0, "--attach", "--token", "t" * 20)
    job = plistlib.loads(Path(state["path"]).read_bytes())
    variables = job["EnvironmentVariables"] | {"HOME": str(account.home)}

    with subprocess.Popen(
        job["ProgramArguments"], env=variables, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            line = process.stdout.readline()
            (record,) = account.environment.doctor_dir.glob("gateway-running-*.json")
            assert json.loads(record.read_text())["token"] == "t" * 20
        finally:
            process.terminate()
        assert "http" not in line + process.stdout.read()
    assert (job["KeepAlive"], job["ProgramArguments"][0]) == (True, sys.executable)
    assert "--attach" in job["ProgramArguments"]


def test_without_its_variables_a_service_does_not_start(account):
    result = account.run("serve", "--port", 0, "--service-variables", account.home / "gone.json")

    assert (result.exit_code, "install the service again" in result.stderr) == (2, True)


@pytest.mark.parametrize("action", ["install", "remove"])
def test_a_unit_that_the_user_wrote_is_left_alone(account, system, action):
    path = Path(service(account, "show")["path"])
    path.parent.mkdir(parents=True)
    path.write_text("mine")

    assert service(account, action)["findings"][0]["checkId"] == "service.unit"
    assert path.read_text() == "mine"


def test_invalid_settings_install_nothing(account):
    account.configure(appServer={"sandbox": "none"})

    assert not service(account, "install")["ok"]
    assert not service(account, "show")["installed"]


@pytest.mark.parametrize("url", ["wss://me:word@host.invalid", "wss://host.invalid/?key=word"])
def test_a_url_that_may_hold_a_secret_is_refused(account, url):
    result = account.run("node", "--service", "install", "--url", url)

    assert (result.exit_code, "word" in result.output) == (2, False)


def test_each_state_folder_has_a_service_of_its_own():
    usual = Environment({"HOME": os.sep + "home"}, Path.cwd())
    elsewhere = Environment({**usual.variables, "OPENCLAW_STATE_DIR": "/srv/.openclaw"}, usual.cwd)

    names = [service_name("serve", each) for each in (usual, usual.with_profile("work"), elsewhere)]

    assert names[:2] == ["codex-doctor-serve", "codex-doctor-serve-work"]
    assert names[2] not in names[:2]
