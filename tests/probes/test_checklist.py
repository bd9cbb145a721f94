"""Bare `codex-doctor`, and the same examination as a function."""

import asyncio
import subprocess
import sys
import threading

import pytest

from doctor.config.environment import Environment
from doctor.operations import examine as examination
from doctor.operations.codes import all_codes
from doctor.probes.outcome import TITLES, Outcome
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.live_settings import LiveSettings
from tests.support.cases import LEGACY_ON, snapshot, with_settings

WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(dict.fromkeys(["aiohttp", "codex_cli_bin", "cryptography", "mcp"]))
from doctor.__main__ import main
main()
"""


def statuses(run):
    return {line["id"]: line["status"] for line in run.json["probes"]}


def test_a_healthy_machine_is_one_short_checklist(machine, provider, run_doctor):
    machine.add_codex()
    machine.add_codex_home(provider.base_url)
    machine.add_openclaw()
    machine.add_plugin()
    run = run_doctor("--timeout", 60_000, "--skip", "bundle,target")
    *lines, blank, _, total = run.stdout.splitlines()
    assert [line[8:23].strip() for line in lines if line.startswith("  ok")] == [
        "OpenClaw config",
        "Native Codex",
        "Codex home",
        "config.toml",
        "App Server",
        "Login",
        "Codex plugin",
    ]
    assert len(lines) == len(TITLES)
    assert (blank, total, run.exit_code) == ("", "1 file checked: no problems.", 0)


@pytest.mark.parametrize("flags", [(), ("--fix",)])
def test_an_empty_machine_is_told_what_to_do_and_nothing_is_created(machine, run_doctor, flags):
    machine.config.unlink()
    machine.state.rmdir()
    run = run_doctor("--json", *flags)
    assert "onboard" in run.findings("file.none-yet")[0]["fixHint"]
    assert "npm install" in run.findings("codex.missing")[0]["fixHint"]
    assert list(statuses(run)) == ["config", *TITLES]
    assert run.exit_code == 0
    assert list(machine.home.iterdir()) == [machine.bin]
    assert run_doctor("--fail-on", "warning").exit_code == 1


def test_fix_repairs_first_and_without_it_nothing_is_written(machine, run_doctor):
    machine.configure(LEGACY_ON)
    before = snapshot(machine.home, backups=True)
    run = run_doctor("--json")
    assert (statuses(run)["config"], run.exit_code) == ("error", 1)
    assert snapshot(machine.home, backups=True) == before

    run = run_doctor("--fix")
    assert run.exit_code == 0
    assert run.stdout.index("Wrote ") < run.stdout.index("OpenClaw config")


def test_an_unreadable_config_leaves_the_probes_that_need_none(machine, provider, run_doctor):
    machine.configure("{ broken")
    machine.add_codex_home(provider.base_url)
    run = run_doctor("--json")
    found = statuses(run)
    assert [found[name] for name in ("config", "home", "app-server")] == ["error", "ok", "skipped"]
    assert run.exit_code == 2


@pytest.mark.parametrize(
    "flags",
    [
        ("--no-probes",),
        ("--dry-run",),
        ("--only", "legacy"),
        ("--skip", ",".join(TITLES)),
        ("--config", "-"),
        ("--config", "home/.openclaw"),
    ],
)
def test_probes_can_be_avoided_altogether(machine, run_doctor, flags):
    machine.add_command("codex", 'touch "$HOME/started"')
    run = run_doctor("--json", *flags, stdin=b"{}")
    assert "probes" not in run.json
    assert not (machine.home / "started").exists()


def test_one_finding_can_be_skipped_or_asked_for(machine, run_doctor):
    assert statuses(run_doctor("--json", "--only", "codex.missing"))["codex"] == "warning"
    assert "codex.missing" not in run_doctor("--json", "--skip", "codex.missing").ids()


def test_each_probe_is_named_after_a_group_of_checks():
    assert set(TITLES) <= {name.partition(".")[0] for name in all_codes()}


def test_probes_run_side_by_side_and_one_that_hangs_fails_alone(machine, run_doctor, monkeypatch):
    met, released = threading.Barrier(2), threading.Event()

    def hang(config):
        met.wait()
        released.wait()

    monkeypatch.setattr(examination, "probe_home", hang)
    monkeypatch.setattr(examination, "probe_plugin", lambda *_: Outcome(str(met.wait())))
    run = run_doctor("--json", "--only", "home,package", "--timeout", 1)
    released.set()
    assert statuses(run) == {"config": "ok", "home": "error", "package": "ok"}
    assert (run.ids(), run.exit_code) == (["probe.unfinished"], 1)


def test_without_the_runtime_extra_the_native_codex_is_asked(machine, provider):
    machine.add_codex()
    machine.add_codex_home(provider.base_url)
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, "--timeout", "60000"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert "answers over stdio" in run.stdout
    assert not run.stderr


def test_a_gateway_lends_its_pool_and_keeps_its_codex(machine, provider):
    machine.add_codex_home(provider.base_url)
    launcher = machine.add_codex()
    machine.configure(with_settings({"appServer": {"command": str(launcher)}}))
    environment = Environment.current()
    live = LiveSettings(None, environment)

    async def examine_beside_a_client():
        async with Pool(live.current) as pool:
            client = await pool.client(live.current().supervision)
            launcher.unlink()
            return await examination.examine(None, environment, pool=pool), client.closed

    lines, closed = asyncio.run(examine_beside_a_client())
    assert {line.id: line.outcome.status for line in lines}["app-server"] == "ok"
    assert not closed


@pytest.mark.parametrize("transport", ["stdio", "unix"])
def test_slow_libraries_are_imported_only_when_they_are_needed(machine, transport):
    machine.configure(with_settings({"appServer": {"transport": transport}}))
    command = [sys.executable, "-X", "importtime", "-m", "doctor", "--only", "home,store"]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "doctor.probes.store" in imports and "tomlkit" not in imports
    assert ("aiohttp.connector" in imports) == (transport == "unix")
