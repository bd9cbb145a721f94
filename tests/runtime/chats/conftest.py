from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from doctor.config.settings import Connection
from doctor.runtime.store.store import Store
from tests.support.chats import APPROVER, operating
from tests.support.codex import empty_home, make_settings, stdio
from tests.support.gateway import listed, serving
from tests.support.make_codex_home import make_codex_home


class World:
    """A user with native sessions, and gateways in this process on settings that can change."""

    def __init__(self, folder: Path, provider, tap, stack):
        self.folder, self.tap, self._stack = folder, tap, stack
        self.home = folder / "user-codex"
        self.work = folder / "work"
        self.work.mkdir()
        threads = make_codex_home(self.home, 8, long_turns=3, base_url=provider.base_url)
        self.threads = {thread.id: thread for thread in threads}
        self.sources = listed(threads)
        self.source = self.sources[0]
        self.agent_home = empty_home(folder / "agent-codex", provider.base_url)
        self.settings = make_settings(
            stdio(self.home, command=tap.command),
            harness=Connection("stdio", "agent", self.agent_home),
        )
        self.store = Store(folder / ".openclaw" / "codex-doctor")
        stack.callback(self.store.close)

    def change(self, **settings):
        self.settings = replace(self.settings, **settings)

    def serving(self):
        return serving(lambda: self.settings, self.folder)

    async def serve(self):
        return await self._stack.enter_async_context(self.serving())

    async def operator(self, gateway=None, scopes=APPROVER):
        gateway = gateway or await self.serve()
        return await self._stack.enter_async_context(operating(gateway, scopes))

    def sent(self, method):
        return [each["params"] for each in self.tap.sent if each.get("method") == method]

    def rollout(self, thread_id):
        (path,) = self.home.rglob(f"rollout-*{thread_id}.jsonl")
        return path


@pytest.fixture
async def world(tmp_path, provider, wire_tap):
    async with AsyncExitStack() as stack:
        yield World(tmp_path, provider, wire_tap, stack)


@pytest.fixture
async def operator(world):
    return await world.operator()
