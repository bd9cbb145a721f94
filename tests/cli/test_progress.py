"""A file that takes long shows progress on a terminal, and nowhere else."""

import io
import time
from pathlib import Path

import pytest

from doctor.cli.render import progress
from doctor.cli.render.results import print_results
from doctor.operations.batch import Batch
from doctor.operations.selection import Selection
from doctor.report.reporters import Format
from doctor.report.results import Result


class Stream(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_on_a_terminal_and_cleared_before_the_result(is_terminal, monkeypatch):
    stderr = Stream(is_terminal)
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)

    def results():
        time.sleep(0.1)
        while is_terminal and not stderr.getvalue():
            time.sleep(0.01)
        yield Result("a.yaml", [])

    batch = Batch([Path("a.yaml")], None, None)
    assert print_results(batch, results(), Selection(), Format("json"), io.StringIO()) == 0

    shown = stderr.getvalue()
    assert ("large file" in shown and shown.endswith("\r\x1b[K")) if is_terminal else not shown
