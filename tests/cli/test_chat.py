import asyncio
import json
import os
import pty
import select
import signal
import subprocess
from contextlib import contextmanager

import pytest

from doctor.runtime.app_server.pool import Pool
from tests.support.chats import operating, requests_ending_in, text_of
from tests.support.codex import empty_home, make_settings, run_turn, start_thread, stdio
from tests.support.codex_terminal import Terminal
from tests.support.form_server import add_form_server
from tests.support.gateway import COMMAND, Account
from tests.support.mock_provider import MockProvider, config_toml

ALLOW = "Allow this once? [y/N] "


@pytest.fixture
def provider():
    with MockProvider() as provider:
        yield provider


@pytest.fixture
def account(tmp_path, provider):
    account = Account(tmp_path)
    account.configure(supervision={"enabled": True})
    empty_home(account.codex_home, provider.base_url)
    empty_home(tmp_path / ".openclaw/agents/main/agent/codex-home", provider.base_url)
    return account


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def source(account, work):
    """A session made by the real Codex, whose first answer came after a command's output."""

    async def make():
        connection = stdio(account.codex_home)
        async with Pool(lambda: make_settings(connection), account.variables) as pool:
            codex = await pool.client(connection)
            thread = await start_thread(codex, cwd=str(work), sandbox="danger-full-access")
            await run_turn(codex, thread, "QUIET echo $((6 * 7))-from-a-tool")
            await run_turn(codex, thread, "remember the parser")
            return thread

    return asyncio.run(make())


class Screen:
    """A command on a terminal of its own."""

    def __init__(self, process, descriptor):
        self.process, self._descriptor, self._unread = process, descriptor, b""

    def expect(self, text):
        """What was shown up to this text."""
        while text.encode() not in self._unread:
            assert select.select([self._descriptor], [], [], 60)[0], self._unread
            self._unread += os.read(self._descriptor, 65536)
        shown, _, self._unread = self._unread.partition(text.encode())
        return shown.decode()

    def type(self, text):
        os.write(self._descriptor, text.encode())


