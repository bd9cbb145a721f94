"""Parses `.env` files by the rules of Node's dotenv, which OpenClaw uses.

python-dotenv disagrees with it on `#`, backslashes, backticks and `NAME: value`.
"""

import re

_ASSIGNMENT = re.compile(
    r"""
    ^[^\S\n]*+ (?:export\s++)? (?P<name>[\w.-]++) (?:\s*+=|:\s)
    (?P<value>
        # Quoted text may span lines. With anything but a comment after it, it counts as bare.
        \s*+ (?P<quote>["'`]) (?:\\(?P=quote)|(?!(?P=quote))[\s\S])* (?P=quote)
        (?=[^\S\n]*+(?:\#|$))
        | [^#\n]*+
    )
    """,
    re.ASCII | re.MULTILINE | re.VERBOSE,
)


def parse_dotenv(text: str) -> dict[str, str]:
    """The variables that a shell could export. The last assignment of a name wins."""
    matches = _ASSIGNMENT.finditer(re.sub(r"\r\n?", "\n", text))
    return {m["name"]: _unquoted(m["value"].strip()) for m in matches if m["name"].isidentifier()}


def _unquoted(value: str) -> str:
    quote = value[:1]
    if len(value) > 1 and quote in "\"'`" and value.endswith(quote):
        value = value[1:-1]
    return value.replace("\\n", "\n").replace("\\r", "\r") if quote == '"' else value
