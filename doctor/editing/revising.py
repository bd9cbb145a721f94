"""Computes the new text of each edited file, and checks it before anything is written."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NoReturn

from doctor.config.load import ConfigFile
from doctor.documents.changes import Change, apply_splices
from doctor.documents.problems import NOT_EDITABLE
from doctor.documents.source import SourceFile
from doctor.documents.tree import Document
from doctor.editing.copies import rebind, split
from doctor.editing.edits import Stages, canonical, plain
from doctor.editing.origins import edited
from doctor.editing.placement import place
from doctor.editing.revision import Revision
from doctor.findings import CannotRun, Location, Refusal


def revise(loaded: ConfigFile, plans: Sequence[Stages]) -> Revision:
    """Make one plan for each of the file's configs, in memory."""
    if not any(map(any, plans)):
        return Revision.none(loaded)
    pairs = list(zip(loaded.configs, plans, strict=True))
    inner, outer = zip(*(split(config.root, stages) for config, stages in pairs), strict=True)
    if any(map(any, inner)):
        first = revise(loaded, inner)
        return first.then(list(map(rebind, (c.root for c in first.after.configs), outer)))

    placed = [place(config.root, stages) for config, stages in pairs]
    stages = [
        [change for part in stage for change in part]
        for stage in zip_longest(*placed, fillvalue=())
    ]
    steps = list(_steps(stages))
    try:
        after = loaded.reread(dict(steps))
    except CannotRun as error:
        _refuse(loaded, f"the result could not be read back ({error.finding.message})")

    values = [
        edited(config.root, [edit for stage in stages for edit in stage])
        for config, stages in pairs
    ]
    if canonical([config.root.written for config in after.configs]) != canonical(plain(values)):
        _refuse(loaded, "it would change other values too, as happens when text is used twice")
    touched = {source.path: source for source, _ in steps}
    if _comments(touched.values()) - _comments(s for s in after.sources if s.path in touched):
        _refuse(loaded, "a comment would be lost")
    return Revision(loaded, after, steps, values)


def _steps(stages: list[list[Change]]) -> Iterator[tuple[SourceFile, str]]:
    ordered: list[Change] = []
    for stage in stages:
        # Stay with the file in hand for as long as the order of the stages allows.
        current = _file_of(ordered[-1]) if ordered else None
        ordered += sorted(stage, key=lambda c: (_file_of(c) is not current, _file_of(c).name))
    so_far: dict[Document, list[Change]] = {}
    for file, run in groupby(ordered, key=_file_of):
        for change in run:
            so_far.setdefault(change.node.document, []).append(change)
        splices = (
            splice
            for document in file.documents
            if document in so_far
            for splice in document.editor.splices(so_far[document])
        )
        yield file, apply_splices(file.text, splices)


def _file_of(change: Change) -> SourceFile:
    return change.node.document.file


def _comments(sources: Iterable[SourceFile]) -> Counter[str]:
    """The words of all comments. Moving may indent a comment, or put two on one line."""
    documents = (document for source in sources for document in source.documents)
    return Counter(
        word for d in documents for comment in d.comments for word in comment.text.split()
    )


def _refuse(loaded: ConfigFile, cause: str) -> NoReturn:
    message = f"The edit was not made, because {cause}."
    raise Refusal(NOT_EDITABLE.at(Location(loaded.source.name), message, "Make it by hand."))
