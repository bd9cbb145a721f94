"""Blocking work and short-lived commands that a deadline can walk away from."""

import asyncio
import contextlib
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_OUTPUT_BYTES = 4096
_EXIT_GRACE = 2.0


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a call that hangs does not keep the process from ending."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


class Finished(NamedTuple):
    # None if it could not be started or was stopped. The output then says which.
    status: int | None
    # The end of what it printed.
    output: str


async def run_command(
    command: Sequence[str | Path], environ: Mapping[str, str], seconds: float
) -> Finished:
    # A file, since a pipe stays open for as long as any grandchild lives.
    with tempfile.TemporaryFile() as output:
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environ,
                start_new_session=True,
            )
        except OSError as error:
            return Finished(None, str(error.strerror))
        try:
            async with asyncio.timeout(seconds):
                status = await process.wait()
        except TimeoutError:
            return Finished(None, f"No answer within {seconds:g} s")
        finally:
            await _stop(process)
        output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
        return Finished(status, output.read(_OUTPUT_BYTES).decode(errors="replace").strip())


async def _stop(process: asyncio.subprocess.Process) -> None:
    for escalation in (signal.SIGTERM, signal.SIGKILL):
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, escalation)
                async with asyncio.timeout(_EXIT_GRACE):
                    await process.wait()
