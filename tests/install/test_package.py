"""The base install, made as a user would make it and run outside the checkout."""

import json
import subprocess
import sys

import pytest

from tests.support.cases import FIXTURES, copy_fixture, snapshot

pytestmark = [pytest.mark.install, pytest.mark.timeout(600)]

PROJECT = FIXTURES.parent


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_installs_and_does_its_job(origin, tmp_path):
    requirement = f"git+{PROJECT.as_uri()}"
    if origin == "wheel":
        # By way of the source distribution, which must then be whole too.
        run(sys.executable, "-m", "build", "--outdir", tmp_path, PROJECT, check=True)
        (requirement,) = tmp_path.glob("*.whl")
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
