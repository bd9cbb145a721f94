"""tests/install/test_bundle.py does the same to a real installation."""

import base64
import hashlib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.tags import platform_tags

from doctor.bundle import installed, runtime_check
from doctor.bundle.dependencies import check_codex, check_dependencies
from doctor.runtime.app_server import launch
from tests.support.packages import write_folder

BINARY = "codex_cli_bin/bin/codex"


def test_a_checkout_works_and_admits_that_it_has_no_hashes(run_doctor, shell):
    run = run_doctor("bundle", "verify", "--json", env={"CODEX_HOME": shell / "codex"})
    steps = {step["name"]: step["status"] for step in run.json["files"][0]["steps"]}
    assert (run.exit_code, run.ids(), steps.pop("hashes")) == (0, ["bundle.unhashed"], "skipped")
    names = ("manifest", "schemas", "tools", "dependencies", "codex", "runtime")
    assert steps == dict.fromkeys(names, "passed")
    assert not any(shell.iterdir())


@pytest.mark.parametrize(("script", "deadline"), [("exit 3", 60), ("exec cat >/dev/null", 0.5)])
def test_a_codex_that_gives_no_list_fails_the_trial(script, deadline, tmp_path, monkeypatch):
    codex = tmp_path / "codex"
    codex.write_text(f"#!/bin/sh\n{script}\n")
    codex.chmod(0o755)
    monkeypatch.setattr(launch, "managed_binary", lambda: codex)
    monkeypatch.setattr(runtime_check, "DEADLINE_SECONDS", deadline)
    step = runtime_check.check_runtime()
    assert (step.status, step.findings[0].code.id) == ("failed", "bundle.not-working")


def test_the_base_install_fails_only_a_thorough_run(monkeypatch):
    monkeypatch.setattr(installed, "CODEX_DISTRIBUTION", "not-installed")
    quick, thorough = installed.verify_installed(), installed.verify_installed(thorough=True)
    assert (quick.ok, thorough.ok, thorough.steps[-1].status) == (True, False, "skipped")
    assert "bundle.base-install" in [finding.code.id for finding in quick.findings]


def test_unmet_requirements_are_named():
    step = check_dependencies([Requirement(each) for each in ("typer<0.1", "absent", "tomlkit")])
    assert [finding.message for finding in step.findings] == [
        f"typer<0.1 is needed, and {metadata.version('typer')} is installed.",
        "absent is needed, and it is not installed.",
    ]


@pytest.mark.parametrize(
    ("damage", "quick", "thorough"),
    [
        (lambda binary, wheel: None, None, None),
        (lambda binary, wheel: binary.write_bytes(b"codeX"), None, "changed"),
        (lambda binary, wheel: binary.write_bytes(b"cod"), "changed", "changed"),
        (lambda binary, wheel: binary.unlink(), "cannot be read", "cannot be read"),
        (lambda binary, wheel: binary.chmod(0o644), "executed", "executed"),
        (lambda binary, wheel: wheel.write_text("Tag: py3-none-win_arm64"), "win_arm64", "win_arm"),
    ],
)
def test_the_codex_binary(damage, quick, thorough, tmp_path):
    digest = base64.urlsafe_b64encode(hashlib.sha256(b"codex").digest()).decode().rstrip("=")
    files = {
        BINARY: "codex",
        "codex.dist-info/METADATA": "Version: 1.0",
        "codex.dist-info/RECORD": f"{BINARY},sha256={digest},5\n",
        "codex.dist-info/WHEEL": f"Tag: py3-none-{next(platform_tags())}",
    }
    write_folder(tmp_path, {name: text.encode() for name, text in files.items()})
    (tmp_path / BINARY).chmod(0o755)
    damage(tmp_path / BINARY, tmp_path / "codex.dist-info/WHEEL")
    distribution = metadata.Distribution.at(tmp_path / "codex.dist-info")
    for is_thorough, words in ((False, quick), (True, thorough)):
        found = check_codex(distribution, is_thorough).findings
        assert [words in each.message for each in found] == [True] * bool(words)
