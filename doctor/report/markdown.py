"""Escapes untrusted text for use in Markdown."""

import re

_PIECE = re.compile(
    r"""(?P<code>(?<!\S)`[^`|\r\n]+`(?!`))
      | (?P<active>[\\`<\[~]|&(?=\#?\w+;))
      | (?P<word>(?:[^\s\\`<>\[\]()|*"&~]|(?<=/)~(?!~)|&(?!\#?\w+;))++)""",
    re.X,
)
_ADDRESS = re.compile(r"://|//\w|www\.|mailto:|xmpp:|@.", re.I)
_PUNCTUATION = ".,:;!?_'"


def escape_markdown(text: str) -> str:
    """Keep HTML, links, images and bare addresses as text. Emphasis, lists and code spans render.

    An address is put in a code span, since GitHub links one even when backslashes break it up.
    The result must not itself be put between backticks.
    """
    return _PIECE.sub(_escaped, text)


def _escaped(piece: re.Match[str]) -> str:
    text = piece[0]
    if piece["active"]:
        return f"\\{text}"
    if piece["code"] or not _ADDRESS.search(text):
        return text
    address = text.rstrip(_PUNCTUATION)
    # Backticks that touch would count as one longer delimiter.
    gap = " " * piece.string.endswith("`", 0, piece.start())
    return f"{gap}`{address}`{text[len(address) :]}"
