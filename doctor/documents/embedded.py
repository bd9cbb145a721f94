"""JSON5 that is the content of a string in another document."""

import json
import re
from contextlib import suppress

from doctor.documents.escaped import EscapedDocument
from doctor.documents.json5 import parse_json5
from doctor.documents.source import NEWLINE
from doctor.documents.tree import Document, Node
from doctor.findings import CannotRun

_OPENING = re.compile(r"(?:[!&]\S*\s+)*(?:(?P<block>[|>])[^\r\n]*|(?P<quote>\"\"\"|'''|[\"']))?")


def parse_embedded(string: Node) -> Document:
    """Every place in the result is a place in the outer file."""
    file = string.document.file
    opening = _OPENING.match(file.text, string.start, string.end)
    assert opening
    quote = opening["quote"] or ""
    start, end = opening.end(), string.end - len(quote)
    written = file.text[start:end]
    if opening["block"] == "|":
        return parse_json5(file, start, end, _margin(written) - _margin(string.scalar))
    if quote == "'''":
        return parse_json5(file, start, end)

    escaped = EscapedDocument(file, string.scalar, quote[:1], start, end)
    if quote == '"' or (quote == '"""' and "\\" in written):
        return escaped
    # Folding changes only white space, so the text usually means what it says.
    with suppress(CannotRun):
        verbatim = parse_json5(file, start, end)
        if json.dumps(verbatim.root.value) == json.dumps(escaped.root.value):
            return verbatim
    cause = "folding or quoting makes this text mean something else than it shows"
    hint = "Keep it as a literal block, 'openclaw.json: |', and run this again."
    escaped.read_only = string, cause, hint
    return escaped


def _margin(text: str) -> int:
    line = next((line for line in NEWLINE.split(text) if line.strip()), "")
    return len(line) - len(line.lstrip(" "))
