"""Troubles that Codex's users report, each reproduced with the real Codex."""

import asyncio
import shutil
import subprocess
from pathlib import Path

import pytest

from doctor.config.environment import Environment
from doctor.operations.examine import examine
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.live_settings import LiveSettings
from tests.support.cases import snapshot, with_settings
from tests.support.codex import empty_home, make_settings, run_turn, start_thread, stdio

SQLITE = shutil.which("sqlite3")


async def add_sessions(home, count):
    settings = make_settings(stdio(home))
    async with Pool(lambda: settings) as pool:
        client = await pool.client(settings.supervision)
        threads = [await start_thread(client) for _ in range(count)]
        for thread in threads:
            await run_turn(client, thread, "hello")
        await client.threads.rename(threads[0], "Named")
    return threads


@pytest.fixture
def old_home(machine, provider):
    """Its name needs quoting, in SQL and in a shell."""
    home = empty_home(machine.home / "ann's $old/.codex", provider.base_url)
    return home, asyncio.run(add_sessions(home, 2))


@pytest.fixture
def home(machine, provider):
    return machine.add_codex_home(provider.base_url)


def follow(hint):
    if not SQLITE:
        pytest.skip("The advice needs the sqlite3 command.")
    command = hint.partition("then run: ")[2]
    subprocess.run(command, shell=True, check=True, env={"PATH": str(Path(SQLITE).parent)})


def prepend(home, text):
    toml = home / "config.toml"
    toml.write_text(text + toml.read_text())
    return toml


def test_a_moved_home_is_named_and_the_advice_brings_its_sessions_back(
    machine, old_home, probe, run_doctor
):
    old, threads = old_home
    old.rename(machine.codex_home)
    assert "Run codex-doctor" in run_doctor("sessions").stdout
    assert "moved or copied" in run_doctor("transcript", threads[0]).output

    line, run = probe("index")

    (finding,) = run.findings("index.home-moved", "error")
    assert f"moved from {old}." in finding["message"] and "2 sessions" in finding["message"]
    assert (line["status"], run.exit_code) == ("error", 1)
    follow(finding["fixHint"])
    assert probe("index")[0]["status"] == "ok"
    listed = run_doctor("sessions", "--json").stdout
    assert all(text in listed for text in (*threads, "Named"))


def test_a_copied_home_is_named_by_archive_and_by_the_examination(
    machine, old_home, probe, run_doctor
):
    old, threads = old_home
    shutil.copytree(old, machine.codex_home, symlinks=True)
    original = snapshot(old / "sessions")
    archive = ("archive", threads[0], "--confirm-no-other-runner")
    refused = run_doctor(*archive)
    assert refused.exit_code == 1 and "moved or copied" in refused.output
    assert "may or may not" not in refused.output

    (finding,) = probe("index")[1].findings("index.home-copied", "error")

    follow(finding["fixHint"])
    assert run_doctor(*archive).exit_code == 0
    assert probe("index")[1].ids() == []
    assert snapshot(old / "sessions") == original


def test_a_link_is_no_move_and_an_extra_home_is_checked_without_a_change(machine, old_home, probe):
    old, _ = old_home
    new = old.rename(machine.home / "new")
    machine.configure(with_settings({"sessionCatalog": {"homes": [str(new)]}}))
    toml = (new / "config.toml").rename(machine.home / "config.toml")
    before = (new / "state_5.sqlite").read_bytes()
    assert probe("index")[1].ids() == ["index.home-moved"]
    assert (new / "state_5.sqlite").read_bytes() == before
    old.symlink_to(new)
    assert probe("index")[0]["summary"] == "2 sessions indexed"

    toml.write_text(f"sqlite_home = '{new}'\n")
    other = machine.home / "other"
    other.mkdir()
    toml.rename(other / "config.toml")
    machine.configure(with_settings({"sessionCatalog": {"homes": [str(other)]}}))
    assert probe("index")[1].ids() == ["index.other-home"]


def test_a_damaged_index_is_no_all_clear(machine, probe, write_config):
    write_config("damaged" * 99, machine.state / "agents/main/agent/codex-home/state_5.sqlite")
    assert probe("index")[1].ids() == ["index.unreadable"]


@pytest.mark.parametrize("where", [".codex", ".openclaw/agents/main/agent/codex-home"])
def test_a_misspelt_key_is_named_with_its_line_and_a_near_match(machine, provider, probe, where):
    home = empty_home(machine.home / where, provider.base_url)
    toml = prepend(home, '\ufeff# mine\r\nsandbox_mod = "marker"\r\nhistory.persistance = "none"\n')
    line, run = probe("codex-config")
    top, nested = run.findings("codex-config.ignored-key", "warning")
    assert (top["source"], top["line"], nested["line"]) == (str(toml), 2, 3)
    assert "sandbox_mod," in top["message"] and top["fixHint"] == "Did you mean sandbox_mode?"
    assert nested["fixHint"] == "Did you mean persistence?"
    assert (line["status"], len(run.ids()), "marker" in run.output) == ("warning", 2, False)


def test_the_line_shows_a_misspelt_key_and_not_its_value(home, run_doctor):
    prepend(home, 'bearer_tokn = "marker" # marker\n')
    output = run_doctor("--only", "codex-config", "--timeout", 60_000).output
    assert "1 | bearer_tokn = " in output and "marker" not in output


def test_a_rejected_value_fails_with_its_line_whichever_probe_runs(home, probe):
    prepend(home, '# mine\nsandbox_mode = "readonly"\n')
    for name in ("codex-config", "app-server"):
        line, run = probe(name)
        (finding,) = run.findings(severity="error")
        assert (line["status"], run.exit_code, finding["line"]) == ("error", 1, 2)
        assert "no chat" in finding["message"]
    assert probe("login")[0]["summary"] == "unknown: Codex rejects its config.toml"


def test_keys_beyond_the_three_that_codex_names_are_named_or_counted(home, probe):
    prepend(home, "a = 1\nb = 1\nc = 1\nsandbox_mod = 1\nhistory.zzz = 1\n")
    *_, fourth, rest = probe("codex-config")[1].findings()
    assert "sandbox_mod" in fourth["message"] and "1 more" in rest["message"]


async def test_a_running_gateway_notices_a_new_typo_and_its_correction(machine, home):
    environment = Environment.current()
    good = (home / "config.toml").read_text()

    async def status():
        lines = await examine(None, environment, pool=pool)
        return next(line.outcome.status for line in lines if line.id == "codex-config")

    async with Pool(LiveSettings(None, environment).current) as pool:
        assert await status() == "ok"
        toml = prepend(home, "sandbox_mod = 1\n")
        assert await status() == "warning"
        toml.write_text(good)
        assert await status() == "ok"
