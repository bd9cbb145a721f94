import shutil
import uuid
from contextlib import closing

import pytest

from doctor.runtime.catalog.claims import home_id
from doctor.runtime.store.records import Binding, Chat, Run
from doctor.runtime.store.store import Store
from tests.support.codex import stdio
from tests.support.gateway import listed
from tests.support.make_codex_home import make_codex_home


@pytest.fixture
def store(shell):
    with closing(Store(shell / ".openclaw/codex-doctor")) as store:
        yield store


@pytest.fixture
def examine(run_doctor):
    def examine():
        run = run_doctor("--only", "store", "--timeout", 60_000, "--json")
        return [(finding["checkId"], finding["message"]) for finding in run.findings()]

    return examine


def test_without_chats_nothing_is_made(shell, examine):
    assert examine() == [] and not list(shell.iterdir())


def test_each_chat_that_cannot_go_on_is_named(shell, store, examine):
    threads = make_codex_home(shell / ".codex", 30)
    live, other, *_ = listed(threads)
    archived = next(thread.id for thread in threads if thread.archived)
    here = home_id(stdio(shell / ".codex"))
    for key, source, thread, home in [
        ("fine", archived, live, here),
        ("waiting", live, None, here),
        ("running", live, None, here),
        ("source-archived", archived, None, here),
        ("failed", live, None, here),
        ("abandoned", live, None, here),
        ("thread-archived", live, archived, here),
        ("thread-deleted", live, str(uuid.uuid4()), here),
        ("moved", live, other, "another home"),
    ]:
        binding = Binding("active" if thread else "pending", True, home, thread)
        store.chats.add(Chat(key, "", None, "gateway:local", source, binding=binding))
    store.runs.accept(Run("failed", "1", "", "error", error="No."))
    for key in ("running", "abandoned"):
        store.runs.accept(Run(key, "1", ""))
    lock = store.locks.take_chat("running")

    found = {message.split()[1].rstrip(":"): id for id, message in examine()}

    lock.release()
    assert found == {
        "source-archived": "store.branch-stuck",
        "failed": "store.branch-stuck",
        "abandoned": "store.turn-abandoned",
        "thread-archived": "store.thread-gone",
        "thread-deleted": "store.thread-gone",
        "moved": "store.connection-gone",
    }
    shutil.rmtree(shell / ".codex")
    assert {id for id, _ in examine()} == {"store.connection-gone"}
    assert not (shell / ".codex").exists()


def test_a_damaged_database_is_an_error(store, examine):
    store.chats.add(Chat("key", ""))
    store.close()
    path = store.database.path
    path.write_bytes(path.read_bytes()[:-8192] + b"\xff" * 8192)

    assert [id for id, _ in examine()] == ["store.unusable"]
