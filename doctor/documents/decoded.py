"""Configs that a string holds in a form that cannot be edited, such as a Secret's base64."""

from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from doctor.documents.source import SourceFile
from doctor.documents.tree import Document, Node
from doctor.findings import CannotRun

_IN_BASE64 = (
    "the config is in base64",
    "Change the file that this is made from, or keep the text under stringData.",
)
_QUOTED = (
    "the chart's values are in a quoted or folded string",
    "Keep them as a literal block, 'values: |', and run this again.",
)


def from_base64(string: Node) -> str | None:
    """The text, if this is a value of a Secret's data."""
    if string.parent and string.parent.key in ("data", "binaryData"):
        with suppress(ValueError):
            return b64decode("".join(string.scalar.split()), validate=True).decode()
    return None


def parse_decoded(
    string: Node, name: str, parse: Callable[[SourceFile], list[Document]]
) -> list[Document]:
    """The configs in the string, read as a file of that name. Every place is the string's own."""
    file, decoded = string.document.file, from_base64(string)
    file.skipped.append((string.start, string.end))
    try:
        configs = parse(SourceFile(Path(name), decoded or string.scalar))
    except CannotRun as error:
        raise CannotRun(replace(error.finding, location=file.locate(string.start))) from None
    for config in configs:
        config.file, config.comments = file, []
        config.read_only = string, *(_IN_BASE64 if decoded else _QUOTED)
        for node in config.root.walk():
            for each in (node, config.origin(node)):
                each.key_start = each.start = each.end = string.start
    return configs
