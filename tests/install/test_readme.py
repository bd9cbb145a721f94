"""The README's commands, typed into a shell by someone with an old config."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.support.cases import FIXTURES, copy_fixture
from tests.support.codex import empty_home

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]

PROJECT = FIXTURES.parent
TO_DEVELOP, TO_USE = (
    [line.partition(" #")[0].strip() for line in block.splitlines()]
    for block in re.findall(r"```sh\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)
)


def test_ci_runs_the_commands_for_a_clone():
    assert set(TO_DEVELOP) <= set((PROJECT / ".ci/run").read_text().splitlines())


def test_the_commands_upgrade_a_config_and_serve_the_page(tmp_path):
    home, tools = tmp_path / "home", tmp_path / "tools"
    config = copy_fixture("commented", home / ".openclaw")
    empty_home(home / ".codex", "http://127.0.0.1:9/v1")  # No model is asked.
    comments = re.findall(r"// .*", config.read_text())
    subprocess.run([sys.executable, "-m", "venv", tools], check=True)
    subprocess.run([tools / "bin/pip", "install", "--quiet", "pipx"], check=True)
    folders = (home / ".local/bin", tools / "bin", PROJECT / ".peer/node/bin", os.environ["PATH"])
    own = ("CODEX", "OPENCLAW", "OPENAI", "XDG", "PIPX")
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    env |= {"HOME": str(home), "PATH": os.pathsep.join(map(str, folders))}
    install, *commands, serve = TO_USE

    subprocess.run(install, shell=True, cwd=PROJECT, env=env, check=True)
    codes = [subprocess.run(line, shell=True, cwd=home, env=env).returncode for line in commands]

    assert codes == [3, 0, 0, 0]
    assert subprocess.run(commands[0], shell=True, cwd=home, env=env).returncode == 0
    assert comments and all(comment in config.read_text() for comment in comments)
    with subprocess.Popen(
        f"exec {serve} --port 0", shell=True, cwd=home, env=env, stdout=subprocess.PIPE, text=True
    ) as gateway:
        has_link = any("http://127.0.0.1:" in line for line in gateway.stdout)
        gateway.send_signal(signal.SIGTERM)
        gateway.communicate()
    assert (has_link, gateway.returncode) == (True, 0)
