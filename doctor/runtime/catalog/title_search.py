"""Matches titles to a search: every word, in any order, whatever the case and accents."""

import re
import unicodedata

# The accents of Latin, Greek and Cyrillic. In other scripts a mark makes a different letter.
_ACCENTS = re.compile(r"[\u0300-\u036f]")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    # Going through capitals joins the Turkish dotless i to the others.
    return unicodedata.normalize("NFC", bare.upper().casefold())


def words_of(search: str) -> list[str]:
    """What a folded title must hold. The longest comes first, as it rules out the most."""
    return sorted(set(fold(search).split()), key=len, reverse=True)
