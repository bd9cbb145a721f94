"""Editing YAML: blocks line by line, and what is in brackets as JSON5 is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from doctor.documents.brackets import BracketEditor, comments_between
from doctor.documents.changes import (
    Annotate,
    Change,
    Delete,
    Draft,
    Insert,
    Replace,
    Splice,
    Supersede,
)
from doctor.documents.habits import SAMPLE, usual
from doctor.documents.lines import Lines
from doctor.documents.rendering import Style
from doctor.documents.tree import Attached, Comment, Document, Node
from doctor.documents.yaml.blocks import BlockWriter, quote_at
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.guards import guard
from doctor.documents.yaml.scalars import spell

_PROPERTIES = re.compile(r"(?:[ \t]+[!&]\S*)*")
_FIT_FOR_BRACKETS = re.compile(r"(?:[!&]\S*\s+)*(?:[\"'].*|[^|>!&:?][^][{},?]*)")


class YamlEditor:
    def __init__(self, document: YamlDocument) -> None:
        self.document = document
        self.file = document.file
        self.lines = Lines(document)
        self.writer = BlockWriter(document, self.lines)
        # Where each member's predecessor ends.
        self.floors: dict[Node, int] = {}

    def can_copy(self, node: Node, into: Node) -> bool:
        if node.document is not self.document:
            return False
        if self._takes_blocks(into) or node in self.document.aliases:
            return True
        if node.kind == "scalar":
            return node.is_one_line and bool(_FIT_FOR_BRACKETS.fullmatch(node.text))
        return node not in self.document.blocks and node not in self.document.tagged

    def can_comment(self, source: Document, inside: Node | None = None) -> bool:
        return source is self.document

    def comments_of(self, member: Node) -> Attached:
        document = self.document
        if member in document.borrowed or member.parent is None:
            return Attached()
        if member.parent not in document.blocks:
            return self._brackets(member.parent).comments_of(member)
        beside = self.lines.comment_beside(self._first_line_end(member))
        within = comments_between(document, document.lead(member), member.end)
        return Attached(self._above(member), [c for c in within if c not in beside], beside)

    def splices(self, changes: Sequence[Change]) -> Iterator[Splice]:
        containers: defaultdict[Node, list[Change]] = defaultdict(list)
        annotations = []
        for change in changes:
            guard(self.document, change)
            if isinstance(change, Annotate):
                annotations.append(self._annotate(*change))
            else:
                container = change.node if isinstance(change, Insert) else change.node.parent
                assert container
                containers[container].append(change)
        splices: list[Splice] = []
        # Blocks that end on one line grow at one offset, and the innermost must come first.
        for container in sorted(containers, key=lambda node: -len(list(node.lineage()))):
            if self._takes_blocks(container):
                splices += self._edit_block(container, containers[container])
            else:
                splices += self._brackets(container).splices(containers[container])
        return iter(self.lines.settle([*splices, *annotations]))

    def _takes_blocks(self, node: Node) -> bool:
        """An empty value in a block, such as `{}`, becomes a block when it is filled."""
        blocks = self.document.blocks
        is_empty = not node.children and node not in self.document.merges
        has_comments = node.kind != "scalar" and "#" in node.text
        return node in blocks or (node.parent in blocks and is_empty and not has_comments)

    def _edit_block(self, block: Node, changes: list[Change]) -> Iterator[Splice]:
        inserts = [change for change in changes if isinstance(change, Insert)]
        if block not in self.document.blocks:
            inserts.sort(key=lambda insert: not insert.first)
            yield from self._replace(block, [Draft({each.key: each.draft for each in inserts})])
            return
        members = self.document.written_members(block)
        for insert in inserts:
            at = self._top(members[0]) if insert.first else self.lines.after(block.end)
            if not insert.first and block.parent is None:
                at = self.lines.after(members[-1].end)
            lines = self.writer.member(insert.key, insert.draft, self.document.column(members[0]))
            yield Splice(at, at, self.lines.join(lines))
        deleted = {change.node for change in changes if isinstance(change, Delete)}
        staying = [member for member in members if member not in deleted]
        if not staying and not inserts:
            at = self._first_line_end(block)
            yield Splice(at, at, " {}" if block.kind == "object" else " []")
        for change in changes:
            match change:
                case Delete(node, kept):
                    is_first = not staying or node.key_start < staying[0].key_start
                    yield self._delete(node, kept, is_first)
                case Replace(node, drafts):
                    yield from self._replace(node, drafts)
                case Supersede(node, key, draft):
                    yield self._supersede(node, key, draft)

    def _delete(self, member: Node, kept: list[Comment], is_first: bool) -> Splice:
        start, end = self._top(member), self.lines.after(member.end)
        indent = " " * self.document.column(member)
        if not kept:
            # Of the blank lines around it, one side's are enough.
            assert member.parent
            is_last = end >= self.lines.after(member.parent.end)
            if is_last or self.lines.is_blank(end):
                start = self.lines.blanks_before(start)
            if is_first and not is_last:
                end = self.lines.blanks_after(end)
        return Splice(start, end, self.lines.join(indent + comment.text for comment in kept))

    def _replace(self, node: Node, drafts: list[Draft]) -> Iterator[Splice]:
        column, head = self.document.column(node), self.document.heads[node]
        quote = quote_at(self.lines.text, node.start)
        writer = self.writer.quoting(quote) if isinstance(node.scalar, str) else self.writer
        first, *lines = writer.value(drafts[0], column, is_item=node.key is None)
        lines += (line for draft in drafts[1:] for line in writer.member(None, draft, column))
        dropped = comments_between(self.document, head, node.end)
        at = self.lines.after(node.end)
        yield Splice(at, at, self.lines.join(lines))
        yield Splice(head, node.end, first)
        if dropped:
            yield self._annotate(node, dropped)

    def _supersede(self, member: Node, key: str, draft: Draft) -> Splice:
        first, *lines = self.writer.value(draft, self.document.column(member))
        first = self.writer.key(key) + first + self.lines.beside(self.comments_of(member).beside)
        return Splice(
            member.key_start, self.lines.after(member.end), self.lines.join([first, *lines])
        )

    def _annotate(self, node: Node, comments: list[Comment]) -> Splice:
        while node.parent and not self.file.starts_line(self.document.lead(node)):
            node = node.parent
        at = self.file.line_start(self.document.lead(node))
        indent = self.file.indent_at(at)
        return Splice(at, at, self.lines.join(indent + comment.text for comment in comments))

    def _first_line_end(self, member: Node) -> int:
        """Where a comment beside the member would follow: for a block, behind its key."""
        properties = _PROPERTIES.match(self.lines.text, member.start)
        return properties.end() if properties and member in self.document.blocks else member.end

    def _above(self, member: Node) -> list[Comment]:
        assert member.parent
        if member not in self.floors:
            siblings = self.document.written_members(member.parent)
            self.floors.update(zip(siblings, [0, *(each.end for each in siblings)], strict=False))
        return self.lines.comments_above(self.document.lead(member), self.floors[member])

    def _top(self, member: Node) -> int:
        above = self._above(member)
        return self.file.line_start(above[0].start if above else self.document.lead(member))

    def _brackets(self, container: Node) -> BracketEditor:
        text, writer = self.lines.text, self.writer
        outermost = [n for n in container.lineage() if n not in self.document.blocks][-1]
        nodes = [*container.children[:SAMPLE], *list(islice(outermost.walk(), SAMPLE))[1:]]
        keys = (quote_at(text, node.key_start) for node in nodes if node.key is not None)
        key_quote = usual(keys, writer.key_quote)
        strings = (quote_at(text, node.start) for node in nodes if isinstance(node.scalar, str))
        quote = usual(strings, key_quote or writer.quote)
        objects = (n for n in (container, *nodes) if n.kind == "object" and n.children)
        style = Style(
            key=lambda key: spell(key, key_quote),
            scalar=lambda value: spell(value, quote),
            newline=self.file.newline,
            indent=" " * writer.step,
            padding=" " * usual((text[n.start + 1].isspace() for n in objects), True),
        )
        return BracketEditor(self.document, style)
