"""Reads and writes YAML scalars."""

import json
import re
from typing import Any

_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(
    r"[-+]?(?:(?P<radix>0x[\da-fA-F]+|0o[0-7]+|0b[01]+)|(?P<whole>\d+(?:_\d+)*)"
    r"|\.(?P<name>inf|Inf|INF|nan|NaN|NAN)|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)",
    re.A,
)
# Python refuses to convert whole numbers of thousands of digits.
_LONGEST_NUMBER = 300
# Booleans to YAML 1.1, which Helm, kubectl and Ansible read, and text to YAML 1.2.
OLD_BOOLEAN = re.compile(r"[yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF")
_SAFE = re.compile(r"[A-Za-z_/$][\w./@+=-]*(?:(?::| +)[\w./@+=-]+)*", re.A)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def resolve(plain: str) -> Any:
    """A plain scalar's value by YAML 1.2's core schema. Dates stay text, as in JSON."""
    if plain in _WORDS:
        return _WORDS[plain]
    number = _NUMBER.fullmatch(plain) if len(plain) <= _LONGEST_NUMBER else None
    if not number:
        return plain
    if number["radix"] or number["whole"]:
        return int(plain, 0 if number["radix"] else 10)
    return float(plain.replace(".", "") if number["name"] else plain)


def write_scalar(value: Any, quote: str = "") -> str:
    """The value on one line, fit for a block and for brackets. `quote` is the usual mark."""
    if isinstance(value, float):
        text = {"inf": ".inf", "-inf": "-.inf", "nan": ".nan"}.get(repr(value), repr(value))
        return text if "." in text else text.replace("e", ".0e")
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = _SAFE.fullmatch(value) and value not in _WORDS and not OLD_BOOLEAN.fullmatch(value)
    if is_plain and not quote:
        return value
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return double_quoted(value)


def double_quoted(text: str) -> str:
    written = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)
