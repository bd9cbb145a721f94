"""Turns edits of the merged config into changes in the documents that hold each key."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doctor.config.includes import INCLUDE, include_target
from doctor.config.tree import KeyPath, Setting
from doctor.documents.changes import Change, Delete, Draft, Insert, Replace, Supersede
from doctor.documents.comments import CommentTarget, carry_comments
from doctor.documents.tree import Node
from doctor.editing.edits import (
    Changed,
    Edit,
    Put,
    Remove,
    Replacements,
    Rewrite,
    Stages,
    canonical,
    first_missing,
    new_members,
    parts,
    plain,
    source_of,
)


def place(root: Setting, stages: Stages) -> list[list[Change]]:
    stages = _once_per_text(root, stages)
    edits = [edit for stage in stages for edit in stage]
    additions = _Additions(root, edits)
    added = [
        [c for put in stage if isinstance(put, Put) for c in additions.add(put)] for stage in stages
    ]
    for stage, changes in zip(stages, added, strict=True):
        for edit in stage:
            if isinstance(edit, Rewrite):
                changes.append(_rewrite(edit))
            elif isinstance(edit, Remove) and not additions.goes_with_parent(edit.setting):
                nodes = edit.setting.definitions
                changes += (Delete(node, []) for node in nodes if node not in additions.superseded)

    targets = {
        node: additions.member_at(edit.replaced_by)
        for edit in edits
        if isinstance(edit, Remove) and edit.replaced_by
        for node in edit.setting.definitions
    }
    return carry_comments(added, targets | additions.lists)


def _once_per_text(root: Setting, stages: Stages) -> Stages:
    """Drop repeated edits, which a file that is included in two places can get."""
    seen: set[tuple[Any, ...]] = set()

    def is_new(edit: Edit) -> bool:
        if isinstance(edit, Put):
            top = first_missing(root, edit.path)
            nodes, value = root.at(top[:-1]).bodies, [edit.path[len(top) - 1 :], plain(edit.value)]
        else:
            nodes = edit.setting.definitions
            value = list(edit.values) if isinstance(edit, Rewrite) else []
        key = type(edit), *nodes, canonical(value)
        is_first = key not in seen
        seen.add(key)
        return is_first

    return [list(filter(is_new, stage)) for stage in stages]


def _rewrite(edit: Rewrite) -> Replace:
    """Replace a scalar in its own file, or in its list if it becomes several items."""
    node = edit.setting.bodies[-1] if len(edit.values) == 1 else edit.setting.definitions[-1]
    return Replace(node, [Draft.of(value) for value in edit.values])


class _Additions:
    """Places new values, each in the deepest object that already exists."""

    def __init__(self, root: Setting, edits: list[Edit]) -> None:
        self.root = root
        self.pending = new_members(root, edits)
        self.keys = set(self.pending)
        self.replacements = Replacements(edits)
        self.removed = {edit.setting for edit in edits if isinstance(edit, Remove)}
        self.drafts: dict[KeyPath, CommentTarget] = {}
        self.superseded: set[Node] = set()
        # Each superseded list, whose loose comments stay among what its items become.
        self.lists: dict[Node, CommentTarget] = {}

    def add(self, put: Put) -> Iterator[Change]:
        top = first_missing(self.root, put.path)
        if top not in self.pending:
            return
        setting, value = self.root.at(top), self.pending.pop(top)
        parent, model = self.root.at(top[:-1]), self.replacements.near(top)
        # New text is laid out like what it replaces, or else like its surroundings.
        compact = (model or parent).bodies[-1].is_one_line and bool(self.root.children)
        if setting and setting not in self.removed:
            body = setting.bodies[-1]
            yield Replace(body, [self._draft(top, value, body)], compact)
        elif old := self._replaced_member(setting, value):
            yield from self._supersede(old, setting, value, compact)
        else:
            # One file is better than two, since it changes in one step.
            near = model and model.definitions[-1].document
            body = next((b for b in parent.bodies[::-1] if b.document is near), parent.bodies[-1])
            key: str | None = setting.key
            first = put.first and top == put.path
            if parent.kind == "array":
                body, key = next(b for b in parent.bodies[::-1] if b.children), None
            yield Insert(body, key, self._draft(top, value, body), compact, first)

    def goes_with_parent(self, setting: Setting) -> bool:
        above = (self.root.at(setting.path[:length]) for length in range(len(setting.path)))
        return not self.removed.isdisjoint(above)

    def member_at(self, path: KeyPath) -> CommentTarget:
        """The new or existing member at a path, or the copied value that holds it."""
        drafts = (self.drafts.get(path[:length]) for length in range(len(path), 0, -1))
        return next(filter(None, drafts), None) or CommentTarget(
            self.root.at(path).definitions[-1], None
        )

    def _replaced_member(self, setting: Setting, value: Any) -> Setting | None:
        """The removed member where the new one is written, if any."""
        if setting:
            return setting
        old = self.replacements.of(setting.path) if isinstance(setting.path[-1], str) else None
        if not old or old.path[:-1] != setting.path[:-1] or old.path in self.keys:
            return None
        # Comments that stayed here would seem to be about all of the new object's members.
        is_one_of_many = isinstance(value, dict) and len(value) > 1
        if is_one_of_many and any(source_of(part) is old for _, part in parts(value)):
            above, _, beside = old.definitions[-1].document.editor.comments_of(old.definitions[-1])
            return None if above or beside else old
        return old

    def _supersede(self, old: Setting, new: Setting, value: Any, compact: bool) -> Iterator[Change]:
        for node, share in _shares(old, value).items():
            self.superseded.add(node)
            is_included = len(old.bodies) == 1 and old.bodies[0].document is not node.document
            is_copied = any(part is old for _, part in parts(share))
            if old.kind == "array" and is_included and not is_copied:
                # The `$include` stays, and its file gets the new value.
                if old.key != new.key:
                    yield Supersede(node, new.key, _copy(node, node), compact)
                node, share = old.bodies[0], share.value if isinstance(share, Changed) else share
            draft = self._draft(new.path, share, node)
            if old.kind == "array":
                self.lists[node] = CommentTarget(node, draft)
            yield Supersede(node, new.key, draft, compact)

    def _draft(self, path: KeyPath, value: Any, host: Node) -> Draft:
        draft = _draft(value, host)
        self._register(path, host, draft)
        return draft

    def _register(self, path: KeyPath, host: Node, draft: Draft) -> None:
        self.drafts[path] = CommentTarget(host, draft)
        for index, (key, member) in enumerate(draft.members):
            self._register((*path, index if key is None else key), host, member)


def _shares(old: Setting, value: Any) -> dict[Node, Any]:
    """Each file's part of the new value, when a list from several files becomes an object."""
    last = old.definitions[-1]
    if old.kind != "array" or not isinstance(value, dict) or not value:
        return {last: value}
    shares: dict[Node, Any] = {}
    for key, member in value.items():
        source = source_of(member)
        parent = source.definitions[-1].parent if source else None
        holders = (node for node in old.definitions if node is parent)
        shares.setdefault(next(holders, last), {})[key] = member
    return shares


