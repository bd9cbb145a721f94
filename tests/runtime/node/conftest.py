import pytest

from tests.support.fleet import add_sessions, hurry, paired
from tests.support.gateway import Account


@pytest.fixture
def quick_pace(monkeypatch):
    hurry(monkeypatch)


@pytest.fixture
def laptop(tmp_path, quick_pace):
    return Account(tmp_path / "laptop")


@pytest.fixture
def threads(laptop, provider):
    return add_sessions(laptop, provider, 8)


@pytest.fixture
async def pair(tmp_path, laptop, threads):
    async with paired(tmp_path / "hub", laptop) as pair:
        yield pair
