"""Writes new values as TOML: inline, as dotted keys, or under headers."""

import json
import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from doctor.documents.changes import Draft
from doctor.documents.conventions import SAMPLE, most_common
from doctor.documents.lines import Lines
from doctor.documents.rendering import Style, copy_text
from doctor.documents.toml.document import TomlDocument
from doctor.documents.tree import Comment, Node, refuse_edit

Path = tuple[str, ...]

_BARE = re.compile(r"[\w-]+", re.A)


class Verbatim(str):
    """A value that is already written as TOML."""


class Writer:
    def __init__(self, document: TomlDocument, lines: Lines) -> None:
        self.document = document
        self.lines = lines
        text = lines.text
        values = list(document.pairs)[:SAMPLE]
        self.quote = most_common((text[n.start] for n in values if isinstance(n.scalar, str)), '"')
        self.equals = (
            " = " if most_common((text[n.start - 1] != "=" for n in values), True) else "="
        )
        tables = (node for node in values if node.kind == "object" and node.children)
        self.padding = " " * most_common((text[node.start + 1] == " " for node in tables), True)

    def quoting(self, model: Node) -> "Writer":
        """A writer whose strings are quoted as this value is, if it is one."""
        writer = copy(self)
        writer.quote = model.text[0] if isinstance(model.scalar, str) else self.quote
        return writer

    @property
    def style(self) -> Style:
        """The style for the items of a bracketed list."""
        return Style(self.key, self.scalar, self.document.file.newline, colon=self.equals)

    def key(self, name: str) -> str:
        return name if _BARE.fullmatch(name) else self.scalar(name)

    def dotted(self, path: Path) -> str:
        return ".".join(map(self.key, path))

    def scalar(self, value: Any) -> str:
        if isinstance(value, Verbatim):
            return value
        if value is None:
            cause = "a null would have to be written, and TOML has none"
            refuse_edit(self.document.root, cause, "Make it by hand.")
        if isinstance(value, float):
            return repr(value)
        is_literal = isinstance(value, str) and value.isprintable() and "'" not in value
        if is_literal and self.quote == "'":
            return f"'{value}'"
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    def inline(self, draft: Draft, indent: str) -> str:
        """The value as inline text, without comments, for which an inline table has no room."""
        content = draft.content
        if isinstance(content, Node):
            return copy_text(content, indent, self.document.file.newline)
        if isinstance(content, list):
            return "[" + ", ".join(self.inline(item, indent) for item in content) + "]"
        if not isinstance(content, dict):
            return self.scalar(content)
        pairs = ", ".join(self.assignment((key,), item, indent) for key, item in content.items())
        return "{" + (pairs and self.padding + pairs + self.padding) + "}"

    def assignment(self, path: Path, draft: Draft, indent: str) -> str:
        return self.dotted(path) + self.equals + self.inline(draft, indent)

    def pair(self, path: Path, draft: Draft, indent: str) -> Iterator[str]:
        inner = [comment for _, member in draft.members for comment in all_comments(member)]
        yield from _commented(indent, [*draft.above, *inner])
        yield indent + self.assignment(path, draft, indent) + self.lines.beside(draft.beside)
        yield from _commented(indent, draft.below)

    def dotted_pairs(self, path: Path, draft: Draft, indent: str) -> Iterator[str]:
        """One line for each value. Arrays of tables are left to `sections`."""
        if _is_table(draft) and draft.content:
            yield from _commented(indent, [*draft.above, *draft.beside])
            for key, member in draft.content.items():
                yield from self.dotted_pairs((*path, key), member, indent)
            yield from _commented(indent, draft.below)
        elif not is_table_array(draft):
            yield from self.pair(path, draft, indent)

    def arrays(self, path: Path, draft: Draft, indents: Sequence[str]) -> Iterator[list[str]]:
        """The sections that `dotted_pairs` leaves out."""
        if is_table_array(draft):
            yield from self.sections(path, draft, indents)
        elif _is_table(draft):
            for key, member in draft.content.items():
                yield from self.arrays((*path, key), member, indents)

    def sections(
        self, path: Path, draft: Draft, indents: Sequence[str], is_item: bool = False
    ) -> Iterator[list[str]]:
        """The lines of each section. `indents` are those of a header and of a pair."""
        outer, inner = indents
        if isinstance(draft.content, list):
            items = [replace(item) for item in draft.content]
            items[0].above = [*draft.above, *draft.beside, *items[0].above]
            items[-1].below = [*items[-1].below, *draft.below]
            for item in items:
                yield from self.sections(path, item, indents, is_item=True)
            return
        nested = {key: m for key, m in draft.content.items() if _is_table(m) or is_table_array(m)}
        own = [(key, member) for key, member in draft.content.items() if key not in nested]
        # A table that holds only tables needs no header.
        if own or is_item or draft.comments or not nested:
            header = f"[[{self.dotted(path)}]]" if is_item else f"[{self.dotted(path)}]"
            yield [
                *_commented(outer, draft.above),
                outer + header + self.lines.beside(draft.beside),
                *(line for key, member in own for line in self.pair((key,), member, inner)),
                *_commented(inner, draft.below),
            ]
        for key, member in nested.items():
            yield from self.sections((*path, key), member, indents)


def all_comments(draft: Draft) -> list[Comment]:
    return sorted(comment for part in draft.walk() for comment in part.comments)


def is_table_array(draft: Draft) -> bool:
    items = draft.content if isinstance(draft.content, list) else []
    return bool(items) and all(map(_is_table, items))


def _is_table(draft: Draft) -> bool:
    return isinstance(draft.content, dict)


def _commented(indent: str, comments: Sequence[Comment]) -> Iterator[str]:
    return (indent + comment.text for comment in comments)
