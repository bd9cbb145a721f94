"""Edits whole lines, for the formats in which a line is a member: YAML blocks and TOML."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from operator import eq

from doctor.documents.changes import Splice, apply_splices
from doctor.documents.source import skip_blanks
from doctor.documents.tree import Comment, Document


class Lines:
    """Finds lines and their comments, in the text with a final line ending added if missing."""

    def __init__(self, document: Document) -> None:
        self.file = document.file
        self.comments = document.comments
        self.missing = "" if self.file.text.endswith(("\n", "\r")) else self.file.newline
        self.text = self.file.text + self.missing

    def after(self, offset: int) -> int:
        """The start of the next line."""
        start = self.file.next_line_start(offset)
        return len(self.text) if start == len(self.file.text) else start

    def is_blank(self, line_start: int) -> bool:
        return self.text.startswith(("\n", "\r"), skip_blanks(self.text, line_start))

    def blanks_before(self, line_start: int) -> int:
        """The start of the blank lines that end here."""
        while line_start > self.file.line_start(0):
            previous = self.file.line_start(line_start - 1)
            if not self.is_blank(previous):
                break
            line_start = previous
        return line_start

    def blanks_after(self, line_start: int) -> int:
        while self.is_blank(line_start):
            line_start = self.after(line_start)
        return line_start

    def comments_above(self, offset: int, floor: int = 0) -> list[Comment]:
        """The comment lines that run up to the offset's line. A blank line sets one apart."""
        last = first = bisect_left(self.comments, (offset,))
        line = self.file.line_number(offset)
        while first and self.file.starts_line(offset):
            start = self.comments[first - 1].start
            is_next = self.file.line_number(start) == line - (last - first) - 1
            if start < floor or not is_next or not self.file.starts_line(start):
                break
            first -= 1
        return self.comments[first:last]

    def comment_beside(self, offset: int) -> list[Comment]:
        start = skip_blanks(self.text, offset)
        index = bisect_left(self.comments, (start,))
        return [comment for comment in self.comments[index : index + 1] if comment.start == start]

    def beside(self, comments: Iterable[Comment]) -> str:
        """Comments for the end of a line, as far from it as they were."""
        parts = []
        for comment in comments:
            before = self.text[self.file.line_start(comment.start) : comment.start]
            parts.append((before[len(before.rstrip()) :] or " ") + comment.text)
        return "".join(parts)

    def join(self, lines: Iterable[str]) -> str:
        return "".join(line + self.file.newline for line in lines)

    def fit_to_file_end(
        self, splices: Sequence[Splice], needs_ending: Callable[[str], bool] = lambda text: False
    ) -> Sequence[Splice]:
        """Fit the splices to a file without a final line ending, and add none unless needed."""
        if not self.missing or all(splice.end <= len(self.file.text) for splice in splices):
            return splices
        new = apply_splices(self.text, splices)
        if not needs_ending(new):
            new = new.removesuffix(self.missing)
        same = sum(takewhile(bool, map(eq, self.file.text, new)))
        return [Splice(same, len(self.file.text), new[same:])]
