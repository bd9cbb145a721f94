"""Builds a tree from ruamel.yaml's events.

Its composed nodes will not do: an alias has its anchor's place, a block ends at the next key, and
nothing bounds what aliases expand to.
"""

import re
from collections.abc import Iterator
from typing import Any, NoReturn

from ruamel.yaml import events
from ruamel.yaml.error import YAMLError

from doctor.documents.limits import refuse_depth, refuse_values
from doctor.documents.problems import MAX_DEPTH, MAX_VALUES, SYNTAX, TOO_LARGE
from doctor.documents.source import SourceFile
from doctor.documents.templates import template_error
from doctor.documents.tree import Comment, Kind, Node
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.events import ADAPTED, adapt, decode, parse_events
from doctor.documents.yaml.scalars import resolve
from doctor.findings import CannotRun, Code

_COLON = re.compile(r"[ \t]*:")
_DASH = re.compile(r"(?:\s|#[^\r\n]*|[!&]\S*|[:?\ufeff])*+-")
_COMMENT = re.compile(r"[!&][^\s\[{]*|(#[^\r\n]*)")
_PROPERTIES = re.compile(r"(?:[!&]\S*+(?:\s|#[^\r\n]*+)*+)*+")
_HEADER = re.compile(r"[|>](\S*)(?:[ \t]+(#[^\r\n]*))?")
_TAB_IN_INDENT = re.compile(r"[\r\n]( *+)\t[ \t]*+[^\s#]")
_TAB_BEFORE_MEMBER = re.compile(r"[ ?:-]*+\t")
_TYPED = tuple(f"tag:yaml.org,2002:{name}" for name in ("bool", "int", "float", "null"))
_MAX_ALIASED_VALUES = 50_000
TAB = "A tab stands here, and YAML is indented only with spaces."


