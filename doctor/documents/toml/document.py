"""A parsed TOML document, with its headers and key-value pairs."""

from collections import defaultdict
from dataclasses import dataclass, field

from doctor.documents.source import SourceFile
from doctor.documents.tree import Document, Editor, Node


@dataclass(eq=False, slots=True)
class Scope:
    """Where pairs stand: before the first header, under a header, or in an inline table."""

    table: Node
    is_inline: bool = False
    header: "Statement | None" = None
    pairs: list["Statement"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Statement:
    """A `[header]` and the scope that it opens, or a `key = value` and the scope that it is in."""

    node: Node
    scope: Scope
    start: int
    end: int

    @property
    def is_header(self) -> bool:
        return self.scope.header is self


class TomlDocument(Document):
    """A TOML tree. A table that is not inline spans from its first statement to its last.

    Other tables' statements may lie between them.
    """

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        # The tables that have a scope of their own. The others are implied by dotted keys.
        self.scopes: dict[Node, Scope] = {}
        # Each value that stands behind a `=`, and its pair.
        self.pairs: dict[Node, Statement] = {}
        # The tables and arrays of tables that are not in brackets, and all that spells each.
        self.statements: defaultdict[Node, list[Statement]] = defaultdict(list)

    def make_editor(self) -> Editor:
        from doctor.documents.toml.editor import TomlEditor

        return TomlEditor(self)

    def dotted_pairs(self, table: Node) -> list[Statement]:
        """The pairs whose dotted keys lead through a table that has no scope of its own."""
        outer = set(table.lineage())
        return [each for each in self.statements.get(table, ()) if each.scope.table in outer]

    def statements_of(self, node: Node) -> list[Statement]:
        """The statements that go when the node goes. An item of a bracketed list has none."""
        return [self.pairs[node]] if node in self.pairs else self.statements.get(node, [])
