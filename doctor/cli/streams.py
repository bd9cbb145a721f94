"""Guards the standard streams, so that their failure never passes for a verdict on a config."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from doctor.findings import CannotRun, Code, Severity
from doctor.report.terminal import printable

STREAM_FAILED = Code("usage.stream", Severity.ERROR, "Standard input or output failed.")
_MAX_CHANGES_NAMED = 10
_KILLED_BY_SIGPIPE = 141

_changes: list[str] = []


def note_change(sentence: str) -> None:
    """Note what the command has changed, for the user to learn even if its report is lost."""
    _changes.append(sentence)


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Turn lost output into one line on standard error, and exit code 2 (141 for a pipe)."""
    if sys.platform == "win32" and os.isatty(1):
        # Only Python's own streams can write Unicode to its console.
        yield
        return
    output = _Output(1, essential=True)
    if sys.stdout is None:
        output.failure = OSError(errno.EBADF, "closed")
    _reserve_closed_descriptors()
    sys.stdin = _text(io.BufferedReader(_Input(0)), sys.stdin)
    sys.stdout = _text(io.BufferedWriter(output), sys.stdout)
    sys.stderr = _text(io.BufferedWriter(_Output(2, essential=False)), sys.stderr)
    if output.failure:
        sys.exit(_report_lost_output(output.failure))
    try:
        yield
    finally:
        with suppress(_OutputLost):
            sys.stdout.flush()
        if output.failure:
            sys.exit(_report_lost_output(output.failure))


def cause_of(error: OSError) -> str:
    known = {errno.EBADF: "it is closed", errno.EPIPE: "the pipe's reader has left"}
    return known.get(error.errno or 0, str(error.strerror).lower())


class _OutputLost(Exception):
    """Output could not be written. Not an OSError, which Typer and Rich turn into exit code 1."""


class _Descriptor(io.RawIOBase):
    def __init__(self, number: int) -> None:
        self._number = number

    def fileno(self) -> int:
        return self._number

    def isatty(self) -> bool:
        return os.isatty(self._number)


class _Input(_Descriptor):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = os.read(self._number, len(buffer))
        except OSError as error:
            message = f"Cannot read standard input: {cause_of(error)}."
            raise CannotRun(STREAM_FAILED.at(None, message)) from error
        buffer[: len(data)] = data
        return len(data)


class _Output(_Descriptor):
    """An `essential` one stops the command when it first fails. Any other drops what it must."""

    def __init__(self, number: int, essential: bool) -> None:
        super().__init__(number)
        self._essential = essential
        self.failure: OSError | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            if not self.failure:
                return os.write(self._number, data)
        except OSError as error:
            if self._essential:
                self.failure = error
                raise _OutputLost from error
        return len(data)


def _reserve_closed_descriptors() -> None:
    """Occupy closed standard descriptors, so that no file opened later takes their traffic."""
    for stream, wrong_way in (
        (sys.stdin, os.O_WRONLY),
        (sys.stdout, os.O_RDONLY),
        (sys.stderr, os.O_RDONLY),
    ):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, wrong_way), True)


def _text(buffer: Any, original: Any) -> io.TextIOWrapper:
    encoding = original.encoding if original else "utf-8"
    by_line = not original or original.line_buffering or original.write_through
    return io.TextIOWrapper(buffer, encoding, "backslashreplace", "\n", by_line)


def _report_lost_output(error: OSError) -> int:
    changes = _changes[:_MAX_CHANGES_NAMED]
    if more := len(_changes) - len(changes):
        changes.append(f"Made {more:,} more such changes.")
    line = [f"error: Cannot write standard output: {cause_of(error)}.", *changes]
    print(printable(" ".join(line)), f"[{STREAM_FAILED.id}]", file=sys.stderr, flush=True)
    return _KILLED_BY_SIGPIPE if error.errno == errno.EPIPE else CannotRun.exit_code
