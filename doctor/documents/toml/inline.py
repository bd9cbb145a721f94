"""Edits the pairs of an inline table, whose keys may be dotted."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from doctor.documents.brackets import BracketEditor
from doctor.documents.changes import Change, Delete, Draft, Insert, Splice, Supersede
from doctor.documents.rendering import Style
from doctor.documents.toml.document import Scope, Statement
from doctor.documents.tree import Node


@dataclass
class InlineEdit:
    """The pairs to remove from an inline table, and the text of those to add."""

    removed: dict[Statement, str | None] = field(default_factory=dict)
    added: list[tuple[str, bool]] = field(default_factory=list)


def inline_splices(scope: Scope, edit: InlineEdit, padding: str) -> Iterator[Splice]:
    """Edit an inline table as a flat list of pairs, like any other text in brackets."""
    table = scope.table
    flat = Node(table.document, "object", table.start, table.end)
    members = {pair: Node(table.document, "scalar", pair.start, pair.end) for pair in scope.pairs}
    flat.adopt(list(members.values()))
    changes: list[Change] = [
        Supersede(members[pair], "", Draft(text)) if text else Delete(members[pair], [])
        for pair, text in edit.removed.items()
    ]
    changes += (Insert(flat, "", Draft(text), first=first) for text, first in edit.added)
    if len(changes) > len(edit.removed) == len(members) and not any(edit.removed.values()):
        # Left to itself, a table that is filled anew might be broken over lines.
        pairs = ", ".join(text for text, _ in sorted(edit.added, key=lambda pair: not pair[1]))
        yield Splice(table.start + 1, table.end - 1, padding + pairs + padding)
        return
    style = Style(str, str, table.document.file.newline, colon="", padding=padding)
    yield from BracketEditor(table.document, style).splices(changes)
