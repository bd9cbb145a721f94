"""Writes a reply as it is streamed, and takes back what Codex abandons."""

import math
import os
from itertools import takewhile
from typing import TextIO

from doctor.report.table import width
from doctor.report.terminal import printable


class ReplyWriter:
    """Gives a terminal each piece at once, and a pipe, which cannot erase, whole messages."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._is_terminal = bool(stream and stream.isatty())
        # The reply so far: what can no longer be taken back, and what still can.
        self._fixed = ""
        self._open = ""
        self._mid_line = False

    def extend(self, text: str) -> None:
        self._open += text
        if self._is_terminal:
            self._write(text)

    def replace(self, text: str) -> bool:
        """Make this the reply so far. False if abandoned text stays in view."""
        if text.startswith(known := self._fixed + self._open):
            self.extend(text[len(known) :])
            return True
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(self._fixed, text, strict=False))
        kept = text[: len(list(shared))]
        is_gone = self._erase() and kept == self._fixed
        self._fixed, self._open = kept, ""
        if not is_gone:
            self._end_line()
        self.extend(text[len(kept) :])
        return is_gone

    def settle(self) -> None:
        """Take the text so far as final."""
        if not self._is_terminal:
            self._write(self._open)
            self._fixed, self._open = self._fixed + self._open, ""

    def make_way(self) -> None:
        """End the line, since something else is about to be printed."""
        if self._is_terminal:
            self._end_line()
            self._fixed, self._open = self._fixed + self._open, ""

    def end(self) -> None:
        self.settle()
        self._end_line()
        self._fixed = self._open = ""

    def _erase(self) -> bool:
        if not (self._stream and self._is_terminal and self._open):
            return True
        columns, lines = os.get_terminal_size(self._stream.fileno())
        widths = (width(printable(line).expandtabs()) for line in self._open.split("\n"))
        rows = sum(math.ceil(each / (columns or 1)) or 1 for each in widths)
        if rows > lines or os.environ.get("TERM") == "dumb":
            return False
        self._stream.write("\r" + "\x1b[A" * (rows - 1) + "\x1b[J")
        self._stream.flush()
        self._mid_line = False
        return True

    def _end_line(self) -> None:
        if self._mid_line:
            self._write("\n")

    def _write(self, text: str) -> None:
        if self._stream and text:
            print(
                "\n".join(map(printable, text.split("\n"))), end="", file=self._stream, flush=True
            )
            self._mid_line = not text.endswith("\n")
