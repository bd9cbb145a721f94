"""Saying what takes so long, on standard error, and nothing at all when it is quick."""

import asyncio
import sys
import time
from types import TracebackType
from typing import Self

QUIET_SECONDS = 2
INDEXING = "Waiting for Codex, whose first start indexes every session"


class Progress:
    """Set `activity` as the work moves on. A terminal gets a live line; a log, one every 10 s."""

    def __init__(self, activity: str = INDEXING) -> None:
        self.activity = activity
        self._live = sys.stderr.isatty()
        self._shown = False

    def __enter__(self) -> Self:
        self._task = asyncio.create_task(self._report())
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._task.cancel()
        if self._live and self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    async def _report(self) -> None:
        began = time.monotonic()
        await asyncio.sleep(QUIET_SECONDS)
        self._shown = True
        while True:
            text = f"{self.activity} ({time.monotonic() - began:.0f} s)"
            sys.stderr.write(f"\r\x1b[K{text}" if self._live else f"{text}\n")
            sys.stderr.flush()
            await asyncio.sleep(0.25 if self._live else 10)
