import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from doctor.findings import CannotRun
from doctor.runtime.store.database import Database
from doctor.runtime.store.records import Chat, Message
from doctor.runtime.store.schema import MIGRATIONS
from doctor.runtime.store.store import FILE_NAME, Store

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
    messages, _ = store.messages.page(key, 99, 99, 9999)
    assert [message.text for message in messages] == ["Fix the parser", "Done.", "Thanks", "Ünï 語"]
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


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(sqlite3.IntegrityError), store.transaction():
        store.chats.add(Chat("key", "label"))
        store.messages.add("no such chat", [Message("user", "text", 0)])

    assert store.chats.newest() == []


def test_a_page_of_history_is_bounded_in_bytes(store):
    store.chats.add(Chat("key", "label"))
    store.messages.add("key", [Message("user", text, 0) for text in ("a", "語" * 9, "b", "c")])

    newest, more = store.messages.page("key", 99, 99, 10)
    older, yet_more = store.messages.page("key", newest[0].id, 99, 10)

    assert [each.text for each in newest + older] == ["b", "c", "語" * 9] and more and yet_more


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
