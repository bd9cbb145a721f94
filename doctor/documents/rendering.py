"""Writes new values in brackets: JSON5, YAML flow collections or TOML lists."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from doctor.documents.changes import Draft
from doctor.documents.source import NEWLINE
from doctor.documents.tree import Comment, Node

WIDTH = 100

Member = tuple[str | None, Draft]


@dataclass(frozen=True)
class Style:
    key: Callable[[str], str]
    scalar: Callable[[Any], str]
    newline: str
    indent: str = "  "
    colon: str = ": "
    # The blanks in one-line containers: after a comma, and inside the braces of an object.
    gap: str = " "
    padding: str = " "
    trailing_comma: bool = False

    def value(self, draft: Draft, indent: str, room: float) -> str:
        """The draft on a line indented by `indent`, broken if it needs more than `room`."""
        content = draft.content
        if isinstance(content, Node):
            return copy_text(content, indent, self.newline)
        if not isinstance(content, dict | list):
            return self.scalar(content)
        opener, closer = "{}" if isinstance(content, dict) else "[]"
        if not content:
            return opener + closer
        if room > 0 and fits_one_line(draft.members):
            padding = self.padding if isinstance(content, dict) else ""
            line = opener + padding + self.inline(draft.members, indent) + padding + closer
            if len(line) <= room:
                return line
        lines = self.lines(draft.members, indent + self.indent, room > 0, self.trailing_comma)
        return opener + self.newline + lines + indent + closer

    def member(self, key: str | None, draft: Draft, indent: str, room: float) -> str:
        label = "" if key is None else self.key(key) + self.colon
        return label + self.value(draft, indent, room and max(room - len(label), 1))

    def inline(self, members: Sequence[Member], indent: str, compact: bool = True) -> str:
        room = float("inf") if compact else 0
        return f",{self.gap}".join(self.member(key, item, indent, room) for key, item in members)

    def lines(self, members: Sequence[Member], indent: str, compact: bool, last_comma: bool) -> str:
        """Whole lines, one member each, with their comments."""
        parts = []
        for position, (key, draft) in enumerate(members, 1):
            text = self.member(key, draft, indent, room_at(indent, compact))
            comma = "," * (last_comma or position < len(members))
            beside = "".join(f" {comment.text}" for comment in draft.beside)
            parts.append(comment_lines(draft.above, indent, self.newline))
            parts.append(indent + text + comma + self.relined(beside) + self.newline)
            parts.append(comment_lines(draft.below, indent, self.newline))
        return "".join(parts)

    def relined(self, text: str) -> str:
        return NEWLINE.sub(self.newline, text)


def room_at(indent: str, compact: bool) -> int:
    return max(WIDTH - len(indent.expandtabs(4)) - 1, 1) if compact else 0


def has_comments(members: Iterable[Member]) -> bool:
    return any(draft.comments for _, draft in members)


def fits_one_line(members: Sequence[Member]) -> bool:
    return not any(
        part.comments or (isinstance(part.content, Node) and not part.content.is_one_line)
        for _, draft in members
        for part in draft.walk()
    )


def comment_lines(comments: Iterable[Comment], indent: str, newline: str) -> str:
    parts = []
    for comment in comments:
        first, *rest = NEWLINE.split(comment.text)
        margin = min((len(line) - len(line.lstrip()) for line in rest if line.strip()), default=0)
        # Keep the stars of a block comment under its first one.
        lead = indent + " " * bool(rest and rest[0].lstrip().startswith("*") and len(rest[0]) > 2)
        parts += [indent + first, *(lead + line[margin:] if line else "" for line in rest)]
    return "".join(part + newline for part in parts)


def copy_text(node: Node, indent: str, newline: str) -> str:
    """A value's own text, shifted to a line indented by `indent`. Strings are left untouched."""
    file = node.document.file
    old_indent = file.indent_at(node.key_start)

    def shift(text: str) -> str:
        first, *rest = NEWLINE.split(text)
        # The last line is never empty: it goes on in the text that follows.
        shifted = [
            indent + line.removeprefix(old_indent) if line or number == len(rest) else ""
            for number, line in enumerate(rest, 1)
        ]
        return newline.join([first, *shifted])

    parts, done = [], node.start
    for string in node.walk():
        if string.kind == "scalar" and not string.is_one_line:
            parts += [shift(file.text[done : string.start]), string.text]
            done = string.end
    return "".join(parts) + shift(file.text[done : node.end])
