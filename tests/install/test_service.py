"""`--service` under a real systemd user manager."""

import json
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.codex import free_port, wait_for
from tests.support.gateway import COMMAND, Account

pytestmark = pytest.mark.install

TOKEN = "a-token-that-is-secret"


class User(Account):
    def call(self, *command):
        words = [str(word) for word in command]
        return subprocess.run(
            words, env=self.variables, cwd=self.home, capture_output=True, text=True
        )

    def doctor(self, *arguments):
        return self.call(COMMAND, *arguments)

    def pid(self, unit):
        shown = self.call("systemctl", "--user", "show", "--value", "-pMainPID", unit)
        return int(shown.stdout)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "a home with 100% $PATH")
    user.codex_home.mkdir()
    script = Path(__file__).parents[1] / "support/user_systemd.sh"
    with tempfile.TemporaryDirectory() as runtime:
        user.variables["XDG_RUNTIME_DIR"] = runtime
        # As after a login, the manager has none of the shell's settings.
        bare = {name: user.variables[name] for name in ("HOME", "PATH", "XDG_RUNTIME_DIR")}
        with subprocess.Popen(["bash", script], env=bare) as manager:
            try:
                wait_for(
                    lambda: user.call("systemctl", "--user", "show-environment").returncode == 0
                )
                yield user
            finally:
                manager.terminate()


@pytest.fixture
def port():
    return free_port()


def test_the_gateway_is_installed_comes_back_and_is_removed(user, port):
    config = user.home / 'my "$config" 50%.json'
    config.write_text("{}")
    options = ["--port", port, "--token", TOKEN, "--config", config.name, "--json"]
    listing = ["sessions", "--url", f"ws://127.0.0.1:{port}", "--token", TOKEN]

    installed = json.loads(user.doctor("serve", "--service", "install", *options).stdout)

    assert (installed["running"], TOKEN in installed["unit"]) == (True, False)
    verified = user.call("systemd-analyze", "--user", "verify", installed["path"])
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    assert user.call("systemctl", "--user", "is-enabled", installed["name"]).returncode == 0
    wait_for(lambda: user.doctor(*listing).returncode == 0)

    first = user.pid(installed["name"])
    user.call("systemctl", "--user", "kill", "--kill-who=main", "-sKILL", installed["name"])
    wait_for(lambda: user.pid(installed["name"]) not in (0, first))
    wait_for(lambda: user.doctor(*listing).returncode == 0)
    assert "is installed and running" in user.doctor("serve", "--service", "show").stdout

    assert user.doctor("serve", "--service", "remove").returncode == 0
    assert user.doctor(*listing).returncode == 2
    assert not list((user.home / ".config").rglob("*.service"))
    assert user.doctor("serve", "--service", "show").returncode == 1


def test_a_node_pairs_with_a_token_that_is_not_in_its_unit(user, tmp_path):
    operator = Account(tmp_path / "operator")
    with operator.serve(token=TOKEN) as gateway:
        options = ["--url", gateway.url, "--token", TOKEN, "--name", "build box"]

        assert user.doctor("node", "--service", "install", *options).returncode == 0

        wait_for(lambda: "build box" in operator.run("nodes", "pending").stdout)
    unit = user.home / ".config/systemd/user/codex-doctor-node.service"
    assert TOKEN not in unit.read_text()
    assert user.call("systemd-analyze", "--user", "verify", unit).returncode == 0
    assert user.doctor("node", "--service", "remove").returncode == 0


def test_a_service_that_cannot_start_is_not_called_running(user, port):
    with socket.create_server(("127.0.0.1", port)):
        user.doctor("serve", "--service", "install", "--port", port)
        wait_for(lambda: user.pid("codex-doctor-serve") == 0)

        shown = user.doctor("serve", "--service", "show")

    assert (shown.returncode, "journalctl --user" in shown.stdout) == (1, True)
