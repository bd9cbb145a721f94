"""A Codex child process, spoken to through its pipes.

A Codex that is signalled while it indexes a home locks that home for 15 minutes. So the child has
a session of its own, out of reach of Ctrl-C, and asyncio's subprocess support is not used, since
it kills a child whose transport is dropped. The end of its input is what ends it, and that comes
however this process dies.
"""

import asyncio
import contextlib
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Mapping

from doctor.config.settings import Connection
from doctor.runtime.app_server.errors import CommandMissing, Disconnected, Overloaded, Unavailable
from doctor.runtime.app_server.launch import child_environment, command_line, prepare_home
from doctor.runtime.app_server.wire import MAX_REQUEST_BYTES, LineSplitter, Oversized
from doctor.system import end_process_group

if sys.platform == "win32":
    # Its pipes are the only kind that asyncio can wait on there.
    from asyncio.windows_utils import Popen
else:
    from subprocess import Popen

EXIT_GRACE = 3.0
STARTING_GRACE = 0.5
_CHUNK_BYTES = 2**18
_LOG_BYTES = 2000


class _LogTail(asyncio.Protocol):
    """Drains standard error, which would otherwise fill up and stall the child."""

    def __init__(self) -> None:
        self.text = b""

    def data_received(self, data: bytes) -> None:
        self.text = (self.text + data)[-_LOG_BYTES:]


class Child:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._loop = asyncio.get_running_loop()
        self._output = asyncio.StreamReader(limit=_CHUNK_BYTES)
        self._log = _LogTail()
        self._input: asyncio.WriteTransport
        self._readers: list[asyncio.ReadTransport] = []
        self._exited = asyncio.Event()
        threading.Thread(target=self._reap, name="codex-reaper", daemon=True).start()

    @classmethod
    async def start(cls, connection: Connection, environ: Mapping[str, str]) -> "Child":
        child = cls(_spawn(connection, environ))
        await child._attach()
        return child

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exit_detail(self) -> str:
        status = self._process.returncode
        ending = "" if status is None else f"Exit status {status}. "
        return (ending + self._log.text.decode(errors="replace")).strip()

    async def messages(self) -> AsyncIterator[bytes | Oversized]:
        lines = LineSplitter()
        while chunk := await self._output.read(_CHUNK_BYTES):
            for line in lines.feed(chunk):
                yield line

    async def send(self, message: bytes) -> None:
        if self._input.is_closing():
            raise Disconnected(detail=self.exit_detail)
        if self._input.get_write_buffer_size() > MAX_REQUEST_BYTES:
            raise Overloaded(detail="Codex has stopped reading its input.")
        self._input.write(message + b"\n")

    async def close(self, *, started: bool) -> None:
        if not self._input.is_closing():
            self._input.abort()
        try:
            if not started:
                # One that is still indexing finishes that, then finds its input closed and exits.
                await self._exits_within(STARTING_GRACE)
                return
            for force in (False, True):
                if await self._exits_within(EXIT_GRACE):
                    return
                end_process_group(self.pid, force=force)
            await self._exits_within(EXIT_GRACE)
        finally:
            for reader in self._readers:
                reader.close()

    async def _attach(self) -> None:
        process, loop = self._process, self._loop
        try:
            self._input, _ = await loop.connect_write_pipe(asyncio.Protocol, process.stdin)
            output = asyncio.StreamReaderProtocol(self._output)
            self._readers.append((await loop.connect_read_pipe(lambda: output, process.stdout))[0])
            log, _ = await loop.connect_read_pipe(lambda: self._log, process.stderr)
            self._readers.append(log)
        except asyncio.CancelledError:
            if hasattr(self, "_input"):
                await self.close(started=False)
            raise

    async def _exits_within(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._exited.wait()
        return self._exited.is_set()

    def _reap(self) -> None:
        self._process.wait()
        with contextlib.suppress(RuntimeError):  # The loop has already closed.
            self._loop.call_soon_threadsafe(self._exited.set)


def _spawn(connection: Connection, environ: Mapping[str, str]) -> subprocess.Popen[bytes]:
    command = command_line(connection)
    try:
        prepare_home(connection, environ)
        return Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=connection.cwd,
            env=child_environment(connection, environ),
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError) and error.filename == command[0]
        raise (CommandMissing if missing else Unavailable)(detail=str(error)) from None
