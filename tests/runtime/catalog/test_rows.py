import pytest

from doctor.runtime.app_server.records import Thread
from doctor.runtime.catalog.rows import clip, is_in_catalog, row_of

THREAD = {"id": "t", "status": {"type": "idle"}, "source": "cli", "cwd": "/srv/shop"}


@pytest.mark.parametrize("name", [None, "", "  ", 7])
def test_a_thread_without_a_name_gets_a_label_that_shows_no_preview(name):
    row = row_of(Thread.of({**THREAD, "name": name, "preview": "my password is"})).to_json()

    assert (row["name"], row["untitled"]) == ("Untitled session in shop", True)


@pytest.mark.parametrize("native", [{"type": "systemError"}, {"type": "new"}, None, "idle"])
def test_a_failed_or_unknown_status_is_an_error(native):
    assert row_of(Thread.of({**THREAD, "status": native})).status == "error"


def test_an_active_row_says_what_it_waits_for():
    status = {"type": "active", "activeFlags": ["waitingOnApproval"]}

    assert row_of(Thread.of({**THREAD, "status": status})).to_json()["activeFlags"] == [
        "waitingOnApproval"
    ]


def test_a_long_title_is_cut_in_utf16_units_between_characters():
    assert row_of(Thread.of({**THREAD, "name": "a" + "😀" * 100_000})).title == "a" + "😀" * 249
    assert clip("a" * 500, 500) == "a" * 500


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"source": {"custom": "atlas"}}, True),
        ({"path": "/archived_sessions/codex/sessions/2026/01/01/r.jsonl"}, True),
        ({"path": r"C:\codex\archived_sessions\r.jsonl"}, False),
        ({"source": "exec"}, False),
        ({"source": {"subAgent": "review"}}, False),
        ({"ephemeral": True}, False),
    ],
)
def test_only_live_interactive_threads_belong_to_the_catalog(change, expected):
    assert is_in_catalog(Thread.of(THREAD | change)) is expected
