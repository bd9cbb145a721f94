"""Masks a parsed file. A character is shown only if it belongs to a harmless key or value."""

import re
from bisect import bisect_left
from enum import IntEnum
from typing import TYPE_CHECKING

from doctor.documents import harmless
from doctor.documents.loose_text import ANNOUNCES_SECRET, mask_comment
from doctor.documents.masking import HIDDEN, Keys

if TYPE_CHECKING:
    from doctor.documents.source import SourceFile
    from doctor.documents.tree import Node


class _Role(IntEnum):
    """What a character is. Where two roles meet, the higher one holds."""

    # Keys, punctuation, and whatever no tree accounts for.
    SYNTAX = 0
    SHOWN = 1
    COMMENT = 2
    COMMENT_NEAR_SECRET = 3
    SECRET = 4


_RAISE_TO = [bytes(max(old, role) for old in range(256)) for role in _Role]
# A diff shows few lines of a large file, so the file is masked in chunks of this many characters.
_CHUNK = 16 * 1024
# In a small file, one finding should not cost the whole tree either.
_CHUNKS = 8
# How far behind a private setting a comment still stands beside it.
_BESIDE = 80
_RUN = re.compile(rb"\x00+|\x01+|\x02+|\x03+|\x04+")
_SYNTAX_WORD = re.compile(r"""\\[nrt]|([^\s{}\[\],:=."'\\]++)""")
_INDICATOR = re.compile(r"-|---|<<|\?|!![a-z]{3,9}|[|>][-+\d]{0,2}")
_OPENING = re.compile(
    r"""(?:[!&]\S*+\s*+)*+(?:[|>][-+\d]*+[^\r\n]*+|(?P<quote>\"\"\"|'''|\\?"|''(?=[^'])|'))?"""
)
_ANCHOR_OR_ALIAS = re.compile(r"[&*][\w-]{1,40}")
_REST_OF_LINE = re.compile(rf"[^\r\n]{{0,{_BESIDE}}}")


