import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from doctor.findings import CannotRun
from doctor.runtime.chats.messages import message_page
from doctor.runtime.chats.record import RunRecord
from doctor.runtime.store import events
from doctor.runtime.store.database import Database
from doctor.runtime.store.records import Chat
from doctor.runtime.store.schema import MIGRATIONS
from doctor.runtime.store.store import FILE_NAME, Store
from tests.support.chats import text_of

VERSION_1 = Path(__file__).parents[3] / "fixtures/chats/version-1" / FILE_NAME


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "state")) as store:
        yield store


@pytest.fixture
def old(tmp_path):
    (tmp_path / "state").mkdir()
    return Path(shutil.copy(VERSION_1, tmp_path / "state"))


def test_reading_makes_nothing_and_writing_makes_private_files(store):
    folder = store.database.path.parent
    assert store.chats.newest() == [] and not folder.exists()

    store.chats.add(Chat("key", "label"))

    assert store.database.query("PRAGMA journal_mode") == [("wal",)]
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))


def test_a_version_1_database_opens(store, old):
    chats = {chat.label: chat for chat in store.chats.newest()}

    assert {label: chat.binding[:2] for label, chat in chats.items()} == {
        "Pending": ("pending", True),
        "Bound": ("active", True),
        "Ordinary": ("pending", False),
    }
    key = chats["Bound"].key
    messages, _ = message_page(store.events, key, 99, 99)
    assert [text_of(each) for each in messages] == ["Fix the parser", "Done.", "Thanks", "Ünï 語"]
    assert store.runs.get(key, "run-1").state == "ok"
    assert [entry.action for entry in store.audit.newest(9)] == ["approve", "continue"]


def test_a_failed_migration_changes_nothing_and_a_newer_database_is_refused(store, old):
    step = ("ALTER TABLE chats ADD COLUMN colour TEXT",)
    with pytest.raises(CannotRun):
        Database(old, (*MIGRATIONS, (*step, "NOT SQL"))).query("SELECT 1")
    assert len(store.chats.newest()) == 3

    with closing(Database(old, (*MIGRATIONS, step))) as newer:
        assert len(newer.query("SELECT colour FROM chats")) == 3

    with pytest.raises(CannotRun, match="newer"):
        store.chats.delete("any")
    store.close()
    before = old.read_bytes()
    with pytest.raises(CannotRun, match="newer"):
        store.chats.newest()
    assert old.read_bytes() == before


def test_every_version_1_message_keeps_its_id_text_time_and_outcome(store):
    runs = [
        ("ok", "sent", None, 'nul \0 語 "quoted"', {}),
        ("error", "unsent", "No.", "", {"errorMessage": "No.", "retryable": True}),
        ("error", "sent", "Cut.", "half", {"errorMessage": "Cut."}),
        ("aborted", "unsent", None, "", {}),
        ("running", "sent", None, "", {}),
        ("queued", "unsent", None, "", {}),
    ]
    expected = {"a": [], "b": []}
    with closing(Database(store.database.path, MIGRATIONS[:1])) as old, old.transaction() as sql:
        for key in expected:
            sql.execute("INSERT INTO chats VALUES (?, '', 0, 0, 0, 0, 'default', 0, 0, 0)", (key,))

        def add(key, run_id, role, text, **more):
            row = (key, run_id, role, at := 1_790_000_000_007 + len(text), len(text), text)
            id = sql.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
            content = [{"type": "text", "text": text}]
            about = {"runId": run_id} if run_id else {"mirrored": True}
            message = {"id": id, "role": role, "content": content, "timestamp": at}
            expected[key] += [message | about | more] if text else []

        add("a", None, "assistant", "mirrored")
        for number, (state, delivery, error, reply, more) in enumerate(runs):
            for key in expected:
                run = (key, f"run-{number}", state, delivery, error)
                sql.execute("INSERT INTO runs VALUES (?, ?, '', ?, ?, NULL, ?)", run)
                add(key, run[1], "user", "[1]", status=state, **more)
                add(key, run[1], "assistant", reply)

    for key, messages in expected.items():
        assert message_page(store.events, key, 99, 99) == (messages, False)
        assert message_page(store.events, key, messages[3]["id"], 2) == (messages[1:3], True)


def item(id, text="", run_id=None):
    body = {"type": "agentMessage", "text": text, "unfinished": True}
    return {"type": "item", "id": id, "runId": run_id, "item": body}


def test_a_transaction_is_all_or_nothing(store):
    heard = []
    store.events.listeners.append(lambda *event: heard.append(event))
    with pytest.raises(sqlite3.IntegrityError), store.transaction():
        store.chats.add(Chat("key", "label"))
        store.events.append("key", item("a"))
        store.events.append("no such chat", item("a"))

    assert store.chats.newest() == heard == []


def test_a_page_of_items_is_bounded_in_bytes(store, monkeypatch):
    monkeypatch.setattr(events, "MAX_PAGE_BYTES", 200)
    store.chats.add(Chat("key", "label"))
    for text in ("a", "語" * 99, "b", "c"):
        store.events.append("key", item(text, text))

    newest, more = store.events.items("key", (events.LAST, 0), 99)
    older, yet_more = store.events.items("key", newest[0]["order"], 99)

    assert [each["text"] for each in newest + older] == ["b", "c", "語" * 99] and more and yet_more


def test_a_copy_that_catches_up_now_and_then_has_the_same_items(store):
    def texts(key):
        items, _ = store.events.items(key, (events.LAST, 0), 999)
        return {each["id"]: each["text"] for each in items}

    rng, reached = random.Random(1), 0
    with store.transaction():
        for key in ("original", "copy"):
            store.chats.add(Chat(key, ""))
        for number in range(600):
            run_id = rng.choice("xy")
            about = {"id": f"{run_id}{rng.randrange(4)}", "runId": run_id}
            choices = {
                10: item(about["id"], f"<{number}>", run_id),
                20: about | {"type": "text", "text": f"{number} "},
                3: about | {"type": "removed"},
                1: {"type": "removed", "runId": run_id},
                0.5: {"type": "reset"},
            }
            store.events.append("original", *rng.choices(list(choices.values()), list(choices)))
            if rng.random() < 0.2:
                for event in store.events.after("original", reached)[0]:
                    store.events.append("copy", event)
                    reached = event["seq"]
                assert texts("copy") == texts("original")


def test_a_kept_message_stays_above_a_reply_from_a_machine_whose_clock_is_behind(
    store, monkeypatch
):
    for key in ("original", "copy"):
        store.chats.add(Chat(key, ""))
    RunRecord(store.events, "copy", "run").accept("question")
    original = RunRecord(store.events, "original", "run")
    with monkeypatch.context() as clock:
        clock.setattr(events, "now", lambda: 1000)
        original.accept("question")
        original.answer("reply")

    for event in store.events.after("original", 0)[0]:
        store.events.append("copy", event)

    assert [each["text"] for each in store.events.of_run("copy", "run")[:2]] == [
        "question",
        "reply",
    ]


def test_processes_that_start_together_share_one_database(store):
    script = (
        "import sys, pathlib; from doctor.runtime.store.store import Store; input();"
        "Store(pathlib.Path(sys.argv[1])).audit.record('someone', 'continue')"
    )
    command = [sys.executable, "-c", script, store.database.path.parent]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(4)]
    for process in processes:
        with process.stdin as go:
            go.write(b"\n")

    assert [process.wait() for process in processes] == [0] * 4
    assert len(store.audit.newest(9)) == 4
