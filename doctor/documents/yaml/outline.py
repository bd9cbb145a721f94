"""Counts a YAML file's values and nesting without parsing it, to refuse one past a limit quickly.

The counts are never too high. What they miss, such as aliases, the parser refuses later.
"""

import re
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache

from doctor.documents.limits import refuse_depth, refuse_values
from doctor.documents.problems import MAX_DEPTH, MAX_VALUES
from doctor.documents.source import SourceFile

_QUOTED = r""""(?:[^"\\]++|\\[\s\S])*+"?|'(?:[^']++|'')*+'?"""
_GAP = r"(?P<lines>(?:[ \t]*+(?:#[^\r\n]*+|^%[^\r\n]*+)?[\r\n]++)++)?+(?P<indent>[ \t]*+)"
_PROPERTIES = r"(?:[!&]\S*+[ \t]*+)*+"
_PLAIN_KEY = r"""(?![][{}"'|>#?])(?:[^\s:]++|:(?=\S)|[ \t]++(?!#))++"""
_KEY = rf"{_PROPERTIES}(?:{_QUOTED}|{_PLAIN_KEY})[ \t]*+:"
# A word that ends its line, when the next line is indented no further. It saves a step.
_LAST_WORD = r"(?:[ \t]++\w[^:\r\n]*+(?=\r?\n(?!(?P=indent)\s)))?"
_IN_BLOCK = re.compile(
    rf"{_GAP}(?:(?:(?P<dash>-)|(?P<colon>:)|(?P<key>\?|{_KEY}))(?!\S){_LAST_WORD}"
    rf"|(?P<property>[!&]\S*+|^---(?!\S))|(?P<bracket>[\[{{])|{_QUOTED}|\S)",
    re.M,
)
# What each token that opens a block's member counts as. A colon alone follows a `?` key.
_VALUES = {"dash": 1, "key": 2, "colon": 0}
_IN_BRACKETS = re.compile(
    r"(?:[\s:?]++|(?P<comma>,)|#[^\r\n]*+|[!&][^][{}\s,]*+)*(?:(?P<open>[\[{])|(?P<close>[]}]|\Z)"
    rf"|(?P<scalar>{_QUOTED}|(?:[^][{{}}\s,:]++|:(?=[^][{{}}\s,])|\s++(?!#))++))"
)


def check_limits(file: SourceFile, stretches: Iterable[tuple[int, int]]) -> None:
    count = 1
    for start, end in stretches:
        for offset, depth, values in _values(file.text, start, end):
            count += values
            if count > MAX_VALUES:
                refuse_values(file)
            if depth > MAX_DEPTH:
                refuse_depth(file, offset)


def _values(text: str, at: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The offset and depth of each member below the root, and how many values it counts as."""
    # Each open block's column, and whether it is a list, which may be in the column of its key.
    blocks: list[tuple[int, bool]] = [(-1, False)]
    line_start = at
    while token := _IN_BLOCK.match(text, at, end):
        at, kind = token.end(), token.lastgroup
        line_start = max(line_start, token.end("lines"))
        if kind in _VALUES:
            block = (token.end("indent") - line_start, kind == "dash")
            while blocks[-1] >= block:
                blocks.pop()
            blocks.append(block)
            yield line_start + block[0], len(blocks) - 1, _VALUES[kind]
        elif kind != "property":
            if kind == "bracket":
                at = yield from _values_in_brackets(text, at - 1, end, len(blocks) - 1)
            rest = _rest_of_value(blocks[-1][0]).match(text, at, end)
            at = rest.end() if rest else at


def _values_in_brackets(
    text: str, at: int, end: int, depth: int
) -> Generator[tuple[int, int, int], None, int]:
    """The same for a value in brackets. Returns where it ends."""
    # What a member of each open bracket counts as. The outermost value has been counted.
    counts, is_first = [0], False
    for token in _IN_BRACKETS.finditer(text, at, end):
        at, kind = token.end(), token.lastgroup
        if kind == "close":
            counts.pop()
            if len(counts) == 1 or at == end:
                break
        else:
            values = counts[-1] if is_first or token["comma"] or counts[-1] == 1 else 0
            if kind == "open":
                counts.append(2 if text[at - 1] == "{" else 1)
            yield at - 1, depth + len(counts) - 1, values
        is_first = kind == "open"
    return at


@lru_cache
def _rest_of_value(column: int) -> re.Pattern[str]:
    """The rest of the line, and the lines that are indented beyond the column."""
    return re.compile(rf"[^\r\n]*+(?:\s*[\r\n] {{{column + 1}}}[^\r\n]*+)*+")
