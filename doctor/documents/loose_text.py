"""Masks comments, and files that do not parse.

A password looks like any other word, so only listed words are shown.
"""

import re
from collections.abc import Iterator

from doctor.documents.harmless import KNOWN_KEYS, REFERENCE, SECRET_WORD
from doctor.documents.masking import Span, keep_only

# What follows one of these in a comment may be a secret, even if it is made of everyday words.
ANNOUNCES_SECRET = re.compile(
    rf"(?:{SECRET_WORD}|\b(?:pass|pwd?|pin|key|login|env|headers|args)\b)\w*", re.I
)

_EVERYDAY = """
    a about above access add after again against agent all allow already also always an and any
    api app approval approve are around as ask at audit automatic away back backup be because
    been before behind below beside between block both bot box break broken build but by call can
    cannot case catalog change chat check ci client close cluster code come comment config
    configuration connect connection control copy could current daemon day debug debugging default
    delete deny deploy deprecate desktop dev development did disable do doc does doesn't don't
    done down during each edit else empty enable end endpoint entry error even ever every example
    except fail false few file first fix fixme flag folder for from full get give go grant had has
    have he her here his home host how i if in include inside install instead internal into is
    isn't issue it it's its json just keep kept know laptop last later leave left legacy less let
    like limit line list live load local log long machine made main make manage many may me
    migrate migration month more most mount move much must my need network never new next no nobody
    none not note nothing now of off old on once one only open openclaw operator option or
    ordinary other our out outside over override own owner pause per permission platform please
    plugin policy prefer prod production proxy put raw reach read read-only ready really reason
    release remember remote remove replace require restart retire review run running safe same
    second security see send server service session set setting setup share she should since so
    socket some soon ssh staging start stay steer still stop strict such supervise supervision
    supervisor support switch take team temporary test than that the their them then there these
    they this those though thread through ticket time to today todo toml too tool transcript true
    try tunnel turn two under unless until unused up update upgrade us use user value version very
    via vpn wait want was watch way we websocket week were what when where whether which while who
    why will with without work would write yaml yes yet you your
"""
_WORDS = KNOWN_KEYS | frozenset(_EVERYDAY.split())
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly")
_PROSE_WORD = re.compile(r"(?<!\S)\(?([A-Za-z][A-Za-z'-]*+|\d{1,3})[.,;:!?)]{0,2}(?!\S)")
_END_OF_PROSE = re.compile(rf"{ANNOUNCES_SECRET.pattern}|[:=\"{{\[]", re.I)
_MARKERS = re.compile(r"^\s*+(?://++|/\*++|#++|\*(?!\S))|\*/\Z")
_KEY = re.compile(r"""(?<![^\s{\[,"'/#])(["']?)([\w$.-]{1,60}+)\\?["']?[ \t]{0,9}[:=\]]""")
_OPENING = re.compile(r"""[\s{\[:]*+(?:(?:-|#++|//)\s++)?\\?["']?""")
# Matches the reversed text, since a search for an ending would take quadratic time.
_CLOSING = re.compile(r"""([\s{}\[\],:]*+)(?:["']\\?)?""")
_LITERAL = re.compile(rf"(?:true|false|null|\$?{REFERENCE}|[|>][-+]?|---)(?![^\s,\"'\\}}\]])")


def mask_unparsed(line: str) -> str:
    """Show known keys, the brackets and quotes around their values, and booleans."""
    return keep_only(line, _settings(line, 0))


def mask_comment(line: str, may_be_prose: bool) -> str:
    """Show everyday words too, up to where the line turns into a setting or names a secret."""
    markers = [match.span() for match in _MARKERS.finditer(line)]
    start = markers[0][1] if markers and not markers[0][0] else 0
    turn = _END_OF_PROSE.search(line, start)
    end = start if not may_be_prose else turn.end() if turn else len(line)
    words = [m.span() for m in _PROSE_WORD.finditer(line, start) if m.end() <= end and _is_word(m)]
    settings = _settings(line, start) if turn or not may_be_prose else ()
    return keep_only(line, [*markers, *words, *settings], keep_spaces=True)


def _is_word(match: re.Match[str]) -> bool:
    word = match[1].lower()
    return word.isdigit() or any(word.removesuffix(ending) in _WORDS for ending in _ENDINGS)


def _settings(line: str, start: int) -> Iterator[Span]:
    for key in _KEY.finditer(line, start):
        name = key[2].lower()
        if name in KNOWN_KEYS or KNOWN_KEYS.issuperset(name.split(".")):
            yield from _around_value(line, start, key.start())
            yield key.span()
            start = key.end()
    yield from _around_value(line, start, len(line))


def _around_value(line: str, start: int, end: int) -> Iterator[Span]:
    text = line[start:end]
    opening, closing = _OPENING.match(text), _CLOSING.match(text[::-1])
    assert opening and closing
    yield start, start + (_LITERAL.match(text, opening.end()) or opening).end()
    is_quoted = opening[0].endswith(("'", '"'))
    yield end - closing.end(0 if is_quoted else 1), end
