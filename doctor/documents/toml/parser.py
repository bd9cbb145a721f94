"""Parses TOML's structure, with the place of every value.

Neither tomlkit nor tomllib keeps places, so tomlkit only decodes the values that JSON cannot.
"""

import json
import re
from typing import Any, NoReturn

from doctor.documents.limits import Outline, check_limits, refuse_depth, refuse_values
from doctor.documents.problems import MAX_DEPTH, MAX_VALUES
from doctor.documents.source import SourceFile, refuse_slow_parse, skip_blanks
from doctor.documents.syntax_errors import refuse_syntax
from doctor.documents.toml.document import Scope, Statement, TomlDocument
from doctor.documents.tree import Comment, Kind, Node

_STRING = r""""(?:[^"\\\r\n]++|\\.)*+"|'[^'\r\n]*+'"""
_KEY = re.compile(rf"[\w-]++|{_STRING}", re.A)
_LONG_STRING = (
    r'"""(?:[^"\\]++|\\[\s\S]|"{1,2}+(?!"))*+"{3,5}' r"|'''(?:[^']++|'{1,2}+(?!'))*+'{3,5}"
)
_SCALAR = re.compile(
    rf"{_LONG_STRING}|{_STRING}|(?:\d{{4}}-\d\d-\d\d (?=\d))?[\w+.:-]++",
    re.A,
)
_AS_IN_JSON = re.compile(r"true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:[eE][-+]?\d+)?", re.A)
_SKIPPED = rf"""{_LONG_STRING}|{_STRING}|#[^\n]*+|["'][\s\S]*+"""
_BEFORE_CLOSER_OR_KEY = rf"[,\[](?=(?:\s|#[^\n]*+)*+(?:[]}}]|(?:[\w. \t-]++|{_STRING})++=))"
_OUTLINE = Outline(
    # Each `=`, header and list item. Tables that dotted keys imply are left to the parser.
    re.compile(rf"""(?:[^=,\["'#]++|{_SKIPPED}|(?<=\n)\[(?=\[)|{_BEFORE_CLOSER_OR_KEY})*+.?"""),
    re.compile(rf"""(?:[^][{{}}"'#]++|{_SKIPPED})*+(.?)"""),
)
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)")
_GAP = re.compile(r"[ \t\r\n]*+(#[^\r\n]*+)?")
_LINE_END = re.compile(r"[ \t]*+(?:[#\n]|\r\n|\Z)")


def parse_toml(file: SourceFile) -> TomlDocument:
    refuse_slow_parse(file, len(file.text), "TOML")
    check_limits(file, _OUTLINE, 0, len(file.text))
    parser = _Parser(file)
    parser.parse()
    return parser.document


