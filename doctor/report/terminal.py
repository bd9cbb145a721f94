"""Prints lines with control characters escaped, in colour where it is wanted."""

import os
import re
from typing import TextIO

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
# Colours, cursor movements, window titles and links.
_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B])")
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}


def printable(text: str) -> str:
    """One line in which whatever a terminal would act on is spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def without_codes(output: str) -> str:
    """A program's output, less what it meant for its terminal."""
    return _CODE.sub("", output)


class Terminal:
    """Writes lines to a stream, in colour if it is a terminal and NO_COLOR is not set."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        wanted = stream.isatty() and os.environ.get("TERM") != "dumb"
        self.colour = not os.environ.get("NO_COLOR") and (
            wanted or bool(os.environ.get("FORCE_COLOR"))
        )

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Write one line. A part is text, or text with styles such as "bold red"."""
        self.stream.write("".join(map(self._render, parts)) + "\n")

    def _render(self, part: str | tuple[str, str]) -> str:
        text, styles = (part, "") if isinstance(part, str) else part
        if not (self.colour and styles):
            return printable(text)
        codes = ";".join(str(_STYLES[style]) for style in styles.split())
        return f"\x1b[{codes}m{printable(text)}\x1b[0m"
