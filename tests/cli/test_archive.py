import asyncio
import contextlib
import json
import time

import pytest

from doctor.operations.archive import archive_selected
from doctor.operations.archive_selection import SessionSelection
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.client.link import Link
from tests.support.codex import make_settings, stdio
from tests.support.gateway import Account, listed
from tests.support.make_codex_home import make_codex_home

CONFIRM = "--confirm-no-other-runner"


@pytest.fixture
def account(tmp_path):
    return Account(tmp_path)


@pytest.fixture
def threads(account):
    threads = make_codex_home(account.codex_home, 24, long_turns=0)
    return [thread for thread in threads if listed([thread])]


def archived(account, threads):
    return [thread.id for thread in threads if not (account.codex_home / thread.path).exists()]


def test_archiving_needs_the_informed_confirmation(account, threads):
    refused = account.run("archive", threads[0].id)

    assert (refused.exit_code, archived(account, threads)) == (1, [])
    assert "cannot see every Codex client" in refused.stderr
    assert "between our check and the archive" in refused.stderr

    assert account.json("archive", threads[0].id, CONFIRM)["archived"] is True
    assert archived(account, threads) == [threads[0].id]


def test_older_than_spares_a_session_that_was_used_lately(account, threads):
    (account.codex_home / threads[3].path).touch()

    result = account.run("archive", "--older-than", "1h", CONFIRM)

    assert archived(account, threads) == [thread.id for thread in threads if thread != threads[3]]
    assert result.stdout.endswith(f"Archived {len(threads) - 1} of {len(threads) - 1}.\n")


def test_older_than_spares_a_turn_that_codexs_index_has_missed(account, threads):
    account.json("sessions")
    turn = {"turn_id": "019f0000-0000-7000-8000-000000000000", "started_at": int(time.time())}
    with (account.codex_home / threads[3].path).open("a") as rollout:
        for event in ({"type": "task_started", **turn}, {"type": "user_message", "message": "Hi"}):
            line = {"timestamp": "2026-06-02T00:00:00Z", "type": "event_msg", "payload": event}
            rollout.write(json.dumps(line) + "\n")

    result = account.run("archive", "--older-than", "1h", CONFIRM, "--json")

    assert archived(account, threads) == [thread.id for thread in threads if thread != threads[3]]
    errors = [
        each["error"]["code"] for each in json.loads(result.stdout)["results"] if "error" in each
    ]
    assert (result.exit_code, errors) == (1, ["USED_LATELY"])


@pytest.mark.parametrize("ending", [asyncio.CancelledError, TimeoutError])
async def test_a_run_that_is_cut_short_names_the_session_left_in_doubt(capsys, ending):
    class Gateway:
        async def call(self, method, params):
            if params["threadId"] == "b":
                raise ending
            return {"ok": True}

    sessions, results = [{"threadId": id} for id in "abc"], []
    everything = SessionSelection(None, frozenset())
    with contextlib.suppress(asyncio.CancelledError):  # As Ctrl-C raises.
        await archive_selected(
            Link(Gateway(), 30), "gateway:local", sessions, everything, results.append
        )

    done, in_doubt = results
    assert (done["archived"], in_doubt["threadId"]) == (True, "b")
    assert in_doubt["error"]["code"] == "NO_ANSWER"


async def test_a_selection_is_previewed_then_each_thread_meets_the_guards(account, threads):
    held, *free = chosen = [thread.id for thread in threads if thread.cwd == "/home/dev/shop"]
    selection = ("archive", "--cwd", "/home/dev/shop")
    connection = stdio(account.codex_home)
    async with Pool(lambda: make_settings(connection), account.variables) as other_program:
        await other_program.request(connection, "thread/resume", {"threadId": held})

        preview = await asyncio.to_thread(account.run, *selection)
        assert [thread.id for thread in threads if thread.id in preview.stdout] == chosen
        assert (preview.exit_code, archived(account, threads)) == (0, [])

        result = await asyncio.to_thread(account.run, *selection, CONFIRM, "--json")
        alone = await asyncio.to_thread(account.run, "archive", held, CONFIRM)

    first, *rest = json.loads(result.stdout)["results"]
    assert (result.exit_code, first["error"]["code"]) == (1, "OPEN_ELSEWHERE")
    assert [each["threadId"] for each in rest if each["archived"]] == free != []
    assert archived(account, threads) == free
    assert (alone.exit_code, "gateway.open-elsewhere" in alone.stderr) == (1, True)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["thread", "--older-than", "1d"],
        ["--older-than", "0d"],
        ["--older-than", "3m"],
        ["--older-than", ""],
        ["--cwd", ""],
    ],
)
def test_an_unclear_selection_is_a_usage_error(account, arguments):
    assert account.run("archive", *arguments, CONFIRM).exit_code == 2


@pytest.mark.parametrize(
    ("session", "expected"),
    [
        ({"cwd": "/srv/shop", "recencyAt": 100}, True),
        ({"cwd": "/srv/shop/api", "updatedAt": 100}, True),
        ({"cwd": "/srv/shopping", "recencyAt": 100}, False),
        ({"cwd": "/srv/shop", "recencyAt": 100, "updatedAt": 9_000}, False),
        ({"cwd": "/srv/shop"}, False),
        ({"recencyAt": 100}, False),
    ],
)
def test_a_session_is_selected_only_when_every_condition_is_known_to_hold(session, expected):
    assert SessionSelection.of(3600, "/srv/shop/", now=10_000).includes(session) is expected
