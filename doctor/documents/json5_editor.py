"""Edits JSON5, with new text in the style of the text around it."""

import json
import re
from itertools import chain, islice
from typing import Any

from doctor.documents.brackets import BracketEditor
from doctor.documents.conventions import ENOUGH, SAMPLE, most_common
from doctor.documents.rendering import Style
from doctor.documents.source import BOM
from doctor.documents.tree import Document, Node

_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.A)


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
    nodes = list(islice(document.root.walk(), SAMPLE))
    members = [node for node in nodes if node.key is not None]
    filled = [node for node in nodes if node.children]
    starting = (node for node in filled if file.starts_line(node.children[0].key_start))
    broken = list(islice(starting, ENOUGH))
    inline = (node for node in filled if node.is_one_line)

    key_marks = (text[node.key_start] for node in members)
    quotes = (text[node.start] for node in nodes if isinstance(node.scalar, str))
    quote = most_common((mark for mark in chain(quotes, key_marks) if mark in "\"'"), '"')
    names = (node for node in members if _NAME.fullmatch(node.key or ""))
    bare_keys = most_common((text[node.key_start] not in "\"'" for node in names), False)
    spaced = most_common((text[node.start - 1] != ":" for node in members), True)
    padded = most_common((node.text[1] == " " for node in inline if node.kind == "object"), spaced)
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
        indent=most_common(steps, "  "),
        colon=": " if spaced else ":",
        gap=" " * spaced,
        padding=" " * padded,
        trailing_comma=most_common(map(_has_trailing_comma, broken), False),
    )


def _has_trailing_comma(container: Node) -> bool:
    return container.document.file.text.startswith(",", container.children[-1].end)
