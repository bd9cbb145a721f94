"""Splits a YAML file into documents, and reports syntax errors."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from doctor.documents.source import SourceFile, refuse_slow_parse
from doctor.documents.syntax_errors import refuse_syntax
from doctor.documents.tree import Node
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.events import PARSE_ERRORS
from doctor.documents.yaml.outline import check_limits
from doctor.documents.yaml.parser import TAB, Parser

_DOCUMENT_START = re.compile(r"^(?:%.*\n(?:[ \t]*(?:#.*)?\r?\n){0,9}){0,9}---(?!\S)", re.M)
_CONTENT = re.compile(r"^\ufeff?+[ \t]*+[^#\s]", re.M)
_IS_RESOURCE = re.compile(r"^kind:", re.M)
_SIGNS = (
    *("openclaw.json", "plugins", "raw:", "{{", "{%"),
    *("HelmRelease", "helm:", "valuesObject", "valuesContent", "values.yaml"),
)
_BLANK = re.compile(r"\s*")
_LEADING_TAB = re.compile(r" *\t")
_CAUSES = {
    "mapping values are not allowed": "A ':' cannot stand here. Check the indentation and quotes.",
    "found character": "A value that starts with this character needs quotes.",
    "could not find expected ':'": "Expected a key and ':' here.",
    "expected <block end>": "This does not line up with the keys or items above it.",
    "expected ',' or": "Expected ',' or a closing bracket here.",
    "found unknown escape": "This escape is not valid. Write a backslash as \\\\.",
    "found unexpected": "This string is never closed.",
}


def parse_yaml(file: SourceFile, every: bool = False) -> Iterator[YamlDocument]:
    """The file's documents. Without `every`, resources with no sign of a config are skipped.

    Parsing is slow, and most of what a chart renders is such resources.
    """
    text = file.text
    preamble_end = match.start() if (match := _CONTENT.search(text)) else len(text)
    starts = (marker.start() for marker in _DOCUMENT_START.finditer(text))
    # Comments above the first `---` belong to the document below it.
    cuts = sorted({file.line_start(0), len(text), *(at for at in starts if at > preamble_end)})
    stretches = []
    for start, end in pairwise(cuts):
        is_resource = not every and _IS_RESOURCE.search(text, start, end)
        if is_resource and not any(text.find(word, start, end) >= 0 for word in _SIGNS):
            file.skipped.append((file.line_end(start), end - 1))
        else:
            stretches.append((start, end))
    refuse_slow_parse(file, sum(end - start for start, end in stretches), "YAML")
    check_limits(file, stretches)
    parser = Parser(file)
    for start, end in stretches:
        try:
            for document in parser.documents(start, end):
                _extend_over_comments(document, document.root)
                yield document
            continue
        except PARSE_ERRORS as error:
            at, cause = _diagnose(error, file, start, parser.done)
        # Out here, no traceback shows the library's error.
        refuse_syntax(file, at, (start, end), cause)


def _diagnose(error: Exception, file: SourceFile, start: int, done: int) -> tuple[int, str]:
    """The place and cause. The parser's own words may quote the file, secrets included."""
    if isinstance(error, ReaderError):
        at = start + error.position
        return at, "This is a control character. If the file is UTF-16, use UTF-8."
    problem, at = "", done
    if isinstance(error, MarkedYAMLError):
        problem = str(error.problem)
        began_earlier = problem.startswith(("could not find", "found unexpected"))
        mark = error.context_mark if began_earlier else error.problem_mark
        at = start + mark.index if mark else done
    if tab := _LEADING_TAB.match(file.text, file.line_start(at)):
        return tab.end() - 1, TAB
    known = (text for words, text in _CAUSES.items() if problem.startswith(words))
    return at, next(known, "This is not well-formed YAML.")


def parse_block(string: Node) -> list[YamlDocument]:
    """Parse the YAML in a literal block in place: indentation does not change its meaning."""
    file = string.document.file
    content = file.next_line_start(string.start), string.end
    check_limits(file, [content])
    try:
        documents = list(Parser(file).documents(*content))
    except PARSE_ERRORS:
        return []
    for document in documents:
        _extend_over_comments(document, document.root)
    return documents


def _extend_over_comments(document: YamlDocument, block: Node) -> None:
    """Extend each block over the comments that follow it and are indented under its key."""
    file, comments = document.file, document.comments
    if block not in document.blocks or not comments:
        return
    for member in document.written_members(block):
        _extend_over_comments(document, member)
        block.end = max(block.end, member.end)
    column = document.column(block) if block in document.heads else -1
    for index in range(bisect_left(comments, (block.end,)), len(comments)):
        comment = comments[index]
        if not _BLANK.fullmatch(file.text, block.end, comment.start):
            break
        depth = comment.start - file.line_start(comment.start) - column
        is_item = depth == 0 and block.kind == "array" and comment.text.lstrip("# ")[:2] == "- "
        if depth <= 0 and not is_item and file.starts_line(comment.start):
            break
        block.end = comment.end
