import hashlib
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.support.cases import FIXTURES
from tests.support.packages import write_folder

PROJECT = FIXTURES.parent


def run_copy(folder, *arguments):
    """Runs the Python package inside an unpacked bundle."""
    return subprocess.run(
        [sys.executable, "-B", "-P", "-m", "doctor", "bundle", *arguments, "--json"],
        env={"PYTHONPATH": str(folder), "TZ": "Asia/Tokyo"},
        umask=0o077,
        capture_output=True,
        text=True,
    )


def test_it_holds_the_plugin_the_runtime_and_the_schemas(built, bundle_files, run_doctor):
    assert json.loads(bundle_files["openclaw.plugin.json"])["id"] == "codex-doctor"
    for name in ("doctor/runtime/tools/specs.py", "doctor/py.typed", "LICENSE"):
        assert bundle_files[name] == (PROJECT / name).read_bytes()
    for schema in PROJECT.glob("schemas/*"):
        assert bundle_files[f"doctor/schemas/{schema.name}"] == schema.read_bytes()
    with tarfile.open(built) as archive:
        traces = {(m.uid, m.gid, m.uname, m.mode, m.mtime) for m in archive}
        assert not any("__pycache__" in name for name in archive.getnames())
    assert traces == {(0, 0, "", 0o644, 946_684_800)}

    run = run_doctor("bundle", "verify", built, "--json")
    assert (run.exit_code, run.ids(), run.json["checksRun"]) == (0, [], 4)


def test_another_copy_at_another_time_builds_the_same_bytes(built, bundle_files, tmp_path):
    copy = write_folder(tmp_path / "copy", dict(reversed(bundle_files.items())))
    os.utime(copy / "doctor/__init__.py", (1, 1))
    # Some installers link each file to their cache.
    linked = copy / "doctor/findings.py"
    linked.symlink_to(linked.rename(tmp_path / "cached"))
    (report,) = json.loads(run_copy(copy, "build", "--out", tmp_path / "new/out").stdout)["files"]
    assert Path(report["source"]).read_bytes() == built.read_bytes()
    assert report["sha256"] == hashlib.sha256(built.read_bytes()).hexdigest()
    assert [path.name for path in (tmp_path / "new/out").iterdir()] == [built.name]


def test_a_changed_copy_is_named_and_neither_run_nor_packaged(bundle_files, tmp_path):
    name = "doctor/runtime/tools/specs.py"
    copy = write_folder(tmp_path / "copy", bundle_files | {name: b"raise SystemExit(9)"})
    run = run_copy(copy, "build", "--out", tmp_path / "out")
    (finding,) = json.loads(run.stdout)["findings"]
    assert (run.returncode, finding["source"]) == (1, str(copy / name))
    assert not (tmp_path / "out").exists()


def test_a_file_as_the_folder_is_refused(run_doctor, write_config):
    run = run_doctor("bundle", "build", "--out", write_config("{}"), "--json")
    assert (run.exit_code, run.ids()) == (2, ["bundle.unwritable"])
