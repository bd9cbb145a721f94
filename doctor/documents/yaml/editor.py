"""Edits YAML text: block collections line by line, and flow collections like JSON5."""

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
from doctor.documents.conventions import SAMPLE, most_common
from doctor.documents.lines import Lines
from doctor.documents.rendering import Style
from doctor.documents.tree import Attached, Comment, Document, Node
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.events import needs_final_newline
from doctor.documents.yaml.guards import guard
from doctor.documents.yaml.scalars import write_scalar
from doctor.documents.yaml.writer import BlockWriter, quote_at

_PROPERTIES = re.compile(r"(?:[ \t]+[!&]\S*)*")
_FIT_FOR_BRACKETS = re.compile(r"(?:[!&]\S*\s+)*(?:[\"'].*|[^|>!&:?][^][{},?]*)")


class YamlEditor:
    def __init__(self, document: YamlDocument) -> None:
        self.document = document
        self.file = document.file
        self.lines = Lines(document)
        self.writer = BlockWriter(document, self.lines)
        # Where the member before each one ends.
        self.floors: dict[Node, int] = {}
        # The first values inside each outermost pair of brackets, which show its style.
        self.samples: dict[Node, list[Node]] = {}

    def can_copy(self, node: Node, into: Node) -> bool:
        if node.document is not self.document or self.document.block_strings.get(node.end):
            return False
        if self._takes_blocks(into) or node in self.document.aliases:
            return True
        if node.kind == "scalar":
            return node.is_one_line and bool(_FIT_FOR_BRACKETS.fullmatch(node.text))
        # The lines of a string are not shifted, so they might end up left of their block.
        is_wrapped = any(each.kind == "scalar" and not each.is_one_line for each in node.walk())
        return not (is_wrapped or node in self.document.blocks or node in self.document.tagged)

    def can_comment(self, source: Document, inside: Node | None = None) -> bool:
        return source is self.document

    def comments_of(self, member: Node) -> Attached:
        document = self.document
        if member in document.via_alias or member.parent is None:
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
        splices += annotations
        start = self.document.start
        return iter(
            self.lines.fit_to_file_end(splices, lambda text: needs_final_newline(text[start:]))
        )

    def _takes_blocks(self, node: Node) -> bool:
        """Whether new members are written as a block, as they are into an empty `{}` in one."""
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
        deleted = {change.node for change in changes if isinstance(change, Delete)}
        staying = [member for member in members if member not in deleted]
        splices = []
        for insert in inserts:
            at = self._top(members[0]) if insert.first else self._bottom(block, members, deleted)
            lines = self.writer.member(insert.key, insert.draft, self.document.column(members[0]))
            splices.append(Splice(at, at, self.lines.join(lines)))
        for change in changes:
            match change:
                case Delete(node, kept):
                    is_first = not staying or node.key_start < staying[0].key_start
                    splices.append(self._delete(node, kept, is_first, deleted))
                case Replace(node, drafts):
                    splices += self._replace(node, drafts)
                case Supersede(node, key, draft):
                    splices.append(self._supersede(node, key, draft))
        if not staying and not inserts:
            empty = "{}" if block.kind == "object" else "[]"
            lead = self.document.lead(members[0])
            if self.file.starts_line(lead):
                at = self._first_line_end(block)
                yield Splice(at, at, f" {empty}")
            else:
                at, line = (
                    self.file.line_start(lead),
                    " " * self.document.column(members[0]) + empty,
                )
                splices.append(Splice(at, at, self.lines.join([line])))
        yield from self._keep_dash(block, splices)

    def _bottom(self, block: Node, members: list[Node], deleted: set[Node]) -> int:
        """Where a member is appended."""
        last = members[-1]
        is_unended = last.end == len(self.file.text) and self.document.block_strings.get(last.end)
        if is_unended and last not in deleted:
            # Parsers disagree on whether this string ends in a newline, so it stays the last.
            return self._top(last)
        return self.lines.after(block.end if block.parent else last.end)

    def _keep_dash(self, block: Node, splices: list[Splice]) -> list[Splice]:
        """Put back the dash before an item's first member, if the splices take or push its line."""
        lead = self.document.lead(self.document.written_members(block)[0])
        start = end = self.file.line_start(lead)
        dash, text, others = self.lines.text[start:lead], "", []
        if not dash.strip() or all(splice.start != start for splice in splices):
            return splices
        for splice in sorted(splices, key=lambda splice: splice[:2]):
            if splice.start <= end:
                end, text = max(end, splice.end), text + splice.text
            else:
                others.append(splice)
        indent = " " * len(dash)
        if end == start:
            end, text = lead, text + indent
        # What comes first moves up beside the dash, unless it is a comment or a blank line.
        first_line = text or self.lines.text[end : self.lines.after(end)]
        if re.match(rf"{indent}[^\s#]", first_line):
            return [Splice(start, end + len(dash) * (not text), dash + text[len(dash) :]), *others]
        return [Splice(start, end, dash.rstrip() + self.file.newline + text), *others]

    def _delete(
        self, member: Node, kept: list[Comment], is_first: bool, deleted: set[Node]
    ) -> Splice:
        start, end = self._top(member), self.lines.after(member.end)
        indent = " " * self.document.column(member)
        if not kept:
            # Of the blank lines around it, one side's are enough.
            assert member.parent
            is_last = end >= self.lines.after(member.parent.end)
            follows_string = self._follows_block_string(member, deleted)
            is_beside_dash = not self.file.starts_line(self.document.lead(member))
            if (is_last or self.lines.is_blank(end)) and not (follows_string or is_beside_dash):
                start = self.lines.blanks_before(start)
            if (is_first and not is_last) or follows_string:
                end = self.lines.blanks_after(end)
        return Splice(start, end, self.lines.join(indent + comment.text for comment in kept))

    def _follows_block_string(self, member: Node, deleted: set[Node]) -> bool:
        """Whether a string above would take in the blank lines below, once the member is gone."""
        assert member.parent
        if not self.document.block_strings:
            return False
        earlier = (member.parent.children[index] for index in reversed(range(member.index)))
        previous = next((each for each in earlier if each not in deleted), None)
        if not previous or previous.end not in self.document.block_strings:
            return False
        below = self.lines.after(member.end)
        has_blanks = self.lines.text[below : self.lines.blanks_after(below)].strip("\r\n")
        return self.document.block_strings[previous.end] or bool(has_blanks)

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
        column, beside = self.document.column(member), self.comments_of(member).beside
        first, *rest = self.writer.value(draft, column, False, beside)
        label = self.writer.key(key)
        if key == member.key:
            label = self.lines.text[member.key_start : self.document.heads[member]]
        text = self.lines.join([label + first, *rest])
        return Splice(member.key_start, self.lines.after(member.end), text)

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
        if outermost not in self.samples:
            self.samples[outermost] = list(islice(outermost.walk(), 1, SAMPLE))
        nodes = [*container.children[:SAMPLE], *self.samples[outermost]]
        keys = (quote_at(text, node.key_start) for node in nodes if node.key is not None)
        key_quote = most_common(keys, writer.key_quote)
        strings = (quote_at(text, node.start) for node in nodes if isinstance(node.scalar, str))
        quote = most_common(strings, key_quote or writer.quote)
        objects = (n for n in (container, *nodes) if n.kind == "object" and n.children)
        style = Style(
            key=lambda key: write_scalar(key, key_quote),
            scalar=lambda value: write_scalar(value, quote),
            newline=self.file.newline,
            indent=" " * writer.step,
            padding=" " * most_common((text[n.start + 1].isspace() for n in objects), True),
        )
        # Every line in brackets is indented further than the key or dash that holds them.
        margin = self.document.column(outermost) + 1 if outermost.parent else 0
        return BracketEditor(self.document, style, margin)
