"""Edits the members of comma-separated containers, touching as few bytes as possible."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from doctor.documents.changes import (
    Annotate,
    Change,
    Delete,
    Insert,
    Replace,
    Splice,
    Supersede,
)
from doctor.documents.rendering import (
    Member,
    Style,
    comment_lines,
    fits_one_line,
    has_comments,
    room_at,
)
from doctor.documents.source import skip_blanks
from doctor.documents.tree import Attached, Comment, Document, Node


class Extent(NamedTuple):
    """A member with its comma and its comments."""

    start: int
    end: int
    comma: int | None
    starts_line: bool
    ends_line: bool

    @property
    def has_own_lines(self) -> bool:
        return self.starts_line and self.ends_line


@dataclass
class _Pending:
    """The changes to one container's members. They are made together, to place the commas."""

    deleted: dict[Node, list[Comment]] = field(default_factory=dict)
    inserts: list[Insert] = field(default_factory=list)


def comments_between(document: Document, start: int, end: int) -> list[Comment]:
    comments = document.comments
    return comments[bisect_left(comments, (start,)) : bisect_left(comments, (end,))]


class BracketEditor:
    def __init__(self, document: Document, style: Style, margin: int = 0) -> None:
        """New lines are indented by at least `margin` spaces."""
        self.document = document
        self.file = document.file
        self.text = document.file.text
        self.style = style
        self.margin = margin

    def indent_at(self, offset: int) -> str:
        indent = self.file.indent_at(offset)
        if indent.startswith(" " * self.margin):
            return indent
        return " " * (self.margin - 1) + self.style.indent

    def comments_of(self, member: Node) -> Attached:
        extent = self.extent(member)
        return Attached(
            comments_between(self.document, extent.start, member.key_start),
            comments_between(self.document, member.key_start, member.end),
            comments_between(self.document, member.end, extent.end),
        )

    def splices(self, changes: Sequence[Change]) -> Iterator[Splice]:
        containers: defaultdict[Node, _Pending] = defaultdict(_Pending)
        for change in changes:
            match change:
                case Delete(node, kept):
                    assert node.parent
                    containers[node.parent].deleted[node] = kept
                case Insert(node):
                    containers[node].inserts.append(change)
                case Replace(node, drafts, compact):
                    yield self._rewrite(node, node.start, [(None, d) for d in drafts], compact)
                case Supersede(node, key, draft, compact):
                    member = key if node.parent else None, draft
                    yield self._rewrite(node, node.key_start, [member], compact)
                case Annotate(node, comments):
                    yield self._annotate(node, comments)
        for container, pending in containers.items():
            yield from self._regroup(container, pending)

    def extent(self, member: Node) -> Extent:
        container = member.parent
        if container is None:
            return Extent(member.start, member.end, None, True, True)
        comma, end, ends_line = self._tail(member)
        previous = container.children[member.index - 1] if member.index else None
        floor = self._tail(previous)[1] if previous else container.start + 1
        start = member.key_start
        for comment in reversed(comments_between(self.document, floor, start)):
            lines_apart = self.file.line_number(start) - self.file.line_number(comment.end)
            # A blank line sets a comment apart, and one behind the opening bracket is not ours.
            if lines_apart > 1 or (lines_apart and not self.file.starts_line(comment.start)):
                break
            start = comment.start
        return Extent(start, end, comma, self.file.starts_line(start), ends_line)

    def _tail(self, member: Node) -> tuple[int | None, int, bool]:
        """Where the member's comma is, where the member ends, and whether the line ends there."""
        assert member.parent
        siblings = member.parent.children
        is_last = member.index + 1 == len(siblings)
        limit = member.parent.end - 1 if is_last else siblings[member.index + 1].key_start
        comments = comments_between(self.document, member.end, limit)
        starts = [member.end, *(comment.end for comment in comments)]
        ends = [*(comment.start for comment in comments), limit]
        found = (self.text.find(",", *gap) for gap in zip(starts, ends, strict=True))
        comma = next((offset for offset in found if offset >= 0), None)

        bare_end = end = member.end if comma is None else comma + 1
        for comment in comments:
            if comment.start == skip_blanks(self.text, end):
                end = comment.end
        ends_line = self.text.startswith(("\n", "\r"), skip_blanks(self.text, end))
        return comma, end if ends_line or is_last else bare_end, ends_line

    def _rewrite(self, node: Node, start: int, members: list[Member], compact: bool) -> Splice:
        indent = self.indent_at(node.key_start)
        if not self.extent(node).has_own_lines:
            return Splice(start, node.end, self.style.inline(members, indent, compact))
        room = room_at(indent, compact)
        texts = (self.style.member(key, draft, indent, room) for key, draft in members)
        return Splice(start, node.end, f",{self.style.newline}{indent}".join(texts))

    def _annotate(self, node: Node, comments: list[Comment]) -> Splice:
        while node.parent and not self.file.starts_line(node.key_start):
            node = node.parent
        indent = self.indent_at(node.key_start)
        lines = comment_lines(comments, indent, self.style.newline)
        return Splice(node.key_start, node.key_start, lines.removeprefix(indent) + indent)

    def _regroup(self, container: Node, pending: _Pending) -> Iterator[Splice]:
        staying = [child for child in container.children if child not in pending.deleted]
        if not staying:
            yield self._refill(container, pending)
            return
        if self._needs_unfolding(container, pending):
            yield from self._unfold(container, pending.inserts)
            return
        last = container.children[-1]
        trailing_comma = self.extent(last).comma is not None
        appended = [insert for insert in pending.inserts if not insert.first]

        comma = self.extent(staying[-1]).comma
        if comma is None and appended:
            end = staying[-1].end
            # A YAML value may be empty, and its colon then needs a blank.
            yield Splice(end, end, "," if staying[-1].start < end else " ,")
        elif comma is not None and not (appended or trailing_comma):
            yield Splice(comma, comma + 1, "")
        if prepended := [insert for insert in pending.inserts if insert.first]:
            yield self._prepend(container.children[0], prepended)
        for node, kept in pending.deleted.items():
            is_at_end = node.index > staying[-1].index
            splice = self._delete(node, kept, is_at_end)
            if not kept and self.extent(node).has_own_lines:
                is_at_start = node.index < staying[0].index
                splice = self._with_spare_blank_line(
                    splice, is_at_start, is_at_end and not appended
                )
            yield splice
        if appended:
            yield self._append(last, appended, trailing_comma)

    def _delete(self, node: Node, kept: list[Comment], is_at_end: bool) -> Splice:
        extent = self.extent(node)
        indent = self.indent_at(extent.start)
        lines = comment_lines(kept, indent, self.style.newline)
        if extent.has_own_lines:
            start = self.file.line_start(extent.start)
            return Splice(start, self.file.next_line_start(extent.end), lines)
        if kept:
            # YAML needs a blank before a comment.
            is_tight = kept[0].text.startswith("#") and not self.text[extent.start - 1].isspace()
            text = " " * is_tight + lines.removeprefix(indent) + indent
            end = skip_blanks(self.text, extent.end)
            return Splice(extent.start, end, text.rstrip() if extent.ends_line else text)
        if extent.starts_line or not (is_at_end or extent.ends_line):
            return Splice(extent.start, skip_blanks(self.text, extent.end), "")
        start = extent.start
        while self.text[start - 1] in " \t":
            start -= 1
        return Splice(start, extent.end, "")

    def _with_spare_blank_line(self, lines: Splice, is_at_start: bool, is_at_end: bool) -> Splice:
        """Widen a deletion over a blank line that it would leave doubled or dangling."""
        above, below = self.file.line_start(lines.start - 1), self.file.next_line_start(lines.end)
        is_blank_below = self.text[lines.end : below].isspace()
        if self.text[above : lines.start].isspace() and (is_blank_below or is_at_end):
            return lines._replace(start=above)
        return lines._replace(end=below) if is_blank_below and is_at_start else lines

    def _needs_unfolding(self, container: Node, pending: _Pending) -> bool:
        members, compact = _members(pending.inserts)
        return (
            container.is_one_line
            and not (
                pending.deleted or comments_between(self.document, container.start, container.end)
            )
            and any(draft.comments or draft.members for _, draft in members)
            and not (compact and fits_one_line(members))
        )

    def _unfold(self, container: Node, inserts: list[Insert]) -> Iterator[Splice]:
        """Give each member of a one-line container its own line, to go with the new lines."""
        style, outer = self.style, self.indent_at(container.start)
        indent, children = outer + style.indent, container.children
        first, compact = _members([insert for insert in inserts if insert.first])
        opening = style.lines(first, indent, compact, last_comma=True)
        yield Splice(container.start + 1, children[0].key_start, style.newline + opening + indent)
        for earlier, later in pairwise(children):
            yield Splice(earlier.end, later.key_start, f",{style.newline}{indent}")
        last, compact = _members([insert for insert in inserts if not insert.first])
        comma = "," * bool(last or style.trailing_comma)
        closing = style.lines(last, indent, compact, style.trailing_comma)
        yield Splice(children[-1].end, container.end - 1, comma + style.newline + closing + outer)

    def _prepend(self, first: Node, inserts: list[Insert]) -> Splice:
        members, compact = _members(inserts)
        extent = self.extent(first)
        indent = self.indent_at(extent.start)
        if extent.starts_line:
            at = self.file.line_start(extent.start)
            return Splice(at, at, self.style.lines(members, indent, compact, last_comma=True))
        if has_comments(members):
            indent += self.style.indent
            lines = self.style.lines(members, indent, compact, last_comma=True)
            return Splice(extent.start, extent.start, self.style.newline + lines + indent)
        text = f"{self.style.inline(members, indent, compact)},{self.style.gap}"
        return Splice(extent.start, extent.start, text)

    def _append(self, last: Node, inserts: list[Insert], trailing_comma: bool) -> Splice:
        assert last.parent
        members, compact = _members(inserts)
        extent = self.extent(last)
        outer = self.indent_at(last.parent.start)
        indent = self.indent_at(last.key_start)
        if self.file.line_number(last.key_start) == self.file.line_number(last.parent.start):
            indent = outer + self.style.indent
        if extent.ends_line:
            at = self.file.next_line_start(extent.end)
            return Splice(at, at, self.style.lines(members, indent, compact, trailing_comma))
        if has_comments(members):
            lines = self.style.lines(members, indent, compact, self.style.trailing_comma)
            end = skip_blanks(self.text, extent.end)
            return Splice(extent.end, end, self.style.newline + lines + outer)
        text = self.style.inline(members, self.indent_at(extent.end), compact)
        return Splice(extent.end, extent.end, self.style.gap + text + "," * trailing_comma)

    def _refill(self, container: Node, pending: _Pending) -> Splice:
        """Write anew the inside of a container that keeps none of its members."""
        comments = set(comments_between(self.document, container.start, container.end))
        for node, kept in pending.deleted.items():
            extent = self.extent(node)
            comments -= set(comments_between(self.document, extent.start, extent.end)) - set(kept)
        members, compact = _members(sorted(pending.inserts, key=lambda insert: not insert.first))
        style, outer = self.style, self.indent_at(container.start)
        if not members and not comments:
            text = ""
        elif not comments and compact and container.is_one_line and fits_one_line(members):
            text = style.padding + style.inline(members, outer) + style.padding
        else:
            indent = outer + style.indent
            text = style.newline + comment_lines(sorted(comments), indent, style.newline)
            text += style.lines(members, indent, compact, style.trailing_comma) + outer
        return Splice(container.start + 1, container.end - 1, text)


def _members(inserts: list[Insert]) -> tuple[list[Member], bool]:
    members: list[Member] = [(insert.key, insert.draft) for insert in inserts]
    return members, all(insert.compact for insert in inserts)
