"""The syntax tree of a document: values and comments with their offsets."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Protocol

from doctor.documents.problems import NOT_EDITABLE
from doctor.documents.source import NEWLINE, SourceFile
from doctor.findings import Refusal

if TYPE_CHECKING:
    from doctor.documents.changes import Change, Splice

Kind = Literal["object", "array", "scalar"]

_FLUX_VARIABLE = r"\$\$\{|\$\{(?![A-Z_][A-Z0-9_]*\})"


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
        return self.document.is_one_line(self)

    def child(self, key: str) -> "Node | None":
        """The member with this key. Of repeated keys the last wins."""
        return next((child for child in reversed(self.children) if child.key == key), None)

    def lineage(self) -> Iterator["Node"]:
        """The node, its parent, and so on."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.children:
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
        # Whether a tool such as Flux may fill in variables before OpenClaw sees the config.
        self.is_rendered = False
        # Why the config can be read but not edited: the place, the cause and a hint.
        self.read_only: tuple[Node, str, str] | None = None

    def part(self, root: Node) -> "Document":
        """The config that is a sub-tree of this document. The sub-tree becomes the part's."""
        part = copy(self)
        part.root = root
        for node in root.walk():
            node.document = part
        return part

    def is_one_line(self, node: Node) -> bool:
        return not NEWLINE.search(self.file.text, node.start, node.end)

    def is_filled_later(self, text: str) -> bool:
        """Whether the text has a variable that Flux fills in or unescapes before OpenClaw runs."""
        return self.is_rendered and bool(re.search(_FLUX_VARIABLE, text))

    @property
    def has_aliases(self) -> bool:
        return False

    def origin(self, node: Node) -> Node:
        """The node that holds this one's text: another, if this is a YAML alias."""
        return node

    def is_shared(self, node: Node) -> bool:
        """Whether the node's text stands for a value in another place too."""
        return False

    def ambiguity(self, node: Node) -> str | None:
        """Why programs disagree about this value, if they do."""
        return None

    @cached_property
    def editor(self) -> Editor:
        if self.read_only:
            refuse_edit(*self.read_only)
        return self.make_editor()

    def make_editor(self) -> Editor:
        raise NotImplementedError


def refuse_edit(node: Node, cause: str, hint: str) -> NoReturn:
    place = node.document.file.locate(node.key_start)
    raise Refusal(NOT_EDITABLE.at(place, f"The edit was not made, because {cause}.", hint))
