import shutil
from pathlib import Path

import pytest

from doctor.findings import CannotRun
from doctor.runtime.web import passes as module
from doctor.runtime.web.passes import BROWSER_SECONDS, LINK_SECONDS, Passes, end_all_passes

VERSION_1 = Path(__file__).parents[3] / "fixtures/passes/version-1"


@pytest.fixture
def at(tmp_path):
    """The passes as a new process sees them at some time."""
    return lambda now, token="secret": Passes(tmp_path, token, lambda: now)


def link_pass(passes):
    address, _, secret = passes.link("ws://127.0.0.1:18877").partition("#pass=")
    assert address == "http://127.0.0.1:18877/"
    return secret


def test_a_link_is_spent_on_one_pass_and_only_in_time(at):
    link = link_pass(at(0))

    assert at(LINK_SECONDS).redeem(link) is None
    secret = at(LINK_SECONDS - 1).redeem(link)
    assert secret not in (None, link)
    assert at(1).redeem(link) is None
    assert at(LINK_SECONDS).redeem(secret) == secret


def test_a_pass_lasts_a_day_from_its_renewal_and_only_with_its_token(at, tmp_path):
    secret = at(0).issue()

    assert at(0, "another").redeem(secret) is None
    assert at(BROWSER_SECONDS).redeem(secret) is None
    assert at(100).renew(secret) == secret
    assert at(BROWSER_SECONDS + 99).redeem(secret) == secret
    assert secret[3:] not in (tmp_path / "gateway-passes.json").read_text()
    assert at(BROWSER_SECONDS + 100).renew(secret) is None


def test_an_ended_pass_cannot_be_renewed_and_others_go_on(at):
    ended, other = at(0).issue(), at(0).issue()

    at(0).end(ended)

    assert (at(0).renew(ended), at(0).redeem(ended), at(0).redeem(other)) == (None, None, other)


def test_only_the_latest_passes_are_kept(at, monkeypatch):
    monkeypatch.setattr(module, "MAX_PASSES", 2)

    secrets = [at(0).issue() for _ in range(3)]

    assert [*map(at(0).is_live, secrets)] == [False, True, True]


def test_a_signed_pass_which_no_sign_out_could_end_is_refused(at):
    assert at(0).redeem("v1.2000.ToJRKGKAG_JnQVllNc_MpVJBxGQgxF_pIV3ShlTdsaY") is None


def test_version_1_opens(at, tmp_path):
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)

    assert at(1).redeem("v2.link") not in (None, "v2.link")
    assert at(1).redeem("v2.browser") == "v2.browser"


@pytest.mark.parametrize(
    "text", ["", '{"version": 1}', '{"version": 1, "passes": [{}]}', '{"version": 2}']
)
def test_an_unusable_file_admits_nobody_until_all_passes_are_ended(at, tmp_path, text):
    passes = at(0)
    secret = passes.issue()
    assert passes.is_live(secret)
    (tmp_path / "gateway-passes.json").write_text(text)

    assert not passes.is_live(secret)
    with pytest.raises(CannotRun):
        passes.issue()
    end_all_passes(tmp_path)
    assert passes.is_live(passes.issue()) and not passes.is_live(secret)
