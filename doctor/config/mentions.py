"""Finds the legacy entry's name in text that is not checked as a config."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from doctor.config.load import ConfigFile
from doctor.config.plugins import LEGACY
from doctor.findings import Code, Finding, Location, Severity

UNCHECKED = Code(
    "file.legacy-unchecked",
    Severity.WARNING,
    "Text that was not checked names the legacy entry.",
)
_HINT = "Change it by hand, or check the config that it renders. If it is a config, name it."
# Base64 spells a word in one of three ways, by where it starts. Its ends depend on its neighbours.
IN_BASE64 = tuple(
    b64encode(LEGACY.encode()[start:])[: (len(LEGACY) - start) // 3 * 4].lower()
    for start in range(3)
)
# After a scope it is a package, as in a lock file.
MENTION = rf"{LEGACY}(?<!@openclaw/{LEGACY})|{b'|'.join(IN_BASE64).decode()}"
_CHUNK_BYTES = 1024 * 1024
# Room for the longest match of any search, at four bytes a character.
_OVERLAP_BYTES = 16 * 1024


def windows(path: Path) -> Iterator[tuple[int, bytes]]:
    """Overlapping stretches of a file of any size, in lower case, each with its first line."""
    with path.open("rb") as stream:
        line, window = 1, b""
        while chunk := stream.read(_CHUNK_BYTES):
            line += window[:-_OVERLAP_BYTES].count(b"\n")
            # Without its NULs, ASCII in UTF-16 or UTF-32 is plain ASCII.
            window = window[-_OVERLAP_BYTES:] + chunk.replace(b"\0", b"").lower()
            yield line, window


def mention_in_file(path: Path) -> Finding | None:
    """The finding for a file that names the legacy entry and has no config to check."""
    with suppress(OSError):
        for line, text in windows(path):
            is_likely = any(word in text for word in (LEGACY.encode(), *IN_BASE64))
            if match := is_likely and re.search(MENTION.encode(), text):
                place = Location(str(path), line + text.count(b"\n", 0, match.start()), 1)
                return UNCHECKED.at(place, f"This file names {LEGACY}, and was not checked.", _HINT)
    return None


def mentions_beside_configs(loaded: ConfigFile) -> Iterator[Finding]:
    """The first mention outside a file's configs and comments, such as in a patch."""
    source = loaded.source
    if not source.wrappers:
        return
    checked = bytearray(len(source.text))
    nodes = (doc.origin(node) for doc in source.documents for node in doc.root.walk())
    spans = [(node.key_start, node.end) for node in (*nodes, *source.holders)]
    spans += ((c.start, c.end) for wrapper in source.wrappers for c in wrapper.comments)
    for start, end in spans:
        checked[start:end] = b"\1" * (end - start)
    for match in re.finditer(MENTION, source.text, re.I):
        before = source.text[source.line_start(match.start()) : match.start()]
        if not (checked[match.start()] or before.lstrip().startswith("#")):
            message = f"This part of the file names {LEGACY}, and was not checked."
            yield UNCHECKED.at(source.locate(match.start()), message, _HINT)
            return
