"""Turns YAML text into ruamel.yaml's events.

ruamel.yaml refuses legal tabs, and breaks lines at characters that YAML 1.2 takes for text. It is
given a text of the same length without either, so every offset holds. A scalar that had one is
then decoded from the text as written.

Its C extension is not used: it has no wheels for the newest Python.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.parser import Parser
from ruamel.yaml.scanner import Scanner

# It lets the last three through for an escape past Unicode and a version that it does not know.
PARSE_ERRORS = (YAMLError, ValueError, OverflowError, AssertionError)

# This tab is content, and a space in its place would be indentation.
_FIRST_TAB_OF_BLOCK_STRING = re.compile(
    r"^([^#\r\n]*(?<!\S)[|>][+-]?[ \t]*+(?:#[^\r\n]*+)?(?:\r?\n *+)++(?<= ))\t", re.M
)
_LINE_FOLD = re.compile(r"(?<![ \t])[ \t]*+((?:(?:\r\n?|\n)[ \t]*+)+)")
_BLANK_LINE = re.compile(r" +(?=[\r\n])")
ADAPTED = re.compile("[\t\x85\u2028\u2029]")
_MAX_KEY_LENGTH = 1024


class _Scanner(Scanner):
    """Corrects the stock scanner where it is slow, or departs from YAML 1.2."""

    scanner_processing_version = (1, 2)

    @cached_property
    def reader(self) -> Any:
        return self.loader.reader

    def need_more_tokens(self) -> bool:
        if self.done or not self.tokens:
            return not self.done
        self.stale_possible_simple_keys()
        for key in self.possible_simple_keys.values():
            return bool(key.token_number == self.tokens_taken)
        return False

    def stale_possible_simple_keys(self) -> None:
        """Drop stale keys, looking at the oldest first. The stock method takes quadratic time."""
        for key in self.possible_simple_keys.values():
            if key.line != self.reader.line or self.reader.index - key.index > _MAX_KEY_LENGTH:
                super().stale_possible_simple_keys()
            return

    def check_value(self) -> bool:
        """Whether a colon starts a value. In brackets, `"a":b` is a pair and `:b` is text."""
        text, at = self.reader.buffer, self.reader.pointer
        if not self.flow_level:
            return bool(super().check_value())
        follows_json = text[max(at - 80, 0) : at].rstrip().endswith(('"', "'", "]", "}"))
        return follows_json or text[at + 1] in " \r\n\0,[]{}"

    def scan_plain(self) -> Any:
        """Scan a plain scalar, leaving out the colon of `{a:}`."""
        token, reader = super().scan_plain(), self.reader
        is_cut = token.end_mark.index == reader.index and reader.peek() in ",[]{}"
        if self.flow_level and is_cut and token.value.endswith(":"):
            reader.pointer = reader.index = reader.index - 1
            reader.column -= 1
            token.value, token.end_mark = token.value[:-1], reader.get_mark()
        return token

    def scan_block_scalar_indentation(self) -> Any:
        """Allow a block string's first line to be blank and indented less than its text."""
        if blank := _BLANK_LINE.match(self.reader.buffer, self.reader.pointer):
            self.reader.forward(len(blank[0]))
            self.reader.column = 0
        return super().scan_block_scalar_indentation()


class _Parser(Parser):
    @cached_property
    def scanner(self) -> Any:
        return self.loader.scanner


def adapt(text: str) -> str:
    """The text for ruamel.yaml. The caller must refuse the tabs that were indentation."""
    if "\t" in text:
        text = _FIRST_TAB_OF_BLOCK_STRING.sub(r"\1_", text).replace("\t", " ")
    return ADAPTED.sub("_", text)


def parse_events(text: str) -> Iterator[Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner, yaml.Parser = _Scanner, _Parser
    parsed: Iterator[Any] = yaml.parse(text)
    return parsed


def decode(written: str, style: str | None, indent: int) -> str:
    """The value of a scalar, without its tag or anchor, in a block whose column is `indent`."""
    if not style:
        return _LINE_FOLD.sub(lambda fold: "\n" * (fold[1].count("\n") - 1) or " ", written)
    if style in "|>":
        header, newline, body = written.partition("\n")
        written = " " * indent + "- " + header.replace("\t", " ") + newline + body
    (scalar,) = (each for each in parse_events(written) if isinstance(each, events.ScalarEvent))
    return str(scalar.value)


def needs_final_newline(text: str) -> bool:
    """Whether the text's last line ending is part of a block string's value."""
    if "|" not in text and ">" not in text:
        return False
    with suppress(*PARSE_ERRORS):
        return any(
            event.end_mark.index == len(text) and event.value.endswith("\n")
            for event in parse_events(adapt(text))
            if isinstance(event, events.ScalarEvent)
        )
    return False