class MaskedText:
    """Masks a file's lines. Text that is used in several places is hidden if any is private."""

    def __init__(self, file: "SourceFile") -> None:
        self._text, self._included_at = file.text, file.included_at or {()}
        self._roles = bytearray(len(file.text))
        self._words = _anchors_in_use(file.text) if file.wrappers else set()
        self._configs = {document.root for document in file.documents}
        self._holders = file.holders
        self._documents = (*file.wrappers, *file.documents)
        self._comments = sorted({comment for each in self._documents for comment in each.comments})
        # An alias can make text private from anywhere in the file.
        has_aliases = any(document.has_aliases for document in self._documents)
        self._chunk = (
            len(file.text) + 1 if has_aliases else min(len(file.text) // _CHUNKS + 256, _CHUNK)
        )
        self._done: set[int] = set()
        self._mark_comments()
        for start, end in file.skipped:
            self._mark(start, end, _Role.SECRET)

    def line(self, start: int, end: int) -> str:
        # A comment that began on an earlier line has its role from there.
        index = bisect_left(self._comments, start, key=lambda comment: comment.end)
        first = min([start, *(comment.start for comment in self._comments[index : index + 1])])
        for chunk in range(first // self._chunk, end // self._chunk + 1):
            if chunk not in self._done:
                self._mark_chunk(chunk)
        parts = []
        for run in _RUN.finditer(self._roles, start, end):
            text, role = self._text[run.start() : run.end()], self._roles[run.start()]
            if role == _Role.SYNTAX:
                text = _SYNTAX_WORD.sub(self._mask_word, text)
            elif role == _Role.SECRET:
                indent = len(text) - len(text.lstrip()) if run.start() == start else 0
                text = text[:indent].ljust(len(text), HIDDEN)
            elif role != _Role.SHOWN:
                text = mask_comment(text, may_be_prose=role == _Role.COMMENT)
            parts.append(text)
        return "".join(parts)

    def _mark_chunk(self, chunk: int) -> None:
        self._done.add(chunk)
        self._start, self._end = chunk * self._chunk - _BESIDE, (chunk + 1) * self._chunk
        self._seen: set[Node] = set()
        for document in self._documents:
            if document.root not in self._seen:
                self._enter(document.root, None, in_private=False)

    def _mask_word(self, match: re.Match[str]) -> str:
        word = match[1]
        is_known = not word or word in self._words or _INDICATOR.fullmatch(word)
        return match[0] if is_known or word.lower() in harmless.KNOWN_KEYS else HIDDEN * len(word)

    def _enter(self, node: "Node", keys: Keys | None, in_private: bool) -> None:
        """Visit a node, once for each place where its file is included. `keys` is None outside."""
        if node not in self._configs:
            self._visit(node, keys, in_private)
            return
        self._seen.add(node)
        for place in self._included_at:
            self._visit(node, place, any(map(harmless.is_private, place)))

    def _visit(self, node: "Node", keys: Keys | None, in_private: bool) -> None:
        origin = node.document.origin(node)
        if node.kind == "scalar":
            if origin not in self._holders:
                self._scalar(origin, None if in_private else keys)
            return
        if keys is not None and _is_secret_ref(node):
            keys, in_private = harmless.SECRET_REF, False
        for child in node.children:
            if child.end < self._start or min(child.key_start, child.start) > self._end:
                continue
            if (key := child.key) is None:
                self._enter(child, keys, in_private)
                continue
            # In YAML, a stray word in braces is a key without a value.
            if harmless.is_harmless_key(key, in_private or child.start == child.end):
                self._words.update(_SYNTAX_WORD.findall(key))
            if is_private := harmless.is_private(key):
                self._guard_comments(child)
            # `authTokenEnv` and `maxTokens` are for the table to judge.
            is_private = in_private or (is_private and child.kind != "scalar")
            self._enter(child, None if keys is None else (*keys, key), is_private)

    def _scalar(self, node: "Node", keys: Keys | None) -> None:
        opening = _OPENING.match(self._text, node.start, node.end)
        assert opening
        start = opening.end()
        end = max(start, node.end - len(opening["quote"] or ""))
        self._mark(start, end, _Role.SHOWN)
        if node.scalar is None or isinstance(node.scalar, bool):
            return
        done = start
        for left, right in (*harmless.shown_parts(keys, self._text[start:end]), (end - start,) * 2):
            if done < start + left:
                self._mark(done, start + left, _Role.SECRET)
            done = start + right

    def _guard_comments(self, node: "Node") -> None:
        rest = _REST_OF_LINE.match(self._text, node.end)
        assert rest
        first, last = (bisect_left(self._comments, (at,)) for at in (node.key_start, rest.end()))
        for comment in self._comments[first:last]:
            self._mark(comment.start, comment.end, _Role.COMMENT_NEAR_SECRET)

    def _mark_comments(self) -> None:
        """Mark all comments. After one names a secret, the rest of its run is masked strictly."""
        is_announced, last_end = False, 0
        for comment in self._comments:
            is_announced = is_announced and not self._text[last_end : comment.start].strip()
            role = _Role.COMMENT_NEAR_SECRET if is_announced else _Role.COMMENT
            self._mark(comment.start, comment.end, role)
            if word := ANNOUNCES_SECRET.search(comment.text):
                next_line = comment.text.find("\n", word.end())
                if next_line >= 0:
                    self._mark(comment.start + next_line, comment.end, _Role.COMMENT_NEAR_SECRET)
            is_announced, last_end = is_announced or bool(word), comment.end

    def _mark(self, start: int, end: int, role: _Role) -> None:
        self._roles[start:end] = self._roles[start:end].translate(_RAISE_TO[role])


def _anchors_in_use(text: str) -> set[str]:
    """The anchors that have an alias. Any other may be a password that lacks its quotes."""
    words = set(_ANCHOR_OR_ALIAS.findall(text))
    return {word for word in words if {f"&{word[1:]}", f"*{word[1:]}"} <= words}


def _is_secret_ref(node: "Node") -> bool:
    members = node.children
    return len(members) == 3 and {each.key for each in members} == {"source", "provider", "id"}
