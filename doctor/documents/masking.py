"""Hiding secrets in source text that is about to be shown.

Masking keeps every offset, so places in the text stay valid. It errs towards
hiding: a masked setting costs a reader little, and a token in a CI log costs much.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doctor.documents.tree import Document, Node

HIDDEN = "\ue000"
Span = tuple[int, int]

_WORD = r"token|secret|passw|passphrase|credential|api.?key|authorization|cookie|webhook|signature"
_SECRET_KEY = re.compile(rf"{_WORD}|key$|^(?:auth|pass|pwd|pin|dsn)$", re.I)
_SECRET_SECTION = re.compile(rf"{_WORD}|keys$|headers$|^env$", re.I)
_QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"?|'(?:[^'\\\r\n]|\\.)*+'?"""
# References, and the things that stand after a key without being its value.
_HARMLESS = re.compile(
    r"(?:Bearer )?\$\$?\{\w+\}|true|false|null|[|>][-+\d]*|[{\[]|\[\]|\{\}|---|\s*", re.A
)
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
# These find secrets where no tree reaches: in comments, inside strings and in broken files.
_ASSIGNED = re.compile(
    rf"(?:{_WORD}|key\b)(?P<rest>[\w-]{{0,40}}+)\\?[\"']?[ \t]{{0,9}}[:=][ \t]{{0,99}}+"
    rf"(?P<value>\\[\"'][^\"'\r\n]*+|{_QUOTED}|\$\$?\{{\w+\}}"
    r"|[^\s,{}\[\]\"'][^\r\n,{}\[\]\"']*+)",
    re.I,
)
_IN_TEXT = re.compile(
    rf"(?i:bearer +|--[\w-]{{0,20}}(?:{_WORD})[\w-]{{0,20}}[\"', ]+)(?!\$)([^\s\"',\]]++)"
    rf"|(?i:--[\w-]{{0,20}}(?:{_WORD})[\w-]{{0,20}}=)(?!\$)([^\s\"']++)"
    r"|://([^\s/\"':]{0,99}+:[^\s\"']{0,256}|[^\s/\"'@]++)@"
    r"|\?([\w.-]{1,40}=[^\s\"']++)"
)
_LONG_WORD = re.compile(r"[\w+-]{16,}+", re.A)
_TOKEN_SHAPE = re.compile(
    r"^(?:sk|xox.|xapp|gh[pousr]|glpat)[-_]"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{16}"
)
_ANY_VALUE = re.compile(
    rf"(?:{_QUOTED})(?=[ \t]*[:=])|({_QUOTED})|[:=][ \t]*+([^\s\"'{{\[][^\r\n,]*+)"
    # A bare item of a list, and a line that has no key.
    r"|(?:(?<=.)\[|,|^)[ \t]*+([^\s\"'{}\[\],:=/#][^\r\n\"'{}\[\],:=]*+=*+)(?=[,\]}\r\n]|\Z)",
    re.M,
)
_KEY_IN_COMMENT = re.compile(r"([\w-]{1,60}+)[\"']?[ \t]{0,9}[:=\]]")


def secret_values(text: str, documents: Sequence["Document"]) -> list[Span]:
    """The places that a file's structure marks as secret, in order and without overlap."""
    spans: list[Span] = []
    known = 0
    for root in sorted((document.root for document in documents), key=lambda node: node.start):
        spans += _any_values(text, known, root.start)
        spans += _spans_in_tree(root, secret_section=False)
        known = max(known, root.end)
    spans += _any_values(text, known, len(text))
    for document in documents:
        spans += _commented_out(text, document)
    return _merged(spans)


def _commented_out(text: str, document: "Document") -> Iterator[Span]:
    """Once a run of comments has a secret's key, the values that follow in it are hidden."""
    is_secret, last_end = False, 0
    for comment in document.comments:
        start = comment.start
        if not is_secret or text[last_end:start].strip():
            keys = _KEY_IN_COMMENT.finditer(text, start, comment.end)
            key = next((k for k in keys if _is_secret_key(k[1]) or _is_secret_section(k[1])), None)
            is_secret, start = bool(key), key.end() - 1 if key else start
        if is_secret:
            yield from _any_values(text, start, comment.end)
        last_end = comment.end


def mask(line: str, spans: Iterable[Span] = ()) -> str:
    """Hide those places, and whatever else in the line looks like a secret."""
    parts, done = [], 0
    for start, end in _merged([*spans, *_spans_in_text(line)]):
        parts += [line[done:start], HIDDEN * (end - start)]
        done = end
    return "".join(parts) + line[done:]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def show(masked: str) -> str:
    """Masked text for a person. The mask does not give away a secret's length."""
    return re.sub(f"{HIDDEN}+", "***", masked)


def redact(text: str) -> str:
    """A single value, such as a URL, without the secrets inside it."""
    return show(mask(text))


def _spans_in_tree(node: "Node", secret_section: bool) -> Iterator[Span]:
    keys = {child.key for child in node.children}
    is_reference = keys == {"source", "provider", "id"}
    for child in node.children:
        key = child.key or ""
        if child.kind != "scalar":
            yield from _spans_in_tree(child, secret_section or _is_secret_section(key))
        elif is_reference or key == "$include":
            continue
        elif secret_section or _follows_secret_flag(child) or _is_secret(key, child.scalar):
            yield from _value_span(child.text, child.start)


def _follows_secret_flag(item: "Node") -> bool:
    if item.key is not None or not item.index or not item.parent:
        return False
    flag = item.parent.children[item.index - 1].scalar
    return isinstance(flag, str) and flag.startswith("-") and _is_secret_key(flag)


def _is_secret(key: str, value: object) -> bool:
    return _is_secret_key(key) and not _is_name_or_count(key, str(value))


@lru_cache(maxsize=1024)
def _is_secret_key(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


@lru_cache(maxsize=1024)
def _is_secret_section(key: str) -> bool:
    return bool(_SECRET_SECTION.search(key))


def _is_name_or_count(key: str, value: str) -> bool:
    if key.endswith("Env"):
        return bool(_VARIABLE_NAME.fullmatch(value))
    return key.endswith("s") and value.isdigit()


def _spans_in_text(text: str) -> Iterator[Span]:
    for match in _ASSIGNED.finditer(text):
        if not _is_name_or_count(match["rest"], match["value"].strip("\"' ")):
            yield from _value_span(match["value"], match.start("value"))
    for match in _IN_TEXT.finditer(text):
        yield match.span(match.lastindex or 0)
    for match in _LONG_WORD.finditer(text):
        if _TOKEN_SHAPE.search(match[0]):
            yield match.span()


def _any_values(text: str, start: int, end: int) -> Iterator[Span]:
    """Nothing is known about text outside a parsed config, so all its values are hidden."""
    for match in _ANY_VALUE.finditer(text, start, end):
        if match.lastindex:
            yield from _value_span(match[match.lastindex], match.start(match.lastindex))


def _value_span(written: str, start: int) -> Iterator[Span]:
    written = written.rstrip()
    inner = written.strip("\"'")
    if not _HARMLESS.fullmatch(inner):
        start += written.index(inner)
        yield start, start + len(inner)
