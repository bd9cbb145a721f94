"""Reads a file's exact text, and turns offsets into lines and columns."""

import re
import stat
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from doctor.documents import masking
from doctor.documents.masking import Keys, Span
from doctor.documents.problems import MAX_FILE_BYTES, TOO_LARGE, UNREADABLE
from doctor.findings import CannotRun, Location

if TYPE_CHECKING:
    from doctor.documents.masked_text import MaskedText
    from doctor.documents.tree import Document, Node

NEWLINE = re.compile(r"\r\n?|\n")
BOM = "\ufeff"
STANDARD_INPUT = Path("-")
_EXCERPT_REACH = 100
_PIPE_HINT = "Pass '-' to read from a pipe."
# UTF-16 and UTF-32 without a byte order mark decode as UTF-8, with NULs between the letters.
_WIDE_TEXT = re.compile(r"(?:[^\0]\0{1,3}){4}")
# Their parsers take seconds for a mebibyte, which is also the most that a ConfigMap holds.
MAX_YAML_OR_TOML = 2 * 1024 * 1024


class SourceFile:
    """A file's text with its BOM and line endings, so encoding it gives back its bytes."""

    def __init__(self, path: Path, text: str, exists: bool = True) -> None:
        self.path = path
        self.text = text
        self.exists = exists
        # Filled in by whoever parses the text.
        self.documents: list[Document] = []
        # The documents around those configs, and their strings that hold one.
        self.wrappers: list[Document] = []
        self.holders: set[Node] = set()
        # Stretches that were passed over, and are never shown.
        self.skipped: list[Span] = []
        # Where configs include this file.
        self.included_at: set[Keys] = set()
        self._masked_lines: dict[int, str] = {}

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == STANDARD_INPUT else str(self.path)

    @cached_property
    def newline(self) -> str:
        match = NEWLINE.search(self.text)
        return match[0] if match else "\n"

    @cached_property
    def _masked(self) -> "MaskedText":
        from doctor.documents.masked_text import MaskedText

        return MaskedText(self)

    def masked_line(self, number: int) -> str:
        """A line without its ending, each character of a secret replaced by `masking.HIDDEN`."""
        if number in self._masked_lines and not masking.shows_secrets():
            return self._masked_lines[number]
        start = self._line_starts[number - 1]
        line = self.text[start : self.next_line_start(start)].rstrip("\r\n")
        if masking.shows_secrets():
            return line
        if not self.documents:
            from doctor.documents.loose_text import mask_unparsed

            return mask_unparsed(line)
        self._masked_lines[number] = self._masked.line(start, start + len(line))
        return self._masked_lines[number]

    @cached_property
    def _line_starts(self) -> list[int]:
        first = int(self.text.startswith(BOM))
        return [first, *(match.end() for match in NEWLINE.finditer(self.text))]

    def line_number(self, offset: int) -> int:
        return max(bisect_right(self._line_starts, offset), 1)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_number(offset) - 1]

    def next_line_start(self, offset: int) -> int:
        line = self.line_number(offset)
        return self._line_starts[line] if line < len(self._line_starts) else len(self.text)

    def offset_of(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1

    def line_end(self, offset: int) -> int:
        """Where the line's ending is."""
        match = NEWLINE.search(self.text, offset)
        return match.start() if match else len(self.text)

    def indent_at(self, offset: int) -> str:
        """The indentation of the line that holds the offset."""
        start = self.line_start(offset)
        return self.text[start : skip_blanks(self.text, start)]

    def starts_line(self, offset: int) -> bool:
        return skip_blanks(self.text, self.line_start(offset)) >= offset

    def locate(self, offset: int, path: str | None = None) -> Location:
        number, column = self.line_number(offset), max(offset - self.line_start(offset), 0)
        line = self.masked_line(number)
        left, right = max(column - _EXCERPT_REACH, 0), column + _EXCERPT_REACH
        # A column inside a mask points at the mask's start.
        is_masked = line.startswith(masking.HIDDEN, column)
        lead = line[left:column].rstrip(masking.HIDDEN if is_masked else "")
        before = "..." * bool(left) + masking.show(lead)
        after = masking.show(line[column:right]) + "..." * (right < len(line))
        return Location(self.name, number, column + 1, path, before + after, len(before))


_BLANKS = re.compile(r"[ \t]*")


def skip_blanks(text: str, offset: int) -> int:
    match = _BLANKS.match(text, offset)
    assert match
    return match.end()


def read_file(
    path: Path, limit: int = MAX_FILE_BYTES, hint_for_pipe: str | None = _PIPE_HINT
) -> SourceFile:
    try:
        # Opening a pipe that nobody writes to would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise _unreadable(path, "it is not a regular file", hint_for_pipe)
        with path.open("rb") as stream:
            return read_stream(path, stream, limit)
    except OSError as error:
        raise _unreadable(path, str(error.strerror).lower()) from error


def read_stream(path: Path, stream: BinaryIO, limit: int = MAX_FILE_BYTES) -> SourceFile:
    data = stream.read(limit + 1)
    if len(data) > limit:
        message = f"The file is larger than the limit of {limit >> 20} MiB."
        raise CannotRun(TOO_LARGE.at(Location(SourceFile(path, "").name), message))
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise _not_utf8(path, data[: error.start].decode()) from error
    if "\0" in text and (wide := _WIDE_TEXT.search(text)):
        raise _not_utf8(path, text[: wide.start()])
    return SourceFile(path, text)


def refuse_slow_parse(file: SourceFile, length: int, language: str) -> None:
    if length > MAX_YAML_OR_TOML:
        message = (
            f"The file holds more than the limit of {MAX_YAML_OR_TOML >> 20} MiB of {language}."
        )
        raise CannotRun(TOO_LARGE.at(Location(file.name), message))


def _not_utf8(path: Path, readable: str) -> CannotRun:
    place = SourceFile(path, readable).locate(len(readable))._replace(excerpt=None)
    message = "The file is not UTF-8, the only encoding that OpenClaw reads."
    return CannotRun(UNREADABLE.at(place, message, hint="Save it as UTF-8."))


def _unreadable(path: Path, cause: str, hint: str | None = None) -> CannotRun:
    return CannotRun(UNREADABLE.at(Location(str(path)), f"Cannot read the file: {cause}.", hint))
