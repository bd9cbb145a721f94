"""On Windows commands read, or refuse in one sentence. Elsewhere it is simulated.

Every command is here: one that is listed as reading must have a case, and any other must refuse.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from doctor import system
from doctor.cli.app import COMMANDS, READING_COMMANDS
from tests.conftest import typer_command
from tests.support.cases import LEGACY_ON, snapshot, with_settings
from tests.support.gateway import Account
from tests.support.make_codex_home import make_codex_home
from tests.support.releases import environment_in, made_up_release

ROOT = Path(__file__).parents[1]
REFUSAL = "This needs Linux, macOS or WSL, since on Windows codex-doctor only reads."

ON_A_CONFIG = [
    ("validate", 1, "legacy.entry"),
    ("preflight", 3, "ready once repaired"),
    ("explain", 0, "codex-home"),
    ("migrate --dry-run", 0, "Nothing was written"),
    ("migrate -", 0, "supervision"),
    ("--no-probes", 1, "legacy.entry"),
    ("bundle hook", 0, "edits"),
    ("chats", 0, "Nothing yet"),
    ("nodes list", 0, "nodes"),
    ("nodes pending", 0, "Nothing awaits"),
    ("nodes", 2, "pending"),
    ("serve --help", 0, "--port"),
]
ON_SESSIONS = [
    ("sessions --json", 0, "{thread}"),
    ("transcript {thread} --json", 0, "userMessage"),
    ("search e --json", 0, "{thread}"),
    ("inbox", 0, "cannot be reached from Windows"),
    ("watch {thread}", 1, "cannot be reached from Windows"),
]
ON_A_RELEASE = [
    ("target record {release} --out record.json", 0, "record.json"),
    ("preflight --target record.json", 3, "ready once repaired"),
    ("upgrade --dry-run --target {release}", 0, "Nothing was written"),
    ("upgrade --target {release}", 2, REFUSAL),
]
ON_A_BUNDLE = [("bundle build --out out", 0, ".tgz"), ("bundle verify {bundle}", 0, "whole")]


def every_command():
    for name in COMMANDS:
        inner = getattr(typer_command().get_command(None, name), "commands", None)
        yield from [f"{name} {each}" for each in inner] if inner else [name]


def is_reading(command):
    return not READING_COMMANDS.isdisjoint((command, command.split()[0]))


@pytest.fixture
def state(shell, write_config):
    return write_config(LEGACY_ON, "home/.openclaw/openclaw.json").parent


def on_windows(command, **values):
    arguments = [word.format(**values) for word in command.split()]
    run = subprocess.run(
        [sys.executable, "-m", "tests.support.as_windows", *arguments],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        input=LEGACY_ON.encode(),
        capture_output=True,
    )
    output = (run.stdout + run.stderr).decode(errors="replace")
    assert "Traceback" not in output, output
    return run.returncode, output


def expect(command, exit_code, words, **values):
    status, output = on_windows(command, **values)
    assert (status, words.format(**values) in output) == (exit_code, True), (command, output)
    assert (REFUSAL in output) == (words == REFUSAL)


def test_every_command_that_is_listed_as_reading_has_a_case():
    cases = [case[0] for case in (*ON_A_CONFIG, *ON_SESSIONS, *ON_A_RELEASE, *ON_A_BUNDLE)]
    for command in filter(is_reading, every_command()):
        assert any(f"{case} ".startswith(f"{command} ") for case in cases), command


@pytest.mark.parametrize(("command", "exit_code", "words"), ON_A_CONFIG)
def test_a_config_is_read_and_left_as_it_is(state, command, exit_code, words):
    before = snapshot(state, backups=True)
    expect(command, exit_code, words)
    assert snapshot(state, backups=True) == before


def test_many_configs_are_checked_without_forking(state, write_config):
    for number in range(100):
        write_config("{}", f"many/{number}/openclaw.json")
    expect("preflight many", 0, "100 files")


def test_sessions_are_examined_listed_and_read_through_the_real_codex(state, shell, write_config):
    write_config(with_settings({}), state / "openclaw.json")
    newest, *_ = make_codex_home(shell / ".codex", 2, long_turns=1)
    expect("--timeout 60000", 0, "answers over stdio")
    for case in ON_SESSIONS:
        expect(*case, thread=newest.id)

    write_config(with_settings({"appServer": {"transport": "unix"}}), state / "openclaw.json")
    assert "Windows" in on_windows("sessions")[1]


@pytest.mark.skipif(sys.platform == "win32", reason="The gateway runs on another system.")
def test_a_gateway_on_another_system_is_read(shell, tmp_path):
    account = Account(tmp_path / "server")
    newest, *_ = make_codex_home(account.codex_home, 2, long_turns=1)
    account.configure()
    with account.serve("--attach") as gateway:
        route = f"--url {gateway.url} --token={gateway.token}"
        expect(f"sessions --json {route}", 0, newest.id)
        expect(f"inbox {route}", 0, "daemon is not running")


def test_a_release_is_recorded_and_rehearsed(state, shell, tmp_path):
    os.environ["PATH"] = environment_in(shell).variables["PATH"]
    release = made_up_release(tmp_path / "prefix").resolve().parent
    for case in ON_A_RELEASE:
        expect(*case, release=release)
    assert (state / "openclaw.json").read_text() == LEGACY_ON


def test_a_bundle_is_built_and_verified(state, tmp_path):
    build, verify = ON_A_BUNDLE
    expect(*build)
    expect(*verify, bundle=next((tmp_path / "out").iterdir()))


@pytest.mark.parametrize("command", ["migrate", "--fix --no-probes", "serve"])
def test_a_write_is_refused_in_one_sentence_and_changes_nothing(state, command):
    before = snapshot(state, backups=True)
    status, output = on_windows(command)
    assert (status, output.count(REFUSAL)) == (2, 1), output
    assert snapshot(state, backups=True) == before


def test_every_other_command_is_refused_before_it_starts(run_doctor, monkeypatch):
    monkeypatch.setattr(system, "is_posix", lambda: False)
    for command in every_command():
        if not is_reading(command):
            run = run_doctor(*command.split())
            assert (run.exit_code, run.output.count(REFUSAL)) == (2, 1), command


def test_every_command_can_be_listed(state):
    """Listing imports each command's module, as refusing one does."""
    expect("--help", 0, COMMANDS[-1])
