"""Parses JSON5 that is the content of a string in another document."""

import json
import re
from contextlib import suppress

from doctor.documents.escaped import EscapedDocument
from doctor.documents.json5 import parse_json5
from doctor.documents.places import LITERAL, is_literal
from doctor.documents.source import NEWLINE
from doctor.documents.tree import Document, Node
from doctor.findings import CannotRun

_OPENING = re.compile(r"(?:[!&]\S*\s+)*(?:(?P<block>[|>])[^\r\n]*|(?P<quote>\"\"\"|'''|[\"']))?")


def parse_embedded(string: Node) -> Document:
    """Parse the JSON5 in a string. Offsets in the result are those of the outer file."""
    file = string.document.file
    opening = _OPENING.match(file.text, string.start, string.end)
    assert opening
    quote = opening["quote"] or ""
    start, end = opening.end(), string.end - len(quote)
    written, text = file.text[start:end], string.scalar
    margin = _margin(written) - _margin(text)
    if is_literal(string):
        text = text.removeprefix(LITERAL)
        start += written.find("=") + 1
        # Kustomize takes off one pair of quotes.
        if text[0] in "'\"":
            text = text[text.index("{") : text.rfind("}") + 1]
            start, end = (
                max(file.text.find("{", start), start),
                file.text.rfind("}", start, end) + 1,
            )
    if opening["block"] == "|":
        return parse_json5(file, start, end, margin)
    if quote == "'''":
        return parse_json5(file, start, end)

    escaped = EscapedDocument(file, text, quote[:1], start, end)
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
