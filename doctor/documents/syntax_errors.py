"""Names the common causes of syntax errors: merge conflicts, templates and pasted text."""

import re
from typing import NoReturn

from doctor.documents.problems import SYNTAX
from doctor.documents.source import SourceFile
from doctor.documents.templates import refuse_template_marker
from doctor.findings import CannotRun

_CONFLICT = re.compile(r"^<{7} ", re.M)
_NO_BREAK_SPACE = re.compile(r"""^\ufeff?[ \t-]*+(?:[\w."'-]++ *+[:=]? *+)?(\u00a0)""", re.M)


def refuse_fence(file: SourceFile, offset: int) -> None:
    """Raise if parsing failed at a Markdown code fence."""
    if file.text.startswith("```", offset):
        message = "This is a Markdown code fence."
        raise CannotRun(SYNTAX.at(file.locate(offset), message, "Remove both fence lines."))


def refuse_syntax(
    file: SourceFile, at: int, within: tuple[int, int], message: str, hint: str | None = None
) -> NoReturn:
    """Raise a YAML or TOML syntax error, or its likely cause in that stretch of the file."""
    line_end = file.next_line_start(at)
    # YAML reads a no-break space as a letter, and fails a line later.
    line_above = file.line_start(max(file.line_start(at) - 1, 0))
    if marker := _CONFLICT.search(file.text, *within):
        at, message = marker.start(), "A merge conflict is marked here."
        hint = "Resolve the conflict."
    else:
        refuse_template_marker(file, within[0], line_end)
        refuse_fence(file, at)
        if space := _NO_BREAK_SPACE.search(file.text, line_above, line_end):
            at, message = space.start(1), "This is a no-break space (U+00A0)."
            hint = "Replace it with an ordinary space."
    raise CannotRun(SYNTAX.at(file.locate(at), message, hint))
