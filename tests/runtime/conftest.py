import pytest

from doctor.runtime.app_server.pool import Pool
from tests.support.codex import empty_home, make_settings, scratch_environ, stdio
from tests.support.mock_provider import MockProvider
from tests.support.wire_tap import WireTap


@pytest.fixture(scope="session")
def provider():
    with MockProvider() as provider:
        yield provider


@pytest.fixture
def codex_home(tmp_path, provider):
    """An empty Codex home on the mock provider."""
    return empty_home(tmp_path / "codex-home", provider.base_url)


@pytest.fixture
def wire_tap(tmp_path):
    return WireTap(tmp_path / "wire-tap")


@pytest.fixture
async def make_pool(tmp_path):
    """Makes pools, from Settings or a function that gives them, and closes them afterwards."""
    pools = []

    def make(settings, **variables):
        current = settings if callable(settings) else lambda: settings
        pools.append(Pool(current, {**scratch_environ(tmp_path), **variables}))
        return pools[-1]

    yield make
    for pool in pools:
        await pool.close()


@pytest.fixture
async def codex(codex_home, open_client):
    """A client of a Codex process of its own on `codex_home`: another program, to any pool."""
    return await open_client(stdio(codex_home))


@pytest.fixture
def open_client(make_pool):
    """Connects through a pool of its own. Keywords add to the variables that a child inherits."""

    async def open_client(connection, **variables):
        return await make_pool(make_settings(connection), **variables).client(connection)

    return open_client
