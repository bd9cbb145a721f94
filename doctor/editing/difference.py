"""Finds the edits that give a config a new value."""

from difflib import SequenceMatcher
from typing import Any

from doctor.config.tree import KeyPath, Setting
from doctor.editing.edits import Changed, Edit, Put, Remove, Rewrite, canonical, map_parts, plain
from doctor.editing.moves import Moves, kind_of


def difference(root: Setting, value: Any) -> list[Edit]:
    """The edits that reach a new value. What changed place is moved, so its comments follow."""
    found = _Difference()
    found.compare(root, value)
    moves = Moves(found.gone)
    held = {path: root.at(path[len(root.path) :]) for path in found.new}
    # A key that stays has the first claim to what it held.
    arrivals = sorted(found.new, key=lambda path: not held[path])
    values = {path: moves.trace(path, found.new[path], held[path]) for path in arrivals}
    inner: list[Edit] = []

    def copied(new: Any) -> Any:
        """Where a container moves and changes, copy it and edit the copy."""
        is_container = isinstance(new, Changed) and new.old.kind != "scalar"
        if is_container and moves.is_self_contained(new) and _can_become(new.old, plain(new)):
            inner.extend(difference(new.old, plain(new)))
            return new.old
        return map_parts(new, copied)

    edits: list[Edit] = [Put(path, copied(values[path])) for path in found.new]
    edits += [*found.rewrites, *(Remove(each, moves.destination(each)) for each in found.gone)]
    edits += (e for e in inner if not (isinstance(e, Remove) and e.setting in moves.ids_as_keys))
    return [*edits, *(Remove(id, id.path[:-1], is_redundant=True) for id in moves.ids_as_keys)]


class _Difference:
    def __init__(self) -> None:
        self.gone: list[Setting] = []
        self.new: dict[KeyPath, Any] = {}
        self.rewrites: list[Rewrite] = []

    def compare(self, setting: Setting, value: Any) -> None:
        if canonical(setting.written) == canonical(value):
            return
        if setting.kind == kind_of(value) == "scalar":
            self.rewrites.append(Rewrite(setting, (value,)))
        elif setting.kind == kind_of(value) == "object":
            self.gone += (member for member in setting.members if member.key not in value)
            for key, member in value.items():
                if setting / key:
                    self.compare(setting / key, member)
                else:
                    self.new[*setting.path, key] = member
        elif setting.kind == kind_of(value) and (pairs := _align(setting.items, value)):
            appended = value[sum(len(values) for _, values in pairs) :]
            for index, new in enumerate(appended, len(setting.items)):
                self.new[*setting.path, index] = new
            for item, values in pairs:
                if not values:
                    self.gone.append(item)
                elif len(values) == 1:
                    self.compare(item, values[0])
                else:
                    self.rewrites.append(Rewrite(item, tuple(values)))
        else:
            self.gone.append(setting)
            self.new[setting.path] = value


def _align(items: list[Setting], values: list[Any]) -> list[tuple[Setting, list[Any]]]:
    """What each item becomes. Values left over are appended. Empty if the list is written anew."""
    old, new = [_identity(item.written) for item in items], list(map(_identity, values))
    pairs = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        before, after = items[start:end], values[new_start:new_end]
        if len(before) == len(after) or not after:
            pairs += [(item, after[index : index + 1]) for index, item in enumerate(before)]
        elif len(before) == 1 and before[0].kind == "scalar":
            pairs.append((before[0], after))
        elif start < len(items) or not _can_follow(items, after):
            return []
    is_reordered = not _unpaired(pairs).isdisjoint(new)
    is_editable = all(_can_become(item, value) for item, each in pairs for value in each)
    return pairs if values and is_editable and not is_reordered else []


def _can_follow(items: list[Setting], values: list[Any]) -> bool:
    """Whether the values can be appended. A TOML array of tables can hold nothing else."""
    return any(item.kind != "object" for item in items) or {*map(kind_of, values)} == {"object"}


def _can_become(item: Setting, value: Any) -> bool:
    """Whether an item can be edited in its place. It has no key under which to be put anew."""
    if item.kind == kind_of(value) == "array" and item.written != value:
        return bool(_align(item.items, value))
    return item.kind == kind_of(value)


def _unpaired(pairs: list[tuple[Setting, list[Any]]]) -> set[str]:
    """The items that are replaced by others, and not edited."""
    return {
        _identity(item.written)
        for item, values in pairs
        if values and _identity(item.written) not in map(_identity, values)
    }


def _identity(item: Any) -> str:
    return canonical({"id": item["id"]} if isinstance(item, dict) and "id" in item else item)
