"""What text copied from a web page or a chat brings along, which a parser's error would hide."""

import re

from doctor.documents.problems import SYNTAX
from doctor.documents.source import SourceFile
from doctor.findings import CannotRun

_NO_BREAK_SPACE = re.compile(r"""^\ufeff?[ \t-]*+(?:[\w."'-]++ *+[:=]? *+)?(\u00a0)""", re.M)


def refuse_fence(file: SourceFile, offset: int) -> None:
    """Call where parsing failed."""
    if file.text.startswith("```", offset):
        message = "This is a Markdown code fence."
        raise CannotRun(SYNTAX.at(file.locate(offset), message, "Remove both fence lines."))


def refuse_no_break_space(file: SourceFile, offset: int) -> None:
    """Call where YAML or TOML failed. YAML reads it as a letter, and fails a line later."""
    start = file.line_start(max(file.line_start(offset) - 1, 0))
    if space := _NO_BREAK_SPACE.search(file.text, start, file.next_line_start(offset)):
        message = "This is a no-break space (U+00A0)."
        hint = "Replace it with an ordinary space."
        raise CannotRun(SYNTAX.at(file.locate(space.start(1)), message, hint))