def _draft(value: Any, host: Node) -> Draft:
    if isinstance(value, Changed):
        return Draft(_draft(value.value, host).content, source=value.old.definitions[-1])
    if isinstance(value, dict):
        return Draft({key: _draft(member, host) for key, member in value.items()})
    if isinstance(value, list):
        return Draft([_draft(item, host) for item in value])
    if not isinstance(value, Setting):
        return Draft(value)
    if len(value.definitions) > 1 and value.kind != "scalar":
        # Several files add up to it, so no one text can be copied.
        return _draft(
            Changed(value, value.items if value.kind == "array" else value.children), host
        )
    return _copy(value.definitions[-1], host)


def _copy(node: Node, host: Node) -> Draft:
    folder = host.document.file.path.parent
    needs_rebasing = node.document.file.path.parent != folder
    if needs_rebasing and node.key == INCLUDE:
        paths = [_relative(entry, folder) for entry in node.children or [node]]
        return Draft(Draft.of(paths if node.kind == "array" else paths[0]).content, source=node)
    has_stale_paths = needs_rebasing and any(part.key == INCLUDE for part in node.walk())
    if not has_stale_paths and host.document.editor.can_copy(node, host):
        return Draft(node, source=node)
    if node.kind == "object":
        return Draft({child.key: _copy(child, host) for child in node.children}, source=node)
    if node.kind == "array":
        return Draft([_copy(child, host) for child in node.children], source=node)
    return Draft(node.scalar, source=node)


def _relative(directive: Node, folder: Path) -> Any:
    if not isinstance(directive.scalar, str) or Path(directive.scalar).is_absolute():
        return directive.value
    path = Path(os.path.relpath(include_target(directive), folder)).as_posix()
    return path if path.startswith("../") else f"./{path}"
