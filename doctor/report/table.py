"""Lays out columns of text by their width in terminal cells."""

import unicodedata
from collections.abc import Sequence


def width(text: str) -> int:
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)


def shorten(text: str, room: int) -> str:
    if width(text) <= room:
        return text
    text = text[:room]
    while width(text) >= room:
        text = text[:-1]
    return f"{text}…"


def pad(text: str, room: int) -> str:
    """One cell of a column whose width is fixed, as when rows are printed as they come."""
    return text + " " * (room - width(text))


def align(rows: Sequence[Sequence[str]], gap: int = 2) -> list[list[str]]:
    """Pad every cell but a row's last to its column's width. The cells must be printable."""
    widths = [max(map(width, column)) + gap for column in zip(*rows, strict=True)][:-1]
    return [[*map(pad, row, widths), row[-1]] for row in rows]
