import asyncio
import contextlib
import json
import math
import os
import signal
import sqlite3
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from doctor.config.environment import Environment
from doctor.config.settings import Rejection
from doctor.runtime.app_server import errors
from doctor.runtime.app_server import pool as pools
from doctor.runtime.app_server import stdio as children
from doctor.runtime.app_server.launch import listens_elsewhere
from doctor.runtime.client.route import TOKEN_VARIABLE
from doctor.runtime.live_settings import LiveSettings
from tests.support.codex import (
    empty_home,
    eventually,
    is_running,
    make_settings,
    scratch_environ,
    stdio,
)
from tests.support.faulty_server import faulty
from tests.support.make_codex_home import make_codex_home


async def test_one_child_serves_a_home_and_is_replaced_when_killed(codex_home, wire_tap, make_pool):
    connection = stdio(codex_home, command=wire_tap.command)
    same_server = replace(connection, home_scope="agent", request_timeout=45)
    pool = make_pool(make_settings(connection))
    clients = await asyncio.gather(*map(pool.client, [connection, same_server] * 10))
    assert len(wire_tap.pids) == 1

    os.kill(clients[0].pid, signal.SIGSTOP)
    in_flight = asyncio.create_task(pool.request(connection, "thread/list"))
    await asyncio.sleep(0)
    os.kill(clients[0].pid, signal.SIGKILL)
    with pytest.raises(errors.Disconnected):
        await in_flight
    assert (await pool.request(connection, "thread/list"))["data"] == []

    await pool.close()
    assert [is_running(pid) for pid in wire_tap.pids] == [False, False]
    assert not (codex_home / "app-server-control").exists(), "the shared daemon was started"
    with pytest.raises(errors.Unavailable):
        await pool.client(connection)


async def test_supervision_uses_the_users_home_and_leaves_chats_on_the_agents(
    tmp_path, provider, make_pool
):
    user = empty_home(tmp_path / ".codex", provider.base_url)
    agent = empty_home(tmp_path / ".openclaw/agents/main/agent/codex-home", provider.base_url)
    entry = {"enabled": True, "config": {"supervision": {"enabled": True}}}
    config = {"plugins": {"entries": {"codex": entry}}}
    (tmp_path / ".openclaw/openclaw.json").write_text(json.dumps(config))
    settings = LiveSettings(None, Environment(scratch_environ(tmp_path), tmp_path)).current()
    pool = make_pool(settings)

    for connection, home in [(settings.supervision, user), (settings.harness, agent)]:
        assert (await pool.client(connection, timeout=math.inf)).info.codex_home == str(home)


def indexing_state(home):
    for database in home.glob("state_*.sqlite"):
        with (
            contextlib.suppress(sqlite3.OperationalError, TypeError),
            contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db,
        ):
            return db.execute("SELECT status FROM backfill_state").fetchone()[0]
    return None


async def test_indexing_finishes_although_its_owner_is_interrupted(tmp_path, wire_tap):
    home = tmp_path / "home"
    make_codex_home(home, 300, long_turns=0)
    program = f"""
import asyncio, pathlib
from doctor.runtime.app_server import pool, stdio as children
from tests.support.codex import make_settings, stdio
children.STARTING_GRACE = 0
connection = stdio(pathlib.Path({str(home)!r}), command={wire_tap.command!r})
async def main():
    async with pool.Pool(lambda: make_settings(connection)) as servers:
        await servers.client(connection)
        await asyncio.sleep(60)
asyncio.run(main())
"""
    owner = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", program),
        cwd=Path(__file__).parents[3],
        env=scratch_environ(tmp_path),
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )
    await eventually(lambda: indexing_state(home) in ("running", "complete"))
    os.killpg(owner.pid, signal.SIGINT)  # As Ctrl-C does.
    assert await owner.wait() == -signal.SIGINT

    await eventually(lambda: not is_running(wire_tap.pids[0]), timeout=60)
    assert indexing_state(home) == "complete"


async def test_a_starting_child_outlasts_deadlines_and_shutdown(tmp_path, make_pool, monkeypatch):
    monkeypatch.setattr(children, "EXIT_GRACE", 0)
    monkeypatch.setattr(children, "STARTING_GRACE", 0)
    script = "until [ -e go ]; do sleep 0.02; done; cat > /dev/null; echo $$ >> finished"
    connection = stdio(tmp_path, command="sh", args=("-c", script), cwd=str(tmp_path))
    pool = make_pool(make_settings(connection))
    try:
        for _ in range(2):
            with pytest.raises(errors.StillStarting):
                await pool.request(connection, "thread/list", timeout=0.05)
        await pool.close()
    finally:
        (tmp_path / "go").touch()

    await eventually((tmp_path / "finished").exists, timeout=5)
    assert len(await eventually(lambda: (tmp_path / "finished").read_text().split())) == 1


async def test_a_started_child_that_ignores_its_input_closing_is_ended(
    tmp_path, open_client, monkeypatch
):
    monkeypatch.setattr(children, "EXIT_GRACE", 0.1)
    client = await open_client(faulty(tmp_path))
    await client.request("stubborn")
    await client.close()

    await eventually(lambda: not is_running(client.pid), timeout=5)


