"""Refuses a file with too many values or too deep a nesting, in any format."""

import re
from itertools import islice
from typing import NamedTuple, NoReturn

from doctor.documents.problems import MAX_DEPTH, MAX_VALUES, TOO_LARGE
from doctor.documents.source import SourceFile
from doctor.findings import CannotRun, Location


class Outline(NamedTuple):
    """Patterns that skip strings and comments, up to the next thing to count or the text's end."""

    # A match is a value below the root.
    next_value: re.Pattern[str]
    # Its group is a bracket.
    next_bracket: re.Pattern[str]


def check_limits(file: SourceFile, outline: Outline, start: int, end: int) -> None:
    """Refuse a large file that is past a limit before its tree is built, which takes far longer."""
    if end - start <= MAX_VALUES:
        return
    values = islice(outline.next_value.finditer(file.text, start, end), MAX_VALUES - 1, None)
    if (match := next(values, None)) and match.end() < end:
        refuse_values(file)
    depth = 0
    for match in islice(outline.next_bracket.finditer(file.text, start, end), 2 * MAX_VALUES):
        depth += 1 if match[1] in ("[", "{") else -1
        if depth > MAX_DEPTH:
            refuse_depth(file, match.start(1))


def refuse_values(file: SourceFile) -> NoReturn:
    message = f"The file holds more than the limit of {MAX_VALUES:,} values."
    raise CannotRun(TOO_LARGE.at(Location(file.name), message))


def refuse_depth(file: SourceFile, offset: int) -> NoReturn:
    message = f"Values are nested deeper than the limit of {MAX_DEPTH} levels."
    raise CannotRun(TOO_LARGE.at(file.locate(offset), message))
