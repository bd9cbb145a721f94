"""Turns a revision into text replacements, for reports that offer fixes."""

from collections.abc import Iterator

from doctor.documents import masking
from doctor.documents.diff import LINE, common_length, differences
from doctor.documents.source import SourceFile
from doctor.editing.revision import Revision
from doctor.findings import Replacement


def replacements(revision: Revision) -> list[Replacement]:
    """The revision as text replacements, or none if masking would alter the new text."""
    new = {source.path: source for source in revision.after.sources}
    found = [each for old in revision.changed for each in _between(old, new[old.path])]
    return [] if any(masking.HIDDEN in each.text for each in found) else found


def _between(before: SourceFile, after: SourceFile) -> Iterator[Replacement]:
    old, new = (LINE.findall(file.text.removeprefix("\ufeff")) for file in (before, after))
    for removed, added in differences(old, new):
        was, now = "".join(old[index] for index in removed), "".join(new[i] for i in added)
        masked = "".join(
            after.masked_line(i + 1) + new[i][len(new[i].rstrip("\r\n")) :] for i in added
        )
        is_past_end = removed.start == len(old)
        start = len(before.text) if is_past_end else before.offset_of(removed.start + 1, 1)
        # What a changed line keeps at either end may be a secret, and need not be repeated.
        head = len(was[: common_length(was, now)].rstrip("\r"))
        end = was[head:][::-1]
        tail = len(end[: common_length(end, now[head:][::-1])].rstrip("\n"))
        places = (_place(before, offset) for offset in (start + head, start + len(was) - tail))
        yield Replacement(before.name, next(places), next(places), masked[head : len(now) - tail])


def _place(file: SourceFile, offset: int) -> tuple[int, int]:
    return file.line_number(offset), offset - file.line_start(offset) + 1
