"""Learning a JSON5 document's style, so that new text looks like the text around it."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any, TypeVar

from doctor.documents.brackets import BracketEditor
from doctor.documents.rendering import Style
from doctor.documents.source import BOM
from doctor.documents.tree import Document, Node

T = TypeVar("T", bound=Hashable)

_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.A)
# How far to look for examples of a habit, and how many of them decide it.
_SAMPLE = 2000
_ENOUGH = 25


class Json5Editor(BracketEditor):
    def __init__(self, document: Document) -> None:
        super().__init__(document, _style_of(document))
        self.is_strict = _is_strict_json(document)

    def can_copy(self, node: Node, into: Node) -> bool:
        return node.document is self.document or self.can_comment(node.document)

    def can_comment(self, source: Document, inside: Node | None = None) -> bool:
        return type(source) is type(self.document) and not self.is_strict


def _is_strict_json(document: Document) -> bool:
    try:
        json.loads(document.root.text.removeprefix(BOM))
    except ValueError:
        return False
    return not document.comments


def _style_of(document: Document) -> Style:
    file, text = document.file, document.file.text
    nodes = list(islice(document.root.walk(), _SAMPLE))
    members = [node for node in nodes if node.key is not None]
    filled = [node for node in nodes if node.children]
    starting = (node for node in filled if file.starts_line(node.children[0].key_start))
    broken = list(islice(starting, _ENOUGH))
    inline = (node for node in filled if node.is_one_line)

    key_marks = [text[node.key_start] for node in members]
    quotes = [text[node.start] for node in nodes if isinstance(node.scalar, str)]
    quote = _usual((mark for mark in quotes + key_marks if mark in "\"'"), '"')
    names = (node for node in members if _NAME.fullmatch(node.key or ""))
    bare_keys = _usual((text[node.key_start] not in "\"'" for node in names), False)
    spaced = _usual((text[node.start - 1] != ":" for node in members), True)
    padded = _usual((node.text[1] == " " for node in inline if node.kind == "object"), spaced)
    steps = (
        file.indent_at(node.children[0].key_start).removeprefix(file.indent_at(node.start))
        for node in broken
    )

    def scalar(value: Any) -> str:
        written = json.dumps(value, ensure_ascii=False)
        plain = isinstance(value, str) and "'" not in value and "\\" not in written
        return f"'{value}'" if plain and quote == "'" else written

    return Style(
        key=lambda key: key if bare_keys and _NAME.fullmatch(key) else scalar(key),
        scalar=scalar,
        newline=file.newline,
        indent=_usual(steps, "  "),
        colon=": " if spaced else ":",
        gap=" " * spaced,
        padding=" " * padded,
        trailing_comma=_usual(map(_has_trailing_comma, broken), False),
    )


def _has_trailing_comma(container: Node) -> bool:
    return container.document.file.text.startswith(",", container.children[-1].end)


def _usual(observed: Iterable[T], default: T) -> T:
    counts = Counter(islice(observed, _ENOUGH))
    return max(counts, key=counts.__getitem__, default=default)
