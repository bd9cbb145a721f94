"""Moves the comments of removed members.

A comment follows its own value if that moves, and otherwise goes to the member that takes the
place. If it can do neither, as when the destination is strict JSON, it stays where it was. That of
a list item goes above the list instead, since it would read as being about the next item.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doctor.documents.changes import Annotate, Change, Delete, Draft, Insert, Supersede, drafts_of
from doctor.documents.rendering import fits_one_line
from doctor.documents.tree import Comment, Document, Node

_ENDS_AN_ENTRY = re.compile(r"(?:^\W*|[\s{])\},?\s*(?:\*/)?$")


class CommentTarget(NamedTuple):
    """Where a removed member's comments go: to a member, or to a draft written into `node`."""

    node: Node
    draft: Draft | None


def carry_comments(
    stages: list[list[Change]], targets: Mapping[Node, CommentTarget]
) -> list[list[Change]]:
    """Fill in the comments of drafts and deletions, and add the annotations that are needed."""
    changes = [change for stage in stages for change in stage]
    carried: set[tuple[Document, Comment]] = set()
    for change in changes:
        for top in drafts_of(change):
            for draft in top.walk():
                carried |= _take_own_comments(draft, change.node)
                if isinstance(change, Supersede) and draft.source is change.node:
                    _leave_in_place(draft, change.node)

    annotations: list[Change] = []
    losses = Counter(change.node.parent for change in changes if isinstance(change, Delete))
    for change in changes:
        if not isinstance(change, Delete | Supersede):
            continue
        node = change.node
        above, within, beside = node.document.editor.comments_of(node)
        leaving = within
        if isinstance(change, Delete):
            count = _commented_out(above) if node in targets else 0
            change.kept.extend(c for c in above[:count] if (node.document, c) not in carried)
            leaving = [*above[count:], *within, *beside]
        orphans = [comment for comment in leaving if (node.document, comment) not in carried]
        target = targets.get(node)
        if orphans and target and target.node.document.editor.can_comment(node.document):
            annotations += _hand_over(orphans, node, target)
        elif orphans and node.parent and _has_staying_items(node.parent, losses):
            annotations.append(Annotate(node.parent, orphans))
        elif isinstance(change, Delete):
            change.kept.extend(orphans)

    for change in changes:
        # These are written within an existing line, which has no room for comments.
        if not isinstance(change, Insert):
            for draft in (draft for draft in drafts_of(change) if draft.comments):
                annotations.append(Annotate(change.node, draft.comments))
                draft.above, draft.beside, draft.below = [], [], []

    # Annotations go in with the new text, so that no step leaves a comment in neither file.
    growing = (n for n, stage in enumerate(stages) if any(isinstance(c, Insert) for c in stage))
    at = next(growing, 0)
    return [annotations + stage if n == at else stage for n, stage in enumerate(stages)]


def _has_staying_items(container: Node, losses: Counter[Node | None]) -> bool:
    return container.kind == "array" and losses[container] < len(container.children)


def _leave_in_place(draft: Draft, node: Node) -> None:
    """Take from the draft the comments around the old member, since those stay in the text."""
    within = node.document.editor.comments_of(node).within
    draft.above = [comment for comment in draft.above if comment in within]
    draft.beside, draft.below = [], []


def _commented_out(above: Sequence[Comment]) -> int:
    """How many of the comments above an entry are other entries, switched off."""
    return max((n for n, c in enumerate(above, 1) if _ENDS_AN_ENTRY.search(c.text)), default=0)


def _take_own_comments(draft: Draft, host: Node) -> set[tuple[Document, Comment]]:
    source = draft.source
    if source is None or not host.document.editor.can_comment(source.document, host):
        return set()
    above, within, beside = source.document.editor.comments_of(source)
    draft.above = [*above, *(comment for comment in within if comment.start < source.start)]
    # Nothing can follow a comment that runs to the end of its line.
    count = next((n for n, c in enumerate(beside, 1) if not c.text.startswith("/*")), len(beside))
    draft.beside, draft.below = list(beside[:count]), list(beside[count:])
    copied = within if isinstance(draft.content, Node) else ()
    return {(source.document, comment) for comment in (*draft.comments, *copied)}


def _hand_over(orphans: list[Comment], leaving: Node, target: CommentTarget) -> list[Change]:
    host, draft = target
    if draft is None or not host.document.editor.can_comment(leaving.document, host):
        return [Annotate(host, orphans)]

    # What stood among or after the moved values, such as a setting commented out, still does.
    moved = [
        (member.source.start, member)
        for _, member in draft.members
        if member.source and (member.source.parent is not leaving or leaving.kind == "array")
        if member.source.document is leaving.document
        if leaving.start < member.source.start < leaving.end
    ]
    leading: list[Comment] = []
    for comment in orphans:
        earlier = [member for start, member in moved if start < comment.start < leaving.end]
        (earlier[-1].below if earlier else leading).append(comment)

    is_in_one_line = host.is_one_line and host is not leaving and fits_one_line([(None, draft)])
    if host.kind == "scalar" or is_in_one_line:
        return [Annotate(host, leading)] if leading else []
    draft.above += leading
    return []
