"""Kills, a full disk and rival writers, none of which may lose anything."""

import itertools
import json
import os
import resource
import subprocess
import sys
import time

import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_file
from doctor.documents.writing import files, lock
from doctor.editing import saving
from doctor.findings import Refusal
from doctor.migrate.engine import make_plan
from doctor.migrate.supervisor.migration import SUPERVISOR
from tests.support.cases import FIXTURES, LEGACY_ON, copy_fixture, snapshot

DOCTOR = [sys.executable, "-m", "doctor"]
SEVERAL = "include-siblings"


def expected(name, state):
    return snapshot(FIXTURES / "migrate" / name / state)


def config_files(folder):
    return {k: v for k, v in snapshot(folder).items() if not k.endswith((".lock", ".tmp"))}


@pytest.fixture
def killed(shell):
    script = FIXTURES.parent / "tests/support/killed_at.py"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-P", script], **pipes) as runner:

        def run(step, power_loss, *arguments):
            print(
                json.dumps([step, power_loss, list(map(str, arguments))]),
                file=runner.stdin,
                flush=True,
            )
            return int(runner.stdout.readline()) == -9

        yield run


@pytest.mark.parametrize("name", ["commented", SEVERAL])
@pytest.mark.parametrize("command", ["migrate", "undo"])
def test_power_loss_at_each_step(name, command, killed, run_doctor, tmp_path):
    whole = [expected(name, "before"), expected(name, "after")]
    torn = 0
    for step in itertools.count(1):
        folder = tmp_path / str(step)
        config = copy_fixture(name, folder)
        if command == "undo":
            run_doctor("migrate", config)
        if not killed(step, True, command, config):
            break

        plugins = load_file(config, Environment.current()).configs[0].plugins
        assert plugins.legacy_entries or plugins.supervision / "endpoints"
        if config_files(folder) not in whole:
            torn += 1
            assert "write.interrupted" in run_doctor("validate", config, "--json").ids()
        saving.recover(config, Environment.current())
        assert config_files(folder) in whole

        assert run_doctor("migrate", config).exit_code == 0
        assert config_files(folder) == whole[1]
        assert run_doctor("undo", config).exit_code == 0
        assert snapshot(folder) == whole[0]
    assert step > 8
    assert bool(torn) == (name == SEVERAL)


def test_a_kill_between_files_is_taken_back_without_another_run(killed, tmp_path):
    whole = [expected(SEVERAL, "before"), expected(SEVERAL, "after")]

    def tears(step):
        killed(step, True, "migrate", copy_fixture(SEVERAL, tmp_path / str(step)))
        return config_files(tmp_path / str(step)) not in whole

    folder = tmp_path / "guarded"
    step = next(filter(tears, range(1, 100)))
    assert killed(step, False, "migrate", copy_fixture(SEVERAL, folder))

    deadline = time.monotonic() + 30
    while len(list(folder.iterdir())) > 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert snapshot(folder, backups=True) == whole[0]


