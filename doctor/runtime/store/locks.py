"""Locks between processes. The kernel releases them, so a killed holder leaves none behind."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from doctor.encoding import encode
from doctor.runtime.state_files import make_private_folder, unusable
from doctor.system import lock_file

POLL_SECONDS = 0.02


class Lock:
    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor

    def release(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._descriptor)


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, name: str) -> Lock | None:
        """Take the lock, or return None if this process or another holds it."""
        path = self._folder / hashlib.sha256(encode(name)).hexdigest()[:32]
        while True:
            try:
                make_private_folder(self._folder)
                descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
            except OSError as error:
                raise unusable(path, f"The lock cannot be made: {error.strerror}.") from None
            try:
                lock_file(descriptor, wait=False)
            except BlockingIOError:
                os.close(descriptor)
                return None
            # The last holder may have removed the file between our opening and our locking it.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    return Lock(path, descriptor)
            os.close(descriptor)

    def take_chat(self, key: str) -> Lock | None:
        """The right to run the chat's turns."""
        return self.take(f"chat {key}")

    @asynccontextmanager
    async def holding(self, name: str) -> AsyncIterator[None]:
        while (lock := self.take(name)) is None:
            await asyncio.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()
