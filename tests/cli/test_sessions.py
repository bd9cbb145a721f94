import io
import json
import shlex
import socket
import subprocess
from subprocess import PIPE

import pytest
import typer

from doctor.cli.app import build_app
from doctor.cli.render import progress
from doctor.cli.render.sessions import print_sessions
from doctor.report.terminal import Terminal
from doctor.runtime.catalog import scan
from tests.support.gateway import COMMAND, Account, listed
from tests.support.make_codex_home import make_codex_home

HOSTILE = "Title\x1b]0;owned\x07\nsecond line"


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    account = Account(tmp_path_factory.mktemp("account"))
    threads = make_codex_home(account.codex_home, 140, long_turns=0)
    title = {"id": listed(threads)[0], "thread_name": HOSTILE, "updated_at": "2026-06-02T00:00:00Z"}
    with (account.codex_home / "session_index.jsonl").open("a") as titles:
        titles.write(json.dumps(title) + "\n")
    return account, threads


def ids(reply):
    return [row["threadId"] for host in reply["hosts"] for row in host["sessions"]]


def test_fifty_sessions_are_listed_with_no_gateway_and_no_config(filled):
    account, threads = filled

    reply = account.json("sessions", "--expect-final")

    assert (list(reply), ids(reply)) == (["hosts"], listed(threads)[:50])
    assert reply["hosts"][0]["sessions"][0]["name"] == HOSTILE


def test_the_table_shows_titles_as_text_and_says_how_to_go_on(filled, monkeypatch):
    account, threads = filled
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)

    result = account.run("sessions", "--limit", 2)

    first = next(line for line in result.stdout.splitlines() if listed(threads)[0] in line)
    assert first.endswith(r"Title\x1b]0;owned\x07\nsecond line")
    assert "activity unknown" in first
    assert "indexes every session" in result.stderr
    more = shlex.split(result.stdout.partition("add: ")[2].splitlines()[0])
    assert ids(account.json("sessions", "--limit", 2, *more)) == listed(threads)[2:4]


def test_a_reader_that_has_left_causes_no_traceback(filled):
    account, _ = filled
    command = [COMMAND, "sessions", "--limit", "1"]
    with subprocess.Popen(command, env=account.variables, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        assert b"BrokenPipe" not in process.stderr.read()


def test_a_search_goes_on_to_the_oldest_session(filled, monkeypatch):
    account, threads = filled
    oldest = [thread for thread in threads if thread.name and listed([thread])][-1]
    monkeypatch.setattr(scan, "MAX_BATCHES", 1)

    assert ids(account.json("sessions", "--search", oldest.name.upper())) == [oldest.id]


@pytest.mark.parametrize("arguments", ["--limit 0", "--limit 101", "--cursor c", "--timeout 0"])
def test_bad_options_are_usage_errors(tmp_path, arguments):
    result = Account(tmp_path).run("sessions", *arguments.split())

    assert (result.exit_code, arguments.split()[0] in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ({}, ["--host", "node:absent"], "no such host"),
        ({}, ["--host", "gateway:local", "--cursor", "junk"], "cursor is not valid"),
        ({"sessionCatalog": {"enabled": False}}, [], "switched off"),
        ({"sessionCatalog": {"enabled": "no"}}, [], "sessionCatalog.enabled"),
        ({"appServer": {"command": "no-such-codex"}}, [], "command was not found"),
    ],
)
def test_what_cannot_be_listed_says_why(tmp_path, settings, arguments, words):
    account = Account(tmp_path)
    account.codex_home.mkdir()
    account.configure(**settings)

    result = account.run("sessions", *arguments)

    assert (result.exit_code, words in result.output) == (1, True), result.output


def test_a_silent_or_absent_gateway_ends_the_command(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"ws://127.0.0.1:{silent.getsockname()[1]}"
        late = Account(tmp_path).run("sessions", "--url", url, "--timeout", 50)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        absent = Account(tmp_path).run(
            "sessions", "--url", f"ws://127.0.0.1:{bound.getsockname()[1]}"
        )

    assert (late.exit_code, "within 50 ms" in late.stderr) == (2, True)
    assert (absent.exit_code, "No gateway answers" in absent.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "timeout"), [("sessions", 75_000), ("transcript", 30_000), ("archive", 30_000)]
)
def test_commands_take_openclaws_connection_options(name, timeout):
    command = typer.main.get_command(build_app()).get_command(None, name)
    defaults = {option.opts[0]: option.default for option in command.params}

    assert {"--url", "--token", "--expect-final", "--json"} <= set(defaults)
    assert defaults["--timeout"] == timeout


@pytest.mark.parametrize("columns", [80, 140])
def test_rows_fit_the_terminal(monkeypatch, columns):
    class Screen(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("NO_COLOR", "1")
    session = {"threadId": "0" * 36, "name": "日" * 200, "status": "notLoaded", "cwd": "/a/shop"}

    print_sessions(Terminal(screen := Screen()), [session])

    assert "0" * 36 in screen.getvalue()
    assert max(len(line) + line.count("日") for line in screen.getvalue().splitlines()) <= columns
