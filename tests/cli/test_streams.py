"""Output that is lost and input that is closed, in a real process."""

import os
import subprocess

import pytest

from tests.support.cases import LEGACY_ON
from tests.support.gateway import COMMAND

needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="Linux only")  # noqa: PTH110


@pytest.fixture
def run(shell, write_config):
    write_config("{}", "ready.json")
    write_config(LEGACY_ON, "legacy.json")

    def run(line, stdout=subprocess.PIPE):
        command = ["sh", "-c", f'exec "$0" {line}', COMMAND]
        return subprocess.run(
            command, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=60, check=False
        )

    return run


@needs_full_device
@pytest.mark.parametrize(
    "line", ["preflight ready.json", "validate --json missing.json", "--version", "undo --help"]
)
def test_a_full_disk_is_one_line_and_no_verdict(run, line):
    result = run(f"{line} > /dev/full")

    cause = "error: Cannot write standard output: no space left on device. [usage.stream]\n"
    assert (result.returncode, result.stderr) == (2, cause)


@needs_full_device
def test_the_line_says_what_was_written(run, tmp_path):
    before = (tmp_path / "legacy.json").read_text()

    printed = run("migrate - < legacy.json > /dev/full")
    written = run("migrate legacy.json > /dev/full")
    assert (tmp_path / "legacy.json").read_text() != before
    undone = run("undo legacy.json > /dev/full")

    assert (printed.returncode, written.returncode, undone.returncode) == (2, 2, 2)
    assert "written" not in printed.stderr
    assert "legacy.json was written." in written.stderr
    assert "Restored" in undone.stderr


@needs_full_device
def test_the_line_says_that_browsers_were_signed_out(run):
    assert "Every browser is signed out" in run("page --sign-out-all > /dev/full").stderr


def test_a_reader_that_has_left_gives_141(run):
    reader, writer = os.pipe()
    os.close(reader)
    result = run("migrate legacy.json", stdout=writer)
    os.close(writer)

    assert (result.returncode, result.stderr.count("\n")) == (141, 1)
    assert "reader has left. legacy.json was written." in result.stderr


def test_nothing_is_done_when_the_output_is_closed(run, tmp_path):
    before = (tmp_path / "legacy.json").read_text()

    result = run("migrate legacy.json >&-")

    assert (result.returncode, "it is closed" in result.stderr) == (2, True)
    assert (tmp_path / "legacy.json").read_text() == before


@pytest.mark.parametrize("line", ["validate -", "mcp"])
def test_closed_input_is_named(run, line):
    result = run(f"{line} <&-")

    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "it is closed. [usage.stream]" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("line", "exit_code"), [("preflight legacy.json <&- 2>&-", 3), ("preflight --nope 2>&-", 2)]
)
def test_the_verdict_stands_without_input_or_standard_error(run, line, exit_code):
    assert run(line).returncode == exit_code
