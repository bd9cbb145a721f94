import pytest

from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.homes import LocalHosts
from tests.support.codex import make_settings, stdio
from tests.support.make_codex_home import make_codex_home


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def fill_home(home, provider):
    """Generates threads in `home`, and returns them newest first."""

    def fill(count, long_turns=0):
        return make_codex_home(home, count, long_turns=long_turns, base_url=provider.base_url)

    return fill


@pytest.fixture
async def open_catalog(home, make_pool):
    """A catalog on `home`, or on the given settings. With a pace, it keeps an index."""
    opened = []

    def open_catalog(settings=None, *, pace=None):
        settings = settings or make_settings(stdio(home))
        opened.append(LocalHosts(lambda: settings, make_pool(settings), pace))
        return Catalog(lambda: settings, opened[-1])

    yield open_catalog
    for hosts in opened:
        hosts.close()
