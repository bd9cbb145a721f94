"""A chat beside Codex's own terminal client, on the daemon that they share."""

import asyncio
import tempfile
from pathlib import Path

import pytest

from doctor.config.settings import Connection
from doctor.runtime.app_server.launch import managed_binary
from tests.support.chats import operating
from tests.support.codex import empty_home, eventually, make_settings, scratch_environ
from tests.support.codex_terminal import Terminal, stop_daemon
from tests.support.gateway import serving

pytestmark = pytest.mark.interop


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        yield Path(name)


@pytest.mark.parametrize("choice", ["default", "yolo"])
@pytest.mark.echo
async def test_a_read_only_terminal_stays_read_only(folder, provider, choice):
    home, work = empty_home(folder / "codex", provider.base_url), folder / "work"
    work.mkdir()
    with (home / "config.toml").open("a") as config:
        config.write(f'[projects."{work}"]\ntrust_level = "trusted"\n')
    codex, env = str(managed_binary()), {**scratch_environ(folder), "CODEX_HOME": str(home)}
    settings = make_settings(Connection("unix", "user", home, url="unix://"))
    try:
        with Terminal(codex, env, work, "--sandbox", "read-only") as terminal:
            await asyncio.to_thread(terminal.wait_for, "mock-model")
            terminal.type("hello")
            await asyncio.to_thread(terminal.wait_for, "echo: hello")
            (rollout,) = home.rglob("rollout-*.jsonl")
            async with serving(lambda: settings, folder) as gateway, operating(gateway) as operator:
                await operator.say("main", f"/codex resume {rollout.stem[-36:]}")
                await operator.say("main", f"/codex permissions {choice}")
                await operator.say("main", "QUIET touch ours")
            await eventually(lambda: "done" in terminal.screen())

            terminal.type('CALL exec_command {"cmd": "touch theirs", "login": false}')
            await asyncio.to_thread(terminal.wait_for, "tool result")
    finally:
        stop_daemon(codex, env)

    assert [path.name for path in work.iterdir()] == ["ours"] * (choice == "yolo")