@pytest.fixture
def mounted(tmp_path):
    """Runs a script in a mount namespace of its own, where it may mount things."""
    isolate = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("needs mount namespaces")

    def run(script):
        prelude = f'doctor() {{ "{sys.executable}" -m doctor "$@"; }}\n'
        arguments = [*isolate, "bash", "-c", prelude + script]
        return subprocess.run(
            arguments, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout

    return run


def test_a_disk_that_fills_at_any_point(mounted, shell, tmp_path):
    copy_fixture(SEVERAL, tmp_path / "original")
    output = mounted("""
        mkdir disk
        for pages in $(seq 4 30); do
            mount -t tmpfs -o nr_blocks=$pages none disk && cp -r original/. disk
            doctor migrate disk/openclaw.json --json | grep -c 'no space left'
            cp -r disk state-$pages && umount disk
            diff -rq original state-$pages >/dev/null || break
        done""")
    *refused, last = sorted(tmp_path.glob("state-*"), key=lambda path: int(path.name[6:]))
    assert output.split() == ["1"] * len(refused) + ["0"]
    assert len(refused) > 5
    assert snapshot(last) == expected(SEVERAL, "after")


def test_a_bind_mounted_file_needs_an_explicit_write_in_place(
    mounted, shell, write_config, tmp_path
):
    host = write_config(LEGACY_ON, "host.json")
    write_config("", "state/openclaw.json")
    output = mounted("""
        mount --bind host.json state/openclaw.json
        doctor migrate state/openclaw.json; echo "exit $? $(ls -A state)"; cp host.json refused.json
        doctor migrate state/openclaw.json --in-place >/dev/null; cp host.json written.json
        doctor undo state/openclaw.json""")
    assert "bound into a container" in output and "--in-place" in output
    assert "exit 1 openclaw.json\n" in output
    assert "supervision" in (tmp_path / "written.json").read_text()
    assert (tmp_path / "refused.json").read_text() == host.read_text() == LEGACY_ON


def test_a_write_in_place_that_finds_no_room_leaves_the_file_whole(write_config):
    path = write_config(LEGACY_ON)
    script = "import sys, pathlib; from doctor.documents.writing import files; "
    script += "files.overwrite(pathlib.Path(sys.argv[1]), b'x' * 200)"
    run = subprocess.run(
        [sys.executable, "-B", "-c", script, path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
    )
    assert b"File too large" in run.stderr
    assert path.read_text() == LEGACY_ON


def test_racing_migrations_write_once(shell, tmp_path):
    config = copy_fixture(SEVERAL, tmp_path / "state")
    command = [*DOCTOR, "migrate", config, "--json"]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    statuses = [json.loads(racer.communicate()[0])["files"][0]["status"] for racer in racers]
    assert statuses.count("written") == 1
    assert snapshot(config.parent) == expected(SEVERAL, "after")


@pytest.mark.parametrize("victim", ["openclaw.json", "parts/codex.json", "parts/supervisor.json5"])
def test_a_change_since_reading_is_never_overwritten(victim, shell, tmp_path):
    config = copy_fixture(SEVERAL, tmp_path)
    revision = make_plan(load_file(config, Environment.current()), [SUPERVISOR]).revision
    (tmp_path / victim).write_text("{ theirs: 1 }")
    with pytest.raises(Refusal, match="changed since it was read"):
        saving.save(revision)
    assert snapshot(tmp_path, backups=True) == {
        **expected(SEVERAL, "before"),
        victim: b"{ theirs: 1 }",
    }


def test_a_writer_that_ignores_the_lock_keeps_its_change(shell, tmp_path, monkeypatch):
    config = copy_fixture("include-nested", tmp_path)
    replace, theirs = files.replace, config.read_bytes() + b"// theirs\n"

    def replace_and_be_overtaken(path, data):
        replace(path, data)
        config.write_bytes(theirs)

    monkeypatch.setattr(files, "replace", replace_and_be_overtaken)
    with pytest.raises(Refusal):
        saving.save(make_plan(load_file(config, Environment.current()), [SUPERVISOR]).revision)
    assert snapshot(tmp_path) == {**expected("include-nested", "before"), "openclaw.json": theirs}


def test_openclaws_lock_is_respected_while_its_holder_lives(run_doctor, write_config, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.1)
    config = write_config(LEGACY_ON)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder:
        held = write_config(
            {"pid": holder.pid, "createdAt": "2020-01-01T00:00:00Z"}, "openclaw.json.lock"
        )
        os.utime(held, (0, 0))
        assert "write.locked" in run_doctor("migrate", config, "--json").ids()
        assert (config.read_text(), held.exists()) == (LEGACY_ON, True)
    assert run_doctor("migrate", config).exit_code == 0
    assert not held.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="start times come from /proc")
def test_a_lock_whose_pid_was_reused_is_stale(run_doctor, write_config):
    write_config({"pid": os.getpid(), "starttime": 1}, "openclaw.json.lock")
    assert run_doctor("migrate", write_config(LEGACY_ON)).exit_code == 0
