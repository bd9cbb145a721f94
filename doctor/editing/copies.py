"""Separates the edits inside copied settings from the edits that copy them.

A value that both moves and changes is edited where it stands, and its text is then moved. That
keeps its layout, and whatever it takes from included files stays in them.
"""

from typing import Any

from doctor.config.tree import KeyPath, Setting
from doctor.editing.edits import Changed, Edit, Put, Stages, first_missing, map_parts, parts


def split(root: Setting, stages: Stages) -> tuple[Stages, Stages]:
    """The edits inside copied settings, and the others."""
    puts = [edit for stage in stages for edit in stage if isinstance(edit, Put)]
    copied = {
        part.path
        for put in puts
        for _, part in parts(put.value)
        if isinstance(part, Setting) and part.path not in _above(put.path)
    }

    def is_inside(edit: Edit) -> bool:
        path = first_missing(root, edit.path) if isinstance(edit, Put) else edit.setting.path
        return not copied.isdisjoint(_above(path))

    return (
        [[edit for edit in stage if is_inside(edit)] for stage in stages],
        [[edit for edit in stage if not is_inside(edit)] for stage in stages],
    )


def rebind(root: Setting, stages: Stages) -> Stages:
    """The same edits, for the settings at the same paths under another root."""

    def value(part: Any) -> Any:
        if isinstance(part, Setting):
            return root.at(part.path)
        if isinstance(part, Changed):
            return Changed(value(part.old), value(part.value))
        return map_parts(part, value)

    def edit(old: Edit) -> Edit:
        if isinstance(old, Put):
            return old._replace(value=value(old.value))
        return old._replace(setting=value(old.setting))

    return [list(map(edit, stage)) for stage in stages]


def _above(path: KeyPath) -> list[KeyPath]:
    return [path[:length] for length in range(len(path))]
