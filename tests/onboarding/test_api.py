"""The public Python API, whose names are a promise."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from doctor import api
from tests.support.cases import LEGACY_ON

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text()


def test_validate_and_migrate(machine, capfd):
    machine.configure(LEGACY_ON)
    report = api.validate()
    assert not report.ok
    error = next(finding for finding in report.findings if finding.severity == "error")
    assert (error.source, error.line) == (str(machine.config), 1)
    assert error.path == "plugins.entries.codex-supervisor"

    plan = api.migrate(str(machine.config), dry_run=True)
    assert (plan.written, machine.config.read_text()) == (False, LEGACY_ON)
    done = api.migrate(machine.config)
    assert (done.ok, done.written, done.diff) == (True, True, plan.diff)
    assert api.validate(machine.state).ok
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("path", [None, "absent.json", "-"])
@pytest.mark.parametrize("job", [api.validate, api.migrate])
def test_a_missing_file_is_a_finding(machine, job, path):
    report = job(path)
    assert (report.ok, [each.check_id for each in report.findings]) == (False, ["file.unreadable"])


def test_onboard_asks_the_caller(machine):
    shown = []
    declined = api.onboard(backend_verified=True, confirm=shown.append)
    assert (declined.reason, [declined.diff]) == ("not-confirmed", shown)
    assert not machine.config.exists()

    result = api.onboard(backend_verified=True)
    assert (result.supervision, result.written) == ("enabled", True)
    assert [probe.id for probe in result.probes] == ["codex", "backend", "bundle", "package"]


def test_an_unknown_backend_is_the_callers_mistake(machine):
    with pytest.raises(ValueError, match="gemini"):
        api.onboard(backend="gemini")


def test_the_names_are_these_and_the_manual_has_them_all():
    assert api.__all__ == [
        "Finding",
        "Onboarding",
        "Probe",
        "Report",
        "migrate",
        "onboard",
        "validate",
    ]
    for name in api.__all__:
        for word in (name, *inspect.signature(getattr(api, name)).parameters):
            assert f"`{word}" in PAGE


def test_importing_it_loads_neither_the_runtime_nor_the_command_line():
    script = "import sys, doctor.api; print({'asyncio', 'typer', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
