"""Edits TOML. A new table takes the form of the one that it replaces, or of its neighbours."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from doctor.documents.brackets import BracketEditor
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
from doctor.documents.toml.document import Scope, Statement, TomlDocument
from doctor.documents.toml.inline import InlineEdit, inline_splices
from doctor.documents.toml.layout import Layout, LineRange
from doctor.documents.toml.writer import Path, Verbatim, Writer, all_comments, is_table_array
from doctor.documents.tree import Attached, Comment, Document, Node


class TomlEditor:
    def __init__(self, document: TomlDocument) -> None:
        self.document = document
        self.layout = Layout(document)
        self.layout.extend_over_comments(document.root)
        self.writer = Writer(document, self.layout)

    def can_copy(self, node: Node, into: Node) -> bool:
        tables = self.document.statements
        is_table_item = node.kind == "object" and into.kind == "array" and into in tables
        return node.document is self.document and node not in tables and not is_table_item

    def can_comment(self, source: Document, inside: Node | None = None) -> bool:
        return source is self.document

    def comments_of(self, member: Node) -> Attached:
        if self.document.statements_of(member):
            return self.layout.attached(member)
        return BracketEditor(self.document, self.writer.style).comments_of(member)

    def splices(self, changes: Sequence[Change]) -> Iterator[Splice]:
        return iter(self.layout.fit_to_file_end(_Edit(self).splices(changes)))


class _Edit:
    def __init__(self, editor: TomlEditor) -> None:
        self.document, self.layout, self.writer = editor.document, editor.layout, editor.writer
        self.file = self.document.file
        # At one offset, pairs go before headers, which would otherwise take them in.
        self.pairs: list[Splice] = []
        self.sections: list[Splice] = []
        self.others: list[Splice] = []
        # The changes to each bracketed list.
        self.items: defaultdict[Node | None, list[Change]] = defaultdict(list)
        self.gone: list[LineRange] = []
        self.inline: defaultdict[Scope, InlineEdit] = defaultdict(InlineEdit)
        # New pairs for tables that only their sub-tables' headers imply.
        self.headless: defaultdict[Node, dict[str, Draft]] = defaultdict(dict)

    def splices(self, changes: Sequence[Change]) -> list[Splice]:
        emptied = self._emptied(changes)
        for change in changes:
            node = change.node
            match change:
                case Annotate(_, comments):
                    self.annotate(node, comments)
                case Insert(_, None, draft) if node in self.document.statements:
                    last = self.document.statements[node][-1].scope
                    sections = self.writer.sections(_path(node), draft, self.indents(last), True)
                    self.append(last, sections)
                case Insert(_, None, draft):
                    text = self.writer.inline(draft, self.file.indent_at(node.children[-1].start))
                    above = [c for c in all_comments(draft) if c not in draft.beside]
                    item = Draft(Verbatim(text), above=above, beside=draft.beside)
                    self.items[node].append(change._replace(draft=item))
                case Insert(_, str(key), draft, compact, first):
                    self.insert(node, key, draft, compact, first)
                case Delete() | Replace() if not self.document.statements_of(node):
                    self.items[node.parent].append(change)
                case Delete(_, kept) if node.parent in emptied:
                    emptied[node.parent] += kept
                case Delete(_, kept):
                    self.delete(self.document.statements_of(node), kept)
                case Replace(_, [draft]):
                    self.supersede(node, str(node.key), draft)
                case Supersede(_, key, draft):
                    self.supersede(node, key, draft)
        for table, kept in emptied.items():
            self.supersede(table, str(table.key), Draft({}, above=sorted(kept)))
        for own in self.items.values():
            writer = self.writer.quoting(own[0].node)
            self.others += BracketEditor(self.document, writer.style).splices(own)
        for table, members in self.headless.items():
            self.add_header(table, members)
        for scope, edit in self.inline.items():
            self.others += inline_splices(scope, edit, self.writer.padding)
        return [*self.pairs, *self.sections, *self.others, *self.layout.removals(self.gone)]

    def _emptied(self, changes: Sequence[Change]) -> dict[Node, list[Comment]]:
        """The tables that only their members imply, and that would vanish with the last one."""
        losses = Counter(change.node.parent for change in changes if isinstance(change, Delete))
        growing = {change.node for change in changes if isinstance(change, Insert)}
        return {
            table: []
            for table, count in losses.items()
            if table and count == len(table.children) and table not in growing
            if table in self.document.statements and table not in self.document.scopes
        }

    def annotate(self, node: Node, comments: Sequence[Comment]) -> None:
        statement = self.layout.outermost(node)
        is_item_on_own_line = not self.document.statements_of(node) and self.file.starts_line(
            node.start
        )
        start = node.start if is_item_on_own_line else statement.start if statement else 0
        at = self.file.line_start(start)
        lines = (self.file.indent_at(at) + comment.text for comment in comments)
        self.others.append(Splice(at, at, self.layout.join(lines)))

    def delete(self, statements: Sequence[Statement], kept: Sequence[Comment] = ()) -> None:
        if kept:
            self.annotate(statements[0].node, kept)
        headers = {statement.scope for statement in statements if statement.is_header}
        for statement in statements:
            if statement.scope.is_inline:
                self.inline[statement.scope].removed[statement] = None
            elif statement.is_header or statement.scope not in headers:
                lines = self.layout.line_range(statement)
                if kept:
                    self.others.append(Splice(*lines, ""))
                else:
                    self.gone.append(lines)

    def supersede(self, node: Node, key: str, draft: Draft) -> None:
        assert node.parent
        statements = self.document.statements_of(node)
        first = statements[0]
        indent = self.file.indent_at(first.start)
        if node in self.document.pairs:
            writer = self.writer.quoting(node)
            self.annotate(node, all_comments(draft))
            self.others.append(Splice(node.start, node.end, writer.inline(draft, indent)))
            if key != node.key:
                label = writer.key(key) + writer.equals
                self.others.append(Splice(node.key_start, node.start, label))
            return
        above, _, beside = self.layout.attached(node)
        draft = replace(draft, above=[*above, *draft.above], beside=[*beside, *draft.beside])
        path = (*_path(node.parent, first.scope.table), key)
        if first.scope.is_inline:
            self.annotate(node, all_comments(draft))
            self.delete(statements)
            self.inline[first.scope].removed[first] = self.writer.assignment(path, draft, indent)
            return
        start, end = self.layout.line_range(first)
        self.delete([s for s in statements[1:] if not (first.is_header and s.scope is first.scope)])
        self.others.append(Splice(start, end, ""))
        if first.is_header and _is_tabular(draft):
            path, indents = (*_path(node.parent), key), self.indents(first.scope)
            lines = [line for s in self.writer.sections(path, draft, indents) for line in ("", *s)]
            self.sections.append(Splice(start, start, self.layout.join(lines[1:])))
        elif first.is_header:
            self.insert(node.parent, key, draft, compact=False, first=False)
        else:
            self.add_pairs(node.parent, key, draft, first.scope, start)

    def insert(self, table: Node, key: str, draft: Draft, compact: bool, first: bool) -> None:
        statements = self.document.statements.get(table, [])
        scope = self.document.scopes.get(table)
        # The table's pairs must all be in one scope: its own, or that of its dotted keys.
        pairs = scope.pairs if scope else self.document.dotted_pairs(table)
        scope = pairs[0].scope if pairs else scope
        if scope and scope.is_inline:
            path = (*_path(table, scope.table), key)
            text = self.writer.assignment(path, draft, self.file.indent_at(table.start))
            self.inline[scope].added.append((text, first and scope.table is table))
            self.annotate(table, all_comments(draft))
            return
        is_dotted = any(pair.node.parent is not pair.scope.table for pair in pairs)
        is_inline = compact and any(pair.node.kind == "object" for pair in pairs)
        if _is_tabular(draft) and not (is_dotted or is_inline):
            last = statements[-1].scope if statements else self.document.scopes[table]
            self.append(last, self.writer.sections((*_path(table), key), draft, self.indents(last)))
        elif scope is None:
            self.headless[table][key] = draft
        elif not pairs:
            self.add_pairs(table, key, draft, scope, self.layout.pairs_end(scope))
        else:
            at = (
                self.layout.line_range(pairs[0]).start
                if first
                else self.layout.after(pairs[-1].end)
            )
            self.add_pairs(table, key, draft, scope, at, inline=not is_dotted)

    def add_header(self, table: Node, members: dict[str, Draft]) -> None:
        first = self.document.statements[table][0]
        at = self.layout.line_range(first).start
        (lines,) = self.writer.sections(_path(table), Draft(members), self.indents(first.scope))
        self.sections.append(Splice(at, at, self.layout.join([*lines, ""])))

    def add_pairs(
        self, table: Node, key: str, draft: Draft, scope: Scope, at: int, inline: bool = False
    ) -> None:
        path, indents = (*_path(table, scope.table), key), self.indents(scope)
        write = self.writer.pair if inline else self.writer.dotted_pairs
        self.pairs.append(Splice(at, at, self.layout.join(write(path, draft, indents[1]))))
        if not inline:
            self.append(scope, self.writer.arrays((*_path(table), key), draft, indents))

    def append(self, scope: Scope, sections: Iterable[list[str]]) -> None:
        at = self.layout.section_end(scope)
        lines = [line for section in sections for line in ("", *section)]
        self.sections.append(Splice(at, at, self.layout.join(lines[not at :])))

    def indents(self, scope: Scope) -> tuple[str, str]:
        outer = self.file.indent_at(scope.header.start) if scope.header else ""
        return outer, self.file.indent_at(scope.pairs[0].start) if scope.pairs else outer


def _is_tabular(draft: Draft) -> bool:
    return isinstance(draft.content, dict) or is_table_array(draft)


def _path(node: Node, below: Node | None = None) -> Path:
    """The keys that lead to the node, from the file's root or from a table above it."""
    keys = []
    for each in node.lineage():
        if each is below:
            break
        if each.key is not None:
            keys.append(each.key)
    return tuple(reversed(keys))
