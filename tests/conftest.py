import contextlib
import functools
import io
import json
import os
import signal
import sys
from typing import NamedTuple

import pytest
import typer

from doctor.cli.app import build_app
from tests.support.mock_provider import MockProvider


class Run(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    def findings(self, check_id=None, severity=None):
        return [
            finding
            for finding in self.json["findings"]
            if check_id in (None, finding["checkId"]) and severity in (None, finding["severity"])
        ]

    def ids(self, severity=None):
        return [finding["checkId"] for finding in self.findings(severity=severity)]


def pytest_configure():
    # A run in a shell's background would hand an ignored SIGINT down to every command it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _echo_if_marked(request):
    MockProvider.echo = bool(request.node.get_closest_marker("echo"))


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """A scratch home and working directory, with none of the developer's own settings."""
    home = tmp_path / "home"
    home.mkdir(exist_ok=True)
    needed = ("PATH", "TMPDIR", "PATHEXT", "SYSTEMROOT", "TEMP", "PYTHONWARNINGS")
    kept = {name: os.environ[name] for name in needed if name in os.environ}
    original = dict(os.environ)
    os.environ.clear()
    os.environ.update(kept, HOME=str(home))
    monkeypatch.chdir(tmp_path)
    yield home
    os.environ.clear()
    os.environ.update(original)


@pytest.fixture
def run_doctor(shell, monkeypatch):
    """Runs the command line in this process, which is fast enough for thousands of cases."""

    def run(*args, env=None, stdin=b""):
        streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2)]
        before = dict(os.environ)
        os.environ.update({name: str(value) for name, value in (env or {}).items()})
        with (
            monkeypatch.context() as patch,
            contextlib.redirect_stdout(streams[0]),
            contextlib.redirect_stderr(streams[1]),
            pytest.raises(SystemExit) as stop,
        ):
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            try:
                typer_command()([str(arg) for arg in args], prog_name="codex-doctor")
            finally:
                os.environ.clear()
                os.environ.update(before)
        for stream in streams:
            stream.flush()
        return Run(stop.value.code or 0, *(s.buffer.getvalue().decode() for s in streams))

    return run


@functools.cache
def typer_command():
    return typer.main.get_command(build_app())


@pytest.fixture
def write_config(tmp_path):
    """Writes text, bytes or a value as JSON, and returns the path."""

    def write(content, name="openclaw.json"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2) + "\n"
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
