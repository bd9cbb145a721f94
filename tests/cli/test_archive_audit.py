"""No archive lacks its entry in the audit log."""

import asyncio
import json
import shlex
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from doctor.runtime.app_server.errors import Disconnected
from doctor.runtime.app_server.launch import managed_binary
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.store import database
from doctor.runtime.store.store import FILE_NAME
from tests.support.gateway import Account, listed
from tests.support.make_codex_home import make_codex_home

CONFIRM = "--confirm-no-other-runner"


@pytest.fixture
def account(tmp_path):
    return Account(tmp_path)


@pytest.fixture
def threads(account):
    return listed(make_codex_home(account.codex_home, 6, long_turns=0))


@pytest.fixture
def other_writer(account, threads, monkeypatch):
    """A second connection to the database, which an earlier archive has made."""
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    account.json("archive", threads[0], CONFIRM)
    with closing(sqlite3.connect(account.environment.doctor_dir / FILE_NAME)) as connection:
        yield connection


@pytest.fixture
def after_codex_archives(monkeypatch):
    def install(fault):
        real = Pool.request

        async def request(self, connection, method, *args, **kwargs):
            reply = await real(self, connection, method, *args, **kwargs)
            if method == "thread/archive":
                fault()
            return reply

        monkeypatch.setattr(Pool, "request", request)

    return install


def is_archived(account, thread):
    return any(account.codex_home.glob(f"archived_sessions/*{thread}*"))


def log(account):
    entries = account.json("chats", "--audit")["entries"]
    return [(entry["action"], entry["threadId"]) for entry in entries]


def test_an_archive_that_cannot_be_recorded_is_refused(account, threads, other_writer):
    other_writer.execute("BEGIN IMMEDIATE")
    one = account.run("archive", threads[1], CONFIRM)
    many = account.run("archive", "--older-than", "1h", CONFIRM, "--json")
    other_writer.rollback()

    assert (one.exit_code, many.exit_code) == (1, 1)
    assert "was not archived" in one.stderr and "database is locked" in one.stderr
    [result] = json.loads(many.stdout)["results"]
    assert result["error"]["code"] == "AUDIT_UNAVAILABLE"
    assert not any(is_archived(account, thread) for thread in threads[1:])


def test_a_refused_archive_leaves_no_entry(account, threads, other_writer):
    assert account.run("archive", threads[0], CONFIRM).exit_code == 1
    assert log(account) == [("archive", threads[0])]


def test_the_intent_stands_when_the_outcome_cannot_be_recorded(
    account, threads, other_writer, after_codex_archives
):
    after_codex_archives(lambda: other_writer.execute("BEGIN IMMEDIATE"))

    assert account.json("archive", threads[1], CONFIRM)["archived"] is True

    other_writer.rollback()
    assert log(account)[0] == ("archive-requested", threads[1])


@pytest.mark.parametrize("ending", [asyncio.CancelledError, Disconnected])
def test_the_intent_stands_when_the_answer_is_lost(account, threads, after_codex_archives, ending):
    def lose_the_answer():
        raise ending

    after_codex_archives(lose_the_answer)
    if ending is Disconnected:
        assert "may or may not" in account.run("archive", threads[0], CONFIRM).stderr
    else:
        with pytest.raises(ending):  # As Ctrl-C raises.
            account.run("archive", threads[0], CONFIRM)

    assert is_archived(account, threads[0])
    assert log(account) == [("archive-requested", threads[0])]
    assert "No outcome is recorded" in account.run("chats", "--audit").stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_the_intent_stands_when_the_command_is_ended(account, threads, tmp_path, ending):
    # Real Codex, whose answers stop once the session has moved. The command is signalled instead.
    moved = shlex.quote(f"{account.codex_home}/archived_sessions/*{threads[0]}*")
    (codex := tmp_path / "codex").write_text(
        "#!/usr/bin/env bash\n"
        f'exec {shlex.quote(str(managed_binary()))} "$@" > >(while IFS= read -r line; do\n'
        f"  if compgen -G {moved} >/dev/null; then\n"
        f"    kill -{ending:d} $PPID; exec cat >/dev/null\n"
        "  fi\n"
        "  printf '%s\\n' \"$line\"\n"
        "done)\n"
    )
    codex.chmod(0o755)
    account.configure(appServer={"command": str(codex)})

    command = [account.command, "archive", threads[0], CONFIRM]
    result = subprocess.run(command, env=account.variables, capture_output=True)

    assert result.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    assert is_archived(account, threads[0])
    assert log(account) == [("archive-requested", threads[0])]


def test_with_its_state_on_a_full_disk_nothing_is_archived(account, threads):
    isolate = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("needs mount namespaces")
    script = f"""set -e
        mkdir "$1" && mount -t tmpfs -o size=1m,mode=700 none "$1"
        "$0" archive {threads[0]} {CONFIRM}
        cat /dev/zero > "$1/filler" || "$0" archive {threads[1]} {CONFIRM}"""

    command = [*isolate, "sh", "-c", script, account.command, account.environment.doctor_dir]
    result = subprocess.run(command, env=account.variables, capture_output=True, text=True)

    assert (result.returncode, "was not archived" in result.stderr) == (1, True), result.stderr
    assert [is_archived(account, thread) for thread in threads[:2]] == [True, False]