@contextmanager
def terminal(account, *arguments):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    variables = {**account.variables, "NO_COLOR": "1"}
    with subprocess.Popen([COMMAND, *arguments], env=variables, **streams) as process:
        try:
            yield Screen(process, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.echo
def test_a_continued_session_lasts_on_its_own_model(account, source, work, provider):
    (rollout,) = account.codex_home.rglob("rollout-*.jsonl")
    before = rollout.read_bytes()
    assert "42-from-a-tool" in json.dumps(provider.requests[-1])

    with account.serve():
        key = account.json("continue", source, "--expect-final")["sessionKey"]
        with terminal(account, "chat", key) as screen:
            assert "echo: remember the parser" in screen.expect("lists the commands")
            screen.type("SHELL touch approved\n")
            assert "touch approved" in screen.expect(ALLOW)
            screen.type("y\n")
            screen.expect("exited with code 0")
            screen.expect("\n> ")
            screen.type("SHELL touch declined\n")
            screen.expect(ALLOW)
            screen.type("\n")
            screen.expect("rejected by user")
            screen.type("\x04")
            assert screen.process.wait(30) == 0
    (first,) = requests_ending_in(provider, "SHELL touch approved")
    said = [(item["role"], text_of(item)) for item in first["input"]]
    mirrored = [
        ("user", "QUIET echo $((6 * 7))-from-a-tool"),
        ("assistant", "done"),
        ("user", "remember the parser"),
        ("assistant", "echo: remember the parser"),
    ]
    assert [each for each in said if each in mirrored] == mirrored
    assert "42-from-a-tool" not in json.dumps(first)
    assert [path.name for path in work.iterdir()] == ["approved"]

    (account.codex_home / "config.toml").write_text(config_toml(provider.base_url, "new-default"))
    with account.serve():
        result = account.run("chat", key, "still there?")

    assert (result.exit_code, result.stdout) == (0, "echo: still there?\n")
    assert provider.requests[-1]["model"] == "mock-model"
    assert "remember the parser" in json.dumps(provider.requests[-1])
    assert rollout.read_bytes() == before
    log = account.json("chats", "--audit")["entries"]
    assert [entry["action"] for entry in log] == ["decline", "approve", "continue"]
    assert {entry["actor"] for entry in log} == {"cli at 127.0.0.1"}
    assert "touch" not in json.dumps(log)


@pytest.mark.echo
def test_without_a_gateway_or_a_terminal_approvals_are_declined(account, source, work, provider):
    result = account.run("continue", source.upper())
    key = result.stdout.strip()
    assert f"codex-doctor chat {key}" in result.stderr

    result = account.run("chat", key, "SHELL touch unasked", input="y\n")

    assert result.exit_code == 0 and "Declined, because nobody was there" in result.stdout
    assert not list(work.iterdir())
    once = ("chat", key, "only once", "--idempotency-key", "k1")
    expected = {"ok": True, "sessionKey": key, "runId": "k1", "reply": "echo: only once"}
    assert account.json(*once) == account.json(*once) == expected
    assert len(requests_ending_in(provider, "only once")) == 1
    assert account.run("chat", key, "-", input="\x1b[2Ja\nb").stdout == "echo: \\x1b[2Ja\nb\n"
    failed = account.run("chat", key, "FAIL")
    assert failed.exit_code == 1 and "scripted failure" in failed.output
    assert f"{key} · mock-model · locked" in account.run("chats").stdout


def test_a_real_terminal_shows_the_record_live_and_after_a_restart(account, source, work):
    key = account.json("continue", source)["sessionKey"]
    command = r"SHELL printf '\033[31m%s\033[0m\n' red-$((6 * 7)); exit 3"

    with Terminal(str(COMMAND), account.variables, work, "chat", key) as tmux:
        tmux.wait_for("lists the commands")
        for message, answer in ((command, "y"), ("SHELL touch never", "n")):
            tmux.type(message)
            tmux.wait_for(f"{ALLOW.strip()}\n")
            tmux.type(answer)
            tmux.wait_for("done\n\n>\n")
        tmux.type(f"DROP 1 {'語 half ' * 80}whole")
        tmux.wait_for("whole\n\n>\n")
        live = tmux.screen()
    with Terminal(str(COMMAND), account.variables, work, "chat", key) as tmux:
        tmux.wait_for("lists the commands")
        later = tmux.screen()

    for shown in (live, later, account.run("transcript", key, "--format", "markdown").stdout):
        assert all(each in shown for each in ("(exit code 3)", "red-42\n", "(declined)")), shown
        assert all(each in shown for each in ("Allowed by", "Denied by", "trying again")), shown
        assert shown.count("語") == 2 * 80 and "\\x1b" not in shown, shown
    assert account.run("chat", key, "DROP 1 in a pipe").stdout == "in a pipe\n"


def test_a_new_branch_is_named_when_its_key_cannot_be_printed(account, source):
    said = account.lost_output("continue", source)

    assert f"in the chat {account.json('continue', source)['sessionKey']}." in said


def test_mistakes_are_named(account):
    for arguments, exit_code, words in [
        (("chat", "nonesuch", "hello"), 1, "no such chat"),
        (("chat", "main", " "), 2, "empty"),
        (("chat", "main", "--json"), 2, "need a message"),
        (("chat", "main", "hello", "--cwd", "."), 2, "--cwd goes with"),
        (("chat", "new", "hello", "--cwd", "/nonexistent"), 1, "folder"),
        (("chat", "new", "hello", "--idempotency-key", "k"), 2, "within one chat"),
        (("continue", "nonesuch"), 1, "not a Codex session id"),
    ]:
        result = account.run(*arguments)
        assert result.exit_code == exit_code and words in result.output, result.output


@pytest.mark.echo
def test_with_supervision_off_a_branch_waits_and_says_why(account, source):
    account.configure(supervision={"enabled": False})

    result = account.run("continue", source)

    assert result.exit_code == 0 and "Supervision is disabled" in result.stderr
    key = result.stdout.strip()
    for arguments, reason in [
        (("chat", key, "hello"), "SUPERVISION_DISABLED"),
        (("archive", source, "--confirm-no-other-runner"), "BRANCH_PENDING"),
    ]:
        (finding,) = json.loads(account.run(*arguments, "--json").stdout)["findings"]
        assert (finding["checkId"], finding["reason"]) == ("gateway.refused", reason)
    account.configure(supervision={"enabled": True})
    assert account.run("chat", key, "hello").stdout == "echo: hello\n"


def test_a_folder_that_has_gone_is_pointed_out(account, source, work):
    key = account.json("continue", source)["sessionKey"]
    assert "is gone" not in account.run("chat", key, "hello").stderr

    work.rmdir()

    assert f"commands will fail: {work}" in account.run("chat", key, "again").stderr
    assert f"commands will fail: {work}" in account.run("transcript", key).stdout


@pytest.mark.echo
def test_two_commands_share_one_chat_and_each_turn_runs(account, source, provider):
    def together(*commands):
        options = {"env": account.variables, "stdin": subprocess.DEVNULL, "text": True}
        processes = [
            subprocess.Popen([COMMAND, *words], stdout=subprocess.PIPE, **options)
            for words in commands
        ]
        return [process.communicate()[0].strip() for process in processes]

    (key,) = set(together(*[("continue", source)] * 2))
    replies = together(("chat", key, "from one"), ("chat", key, "from two"))

    assert replies == ["echo: from one", "echo: from two"]
    last = [text_of(item) for item in provider.requests[-1]["input"]]
    assert {"from one", "from two"} < set(last) and last[-2].startswith("echo: from")


@pytest.mark.echo
def test_piped_lines_are_messages(account):
    command = [COMMAND, "chat", "new"]
    lines = b"\xef\xbb\xbfone\r\n\n/codex archive\ntwo"

    result = subprocess.run(command, env=account.variables, input=lines, capture_output=True)

    assert (result.returncode, result.stdout) == (1, b"echo: one\necho: two\n")
    assert b"Use codex-doctor archive" in result.stderr


def test_the_terminal_asks_again_when_an_answer_does_not_fit_the_form(account, source):
    add_form_server(account.codex_home)
    with terminal(account, "chat", account.json("continue", source)["sessionKey"]) as screen:
        screen.expect("\n> ")
        screen.type("CALL mcp__shop.order {}\n")
        screen.expect("[y/N] ")
        screen.type("y\n")
        screen.expect("nothing to skip: ")
        screen.type("three\n")
        screen.expect("do not fit the form")
        screen.expect("nothing to skip: ")
        screen.type("31\n")
        screen.expect("\n> ")


def test_the_terminal_takes_up_what_is_pending_and_can_stop_a_turn(account, work):
    async def leave_a_question(gateway):
        async with operating(gateway) as operator:
            key = await operator.create(cwd=str(work))
            await operator.start(key, "ASK Which colour?")
            await operator.waiting("questions")
            return key

    account.configure(appServer={"sandbox": "read-only"})
    with account.serve() as gateway:
        key = asyncio.run(leave_a_question(gateway))
        with terminal(account, "chat", key) as screen:
            assert "2. blue" in screen.expect("nothing to skip: ")
            screen.type("2\n")
            screen.expect("Which colour? blue")
            screen.expect("\n> ")

            screen.type("STREAM 2000 0.05\n")
            screen.expect("0.05")
            screen.expect(" ")
            screen.process.send_signal(signal.SIGINT)
            screen.expect("The turn was stopped.")

        with terminal(account, "chat", key, "PATCH new.txt") as screen:
            screen.type("y\n")
            assert "+patched" in screen.expect(ALLOW)
            screen.type("n\n")
            assert screen.process.wait(30) == 0
    assert not list(work.iterdir())


def test_a_second_terminal_takes_over_and_the_first_gets_the_chat_back_when_it_leaves(
    account, source, work, provider
):
    with account.serve():
        key = account.json("continue", source)["sessionKey"]
        with terminal(account, "chat", key) as first:
            first.expect("\n> ")
            first.type("SHELL touch made\n")
            first.expect(ALLOW)
            with terminal(account, "chat", key) as onlooker:
                assert ALLOW not in onlooker.expect(f"codex-doctor chat {key} --take-over")
            with terminal(account, "chat", key, "--take-over") as second:
                second.expect(ALLOW)
                first.expect("has taken over this chat's requests")
                first.type("y\n")
                second.type("n\n")
                first.expect("Your answer came too late")
                first.expect("\n> ")
                first.type("SHELL touch made\n")
                second.expect(ALLOW)
            first.expect(ALLOW)
            assert not (work / "made").exists()
            first.type("y\n")
            first.expect("done")
    assert (work / "made").exists() and not requests_ending_in(provider, "y")