class _Parser:
    def __init__(self, file: SourceFile) -> None:
        self.file, self.text = file, file.text
        self.document = TomlDocument(file)
        self.at = file.line_start(0)
        self.values = 0
        self.depths: dict[Node, int] = {}
        self.members: dict[tuple[Node, str], Node] = {}

    def parse(self) -> None:
        if control := _CONTROL.search(self.text):
            self.at = control.start()
            self.fail("This is a control character. If the file is UTF-16, use UTF-8.")
        root = self.document.root = self.node("object", None)
        root.end = len(self.text)
        scope = self.document.scopes[root] = Scope(root)
        self.document.statements[root] = []
        while self.skip_gap() < len(self.text):
            if self.text[self.at] == "[":
                scope = self.header()
            else:
                self.pair(scope)
            if not _LINE_END.match(self.text, self.at):
                self.at = skip_blanks(self.text, self.at)
                self.fail("Expected the end of the line here.")

    def header(self) -> Scope:
        start, root = self.at, self.document.root
        is_item = self.take("[[") or not self.take("[")
        parent, name = self.path(root, is_header=True)
        table = self.members.get((parent, name))
        if table is None:
            table = self.implied("array" if is_item else "object", parent, name, start)
        is_open = table in self.document.statements and table not in self.document.scopes
        if not is_open or is_item != (table.kind == "array"):
            self.twice(start)
        if is_item:
            table = self.implied("object", table, None, start)
        elif self.document.dotted_pairs(table):
            self.twice(start)
        self.expect("]]" if is_item else "]")
        table.key_start = start
        scope = self.document.scopes[table] = Scope(table)
        scope.header = Statement(table, scope, start, self.at)
        self.record(scope.header, table)
        return scope

    def pair(self, scope: Scope) -> None:
        start = self.at
        parent, name = self.path(scope.table)
        key_start = self.key_start
        if (parent, name) in self.members:
            self.twice(start)
        self.expect("=")
        self.at = skip_blanks(self.text, self.at)
        node = self.value(parent, name)
        node.key_start = key_start
        self.document.pairs[node] = Statement(node, scope, start, node.end)
        scope.pairs.append(self.document.pairs[node])
        self.record(scope.pairs[-1], parent)

    def path(self, table: Node, is_header: bool = False) -> tuple[Node, str]:
        """Read a dotted key. Returns its last name, and the table that the others lead to."""
        while True:
            self.key_start = self.at = skip_blanks(self.text, self.at)
            if not (key := _KEY.match(self.text, self.at)):
                self.fail("Expected a key here.")
            name = self.decode(key[0]) if key[0][0] in "\"'" else key[0]
            self.at = key.end()
            if not self.take("."):
                return table, name
            table = self.members.get((table, name)) or self.implied(
                "object", table, name, key.start()
            )
            is_closed = table in self.document.scopes or table.kind == "array"
            if table not in self.document.statements or (is_closed and not is_header):
                self.twice(key.start())
            if table.kind == "array":
                table = table.children[-1]

    def value(self, parent: Node, name: str | None) -> Node:
        if not self.text.startswith(("[", "{"), self.at):
            if not (token := _SCALAR.match(self.text, self.at)):
                is_string = self.text.startswith(("'", '"'), self.at)
                self.fail("This string is not closed." if is_string else "Expected a value here.")
            node = self.node("scalar", parent, name)
            node.scalar, node.end = self.decode(token[0]), token.end()
            self.at = node.end
            return node
        is_table = self.text[self.at] == "{"
        node = self.node("object" if is_table else "array", parent, name)
        closer = "}" if is_table else "]"
        if is_table:
            self.document.scopes[node] = Scope(node, is_inline=True)
        self.at += 1
        while not self.text.startswith(closer, self.skip_gap()):
            if is_table:
                self.pair(self.document.scopes[node])
            else:
                self.value(node, None)
            if not self.text.startswith(closer, self.skip_gap()) and not self.take(","):
                self.fail(f"Expected ',' or '{closer}' here.")
        node.end = self.at = self.at + 1
        return node

    def decode(self, written: str) -> Any:
        if written[0] in "\"'" and written[:2] != written[0] * 2 and "\\" not in written:
            return written[1:-1]
        if _AS_IN_JSON.fullmatch(written):
            return json.loads(written)
        # Most files never get here, and it takes as long to import as they take to check.
        import tomlkit

        try:
            value = tomlkit.value(written).unwrap()
        except ValueError:
            if written[0] in "\"'":
                self.fail(
                    "This string has an escape that is not valid.", "Write a backslash as \\\\."
                )
            self.fail("Expected a value here.", "Text needs quotes.")
        # A config is JSON in the end, which has no dates.
        return value if isinstance(value, str | int | float) else written

    def node(self, kind: Kind, parent: Node | None, name: str | None = None) -> Node:
        node = Node(self.document, kind, self.at, self.at)
        if kind != "scalar":
            node.children = []
        if parent:
            assert isinstance(parent.children, list)
            node.key, node.parent, node.index = name, parent, len(parent.children)
            parent.children.append(node)
            if name is not None:
                self.members[parent, name] = node
        self.values += 1
        if self.values > MAX_VALUES:
            refuse_values(self.file)
        if kind != "scalar":
            self.depths[node] = self.depths[parent] + 1 if parent else 1
            if self.depths[node] > MAX_DEPTH:
                refuse_depth(self.file, self.at)
        return node

    def implied(self, kind: Kind, parent: Node, name: str | None, start: int) -> Node:
        node = self.node(kind, parent, name)
        node.key_start = node.start = start
        self.document.statements[node] = []
        return node

    def record(self, statement: Statement, table: Node) -> None:
        for each in table.lineage():
            if each not in self.document.statements:
                break
            self.document.statements[each].append(statement)
            each.end = max(each.end, statement.end)

    def skip_gap(self) -> int:
        while (gap := _GAP.match(self.text, self.at)) and gap[0]:
            if gap[1]:
                self.document.comments.append(Comment(gap.start(1), gap[1].rstrip()))
            self.at = gap.end()
        return self.at

    def take(self, mark: str) -> bool:
        start = skip_blanks(self.text, self.at)
        if is_there := self.text.startswith(mark, start):
            self.at = start + len(mark)
        return is_there

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            self.at = skip_blanks(self.text, self.at)
            self.fail(f"Expected '{mark}' here.")

    def twice(self, at: int) -> NoReturn:
        self.at = at
        self.fail("This key or table is already defined, and TOML allows that only once.")

    def fail(self, message: str, hint: str | None = None) -> NoReturn:
        line = self.file.line_start(self.at), self.file.next_line_start(self.at)
        refuse_syntax(self.file, self.at, line, message, hint)
