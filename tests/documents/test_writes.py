import json
import os
import shutil
import stat

import pytest

from tests.support.cases import FIXTURES, LEGACY_ON, snapshot, with_settings


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("original", [0o600, 0o640, 0o664])
def test_the_mode_stays_and_backups_are_dated_and_private(
    original, run_doctor, write_config, tmp_path
):
    config = write_config(LEGACY_ON)
    config.chmod(original)
    run_doctor("migrate", config)

    (backup,) = tmp_path.glob(".codex-doctor/openclaw.json/0001-20??-??-??T??????Z/1-openclaw.json")
    assert (mode(config), mode(backup), mode(backup.parent)) == (original, 0o600, 0o700)
    assert backup.read_text() == LEGACY_ON
    assert not list(tmp_path.glob("openclaw.json?*"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_the_config_and_its_backups_to_their_owner(run_doctor, write_config, tmp_path):
    config = write_config(LEGACY_ON)
    os.chown(config, 1234, 5678)
    run_doctor("migrate", config)
    paths = [config, tmp_path / ".codex-doctor", *(tmp_path / ".codex-doctor").rglob("*")]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in paths} == {(1234, 5678)}
    assert run_doctor("undo", config).exit_code == 0


def test_a_symlink_stays_one(run_doctor, write_config, tmp_path):
    real, link = write_config(LEGACY_ON, "dotfiles/claw.json"), tmp_path / "home/openclaw.json"
    link.symlink_to("../dotfiles/claw.json")
    run_doctor("migrate", link)
    assert link.is_symlink() and "supervision" in real.read_text()
    run_doctor("undo", link)
    assert link.is_symlink() and real.read_text() == LEGACY_ON


def test_a_hard_link_is_not_broken_silently(run_doctor, write_config, tmp_path):
    config = write_config(LEGACY_ON)
    (tmp_path / "twin").hardlink_to(config)
    assert "write.needs-in-place" in run_doctor("migrate", config, "--json").ids()
    run_doctor("migrate", config, "--in-place")
    assert "supervision" in (tmp_path / "twin").read_text()


def test_undo_goes_back_one_write_at_a_time(run_doctor, write_config):
    config = with_settings({"codexDynamicToolsProfile": "x"})
    config["plugins"]["entries"]["codex-supervisor"] = {}
    path, states = write_config(config), []
    for command in (["migrate"], ["--fix", "--no-probes", "--config"]):
        states.append(path.read_bytes())
        run_doctor(*command, path)
    for state in reversed(states):
        assert path.read_bytes() != state
        assert run_doctor("undo", path, "--json").json["files"][0]["changed"] == [str(path)]
        assert path.read_bytes() == state
    assert run_doctor("undo", path, "--json").ids() == ["undo.nothing"]


@pytest.fixture
def recorded_write(tmp_path):
    """A write as format 1 recorded it. Later releases must still take it back."""
    folder = shutil.copytree(FIXTURES / "history/version-1", tmp_path / "state")
    (folder / "records").rename(folder / ".codex-doctor")
    return folder / "openclaw.json"


def test_a_record_of_format_1_is_taken_back(recorded_write, run_doctor):
    assert run_doctor("undo", recorded_write).exit_code == 0
    assert snapshot(recorded_write.parent) == snapshot(FIXTURES / "migrate/include-nested/before")


@pytest.mark.parametrize(
    ("pattern", "change", "check_id"),
    [
        ("parts/codex.json5", lambda text: text + "\n", "write.changed"),
        (".codex-doctor/*/*/1-*", lambda text: text + "\n", "undo.bad-record"),
        (".codex-doctor/*/*/journal.json", lambda text: text[:20], "undo.bad-record"),
        (
            ".codex-doctor/*/*/journal.json",
            lambda text: text.replace("parts/", "../"),
            "undo.bad-record",
        ),
        (
            ".codex-doctor/*/*/journal.json",
            lambda text: json.dumps({**json.loads(text), "version": 2}),
            "undo.bad-record",
        ),
    ],
    ids=["edited since", "backup altered", "journal cut", "foreign file", "newer format"],
)
def test_undo_refuses_and_touches_nothing(pattern, change, check_id, recorded_write, run_doctor):
    folder = recorded_write.parent
    (path,) = folder.glob(pattern)
    path.write_text(change(path.read_text()))
    before = snapshot(folder, backups=True)

    run = run_doctor("undo", recorded_write, "--json")

    assert (run.exit_code, run.ids()) == (1, [check_id])
    assert snapshot(folder, backups=True) == before
