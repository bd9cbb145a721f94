"""Writes new values as indented YAML, in the document's style."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice

from doctor.documents.changes import Draft
from doctor.documents.conventions import SAMPLE, most_common
from doctor.documents.lines import Lines
from doctor.documents.source import NEWLINE
from doctor.documents.tree import Comment, Node
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.scalars import write_scalar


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
        self.step = most_common((step for kind, step in steps if kind == "object"), 2)
        self.list_step = most_common((step for kind, step in steps if kind == "array"), self.step)
        keys = (node for node in nodes if node.key is not None and node.parent in document.blocks)
        self.key_quote = most_common((quote_at(lines.text, node.key_start) for node in keys), "")
        strings = (node for node in nodes if isinstance(node.scalar, str))
        self.quote = most_common((quote_at(lines.text, node.start) for node in strings), "")

    def quoting(self, quote: str) -> "BlockWriter":
        writer = copy(self)
        writer.quote = quote
        return writer

    def member(self, key: str | None, draft: Draft, column: int) -> Iterator[str]:
        """The lines of a member or an item, with its comments."""
        indent = " " * column
        label = indent + ("-" if key is None else self.key(key))
        first, *rest = self.value(draft, column, key is None, draft.beside)
        if key is None and rest and not first and rest[0].lstrip()[:1] not in "#":
            first = rest.pop(0)[column + 1 :]
        yield from (indent + comment.text for comment in draft.above)
        yield from (label + first, *rest)
        yield from (indent + comment.text for comment in draft.below)

    def key(self, key: str) -> str:
        return write_scalar(key, self.key_quote) + ":"

    def value(
        self, draft: Draft, column: int, is_item: bool, beside: Sequence[Comment] = ()
    ) -> list[str]:
        """What follows the colon or dash on its line, and then whole lines."""
        content, at = draft.content, 0
        if isinstance(content, Node):
            lines = self._copy(content, column, is_item)
            # Behind the last line of a block, a comment would be another value's, or part of it.
            is_block = content in self.document.blocks or content.end in self.document.block_strings
            at = 0 if is_block else -1
        elif draft.members:
            inner = column + self._step(isinstance(content, dict), is_item)
            lines = ["", *(line for each in draft.members for line in self.member(*each, inner))]
        else:
            lines = [" " + write_scalar(content, self.quote)]
        lines[at] += self.lines.beside(beside)
        return lines

    def _step(self, is_object: bool, is_item: bool) -> int:
        return 2 if is_item else self.step if is_object else self.list_step

    def _copy(self, node: Node, column: int, is_item: bool) -> list[str]:
        document = self.document
        is_in_block = node.parent in document.blocks
        start = node.start
        if is_in_block and node in document.heads:
            between = document.file.text[document.heads[node] : node.start]
            start = node.start if "#" in between else document.heads[node]
        first, *rest = NEWLINE.split(document.file.text[start : node.end])
        member = document.written_members(node)[0] if node in document.blocks else None
        is_below = member and document.file.starts_line(document.lead(member))
        if is_below:
            # The comment beside the key is not the value's text.
            first = re.sub(r"\s+#.*", "", first)
        if member and is_item != (node.key is None):
            # A block may start beside a dash but not a key, and a list may line up with a key.
            old = document.column(member)
            column += self._step(node.kind == "object", is_item)
            if not is_below:
                first, rest = "", [" " * old + first.lstrip(), *rest]
        elif is_in_block:
            old = document.column(node)
        else:
            # In brackets the lines may be left of their key. In a block they must be right of it.
            old = len(document.file.indent_at(node.key_start))
            least = min((_indent(line) for line in rest if line.strip()), default=old + 1)
            if least <= old:
                old, column = least, column + self.step
        if start != document.heads.get(node) or not is_in_block:
            first = f" {first}".rstrip()
        return [first, *(_shift(line, old, column) for line in rest)]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _shift(line: str, old: int, new: int) -> str:
    return line and " " * new + line[min(_indent(line), old) :]
