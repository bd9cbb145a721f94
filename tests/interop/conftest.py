"""One OpenClaw Gateway for every test that needs one, since it takes most of a minute to start."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import pytest

from doctor.runtime.wire.errors import GatewayError, Unreachable
from tests.support.gateway import Account, Gateway, hosts_of, listed
from tests.support.make_codex_home import Thread, make_codex_home
from tests.support.mock_provider import MockProvider
from tests.support.nodes import until
from tests.support.openclaw import OpenClaw


@dataclass
class Peer:
    gateway: Gateway
    # What its Codex home holds, newest first. The first is long.
    threads: list[Thread]

    @property
    def link(self):
        return "--url", self.gateway.url, "--token", self.gateway.token


@pytest.fixture(scope="session")
def provider():
    with MockProvider() as provider:
        yield provider


@pytest.fixture(scope="session")
def peer_installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peer")
    installation = OpenClaw(folder / "home", folder / "codex")
    return installation, folder / "codex"


@pytest.fixture(scope="session")
def peer(peer_installation, provider):
    """It pairs loopback nodes as it would remote ones: not without approval."""
    openclaw, codex_home = peer_installation
    threads = make_codex_home(codex_home, 30, long_turns=30, base_url=provider.base_url)
    with openclaw.gateway(auto_approve=False) as running:
        gateway = Gateway(running.url, running.token, running.process)
        asyncio.run(until(lambda: _lists_all(gateway, openclaw, threads), timeout=600))
        yield Peer(gateway, threads)


@pytest.fixture(scope="session")
def target_cache(tmp_path_factory):
    """Shared, so that a release is recorded once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def account(tmp_path):
    return Account(tmp_path)


async def _lists_all(gateway, openclaw, threads):
    """While it is still indexing, its pages are partial."""
    assert gateway.process.poll() is None, (openclaw.home / "gateway.out").read_text()
    await asyncio.sleep(0.5)
    with suppress(GatewayError, Unreachable, TimeoutError):
        async with gateway.operator() as client:
            rows = [row for host in await hosts_of(client) for row in host["sessions"]]
            return {row["threadId"] for row in rows} >= set(listed(threads))
