"""Parsed values that know where they were written."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from doctor.documents.source import SourceFile

if TYPE_CHECKING:
    from doctor.documents.changes import Change, Splice

Kind = Literal["object", "array", "scalar"]


class Node:
    """A value and, in an object, its key. Offsets index the text of the whole file.

    An object's children are in source order and include duplicate keys.
    """

    __slots__ = (
        "children",
        "document",
        "end",
        "index",
        "key",
        "key_start",
        "kind",
        "parent",
        "scalar",
        "start",
    )

    def __init__(
        self, document: "Document", kind: Kind, start: int, end: int, scalar: Any = None
    ) -> None:
        self.document = document
        self.kind = kind
        self.start = self.key_start = start
        self.end = end
        self.scalar = scalar
        self.key: str | None = None
        self.parent: Node | None = None
        self.index = 0
        self.children: Sequence[Node] = ()

    def adopt(self, children: Sequence["Node"]) -> None:
        self.children = children
        for index, child in enumerate(children):
            child.parent, child.index = self, index

    @property
    def value(self) -> Any:
        if self.kind == "object":
            return {child.key: child.value for child in self.children}
        return [child.value for child in self.children] if self.kind == "array" else self.scalar

    @property
    def text(self) -> str:
        return self.document.file.text[self.start : self.end]

    @property
    def is_one_line(self) -> bool:
        file = self.document.file
        return file.line_number(self.start) == file.line_number(self.end)

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))


class Comment(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Attached(NamedTuple):
    """The comments that go when a member goes."""

    above: Sequence[Comment] = ()
    # Between its key and its end, those of its descendants included.
    within: Sequence[Comment] = ()
    beside: Sequence[Comment] = ()


class Editor(Protocol):
    """How one document is edited in its own format and style."""

    def can_copy(self, node: Node, into: Node) -> bool:
        """Whether the node's text, as it is, means the same inside `into`."""

    def can_comment(self, source: "Document", inside: Node | None = None) -> bool:
        """Whether the source's comments can stand here at all, or inside that container."""

    def comments_of(self, member: Node) -> Attached: ...

    def splices(self, changes: Sequence["Change"]) -> Iterator["Splice"]: ...


class Document:
    """One config's tree within a file. Each format subclasses it."""

    root: Node

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        # Every comment, in source order.
        self.comments: list[Comment] = []
        # Where the config is when it is not the whole file, such as `spec.config.raw`.
        self.address: str | None = None

    @cached_property
    def editor(self) -> Editor:
        return self.make_editor()

    def make_editor(self) -> Editor:
        raise NotImplementedError
