"""Reads lines from standard input without holding up the events that arrive meanwhile."""

import asyncio
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Lines that follow each other this closely were pasted, and make one message.
PASTE_SECONDS = 0.03


class Keyboard:
    def __init__(self) -> None:
        self.is_terminal = sys.stdin.isatty()
        # None is the end of the input.
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._typed_ahead: list[str] = []
        self._reader: threading.Thread | None = None
        self._was_withdrawn = False

    def withdraw_prompt(self) -> None:
        """The last prompt needs no answer any more, though one may be half typed."""
        self._was_withdrawn = True

    async def drop_late_answer(self) -> bool:
        """Keep an answer to a withdrawn prompt from becoming a message. Says if there was one."""
        if not self._was_withdrawn:
            return False
        self._was_withdrawn = False
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        return not self._lines.empty() and await self._line() is not None

    async def message(self) -> str | None:
        if self._typed_ahead:
            return self._typed_ahead.pop(0)
        if (text := await self._line()) is None or not self.is_terminal:
            return text
        with suppress(TimeoutError):
            while (more := await self._pasted_line()) is not None:
                text += f"\n{more}"
        return text

    async def answer(self, prompt: str, *, secret: bool = False) -> str | None:
        """Read a line typed after the prompt, so that a stray earlier y approves nothing."""
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        while not self._lines.empty():
            if (line := await self._line()) is None:
                return None
            self._typed_ahead.append(line)
        with _echoing(not secret):
            print(prompt, end="", file=sys.stderr, flush=True)
            return await self._line()

    async def _pasted_line(self) -> str | None:
        async with asyncio.timeout(PASTE_SECONDS):
            return await self._line()

    async def _line(self) -> str | None:
        if self._reader is None:
            loop = asyncio.get_running_loop()
            self._reader = threading.Thread(target=self._read, args=(loop,), daemon=True)
            self._reader.start()
        line = await self._lines.get()
        if line is None:
            self._lines.put_nowait(None)
        return line

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the lock of sys.stdin.
        with open(sys.stdin.fileno(), "rb", 0, closefd=False) as stream, suppress(RuntimeError):
            with suppress(OSError):
                for line in stream:
                    text = line.decode("utf-8-sig", "replace").rstrip("\r\n")
                    loop.call_soon_threadsafe(self._lines.put_nowait, text)
            loop.call_soon_threadsafe(self._lines.put_nowait, None)


@contextmanager
def _echoing(on: bool) -> Iterator[None]:
    if on:
        yield
        return
    before, silent = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    silent[3] = silent[3] & ~termios.ECHO | termios.ECHONL
    termios.tcsetattr(sys.stdin, termios.TCSANOW, silent)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
