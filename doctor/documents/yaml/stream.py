"""The documents of a YAML file, and what to say when one is broken."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from doctor.documents.pasting import refuse_fence, refuse_no_break_space
from doctor.documents.problems import SYNTAX
from doctor.documents.source import SourceFile, refuse_slow_parse
from doctor.documents.templates import refuse_if_templated, refuse_merge_conflict
from doctor.documents.tree import Node
from doctor.documents.yaml.document import YamlDocument
from doctor.documents.yaml.parser import Parser, TooDeep
from doctor.findings import CannotRun

_DOCUMENT_START = re.compile(r"^(?:%.*\n(?:[ \t]*(?:#.*)?\r?\n){0,9}){0,9}---(?!\S)", re.M)
_CONTENT = re.compile(r"^\ufeff?+[ \t]*+[^#\s]", re.M)
_IS_RESOURCE = re.compile(r"^kind:", re.M)
_SIGNS = ("openclaw.json", "plugins", "raw:", "HelmRelease", "valuesObject", "{{", "{%")
_BLANK = re.compile(r"\s*")
# The parser's own words may quote the file, secrets included.
_CAUSES = {
    "mapping values are not allowed": "A ':' cannot stand here. Check the indentation and quotes.",
    "found character '\\t'": "A tab stands here, and YAML allows only spaces.",
    "found character": "A value that starts with this character needs quotes.",
    "could not find expected ':'": "Expected a key and ':' here.",
    "expected <block end>": "This does not line up with the keys or items above it.",
    "expected ',' or": "Expected ',' or a closing bracket here.",
    "found unknown escape": "This escape is not valid. Write a backslash as \\\\.",
    "found unexpected": "This string is never closed.",
}


def parse_yaml(file: SourceFile, every: bool = False) -> Iterator[YamlDocument]:
    """Unless `every` one is wanted, Kubernetes resources that show no config are passed over.

    Parsing is slow, and most of what a chart renders is such resources.
    """
    text = file.text
    preamble_end = match.start() if (match := _CONTENT.search(text)) else len(text)
    starts = (marker.start() for marker in _DOCUMENT_START.finditer(text))
    # Comments above the first `---` belong to the document below it.
    cuts = sorted({0, len(text), *(at for at in starts if at > preamble_end)})
    stretches = []
    for start, end in pairwise(cuts):
        is_resource = not every and _IS_RESOURCE.search(text, start, end)
        if is_resource and not any(text.find(word, start, end) >= 0 for word in _SIGNS):
            file.foreign.append((file.line_end(start), end - 1))
        else:
            stretches.append((start, end))
    refuse_slow_parse(file, sum(end - start for start, end in stretches), "YAML")
    parser = Parser(file)
    for start, end in stretches:
        try:
            for document in parser.documents(start, end):
                _take_in_comments(document, document.root)
                yield document
        except TooDeep as error:
            parser.refuse_depth(start + error.problem_mark.index)
        # It lets these through for an escape past Unicode and a version that it does not know.
        except (MarkedYAMLError, ReaderError, ValueError, OverflowError, AssertionError) as error:
            offset, cause = _diagnose(error)
            at = parser.done if offset is None else start + offset
            refuse_merge_conflict(file, start, end)
            refuse_if_templated(file, start, file.next_line_start(at))
            refuse_fence(file, at)
            refuse_no_break_space(file, at)
            raise CannotRun(SYNTAX.at(file.locate(at), cause)) from None


def _diagnose(error: Exception) -> tuple[int | None, str]:
    if isinstance(error, ReaderError):
        return error.position, "This is a control character. If the file is UTF-16, use UTF-8."
    cause = "This is not well-formed YAML."
    if not isinstance(error, MarkedYAMLError):
        return None, cause
    problem = str(error.problem)
    began_earlier = problem.startswith(("could not find", "found unexpected"))
    mark = error.context_mark if began_earlier else error.problem_mark
    known = (text for words, text in _CAUSES.items() if problem.startswith(words))
    return mark and mark.index, next(known, cause)


def _take_in_comments(document: YamlDocument, block: Node) -> None:
    """Extend each block over the comments that follow it and are indented under its key."""
    file, comments = document.file, document.comments
    if block not in document.blocks or not comments:
        return
    for member in document.written_members(block):
        _take_in_comments(document, member)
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
