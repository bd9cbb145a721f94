"""From edits of the merged config to changes in the documents that own each key."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doctor.config.edits import Put, Remove, Rewrite, Stages
from doctor.config.includes import INCLUDE, include_target
from doctor.config.tree import KeyPath, Setting
from doctor.documents.changes import Change, Delete, Draft, Insert, Replace, Supersede
from doctor.documents.comments import Heir, carry_comments
from doctor.documents.tree import Node

Graft = Insert | Replace | Supersede


def place(root: Setting, stages: Stages) -> list[list[Change]]:
    removals = [edit for stage in stages for edit in stage if isinstance(edit, Remove)]
    grafts = _Grafts(root, removals)
    placed: list[list[Change]] = []
    for stage in stages:
        placed.append([])
        for edit in stage:
            if isinstance(edit, Put):
                placed[-1] += grafts.add(edit)
            elif isinstance(edit, Rewrite):
                placed[-1].append(_rewrite(edit))
            else:
                nodes = edit.setting.definitions
                placed[-1] += (Delete(node, []) for node in nodes if node not in grafts.superseded)

    heirs = {
        node: grafts.heir(removal.heir)
        for removal in removals
        for node in removal.setting.definitions
        if removal.heir
    }
    return carry_comments(placed, heirs)


def _rewrite(edit: Rewrite) -> Replace:
    is_item = isinstance(edit.setting.path[-1], int)
    node = edit.setting.definitions[-1] if is_item else edit.setting.bodies[-1]
    return Replace(node, [Draft.of(value) for value in edit.values])


class _Grafts:
    """New subtrees, each joined to the deepest object that already exists."""

    def __init__(self, root: Setting, removals: list[Remove]) -> None:
        self.root = root
        self.moving = next((removal.setting for removal in removals if removal.heir), None)
        self.drafts: dict[KeyPath, Heir] = {}
        self.superseded: set[Node] = set()

    def add(self, put: Put) -> Iterator[Graft]:
        depth = 1
        while depth < len(put.path) and self.root.at(put.path[:depth]).kind == "object":
            depth += 1
        top = put.path[:depth]
        if top not in self.drafts:
            new = Draft({})
            graft = self._graft(self.root.at(top), new, first=put.first and top == put.path)
            self.drafts[top] = Heir(graft.node, new)
            yield graft
        host, draft = self.drafts[top]
        for length in range(depth + 1, len(put.path) + 1):
            assert draft
            draft = draft.content.setdefault(put.path[length - 1], Draft({}))
            self.drafts[put.path[:length]] = Heir(host, draft)
        assert draft
        value = _draft(put.value, host)
        draft.content, draft.source = value.content, value.source
        if put.succeeds:
            draft.source = put.succeeds.definitions[-1]

    def heir(self, path: KeyPath) -> Heir:
        return self.drafts.get(path) or Heir(self.root.at(path).definitions[-1], None)

    def _graft(self, setting: Setting, draft: Draft, first: bool) -> Graft:
        parent = self.root.at(setting.path[:-1])
        # New text is laid out like what it replaces, or else like its surroundings.
        compact = (self.moving or parent).bodies[-1].is_one_line and bool(self.root.children)
        if setting:
            return Replace(setting.bodies[-1], [draft], compact)
        if self.moving and self.moving.path[:-1] == parent.path:
            self.superseded.add(self.moving.definitions[-1])
            return Supersede(self.moving.definitions[-1], setting.key, draft, compact)
        # One file is better than two, since it changes in one step.
        near = self.moving and self.moving.definitions[-1].document
        body = next((b for b in reversed(parent.bodies) if b.document is near), parent.bodies[-1])
        return Insert(body, setting.key, draft, compact, first)


def _draft(value: Any, host: Node) -> Draft:
    if not isinstance(value, Setting):
        return Draft.of(value)
    if value.kind == "array" and len(value.definitions) > 1:
        items = [_copy(item.definitions[-1], host) for item in value.items]
        return Draft(items, source=value.definitions[-1])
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
