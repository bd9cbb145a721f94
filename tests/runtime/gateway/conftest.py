import pytest

from tests.support.codex import make_settings, stdio
from tests.support.gateway import serving


@pytest.fixture
async def bare_gateway(tmp_path):
    """A gateway whose catalog is off, so that it starts no Codex."""
    async with serving(make_settings(stdio(tmp_path), catalog=False), tmp_path) as gateway:
        yield gateway
