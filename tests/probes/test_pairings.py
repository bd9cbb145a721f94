import shutil
from pathlib import Path

import pytest

from tests.support.gateway import Account

PAIRINGS = Path(__file__).parents[2] / "fixtures/nodes/version-1/gateway-pairings.json"


@pytest.fixture
def account(tmp_path):
    account = Account(tmp_path)
    account.configure()
    account.environment.doctor_dir.mkdir()
    return account


def test_sound_pairings_are_counted(account):
    shutil.copy(PAIRINGS, account.environment.doctor_dir)

    run = account.run("--only", "nodes")

    assert run.exit_code == 0 and "2 paired, 1 awaiting approval" in run.stdout


@pytest.mark.parametrize(
    "text",
    ["", "[" * 100_000, '{"version": 9}', '{"version": 2}', '{"version": 1, "nodes": [{}]}'],
    ids=["empty", "nested", "newer", "no list", "bad record"],
)
def test_an_unusable_file_fails_the_examination(account, text):
    (account.environment.doctor_dir / PAIRINGS.name).write_text(text)

    run = account.run("--only", "nodes", "--json")

    assert run.exit_code == 1 and "nodes.pairings-unusable" in run.stdout
