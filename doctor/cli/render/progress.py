"""Shows the progress of slow work on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from typing import ClassVar, Self, TypeVar

T = TypeVar("T")

QUIET_SECONDS = 2
_COUNT_SECONDS = 0.1
INDEXING = "Waiting for Codex, whose first start indexes every session"


class Progress:
    """Reports the current activity: a live line on a terminal, or one every 10 s in a log.

    It reports from a thread, so the work need not wait for anything.
    """

    # Of several, the innermost reports.
    _open: ClassVar[list["Progress"]] = []

    def __init__(self, activity: str = INDEXING) -> None:
        self.activity = activity
        self._live = sys.stderr.isatty()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._report, daemon=True)

    def __enter__(self) -> Self:
        self._open.append(self)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        self._open.remove(self)

    def show(self, activity: str) -> None:
        self.activity = activity

    def _report(self) -> None:
        began = time.monotonic()
        if self._done.wait(QUIET_SECONDS):
            return
        while True:
            text = f"{self.activity} ({time.monotonic() - began:.0f} s)"
            if self._open[-1] is self:
                sys.stderr.write(f"\r\x1b[K{text}" if self._live else f"{text}\n")
                sys.stderr.flush()
            if self._done.wait(0.25 if self._live else 10):
                break
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def with_progress(results: Iterator[T]) -> Iterator[T]:
    """On a terminal, say so while a file takes long. The line is gone when its result comes."""
    while sys.stderr.isatty():
        with Progress("Working through a large file"):
            try:
                result = next(results)
            except StopIteration:
                return
        yield result
    yield from results


class FileCount:
    """A count of files on the terminal's last line."""

    def __init__(self) -> None:
        self._is_showing = False
        self._due = 0.0

    def show(self, done: int, total: int) -> None:
        is_due = time.monotonic() >= self._due or not self._is_showing
        if total > 1 and is_due and sys.stderr.isatty():
            print(f"\r{done:,} of {total:,} files", end="", file=sys.stderr, flush=True)
            self._is_showing, self._due = True, time.monotonic() + _COUNT_SECONDS

    def hide(self) -> None:
        if self._is_showing:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_showing = False
