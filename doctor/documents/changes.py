"""Defines the changes to a document's tree, and applies the text splices made of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from doctor.documents.tree import Comment, Node


@dataclass(slots=True)
class Draft:
    """A value to be written.

    Its content is a scalar, a dict or list of drafts, or a node whose text is copied.
    """

    content: Any
    # The member that this one replaces, and whose comments it takes.
    source: Node | None = None
    above: list[Comment] = field(default_factory=list)
    beside: list[Comment] = field(default_factory=list)
    below: list[Comment] = field(default_factory=list)

    @classmethod
    def of(cls, value: Any) -> "Draft":
        if isinstance(value, dict):
            return cls({key: cls.of(item) for key, item in value.items()})
        return cls([cls.of(item) for item in value] if isinstance(value, list) else value)

    @property
    def members(self) -> list[tuple[str | None, "Draft"]]:
        if isinstance(self.content, dict):
            return list(self.content.items())
        return [(None, item) for item in self.content] if isinstance(self.content, list) else []

    @property
    def comments(self) -> list[Comment]:
        return [*self.above, *self.beside, *self.below]

    def walk(self) -> Iterator["Draft"]:
        yield self
        for _, member in self.members:
            yield from member.walk()


class Delete(NamedTuple):
    """Remove a member or an item. Those of its comments that are in `kept` stay in its place."""

    node: Node
    kept: list[Comment]


class Replace(NamedTuple):
    """Change a value. An item of an array may become several."""

    node: Node
    drafts: list[Draft]
    # Whether new containers go on one line where they fit.
    compact: bool = True


class Supersede(NamedTuple):
    """Put a new member where an old one stands, between the old one's comments."""

    node: Node
    key: str
    draft: Draft
    compact: bool = True


class Insert(NamedTuple):
    """Add a member to an object, or an item to a list that has some, at its end or its start."""

    node: Node
    key: str | None
    draft: Draft
    compact: bool = True
    first: bool = False


class Annotate(NamedTuple):
    """Put comments above a member."""

    node: Node
    comments: list[Comment]


Change = Delete | Replace | Supersede | Insert | Annotate


def drafts_of(change: Change) -> list[Draft]:
    if isinstance(change, Replace):
        return change.drafts
    return [change.draft] if isinstance(change, Insert | Supersede) else []


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    """Make the splices. Insertions at one offset keep their order, and deletions may overlap."""
    parts, done = [], 0
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        parts += [text[done : splice.start], splice.text]
        done = max(done, splice.end)
    return "".join(parts) + text[done:]
