"""Our gateway and commands in tests: in this process, or as `codex-doctor serve` in another."""

import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import aiohttp
from typer.testing import CliRunner

from doctor.cli.app import build_app
from doctor.config.environment import Environment
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import listening
from doctor.runtime.wire.client import as_operator, connect
from tests.support.codex import scratch_environ

TOKEN = "test-token"
COMMAND = Path(sys.executable).with_name("codex-doctor")
LIST = "sessions.catalog.list"
READ = "sessions.catalog.read"
ARCHIVE = "sessions.catalog.archive"


@dataclass
class Gateway:
    url: str
    token: str = TOKEN
    process: subprocess.Popen | None = None
    # Where it listens for other machines.
    remote_url: str | None = None
    # The link that `serve` printed.
    page: str | None = None
    # What the clients from `operator` have received.
    events: list = field(default_factory=list)

    def operator(self, scopes=("operator.write",), token=None):
        """`async with gateway.operator() as client`."""
        return connect(self.url, as_operator(token or self.token, scopes), self.events.append)

    @asynccontextmanager
    async def socket(self, *, authenticated=False, **options):
        """A bare WebSocket whose challenge has been read, into its `challenge`."""
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(self.url, **options) as ws,
        ):
            first = await ws.receive_json()
            assert first["event"] == "connect.challenge"
            ws.challenge = first["payload"]
            if authenticated:
                assert (await ask(ws, "connect", as_operator(self.token)({})))["ok"]
            yield ws


async def ask(socket, method, params, id="1"):
    """Send a request on a bare WebSocket and return the next frame."""
    await socket.send_json({"type": "req", "id": id, "method": method, "params": params})
    return await socket.receive_json()


@asynccontextmanager
async def serving(settings, home, **options):
    """The whole gateway in this process, on Settings or a function that gives them."""
    current = settings if callable(settings) else lambda: settings
    environment = Environment(scratch_environ(home), home)
    async with (
        open_runtime(current, environment, lasting=True, **options) as runtime,
        listening(runtime, TOKEN, 0) as url,
    ):
        yield Gateway(url)


async def hosts_of(client, **params):
    reply = await client.call(LIST, {"catalogId": "codex", **params})
    return reply["catalogs"][0]["hosts"]


def listed(threads):
    """The ids, newest first, of those generated threads that belong in the catalog."""
    return [thread.id for thread in threads if not thread.archived and thread.source != "exec"]


class Account:
    """A scratch user: a home folder, a Codex home, and commands run as that user."""

    def __init__(self, home, codex_home=None, command=COMMAND):
        self.home, self.command = home, command
        self.codex_home = codex_home or home / ".codex"
        self.config = home / ".openclaw" / "openclaw.json"
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.variables = {**scratch_environ(home), "CODEX_HOME": str(self.codex_home)}
        self.environment = Environment(self.variables, home)

    def configure(self, **settings):
        """Replace the config with one that has these settings for the `codex` plugin."""
        draft = self.config.with_suffix(".draft")
        plugin = {"enabled": True, "config": settings}
        draft.write_text(json.dumps({"plugins": {"entries": {"codex": plugin}}}))
        draft.replace(self.config)

    def run(self, *arguments, input=None):
        """Run a command in this process. From an async test, go through `asyncio.to_thread`."""
        with mock.patch.dict(os.environ, self.variables, clear=True):
            words = [str(argument) for argument in arguments]
            return CliRunner().invoke(build_app(), words, input=input, catch_exceptions=False)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def lost_output(self, *arguments):
        """What a command says on standard error when nobody reads its output."""
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as pipe:
            options = {"env": self.variables, "cwd": self.home, "stderr": subprocess.PIPE}
            result = subprocess.run([self.command, *arguments], stdout=pipe, text=True, **options)
        assert result.returncode == 141, result.stderr
        return result.stderr

    @contextmanager
    def serve(self, *arguments, token=None):
        """`codex-doctor serve` as a process, until the block ends. It logs to `serve.log`."""
        command = [self.command, "serve", "--port", "0", "--json", *arguments]
        with (
            (self.home / "serve.log").open("a") as log,
            subprocess.Popen(
                [*command, *(["--token", token] if token else [])],
                env=self.variables,
                cwd=self.home,
                stdout=subprocess.PIPE,
                stderr=log,
            ) as process,
        ):
            try:
                ready = json.loads(process.stdout.readline())
                token = token or json.loads(Path(ready["tokenFile"]).read_text())["token"]
                yield Gateway(ready["url"], token, process, ready["remoteUrl"], ready["page"])
            finally:
                process.terminate()

    @contextmanager
    def node(self, url, token=None, *arguments, **variables):
        """`codex-doctor node` as a process, until the block ends. It logs to `node.log`."""
        command = [self.command, "node", "--url", url, *arguments]
        variables = self.variables | variables | ({"CODEX_DOCTOR_TOKEN": token} if token else {})
        with (
            (self.home / "node.log").open("a") as log,
            subprocess.Popen(command, env=variables, cwd=self.home, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.terminate()
                # A test may have suspended it.
                process.send_signal(signal.SIGCONT)
