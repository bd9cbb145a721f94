"""Measures JSON text without parsing it. Parsed, it can take 25 times its size."""

import re
from itertools import islice

from doctor.runtime.wire.frames import MAX_ID_LENGTH

_END_BYTES = 2048
_MARKS = b"[{,:"
# Up to the next mark outside a string. A string may be unclosed, so that nothing is read twice.
_TO_MARK = re.compile(rb'(?:[^"\[{,:]++|"(?:[^"\\]++|\\.)*+"?)*+.?', re.DOTALL)
_ID = re.compile(rb'"id"\s*:\s*"([ !#-\[\]-~]{1,%d})"' % MAX_ID_LENGTH)


def count_values(text: bytes, most: int) -> int:
    """The number of keys and values, with an empty container as two. It stops past `most`.

    Within `most` it may be too high, which saves telling strings from what is around them.
    """
    rough = 1 + sum(map(text.count, _MARKS))
    return rough if rough <= most else sum(1 for _ in islice(_TO_MARK.finditer(text), most + 1))


def ends(text: bytes) -> bytes:
    """The start and the end, where the short fields around one long one are."""
    return text[:_END_BYTES] + text[-_END_BYTES:]


def request_id(text: bytes) -> str | None:
    """A request's id, if it stands plainly before or after the parameters."""
    before = text[:_END_BYTES].partition(b'"params"')[0]
    after = text[-_END_BYTES:].rpartition(b"}")[0].rpartition(b"}")[2]
    found = _ID.search(before) or _ID.search(after)
    return found[1].decode() if found else None
