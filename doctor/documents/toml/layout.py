"""Finds the lines and comments that belong to each TOML statement."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from doctor.documents.brackets import comments_between
from doctor.documents.changes import Splice
from doctor.documents.lines import Lines
from doctor.documents.toml.document import Scope, Statement, TomlDocument
from doctor.documents.tree import Attached, Comment, Node


class LineRange(NamedTuple):
    """Whole lines."""

    start: int
    end: int


class Layout(Lines):
    def __init__(self, document: TomlDocument) -> None:
        super().__init__(document)
        self.document = document

    def line_range(self, statement: Statement) -> LineRange:
        """A pair with its comments, or a header with its whole section."""
        above = self.comments_above(statement.start)
        start = self.file.line_start(above[0].start if above else statement.start)
        if statement.is_header:
            return LineRange(start, self.section_end(statement.scope))
        return LineRange(start, self.after(statement.end))

    def pairs_end(self, scope: Scope) -> int:
        last = scope.pairs[-1] if scope.pairs else scope.header
        return self.after(last.end) if last else self.file.line_start(0)

    def section_end(self, scope: Scope) -> int:
        """Where a section ends, with the comments under it unless they touch the next header."""
        bare_end = end = self.pairs_end(scope)
        index = bisect_left(self.comments, (end,))
        while index < len(self.comments) and self.comment_beside(end):
            end, index = self.after(end), index + 1
        return end if end == len(self.text) or self.is_blank(end) else bare_end

    def removals(self, ranges: Iterable[LineRange]) -> Iterator[Splice]:
        """Delete the ranges, and the blank lines on one side of each."""
        runs: list[LineRange] = []
        for start, end in sorted(ranges):
            is_next = runs and self.blanks_before(start) <= runs[-1].end
            runs.append(LineRange(runs.pop().start if is_next else start, end))
        for start, end in runs:
            if start == self.file.line_start(0):
                end = self.blanks_after(end)
            elif self.is_blank(end) or end == len(self.text):
                start = self.blanks_before(start)
            yield Splice(start, end, "")

    def outermost(self, node: Node) -> Statement | None:
        """The statement that starts the node's first line."""
        for each in node.lineage():
            statements = self.document.statements_of(each)
            if statements and not statements[0].scope.is_inline:
                scope = self.document.scopes.get(each)
                return (scope and scope.header) or statements[0]
        return None

    def attached(self, node: Node) -> Attached:
        """The comments on a value's pair, or on a table's header."""
        document = self.document
        scope = document.scopes.get(node)
        own = document.pairs.get(node) or (scope and scope.header)
        above: list[Comment] = []
        beside: list[Comment] = []
        if own and not own.scope.is_inline:
            above, beside = self.comments_above(own.start), self.comment_beside(own.end)
        spans = (
            (each.start, each.end) if each.scope.is_inline else self.line_range(each)
            for each in document.statements_of(node)
        )
        inside = {comment for span in spans for comment in comments_between(document, *span)}
        return Attached(above, sorted(inside - {*above, *beside}), beside)

    def extend_over_comments(self, root: Node) -> None:
        """Extend each table over its comments, so that they are told apart from those around."""
        for node in root.walk():
            statements = self.document.statements.get(node)
            if statements and node.parent and not statements[0].scope.is_inline:
                last = statements[-1]
                has_header = last.scope.table is node or any(
                    each is last.scope.header for each in reversed(statements)
                )
                end = self.section_end(last.scope) if has_header else self.after(last.end)
                node.start, node.end = self.line_range(statements[0]).start, end - 1
