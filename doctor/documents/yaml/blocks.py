"""Drafts as indented YAML, in a document's own style."""

from collections.abc import Iterator
from copy import copy
from itertools import islice
from typing import Any

from doctor.documents.changes import Draft
from doctor.documents.habits import SAMPLE, usual
from doctor.documents.lines import Lines
from doctor.documents.source import NEWLINE
from doctor.documents.tree import Node
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.scalars import spell


def quote_at(text: str, offset: int) -> str:
    return text[offset] if text.startswith(("'", '"'), offset) else ""


class BlockWriter:
    def __init__(self, document: YamlDocument, lines: Lines) -> None:
        self.document = document
        self.lines = lines
        nodes = list(islice(document.root.walk(), SAMPLE))
        blocks = [node for node in nodes if node in document.blocks and node.key is not None]
        steps = [
            (block.kind, document.column(first) - document.column(block))
            for block in blocks
            for first in document.written_members(block)[:1]
        ]
        self.step = usual((step for kind, step in steps if kind == "object"), 2)
        self.list_step = usual((step for kind, step in steps if kind == "array"), self.step)
        keys = (node for node in nodes if node.key is not None and node.parent in document.blocks)
        self.key_quote = usual((quote_at(lines.text, node.key_start) for node in keys), "")
        strings = (node for node in nodes if isinstance(node.scalar, str))
        self.quote = usual((quote_at(lines.text, node.start) for node in strings), "")

    def quoting(self, quote: str) -> "BlockWriter":
        writer = copy(self)
        writer.quote = quote
        return writer

    def member(self, key: str | None, draft: Draft, column: int) -> Iterator[str]:
        """The lines of a member or an item, with its comments."""
        indent, content = " " * column, draft.content
        label = indent + ("-" if key is None else self.key(key))
        beside = draft.beside
        if isinstance(content, Node):
            beside = [each for each in beside if not content.start <= each.start < content.end]
        first, *rest = self.value(draft, column, is_item=key is None)
        if key is None and rest and not (first or beside or rest[0].lstrip().startswith("#")):
            first = rest.pop(0)[column + 1 :]
        lines = [label + first, *rest]
        lines[-1 if isinstance(content, Node) else 0] += self.lines.beside(beside)
        yield from (indent + comment.text for comment in draft.above)
        yield from lines
        yield from (indent + comment.text for comment in draft.below)

    def key(self, key: str) -> str:
        return spell(key, self.key_quote) + ":"

    def value(self, draft: Draft, column: int, is_item: bool = False) -> list[str]:
        """What follows the colon or dash on its line, and then whole lines."""
        content = draft.content
        if isinstance(content, Node):
            return self._copy(content, column)
        if not draft.members:
            return [" " + self.scalar(content)]
        step = 2 if is_item else self.step if isinstance(content, dict) else self.list_step
        members = (self.member(key, item, column + step) for key, item in draft.members)
        return ["", *(line for lines in members for line in lines)]

    def scalar(self, value: Any) -> str:
        return spell(value, self.quote)

    def _copy(self, node: Node, column: int) -> list[str]:
        document = self.document
        is_in_block = node.parent in document.blocks
        start = node.start
        if is_in_block and node in document.heads:
            between = document.file.text[document.heads[node] : node.start]
            start = node.start if "#" in between else document.heads[node]
        old = document.column(node) if is_in_block else len(document.file.indent_at(node.key_start))
        first, *rest = NEWLINE.split(document.file.text[start : node.end])
        if start != document.heads.get(node) or not is_in_block:
            first = f" {first}".rstrip()
        return [first, *(_shift(line, old, column) for line in rest)]


def _shift(line: str, old: int, new: int) -> str:
    indent = len(line) - len(line.lstrip(" "))
    return line and " " * new + line[min(indent, old) :]
