"""The real Codex at the daemon's address, a client in a terminal's place, and our gateway."""

import tempfile
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest

from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.store.store import Store
from tests.support.chats import APPROVER, operating
from tests.support.codex import empty_home, listening_codex, make_settings, stdio
from tests.support.daemon import Session
from tests.support.gateway import serving


@pytest.fixture(scope="session")
def daemon(provider):
    # A short path, for the socket, and outside /tmp, where a sandbox may write.
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as name,
        listening_codex(empty_home(Path(name, "codex"), provider.base_url), "unix://") as shared,
    ):
        yield shared


class World:
    def __init__(self, daemon, terminal, folder, stack):
        self.terminal, self.folder, self._stack = terminal, folder, stack
        self.settings = make_settings(stdio(daemon.codex_home))
        self.work = Path(tempfile.mkdtemp(dir=daemon.codex_home.parent))
        # What every client but the terminal has sent to Codex.
        self.sent = []

    async def session(self, message=None, cwd=None, **params):
        session = await Session.open(self.terminal, cwd or self.work, **params)
        self._stack.push_async_callback(self._end, session)
        if message:
            await session.start(message)
        return session

    async def serve(self, attach=True):
        gateway = serving(lambda: self.settings, self.folder, attach=attach)
        return await self._stack.enter_async_context(gateway)

    async def operator(self, gateway=None, scopes=APPROVER):
        gateway = gateway or await self.serve()
        return await self._stack.enter_async_context(operating(gateway, scopes))

    def params_of(self, method):
        return [each["params"] for each in self.sent if each.get("method") == method]

    @property
    def replies(self):
        return [each for each in self.sent if "method" not in each]

    @property
    def audit(self):
        store = Store(self.folder / ".openclaw" / "codex-doctor")
        self._stack.callback(store.close)
        return [(each.action, each.thread_id, each.outcome) for each in store.audit.newest(99)]

    async def _end(self, session):
        """Leave nothing waiting for the next test."""
        with suppress(AppServerError):
            if turn := await self.terminal.threads.running_turn(session.id):
                await self.terminal.threads.interrupt(session.id, turn.id, 5)
        with suppress(AppServerError):
            await self.terminal.threads.archive(session.id)


@pytest.fixture
async def world(daemon, open_client, tmp_path, monkeypatch):
    send = Client._send

    async def record(client, message):
        if client is not world.terminal:
            world.sent.append(message)
        await send(client, message)

    async with AsyncExitStack() as stack:
        world = World(daemon, await open_client(daemon), tmp_path, stack)
        monkeypatch.setattr(Client, "_send", record)
        yield world


@pytest.fixture
async def operator(world):
    return await world.operator()