async def test_a_command_that_keeps_failing_is_retried_with_backoff(
    tmp_path, make_pool, monkeypatch
):
    assert [pools.backoff(n) for n in (1, 2, 3, 4, 8, 10_000)] == [0, 0.25, 0.5, 1, 16, 16]
    monkeypatch.setattr(pools, "backoff", lambda failures: 0 if failures < 3 else 60)
    script = "echo >> starts; echo cannot open /private/path >&2; exit 3"
    connection = stdio(tmp_path, command="sh", args=("-c", script), cwd=str(tmp_path))
    pool = make_pool(make_settings(connection))
    for _ in range(20):
        with pytest.raises(errors.Unavailable) as caught:
            await pool.client(connection)

    assert (tmp_path / "starts").read_text() == "\n" * 3
    assert caught.value.detail == "Exit status 3. cannot open /private/path"
    assert "/private" not in repr(caught.value.finding)


async def test_a_codex_that_would_never_answer_or_exit_is_not_started(
    codex_home, wire_tap, open_client
):
    args = ("app-server", "--listen", "unix://")
    with pytest.raises(errors.NotOnStdio):
        await open_client(stdio(codex_home, command=wire_tap.command, args=args, request_timeout=5))

    assert wire_tap.pids == []


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("app-server", False),
        ("app-server --listen stdio://", False),
        ("app-server --listen=stdio://", False),
        ("--listen 8080 codex app-server", False),
        ("app-server --listen=ws://127.0.0.1:4500", True),
        ("exec box codex app-server -c a=b --listen off", True),
    ],
)
def test_only_codexs_own_listen_option_counts(args, expected):
    assert listens_elsewhere(args.split()) is expected


async def test_a_home_that_another_codex_has_locked_is_named_as_the_cause(tmp_path, open_client):
    # The real one takes 30 s to say this.
    words = (
        "Error: failed to initialize sqlite state runtime under /h: "
        "timed out waiting for state db backfill at /h after 30s (status: running)"
    )
    with pytest.raises(errors.HomeLocked):
        await open_client(stdio(tmp_path, command="sh", args=("-c", f"echo '{words}' >&2; exit 1")))


async def test_a_server_that_leaves_the_config_is_closed(tmp_path, make_pool):
    old, kept, new = (faulty(tmp_path, f"0.16{n}.0") for n in range(3))
    settings = make_settings(old, harness=kept)
    pool = make_pool(lambda: settings)
    old_client, kept_client = await pool.client(old), await pool.client(kept)

    settings = make_settings(new, harness=kept)
    assert (await pool.client(new)).info.version == "0.162.0"
    await eventually(lambda: not is_running(old_client.pid))
    assert await pool.client(kept) is kept_client


async def test_a_child_inherits_our_variables_less_those_it_must_not_see(tmp_path, make_pool):
    connection = faulty(tmp_path, clear_env=(" API_KEY ", "CODEX_HOME"), cwd=str(tmp_path))
    settings = make_settings(connection, variables={"FROM_DOTENV": "x"})
    tokens = dict.fromkeys([TOKEN_VARIABLE, "OPENCLAW_GATEWAY_TOKEN"], "x")
    pool = make_pool(settings, KEPT="x", API_KEY="x", CODEX_HOME="/x", **tokens)

    child = await pool.request(connection, "environment")

    assert [name for name, value in child["variables"].items() if value == "x"] == ["KEPT"]
    assert child["variables"]["CODEX_HOME"] == child["cwd"] == str(tmp_path)


async def test_only_an_agent_home_or_the_default_one_is_created(tmp_path, open_client):
    await open_client(replace(faulty(tmp_path / "agents/main/codex-home"), home_scope="agent"))
    await open_client(faulty(tmp_path / ".codex"))
    with pytest.raises(errors.HomeMissing):
        await open_client(faulty(tmp_path / "typo"))

    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    assert modes == dict.fromkeys(["agents", "main", "codex-home", ".codex"], 0o700)


async def test_an_unusable_connection_says_why(tmp_path, open_client):
    with pytest.raises(errors.CommandMissing):
        await open_client(stdio(tmp_path, command=str(tmp_path / "absent")))
    with pytest.raises(errors.Unavailable) as caught:
        await open_client(stdio(tmp_path, cwd=str(tmp_path / "absent")))
    assert caught.type is errors.Unavailable
    with pytest.raises(errors.Misconfigured, match="unix-needs-user-scope"):
        await open_client(Rejection("unix-needs-user-scope"))


async def test_stdio_and_the_tools_load_no_network_library(tmp_path):
    program = f"""
import asyncio, pathlib, sys
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.tools.toolbox import Toolbox
from tests.support.codex import make_settings
from tests.support.faulty_server import faulty
settings = make_settings(faulty(pathlib.Path({str(tmp_path)!r})))
async def main():
    async with Pool(lambda: settings) as pool:
        result = await Toolbox(lambda: settings, pool).call("codex_endpoint_probe", {{}})
        print(result.data["summary"], sys.modules.keys() & {{"aiohttp", "mcp"}})
asyncio.run(main())
"""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, cwd=Path(__file__).parents[3], stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0] == b"codex endpoints: 1/1 ok set()\n"