class Parser:
    """Parses a stretch of the file. The limit of values holds for all stretches together."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.text = file.text
        self.values = self.aliased_values = 0

    def documents(self, start: int, end: int) -> Iterator[YamlDocument]:
        # All before `done` has been read, and searched for comments.
        self.base = self.done = start
        self.has_tabs = self.text.find("\t", start, end) >= 0
        # The column of the innermost block.
        self.indent = -1
        self.events = parse_events(adapt(self.text[start:end]))
        for event in self.events:
            if isinstance(event, events.DocumentStartEvent):
                self.document = YamlDocument(self.file)
                self.document.start = self.file.line_start(self.base + event.start_mark.index)
                self.anchors: dict[str, Node] = {}
                if event.explicit:
                    self.read_to(self.base + event.end_mark.index)
                self.document.root = self.node(next(self.events), depth=0)
                closing: Any = next(self.events)
                self.read_to(self.base + closing.end_mark.index)
                yield self.document

    def node(self, event: Any, depth: int) -> Node:
        start, end = self.base + event.start_mark.index, self.base + event.end_mark.index
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor, start, end, depth)
        self.count(start, depth + isinstance(event, events.CollectionStartEvent))
        if isinstance(event, events.ScalarEvent):
            node = self.scalar(event, start, end)
        else:
            node = self.container(event, start, end, depth)
        if event.tag:
            self.document.tagged.add(node)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def scalar(self, event: Any, start: int, end: int) -> Node:
        if not (event.value or event.style or event.anchor or event.tag):
            return Node(self.document, "scalar", self.done, self.done)
        self.read_to(start)
        value = self.string(event, start, end)
        is_typed = event.tag in _TYPED if event.tag else not event.style
        node = Node(self.document, "scalar", start, end, resolve(value) if is_typed else value)
        if event.style in ("|", ">"):
            self.end_block_string(node, value)
        self.done = node.end
        return node

    def string(self, event: Any, start: int, end: int) -> str:
        if not ADAPTED.search(self.text, start, end):
            return str(event.value)
        try:
            return decode(self.text[self.content(start, end) : end], event.style, self.indent)
        except (YAMLError, ValueError):
            self.fail(max(self.text.rfind("\t", start, end), start), TAB)

    def content(self, start: int, end: int) -> int:
        """Where a value starts, behind its tag and anchor."""
        properties = _PROPERTIES.match(self.text, start, end)
        return properties.end() if properties else start

    def end_block_string(self, node: Node, value: str) -> None:
        """Set a block string's end, with trailing blank lines only if its value holds them."""
        header = _HEADER.match(self.text, self.content(node.start, node.end))
        assert header
        if header[2]:
            self.document.comments.append(Comment(header.start(2), header[2].rstrip()))
        written, last_line = node.text, value.rstrip("\n").rpartition("\n")[2]
        keeps_blanks = "+" in header[1] or last_line.isspace()
        kept = written.removesuffix("\n").removesuffix("\r") if keeps_blanks else written.rstrip()
        node.end = self.file.line_end(node.start + len(kept))
        is_unended = node.end == len(self.text) and "-" not in header[1]
        self.document.block_strings[node.end] = keeps_blanks or is_unended

    def container(self, event: Any, start: int, end: int, depth: int) -> Node:
        kind: Kind = "object" if isinstance(event, events.MappingStartEvent) else "array"
        node = Node(self.document, kind, start, end)
        is_block = not event.flow_style
        has_brackets = start < end and self.text[end - 1] == ("{" if kind == "object" else "[")
        outer_indent = self.indent
        if is_block:
            self.document.blocks.add(node)
            # A list in the column of its key is announced behind its first dash.
            is_behind_dash = kind == "array" and not self.text.startswith("-", end)
            self.indent = event.end_mark.column - is_behind_dash
        elif self.text.startswith("{{", end - 1):
            raise template_error(self.file.locate(end - 1), "Jinja or Helm")
        elif has_brackets:
            self.read_to(end)
            node.start = end - 1
        else:
            self.document.irregular.add(node)

        children = []
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            if kind == "object":
                children.append(self.member(event, node, depth + 1))
            else:
                dash = _DASH.match(self.text, self.done) if is_block else None
                children.append(self.value(event, dash, depth + 1))
            if is_block and self.has_tabs:
                self.refuse_indenting_tabs(children[-1])
        self.indent = outer_indent
        if has_brackets and not is_block:
            self.read_to(self.base + event.end_mark.index)
        node.end = self.done
        node.adopt(self.merged(node, children, depth) if kind == "object" else children)
        return node

    def refuse_indenting_tabs(self, member: Node) -> None:
        """Raise for a tab before a key or dash. One may follow the indentation of a value."""
        lead = self.document.lead(member)
        if tab := _TAB_BEFORE_MEMBER.match(self.text, self.file.line_start(lead), lead):
            self.fail(tab.end() - 1, TAB)
        end = member.end if member.kind == "scalar" else member.start + 1
        for tab in _TAB_IN_INDENT.finditer(self.text, lead, end):
            if len(tab[1]) <= self.indent:
                self.fail(tab.end(1), TAB)

    def member(self, event: Any, parent: Node, depth: int) -> Node:
        key = self.node(event, depth)
        colon = _COLON.match(self.text, key.end)
        if not colon:
            self.document.irregular.add(parent)
        node = self.value(next(self.events), colon, depth)
        if isinstance(key.scalar, str):
            node.key = key.scalar
        else:
            is_word = isinstance(event, events.ScalarEvent)
            node.key = event.value if is_word else str(key.scalar or key.text)
        node.key_start = key.start
        return node

    def value(self, event: Any, indicator: re.Match[str] | None, depth: int) -> Node:
        if indicator:
            self.read_to(indicator.end())
        node = self.node(event, depth)
        if indicator:
            self.document.heads[node] = indicator.end()
            if node in self.document.blocks:
                node.start = indicator.end()
        return node

    def merged(self, parent: Node, members: list[Node], depth: int) -> list[Node]:
        """The members with `<<` resolved. Own keys win, then earlier merged objects."""
        merges = [m for m in members if m.key == "<<" and self.text.startswith("<<", m.key_start)]
        if not merges:
            return members
        self.document.merges[parent] = merges
        own = [member for member in members if member not in merges]
        taken, brought = {member.key for member in own}, []
        for merge in merges:
            merge.parent = parent
            for source in merge.children if merge.kind == "array" else [merge]:
                if source.kind != "object":
                    self.fail(merge.key_start, "A merge key takes an object, or a list of them.")
                brought += [child for child in source.children if child.key not in taken]
                taken |= {child.key for child in source.children}
            self.document.via_alias.update(dict.fromkeys(list(merge.walk())[1:], merge))
        return [*brought, *own]

    def alias(self, name: str, start: int, end: int, depth: int) -> Node:
        if name not in self.anchors:
            self.fail(start, "This alias has no anchor before it, or is inside its own anchor.")
        self.read_to(start)
        self.done = end
        anchored = self.anchors[name]
        self.document.shared.add(anchored)
        node = Node(self.document, anchored.kind, start, end, anchored.scalar)
        self.document.aliases[node] = anchored
        self.expand(node, anchored, node, depth)
        return node

    def expand(self, copy: Node, original: Node, alias: Node, depth: int) -> None:
        self.count(alias.start, depth + (copy.kind != "scalar"))
        self.aliased_values += 1
        if self.aliased_values > _MAX_ALIASED_VALUES:
            message = (
                f"The aliases stand for more than the limit of {_MAX_ALIASED_VALUES:,} values."
            )
            self.fail(alias.start, message, TOO_LARGE)
        children = []
        for child in original.children:
            copied = Node(self.document, child.kind, child.start, child.end, child.scalar)
            copied.key, copied.key_start = child.key, child.key_start
            self.document.via_alias[copied] = alias
            self.document.aliases[copied] = self.document.origin(child)
            self.expand(copied, child, alias, depth + 1)
            children.append(copied)
        copy.adopt(children)

    def read_to(self, offset: int) -> None:
        if offset <= self.done:
            return
        if self.text.find("#", self.done, offset) >= 0:
            found = _COMMENT.finditer(self.text, self.done, offset)
            self.document.comments += (Comment(m.start(), m[1].rstrip()) for m in found if m[1])
        self.done = offset

    def count(self, at: int, depth: int) -> None:
        self.values += 1
        if depth > MAX_DEPTH:
            refuse_depth(self.file, at)
        if self.values > MAX_VALUES:
            refuse_values(self.file)

    def fail(self, at: int, message: str, code: Code = SYNTAX) -> NoReturn:
        raise CannotRun(code.at(self.file.locate(at), message))
