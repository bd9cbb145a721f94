"""These decide from the text alone. Nothing here listens or connects."""

import pytest

from doctor.findings import CannotRun
from doctor.runtime.gateway.remote_listener import plan_listener
from tests.support.certificates import self_signed


@pytest.mark.parametrize(
    ("listen", "expected"),
    [("192.168.1.5", ("192.168.1.5", 18878)), ("[fd00::5]:0", ("fd00::5", 0))],
)
def test_a_private_address_needs_no_tls(listen, expected):
    assert plan_listener(listen, None, None, None) == (*expected, None)


@pytest.mark.parametrize("listen", ["0.0.0.0", "[::]:1", "203.0.113.9:443"])
def test_any_other_address_needs_it(listen, tmp_path):
    with pytest.raises(CannotRun, match="Without TLS"):
        plan_listener(listen, None, None, None)

    assert plan_listener(listen, None, *self_signed(tmp_path)).tls


@pytest.mark.parametrize(
    "listen", ["", ":80", "hub.example", "ws://10.0.0.1", "10.0.0.1:70000", "a@10.0.0.1", "[::"]
)
def test_anything_but_an_address_is_explained(listen):
    with pytest.raises(CannotRun, match="takes an IP address"):
        plan_listener(listen, None, None, None)


def test_a_short_token_is_not_exposed():
    with pytest.raises(CannotRun, match="at least 16"):
        plan_listener("10.0.0.1", "hunter2", None, None)


def test_an_unusable_certificate_stops_the_start(tmp_path):
    (certificate, _), (_, other_key) = self_signed(tmp_path / "a"), self_signed(tmp_path / "b")

    for key in (other_key, None, tmp_path / "absent"):
        with pytest.raises(CannotRun, match="cannot be loaded"):
            plan_listener("0.0.0.0", None, certificate, key)
