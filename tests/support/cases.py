"""The recorded verdicts of real OpenClaw, and configs to carry them."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures"
LEGACY_ON = '{ plugins: { entries: { "codex-supervisor": { enabled: true } } } }\n'


def recorded(name):
    cases = json.loads((FIXTURES / "cases" / f"{name}.json").read_bytes())
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


def with_settings(settings, **sections):
    return {"plugins": {"entries": {"codex": {"enabled": True, "config": settings}}}, **sections}


def copy_fixture(name, folder):
    """Copies a fixture's files as they are before migrating, and returns its config."""
    shutil.copytree(FIXTURES / "migrate" / name / "before", folder, dirs_exist_ok=True)
    patterns = ("openclaw.*", "values.yaml", "manifest.yaml")
    return next(path for pattern in patterns for path in folder.glob(pattern))


def snapshot(folder, backups=False):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and (backups or ".codex-doctor" not in path.parts)
    }
