"""Verifying and building from an installed runtime, outside the checkout."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from doctor.bundle.build import build_bundle
from tests.support.cases import FIXTURES

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]


def install(requirement, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", requirement], check=True)
    return folder


def bundle(venv, *arguments):
    command = [venv / "bin/codex-doctor", "bundle", *arguments, "--json"]
    run = subprocess.run(command, cwd=venv, env={"HOME": str(venv)}, capture_output=True, text=True)
    assert run.stderr == ""
    report = json.loads(run.stdout)
    assert run.returncode == (0 if report["ok"] else 1)
    return report


def problems(report):
    return [(finding["checkId"], finding.get("source")) for finding in report["findings"]]


@contextmanager
def one_byte_changed(path):
    def flip():
        with path.open("r+b") as stream:
            (byte,) = stream.read(1)
            stream.seek(0)
            stream.write(bytes([byte ^ 1]))

    flip()
    try:
        yield
    finally:
        flip()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build_bundle(tmp_path_factory.mktemp("original")).path


@pytest.fixture(scope="module")
def venv(original, tmp_path_factory):
    """Installed from the checkout as it was when `original` was built."""
    return install(f"{FIXTURES.parent}[runtime]", tmp_path_factory.mktemp("venv"))


@pytest.fixture
def site(venv):
    (folder,) = venv.glob("lib/*/site-packages")
    return folder


def test_a_new_installation_passes_every_step(venv):
    report = bundle(venv, "verify")
    assert (report["findings"], report["checksRun"], report["checksSkipped"]) == ([], 7, 0)


@pytest.mark.parametrize(
    ("name", "check_id"),
    [
        ("doctor/runtime/catalog/rows.py", "bundle.changed-file"),
        ("doctor/runtime/tools/specs.py", "bundle.changed-file"),
        ("doctor/schemas/supervision.schema.json", "bundle.changed-file"),
        ("codex_cli_bin/bin/codex", "bundle.codex"),
    ],
)
def test_one_changed_byte_fails_with_the_files_name(name, check_id, venv, site):
    with one_byte_changed(site / name):
        report = bundle(venv, "verify")
    assert (report["ok"], problems(report)) == (False, [(check_id, str(site / name))])


def test_a_renamed_file_is_both_missing_and_extra(venv, site):
    old = site / "doctor/runtime/catalog/rows.py"
    new = old.rename(old.with_name("table.py"))
    try:
        report = bundle(venv, "verify")
    finally:
        new.rename(old)
    assert problems(report) == [("bundle.missing-file", str(old)), ("bundle.extra-file", str(new))]


def test_every_kind_of_copy_builds_the_same_bytes(original, venv, tmp_path):
    from_bundle = install(original, tmp_path / "base")
    for each in (venv, from_bundle):
        (built,) = bundle(each, "build", "--out", each / "out")["files"]
        assert Path(built["source"]).read_bytes() == original.read_bytes()
    assert bundle(from_bundle, "verify", original)["ok"]
    assert problems(bundle(from_bundle, "verify")) == [("bundle.runtime-missing", None)]
