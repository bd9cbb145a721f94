"""Runs blocking work and short-lived commands under a deadline."""

import asyncio
import contextlib
import os
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from doctor.system import end_process_group

T = TypeVar("T")

_MAX_BYTES, _QUOTED_CHARACTERS = 2**20, 4096
_EXIT_GRACE = 2.0


async def in_thread(work: Callable[[], T]) -> T:
    """Run a call in a daemon thread, so that one that hangs does not keep the process alive."""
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
    # The end of what it printed, on either stream.
    output: str
    stdout: str = ""


async def run_command(
    command: Sequence[str | Path], environ: Mapping[str, str], seconds: float
) -> Finished:
    # Files, since a pipe stays open for as long as any grandchild lives.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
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
        stdout, stderr = _end_of(output), _end_of(errors)
        return Finished(status, f"{stdout}\n{stderr}".strip()[-_QUOTED_CHARACTERS:], stdout)


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _MAX_BYTES, 0))
    return file.read(_MAX_BYTES).decode(errors="replace").strip()


async def _stop(process: asyncio.subprocess.Process) -> None:
    for force in (False, True):
        if process.returncode is None:
            end_process_group(process.pid, force=force)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_GRACE):
                    await process.wait()
