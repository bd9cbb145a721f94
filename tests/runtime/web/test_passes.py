import pytest

from doctor.runtime.web.passes import LINK_SECONDS, is_valid_pass, make_pass, signed_in_link

# Browsers keep passes, so one made by an earlier release must go on working.
VERSION_1 = "v1.2000.ToJRKGKAG_JnQVllNc_MpVJBxGQgxF_pIV3ShlTdsaY"


def test_a_pass_lasts_until_it_expires_and_only_with_its_token():
    assert make_pass("secret", 2000.5) == VERSION_1
    assert is_valid_pass(VERSION_1, "secret", 1999)
    assert not is_valid_pass(VERSION_1, "secret", 2000)
    assert not is_valid_pass(VERSION_1, "another", 1999)


@pytest.mark.parametrize(
    "changed",
    [
        VERSION_1.replace("2000", "9000"),
        VERSION_1.replace("2000", "02000"),
        VERSION_1.replace("2000", "9" * 5000),
        VERSION_1.replace("v1", "v2"),
        VERSION_1[:-1],
        VERSION_1[:-1] + "é",
        VERSION_1 + "\n",
        "",
    ],
    ids=lambda changed: changed[:12],
)
def test_a_changed_pass_is_worthless(changed):
    assert not is_valid_pass(changed, "secret", 0)


def test_a_link_holds_a_short_lived_pass_in_its_fragment():
    address, _, given = signed_in_link("ws://127.0.0.1:18877", "secret", 0).partition("#pass=")

    assert address == "http://127.0.0.1:18877/"
    assert is_valid_pass(given, "secret", LINK_SECONDS - 1)
    assert not is_valid_pass(given, "secret", LINK_SECONDS)
