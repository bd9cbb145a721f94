import pytest

from doctor.config.settings import Endpoint
from doctor.runtime.tools.toolbox import Toolbox
from tests.support.codex import empty_home, listening_codex, make_settings


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory, provider):
    """A Codex that several clients use at once, as a supervised one is."""
    home = empty_home(tmp_path_factory.mktemp("shared"), provider.base_url)
    with listening_codex(home, token="shared-token") as connection:
        yield connection


@pytest.fixture
async def human(shared_server, open_client):
    """The client whose turns are supervised."""
    return await open_client(shared_server)


class Agent:
    """Calls tools under `settings`, which a test may replace at any time."""

    def __init__(self, settings, make_pool):
        self.settings = settings
        self.toolbox = Toolbox(lambda: self.settings, make_pool(lambda: self.settings))

    async def call(self, name, **arguments):
        result = await self.toolbox.call(name, arguments)
        assert result.data is not None, result.text
        return result.data

    async def refusal(self, name, **arguments):
        result = await self.toolbox.call(name, arguments)
        assert result.data is None
        return result.text


@pytest.fixture
def make_agent(make_pool):
    """Keywords name the endpoints. Both policies are on unless `trusted` is false."""

    def make(trusted=True, **connections):
        settings = make_settings(
            None,
            endpoints=tuple(Endpoint(id, None, each) for id, each in connections.items()),
            allow_raw_transcripts=trusted,
            allow_write_controls=trusted,
        )
        return Agent(settings, make_pool)

    return make
