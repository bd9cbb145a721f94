"""Parses JSON5, keeping the place of every value and comment."""

import re
import unicodedata
from typing import Any, NoReturn

from doctor.documents.limits import Outline, check_limits, refuse_depth
from doctor.documents.problems import MAX_DEPTH, SYNTAX
from doctor.documents.source import SourceFile
from doctor.documents.syntax_errors import refuse_fence
from doctor.documents.templates import refuse_json5_template
from doctor.documents.tree import Comment, Document, Editor, Node
from doctor.encoding import join_surrogates
from doctor.findings import CannotRun

# What JavaScript takes for white space, which is not what Python does.
WHITESPACE = (
    " \t\n\r\v\f\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_TOKEN = re.compile(
    rf"""[{WHITESPACE}]*+(?:
        (?P<mark>[][{{}}:,])
      | (?P<string>"(?:[^"\\\n\r]++|\\\r\n|\\.)*+"|'(?:[^'\\\n\r]++|\\\r\n|\\.)*+')
      | (?P<word>[^][{{}}:,"'/{WHITESPACE}]++)
      | (?P<comment>//[^\n\r\u2028\u2029]*+|/\*.*?\*/)
      | (?P<other>.|\Z)
    )""",
    re.S | re.X,
)
_COMMENT = r"//[^\n\r\u2028\u2029]*+|/\*.*?(?:\*/|\Z)"
_SKIPPED = rf""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|{_COMMENT}|/"""
_BEFORE_CLOSER = rf"[,\[{{](?:[{WHITESPACE}]++|{_COMMENT})*+[]}}]"
_OUTLINE = Outline(
    # A value follows each comma and opening bracket, unless a closing bracket does.
    re.compile(rf"""(?:[^,\[{{"'/]++|{_SKIPPED}|{_BEFORE_CLOSER})*+.?""", re.S),
    re.compile(rf"""(?:[^][{{}}"'/]++|{_SKIPPED})*+(.?)""", re.S),
)
_NUMBER = re.compile(
    r"[-+]?(?:(?P<hex>0[xX][\da-fA-F]+)|Infinity|NaN"
    r"|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)",
    re.A,
)
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\r\n?|\n)( *)|(0\d|.))", re.S | re.A)
_ESCAPED = dict(zip("bfnrtv0\u2028\u2029", [*"\b\f\n\r\t\v\0", "", ""], strict=True))
_WORDS = {"true": True, "false": False, "null": None}
_LETTERS = {"Lu", "Ll", "Lt", "Lm", "Lo", "Nl"}
_NAME_PARTS = _LETTERS | {"Mn", "Mc", "Nd", "Pc"}
# Beyond this many characters a number is a float, as all of them are in JavaScript.
_EXACT_DIGITS = 300


class Json5Document(Document):
    def make_editor(self) -> Editor:
        from doctor.documents.json5_editor import Json5Editor

        return Json5Editor(self)


def parse_json5(
    file: SourceFile, start: int = 0, end: int | None = None, margin: int = 0
) -> Document:
    """Parse the file, or a block of it whose lines are indented by `margin`."""
    end = len(file.text) if end is None else end
    check_limits(file, _OUTLINE, start, end)
    document = Json5Document(file)
    document.root = _Parser(document, start, end, margin).parse()
    return document


class _Parser:
    def __init__(self, document: Document, start: int, end: int, margin: int) -> None:
        self.document = document
        self.margin = margin
        self.text, self.end = document.file.text, end
        self.tokens = _TOKEN.finditer(self.text, start, end)
        self.advance()

    def advance(self) -> None:
        for match in self.tokens:
            kind = match.lastgroup or ""
            if kind != "comment":
                self.kind, self.token, self.at = kind, match[kind], match.start(kind)
                return
            self.document.comments.append(Comment(match.start(kind), match[kind]))

    def parse(self) -> Node:
        if not self.token:
            self.fail("The file holds no value.", "An empty config is written as {}.")
        root = self.value(depth=0)
        if self.token in ("{", "["):
            self.fail("A second document starts here.", "Merge the two into one object.")
        if self.token:
            self.unexpected("the end of the file")
        return root

    def value(self, depth: int) -> Node:
        if self.token in ("{", "["):
            return self.container(depth)
        scalar = self.string() if self.kind == "string" else self.literal()
        node = Node(self.document, "scalar", self.at, self.at + len(self.token), scalar)
        self.advance()
        return node

    def container(self, depth: int) -> Node:
        if depth >= MAX_DEPTH:
            refuse_depth(self.document.file, self.at)
        is_object = self.token == "{"
        closer = "}" if is_object else "]"
        node = Node(self.document, "object" if is_object else "array", self.at, self.at)
        children = []
        self.advance()
        while self.token != closer:
            if not self.token:
                self.unclosed(node)
            children.append(self.member(depth) if is_object else self.value(depth + 1))
            if self.token == ",":
                self.advance()
            elif self.token and self.token != closer:
                self.unexpected(f"',' or '{closer}'")
        node.end = self.at + 1
        node.adopt(children)
        self.advance()
        return node

    def member(self, depth: int) -> Node:
        key_start = self.at
        key = self.string() if self.kind == "string" else self.name()
        # Nearly always the colon comes next, and need not be looked at as a token.
        if self.text.startswith(":", key_start + len(self.token), self.end):
            next(self.tokens)
        else:
            self.advance()
            if self.token != ":":
                self.unexpected("':'")
        self.advance()
        node = self.value(depth + 1)
        node.key, node.key_start = key, key_start
        return node

    def name(self) -> str:
        if self.kind != "word":
            self.unexpected("a key")
        if self.token.isascii() and self.token.isidentifier():
            return self.token
        name = re.sub(r"\\u([\da-fA-F]{4})", lambda match: chr(int(match[1], 16)), self.token)
        starts_well = name[0] in "$_" or unicodedata.category(name[0]) in _LETTERS
        if not starts_well or not all(
            char in "$\u200c\u200d" or unicodedata.category(char) in _NAME_PARTS for char in name
        ):
            self.unexpected("a key", "A key with '-', '.' or a leading digit needs quotes.")
        return name

    def literal(self) -> Any:
        if self.token in _WORDS:
            return _WORDS[self.token]
        number = _NUMBER.fullmatch(self.token)
        if not number:
            self.unexpected("a value", "Text needs quotes." if self.kind == "word" else None)
        if len(self.token) > _EXACT_DIGITS:
            return float("inf") if number["hex"] else float(self.token)
        if number["hex"] or self.token.lstrip("+-").isdigit():
            return int(self.token, 0)
        return float(self.token)

    def string(self) -> str:
        text = self.token[1:-1]
        if "\\" not in text:
            return text
        text = _ESCAPE.sub(self.unescape, text)
        return join_surrogates(text)

    def unescape(self, match: re.Match[str]) -> str:
        wide, narrow, line_break, indent, char = match.groups()
        if line_break:
            return indent[self.margin :]
        if char is None:
            return chr(int(wide or narrow, 16))
        if char in "ux123456789" or len(char) > 1:
            self.at += 1 + match.start()
            self.fail("This escape is not valid.", "Write a backslash as \\\\.")
        return _ESCAPED.get(char, char)

    def unclosed(self, node: Node) -> NoReturn:
        self.at = node.start
        self.fail(f"The file ends before this {node.kind} is closed.")

    def unexpected(self, wanted: str, hint: str | None = None) -> NoReturn:
        refuse_fence(self.document.file, self.at)
        refuse_json5_template(self.document.file, self.at)
        text = self.document.file.text
        if self.token in ("'", '"'):
            self.fail("This string is not closed on its line.")
        if text.startswith("/*", self.at):
            self.fail("This comment is never closed.")
        if text.startswith(("<<<<<<<", "=======", ">>>>>>>"), self.at):
            self.fail("A merge conflict is marked here.", "Resolve the conflict.")
        if self.token.startswith("#"):
            hint = "Comments start with //."
        elif self.token.startswith(tuple("\u201c\u201d\u2018\u2019")):
            hint = "Use straight quotes, not typographic ones."
        elif "\0" in self.token:
            hint = "The file holds NUL bytes. If it is UTF-16, save it as UTF-8."
        self.fail(f"Expected {wanted} here.", hint)

    def fail(self, message: str, hint: str | None = None) -> NoReturn:
        raise CannotRun(SYNTAX.at(self.document.file.locate(self.at), message, hint))
