import random

import pytest

from doctor.runtime.app_server import errors
from doctor.runtime.app_server.wire import LineSplitter, Oversized, encode, read_server_info


@pytest.mark.parametrize("seed", range(20))
def test_lines_survive_any_chunking(seed):
    rng = random.Random(seed)
    lengths = [rng.choice([0, 1, 299, 300, 301, 2000]) for _ in range(12)]
    lines = [rng.randbytes(length).replace(b"\n", b" ") for length in lengths]
    stream = b"".join(line + b"\n" for line in lines)
    splitter, found = LineSplitter(limit=300), []
    while stream:
        size = rng.randint(1, 700)
        found += splitter.feed(stream[:size])
        stream = stream[size:]

    assert found == [Oversized.of(line) if len(line) > 300 else line for line in lines]


@pytest.mark.parametrize(
    ("message", "reply_id"),
    [
        (b'{"id":7,"result":{"text":"%s","id":9}}', 7),
        (b'{"jsonrpc": "2.0", "id": 7, "result": "%s"}', 7),
        (b'{"error":{"message":"%s"},"id":7}', 7),
        (b'{"id":7,"method":"item/tool/call","params":"%s"}', None),
        (b'{"method":"item/tool/call","params":"%s","id":7}', None),
    ],
)
def test_only_an_oversized_reply_is_blamed_on_a_request(message, reply_id):
    assert Oversized.of(message % (b"x" * 1000)).reply_id == reply_id


@pytest.mark.parametrize(
    "value", ["\ud800", float("nan"), "x" * 2**24], ids=["surrogate", "nan", "huge"]
)
def test_a_request_that_codex_would_ignore_is_refused(value):
    with pytest.raises(errors.RequestFailed):
        encode({"params": value})


@pytest.mark.parametrize("version", ["0.149.0", "0.170.0-alpha.3", "1.0.0"])
def test_the_version_is_read_from_the_user_agent(version):
    assert read_server_info({"userAgent": f"Codex Desktop/{version} (Mac/1.2)"}).version == version


@pytest.mark.parametrize("agent", ["codex/0.148.9 (Linux)", "codex/0.99.0", "codex", None])
def test_an_old_or_unstated_version_is_refused(agent):
    with pytest.raises(errors.UnsupportedVersion):
        read_server_info({"userAgent": agent})


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"code": -32001, "message": "busy"}, errors.Overloaded),
        ({"code": -32600, "message": "invalid cursor: thread not found"}, errors.BadCursor),
        ({"code": [], "message": None}, errors.RequestFailed),
        ("nonsense", errors.RequestFailed),
    ],
)
def test_errors_are_told_apart(error, kind):
    assert type(errors.classify(error)) is kind
