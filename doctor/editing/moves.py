"""Recognises the removed setting that a new value came from.

This is a guess by likeness. A wrong one misplaces a comment, and never changes a value.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

from doctor.config.tree import KeyPath, Setting
from doctor.documents.tree import Kind
from doctor.editing.edits import Changed, canonical, parts, source_of

# Of the settings that share a trait, so that a thousand `true` values take linear time.
_CANDIDATES = 16
_LIKE_ENOUGH = 2.0

_Trait = tuple[Any, ...]


def kind_of(value: Any) -> Kind:
    return "object" if isinstance(value, dict) else "array" if isinstance(value, list) else "scalar"


class Moves:
    def __init__(self, gone: Iterable[Setting]) -> None:
        self._by_trait: defaultdict[_Trait, dict[Setting, None]] = defaultdict(dict)
        self._traits: dict[Setting, set[_Trait]] = {}
        # The `id` of each list item that has become a member of that name.
        self.ids_as_keys: dict[Setting, None] = {}
        self._destinations: dict[Setting, KeyPath] = {}
        for setting in (part for each in gone for part in each.walk()):
            self._traits[setting] = set(_traits(setting.path, setting.written))
            for trait in self._traits[setting]:
                self._by_trait[trait][setting] = None

    def trace(self, path: KeyPath, value: Any, likely: Setting | None = None) -> Any:
        """The new value, with each part that was in the config tied to its old setting."""
        old = likely if likely in self._traits else self._most_like(path, value)
        is_whole = old and all(part in self._traits for part in old.walk())
        if old and is_whole and canonical(old.written) == canonical(value):
            self._claim(old.walk(), old, path)
            return old
        if old:
            self._claim([old], old, path)
            if _is_id_as_key(old, path, value) and old / "id" in self._traits:
                self.ids_as_keys[old / "id"] = None
                self._claim([old / "id"], old / "id", path)
        if isinstance(value, dict):
            value = {
                key: self.trace((*path, key), v, old and old / key) for key, v in value.items()
            }
        elif isinstance(value, list):
            value = [self.trace((*path, index), item) for index, item in enumerate(value)]
        return Changed(old, value) if old else value

    def destination(self, setting: Setting) -> KeyPath | None:
        """Where a removed setting went, or else the first thing in it."""
        return next(filter(None, map(self._destinations.get, setting.walk())), None)

    def is_self_contained(self, new: Changed) -> bool:
        """Whether nothing has moved into the value from elsewhere, or out of it."""
        moved = {each for each in new.old.walk() if each in self._destinations}
        sources = {source_of(part) for _, part in parts(new)} - {None}
        return sources == {each for each in moved if each not in self.ids_as_keys}

    def _claim(self, settings: Iterable[Setting], top: Setting, path: KeyPath) -> None:
        self._destinations[top] = path
        for setting in settings:
            for trait in self._traits.pop(setting):
                del self._by_trait[trait][setting]

    def _most_like(self, path: KeyPath, value: Any) -> Setting | None:
        traits = list(_traits(path, value))
        candidates = (
            each for trait in traits for each in islice(self._by_trait[trait], _CANDIDATES)
        )
        scores = {
            each: self._likeness(each, path, value, traits) for each in dict.fromkeys(candidates)
        }
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= _LIKE_ENOUGH else None

    def _likeness(self, old: Setting, path: KeyPath, value: Any, traits: list[_Trait]) -> float:
        if old.kind != kind_of(value):
            return 0
        shared = [trait[0] for trait in traits if trait in self._traits[old]]
        # `true` or an empty list is in many places, so being equal says less of it.
        is_telling = bool(value) and value is not True
        names = SequenceMatcher(None, old.key.lower()[:100], str(path[-1]).lower()[:100])
        return (
            (2.0 if is_telling else 1.2) * ("value" in shared)
            + 0.6 * ("name" in shared)
            + 2.0 * ("name" in shared and old.key != path[-1])
            + 3.0 * shared.count("member") / max(len(old.children), len(traits) - 3, 1)
            + 0.8 * ("parent" in shared)
            + 1.6 * names.ratio() * isinstance(path[-1], str)
            + 0.01 * len(set(old.path) & set(path))
        )


def _is_id_as_key(old: Setting, path: KeyPath, value: Any) -> bool:
    is_keyed = isinstance(path[-1], str) and isinstance(value, dict) and "id" not in value
    is_item = isinstance(old.path[-1], int)
    return is_item and is_keyed and _name(old.path, old.written) == _name(path, value)


def _name(path: KeyPath, value: Any) -> str | None:
    """A member's key, or a list item's id, which may become a key."""
    name = value.get("id") if isinstance(path[-1], int) and isinstance(value, dict) else path[-1]
    return name.lower() if isinstance(name, str) else None


def _traits(path: KeyPath, value: Any) -> Iterator[_Trait]:
    yield "value", canonical(value)
    yield "parent", path[:-1]
    if (name := _name(path, value)) is not None:
        yield "name", name
    if isinstance(value, dict):
        yield from (("member", key, canonical(member)) for key, member in value.items())
    elif isinstance(value, list):
        yield from (("member", canonical(item)) for item in value)
