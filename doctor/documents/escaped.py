"""Reads and edits JSON5 in an escaped string, as `kubectl get` and Helm's `quote` print it.

It is parsed and edited as decoded text. Escapes and folding keep the order of all characters that
are not white space, which leads from a place in that text to its place in the file.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from doctor.documents.changes import Change, Draft, Splice, apply_splices
from doctor.documents.json5 import parse_json5
from doctor.documents.source import SourceFile
from doctor.documents.tree import Attached, Comment, Document, Editor, Node
from doctor.encoding import join_surrogates
from doctor.findings import CannotRun

_BLANK_ESCAPE = (
    r"\\(?:[\snrtvfN_LP]|(?i:(?:x|u00|u000000)(?:0[9a-d]|1[c-f]|20|85|a0)"
    r"|u(?:0000)?(?:1680|200[\da]|202[89f]|205f|3000)))"
)
_ESCAPE = r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|x..|u....|U........|.)"
# By opening quote: what stands for one character that is not white space.
_CHARACTERS = {
    '"': re.compile(rf"{_BLANK_ESCAPE}|({_ESCAPE}|\S)"),
    "'": re.compile(r"(''|\S)"),
    "": re.compile(r"(\S)"),
}


class EscapedDocument(Document):
    def __init__(self, file: SourceFile, decoded: str, quote: str, start: int, end: int) -> None:
        super().__init__(file)
        joined = join_surrogates(decoded)
        self.decoded = SourceFile(file.path, joined)
        self.quote, self.span = quote, (start, end)
        try:
            parsed = parse_json5(self.decoded)
        except CannotRun as error:
            finding, where = error.finding, error.finding.location
            if not where.line:
                raise
            place = self.start_of(self.decoded.offset_of(where.line, where.column or 1))
            moved = finding.code.at(file.locate(place), finding.message, finding.hint)
            raise CannotRun(moved) from None
        self.root = parsed.root
        self.broken = {node for node in self.root.walk() if not node.is_one_line}
        self.comments = [Comment(self.start_of(each.start), each.text) for each in parsed.comments]
        for node in self.root.walk():
            node.document, node.end = self, self.end_of(node.end)
            node.key_start, node.start = self.start_of(node.key_start), self.start_of(node.start)

    @cached_property
    def inner(self) -> list[int]:
        """The offset of each visible character in the decoded text."""
        return [match.start() for match in re.finditer(r"\S", self.decoded.text)]

    @cached_property
    def outer(self) -> list[tuple[int, int]]:
        """The offset of each visible character in the file."""
        start, end = self.span
        matches = _CHARACTERS[self.quote].finditer(self.file.text, start, end)
        return [*(match.span() for match in matches if match.lastindex), (end, end)]

    def is_one_line(self, node: Node) -> bool:
        return node not in self.broken

    def start_of(self, offset: int) -> int:
        """The place in the file of the first visible character from this offset on."""
        return self.outer[min(bisect_left(self.inner, offset), len(self.outer) - 1)][0]

    def end_of(self, offset: int) -> int:
        """The place in the file behind the last visible character before this offset."""
        return self.outer[min(bisect_left(self.inner, offset), len(self.outer)) - 1][1]

    def make_editor(self) -> Editor:
        return _EscapedEditor(self)


class _EscapedEditor:
    """Edits the decoded text as JSON5, and maps the splices back to the file."""

    def __init__(self, document: EscapedDocument) -> None:
        self.document = document
        decoded = parse_json5(document.decoded)
        self.editor = decoded.editor
        self.decoded_parts: dict[Any, Any] = {
            document: decoded,
            **dict(zip(document.root.walk(), decoded.root.walk(), strict=True)),
            **dict(zip(document.comments, decoded.comments, strict=True)),
        }
        self.comments = dict(zip(decoded.comments, document.comments, strict=True))

    def can_copy(self, node: Node, into: Node) -> bool:
        return self.editor.can_copy(self._in_decoded(node), self._in_decoded(into))

    def can_comment(self, source: Document, inside: Node | None = None) -> bool:
        return self.editor.can_comment(self._in_decoded(source), self._in_decoded(inside))

    def comments_of(self, member: Node) -> Attached:
        groups = self.editor.comments_of(self._in_decoded(member))
        return Attached(*([self.comments[each] for each in group] for group in groups))

    def splices(self, changes: Sequence[Change]) -> Iterator[Splice]:
        """The splices in the file, widened over white space, whose exact place is not known."""
        document, text = self.document, self.document.decoded.text
        runs: list[tuple[int, int, list[Splice]]] = []
        splices = self.editor.splices([type(c)(*map(self._in_decoded, c)) for c in changes])
        for splice in sorted(splices, key=lambda splice: splice[:2]):
            start = len(text[: splice.start].rstrip())
            end = len(text) - len(text[splice.end :].lstrip())
            if runs and start <= runs[-1][1]:
                earlier = runs.pop()
                runs.append((earlier[0], max(end, earlier[1]), [*earlier[2], splice]))
            else:
                runs.append((start, end, [splice]))
        for start, end, run in runs:
            new = apply_splices(text[:end], run)[start:]
            written = json.dumps(new, ensure_ascii=False)[1:-1]
            first = document.end_of(start) if start else document.start_of(0)
            yield Splice(first, document.start_of(end), written)

    def _in_decoded(self, part: Any) -> Any:
        if isinstance(part, Draft):
            fields = (part.content, part.source, part.above, part.beside, part.below)
            return Draft(*map(self._in_decoded, fields))
        if isinstance(part, dict):
            return {key: self._in_decoded(item) for key, item in part.items()}
        if isinstance(part, list):
            return list(map(self._in_decoded, part))
        return self.decoded_parts.get(part, part)
