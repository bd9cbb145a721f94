import pytest

from doctor.config.settings import Rejection
from tests.support.codex import make_settings, stdio
from tests.support.gateway import serving
from tests.support.nodes import SCOPES


@pytest.fixture
async def bare_gateway(tmp_path):
    """A gateway whose catalog is off, so that it starts no Codex."""
    async with serving(make_settings(stdio(tmp_path), catalog=False), tmp_path) as gateway:
        yield gateway


@pytest.fixture
def hub_settings(tmp_path):
    """The catalog is on, but the local host is unusable, so that no Codex starts."""
    return make_settings(stdio(tmp_path), supervision=Rejection("websocket-needs-url"))


@pytest.fixture
async def hub(hub_settings, tmp_path):
    async with serving(hub_settings, tmp_path) as gateway:
        yield gateway


@pytest.fixture
async def operator(hub):
    async with hub.operator(SCOPES) as client:
        yield client
