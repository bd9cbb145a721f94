"""Makes unified diffs in which secrets are masked."""

import difflib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doctor.documents import masking
from doctor.documents.source import SourceFile

_CONTEXT = 3
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


class _Difference(NamedTuple):
    old: range
    new: range


def unified_diff(before: SourceFile, after: SourceFile) -> str:
    """A diff that compares the real lines and shows the masked ones, so no change can hide."""
    return "".join(f"{line}\n" for line in _lines(before, after))


def _lines(before: SourceFile, after: SourceFile) -> Iterator[str]:
    old, new = LINE.findall(before.text), LINE.findall(after.text)
    hunks: list[list[_Difference]] = []
    for difference in differences(old, new):
        if not hunks or difference.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(difference)
    if hunks:
        yield f"--- {before.name}"
        yield f"+++ {after.name}"
    for hunk in hunks:
        first, last = hunk[0], hunk[-1]
        above, below = min(first.old.start, _CONTEXT), min(len(old) - last.old.stop, _CONTEXT)
        spans = (_span(a.start - above, b.stop + below) for a, b in zip(first, last, strict=True))
        yield "@@ -{} +{} @@".format(*spans)
        done = first.old.start - above
        for removed, added in hunk:
            yield from _signed(" ", before, range(done, removed.start))
            yield from _signed("-", before, removed)
            yield from _signed("+", after, added)
            done = removed.stop
        yield from _signed(" ", before, range(done, done + below))


def differences(old: list[str], new: list[str]) -> Iterator[_Difference]:
    """The lines that differ. difflib is quadratic, so it only gets stretches between anchors."""
    left = right = 0
    for old_stop, new_stop in (*_anchors(old, new), (len(old), len(new))):
        was, now = old[left:old_stop], new[right:new_stop]
        if was != now:
            head = common_length(was, now)
            tail = common_length(was[head:][::-1], now[head:][::-1])
            inner = was[head : len(was) - tail], now[head : len(now) - tail]
            left, right = left + head, right + head
            for tag, a, b, c, d in difflib.SequenceMatcher(None, *inner).get_opcodes():
                if tag != "equal":
                    yield _Difference(range(left + a, left + b), range(right + c, right + d))
        left, right = old_stop + 1, new_stop + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of the lines that each text has exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    ends: list[int] = []
    earlier: dict[int, int] = {}
    partners = {places[line]: at for at, line in enumerate(old) if line in places}
    for at in partners:
        length = bisect_left(ends, at)
        earlier[at] = ends[length - 1] if length else -1
        ends[length : length + 1] = [at]
    run, at = [], ends[-1] if ends else -1
    while at >= 0:
        run.append((partners[at], at))
        at = earlier[at]
    return run[::-1]


def common_length(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _signed(sign: str, file: SourceFile, lines: range) -> Iterator[str]:
    return (sign + masking.show(file.masked_line(index + 1)) for index in lines)
