"""Masks what looks like a secret in free text, such as another program's output. It guesses."""

import re
from collections.abc import Iterator

from doctor.documents.harmless import REFERENCE, SECRET_WORD, TOKEN_SHAPE
from doctor.documents.masking import HIDDEN, Span, show

_QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"?|'(?:[^'\\\r\n]|\\.)*+'?"""
_NO_SECRET = re.compile(rf"(?:Bearer )?\$?{REFERENCE}|true|false|null|\s*")
_ASSIGNED = re.compile(
    rf"(?:{SECRET_WORD}|key\b)(?P<rest>[\w-]{{0,40}}+)\\?[\"']?[ \t]{{0,9}}[:=][ \t]{{0,99}}+"
    rf"(?P<value>\\[\"'][^\"'\r\n]*+|{_QUOTED}|\$\$?\{{\w+\}}"
    r"|[^\s,{}\[\]\"'][^\r\n,{}\[\]\"']*+)",
    re.I,
)
_IN_TEXT = re.compile(
    rf"(?i:bearer +|--[\w-]{{0,20}}(?:{SECRET_WORD})[\w-]{{0,20}}[\"', ]+)(?!\$)([^\s\"',\]]++)"
    rf"|(?i:--[\w-]{{0,20}}(?:{SECRET_WORD})[\w-]{{0,20}}=)(?!\$)([^\s\"']++)"
    r"|://([^\s/\"':]{0,99}+:[^\s\"']{0,256}|[^\s/\"'@]++)@"
    r"|\?([\w.-]{1,40}=[^\s\"']++)"
)
_LONG_WORD = re.compile(r"[\w+-]{16,}+", re.A)


def redact(text: str) -> str:
    """Free text without what looks like a secret."""
    characters = list(text)
    for start, end in _likely_secrets(text):
        characters[start:end] = HIDDEN * (end - start)
    return show("".join(characters))


def _likely_secrets(text: str) -> Iterator[Span]:
    for match in _ASSIGNED.finditer(text):
        value = match["value"].rstrip().strip("\"'")
        is_count = match["rest"].endswith("s") and value.isdigit()
        if not (is_count or _NO_SECRET.fullmatch(value)):
            start = text.index(value, match.start("value"))
            yield start, start + len(value)
    for match in _IN_TEXT.finditer(text):
        yield match.span(match.lastindex or 0)
    for match in _LONG_WORD.finditer(text):
        if TOKEN_SHAPE.search(match[0]):
            yield match.span()
