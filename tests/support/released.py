"""The released codex-doctor, installed from this repository's history."""

import fcntl
import functools
import subprocess
import sys

import pytest

from tests.support.cases import FIXTURES

COMMIT = "af58a4f"
PROJECT = FIXTURES.parent
FOLDER = PROJECT / "build" / f"released-{COMMIT}"


@functools.cache
def released_doctor():
    """Its command. Its source is in FOLDER / "source"."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks {COMMIT}")
    source, command = FOLDER / "source", FOLDER / "venv/bin/codex-doctor"
    source.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not command.exists():
            subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
            subprocess.run([sys.executable, "-m", "venv", FOLDER / "venv"], check=True)
            install = [command.with_name("pip"), "install", "--quiet", f"{source}[runtime]"]
            subprocess.run(install, check=True)
    return command
