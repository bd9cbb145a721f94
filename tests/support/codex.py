"""Running the real Codex in tests: scratch homes, settings, listeners and turns."""

import asyncio
import contextlib
import os
import socket
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from doctor.config.settings import Connection, Endpoint, Settings
from doctor.runtime.app_server.launch import managed_binary
from tests.support.mock_provider import config_toml


def scratch_environ(home: Path) -> dict[str, str]:
    """Variables that keep a child away from the account's own files, keys and proxies."""
    kept = ("PATH", "PYTHONWARNINGS", "SYSTEMROOT")
    return {"HOME": str(home), **{name: os.environ[name] for name in kept if name in os.environ}}


def empty_home(path: Path, base_url: str) -> Path:
    """A Codex home with no threads, whose model is the mock provider at `base_url`."""
    path.mkdir(parents=True, exist_ok=True)
    (path / "config.toml").write_text(config_toml(base_url))
    return path


def stdio(home: Path, **fields) -> Connection:
    return Connection("stdio", "user", home, **fields)


def make_settings(connection: Connection, **changes) -> Settings:
    """Settings in which everything uses `connection`; catalog and tools on, both policies off."""
    settings = Settings(
        plugin_active=True,
        catalog=True,
        tools=True,
        allow_raw_transcripts=False,
        allow_write_controls=False,
        harness=connection,
        supervision=connection,
        endpoints=(Endpoint("local", None, connection),),
        catalog_homes=(),
        approval_policy=None,
        sandbox=None,
        workspace_dir=None,
        secrets={},
        variables={},
    )
    return replace(settings, **changes)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_running(pid: int) -> bool:
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def wait_for(condition, timeout: float = 90):
    """As `eventually`, for a test without an event loop."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


async def eventually(condition, timeout: float = 20):
    """Wait until `condition()` is true, and return its value."""
    async with asyncio.timeout(timeout):
        while not (value := condition()):
            await asyncio.sleep(0.02)
    return value


@contextlib.contextmanager
def listening_codex(home: Path, url: str | None = None, *, token: str | None = None):
    """Run Codex on `url` (`unix://...`, or by default a free port), and yield a connection."""
    url = url or f"ws://127.0.0.1:{free_port()}"
    command = [managed_binary(), "app-server", "--listen", url]
    if token:
        (home / "ws-token").write_text(token)
        command += ["--ws-auth", "capability-token", "--ws-token-file", home / "ws-token"]
    process = subprocess.Popen(
        command,
        env={**scratch_environ(home), "CODEX_HOME": str(home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not _listens(url, home):
            assert process.poll() is None, "Codex exited before it listened"
            time.sleep(0.02)
        if url.startswith("unix://"):
            yield Connection("unix", "user", home, url=url)
        else:
            yield Connection("websocket", None, None, url=url, auth_token=token)
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.kill()
        process.wait()


def _listens(url: str, home: Path) -> bool:
    if url.startswith("unix://"):
        default = home / "app-server-control/app-server-control.sock"
        return Path(url.removeprefix("unix://") or default).exists()
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0


async def start_thread(client, **params) -> str:
    return (await client.request("thread/start", params))["thread"]["id"]


async def next_event(watch, method: str):
    async with asyncio.timeout(30):
        async for event in watch:
            if event.method == method:
                return event
    raise AssertionError(f"the watch ended before {method}")


async def start_turn(client, thread_id: str, text: str) -> str:
    """Start a turn and return its id once it is running. `SLOW 30` keeps it so."""
    with client.watch(thread_id) as watch:
        params = {"threadId": thread_id, "input": [{"type": "text", "text": text}]}
        reply = await client.request("turn/start", params)
        await next_event(watch, "item/completed")
    return reply["turn"]["id"]


async def run_turn(client, thread_id: str, text: str) -> dict:
    """Run a turn to its end and return it."""
    with client.watch(thread_id) as watch:
        await start_turn(client, thread_id, text)
        return (await next_event(watch, "turn/completed")).params["turn"]
