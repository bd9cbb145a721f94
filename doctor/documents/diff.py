"""Unified diffs in which secrets are masked."""

import difflib
import re
from collections.abc import Iterator

from doctor.documents import masking
from doctor.documents.source import SourceFile

_CONTEXT = 3
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


def unified_diff(before: SourceFile, after: SourceFile) -> str:
    """The real lines are compared and the masked ones shown, so no change can hide."""
    return "".join(f"{line}\n" for line in _lines(before, after))


def _lines(before: SourceFile, after: SourceFile) -> Iterator[str]:
    old, new = _LINE.findall(before.text), _LINE.findall(after.text)
    if old == new:
        return
    # Matching is the slow part, and most of a file is outside its first and last change.
    head = max(_common(old, new) - _CONTEXT, 0)
    tail = max(_common(old[head + _CONTEXT :][::-1], new[head + _CONTEXT :][::-1]) - _CONTEXT, 0)
    matcher = difflib.SequenceMatcher(
        None, old[head : len(old) - tail], new[head : len(new) - tail]
    )

    yield f"--- {before.name}"
    yield f"+++ {after.name}"
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        old_range = _range(head + hunk[0][1], head + hunk[-1][2])
        yield f"@@ -{old_range} +{_range(head + hunk[0][3], head + hunk[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in hunk:
            sign = " " if tag == "equal" else "-"
            yield from _signed(sign, before, head + old_start, head + old_end)
            if tag != "equal":
                yield from _signed("+", after, head + new_start, head + new_end)


def _common(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _signed(sign: str, file: SourceFile, start: int, end: int) -> Iterator[str]:
    return (sign + masking.show(file.masked_line(index + 1)) for index in range(start, end))
