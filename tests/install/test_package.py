"""The base install, made as a user would make it and run outside the checkout."""

import json
import subprocess
import sys
import zipfile

import pytest
from packaging.metadata import Metadata

from tests.support.cases import FIXTURES, copy_fixture, snapshot

pytestmark = [pytest.mark.install, pytest.mark.timeout(600)]

PROJECT = FIXTURES.parent


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, PROJECT, check=True)
    return folder


def test_the_metadata_is_valid_and_the_changelog_has_its_version(built):
    with zipfile.ZipFile(next(built.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        (name,) = (each for each in names if each.endswith(".dist-info/METADATA"))
        metadata = Metadata.from_email(wheel.read(name), validate=True)

    assert {"doctor/py.typed", name.replace("METADATA", "licenses/LICENSE")} <= set(names)
    assert f"\n## {metadata.version}\n" in (PROJECT / "CHANGELOG.md").read_text()


@pytest.mark.parametrize("origin", ["wheel", "sdist", "git"])
def test_it_installs_and_does_its_job(origin, built, tmp_path):
    requirement = f"git+{PROJECT.as_uri()}"
    if origin != "git":
        (requirement,) = built.glob("*.whl" if origin == "wheel" else "*.tar.gz")
    run(sys.executable, "-m", "venv", tmp_path / "venv", check=True)
    run(tmp_path / "venv/bin/pip", "install", requirement, check=True)
    config = copy_fixture("commented", tmp_path / ".openclaw")

    def doctor(*arguments):
        command = tmp_path / "venv/bin/codex-doctor"
        return run(command, *arguments, cwd=tmp_path, env={"HOME": str(tmp_path)})

    assert [doctor(name).returncode for name in ("validate", "migrate", "validate")] == [1, 0, 0]
    assert snapshot(config.parent) == snapshot(FIXTURES / "migrate/commented/after")
    assert json.loads(doctor("explain", "--json").stdout)["tools"] is True
    (schemas,) = tmp_path.glob("venv/lib/*/site-packages/doctor/schemas")
    assert snapshot(schemas) == snapshot(PROJECT / "schemas")

    assert "serve" in doctor("--help").stdout
    refused = doctor("serve")
    assert (refused.returncode, "'runtime' extra" in refused.stderr) == (2, True)
