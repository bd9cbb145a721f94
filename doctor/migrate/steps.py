"""The steps that a migration lists as data: rename, move or remove a key, and map a value.

`rejected=False` marks an old form that OpenClaw's validation still passes, and so is a warning.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from doctor.config.load import Config
from doctor.config.plugins import plugin_id
from doctor.config.tree import KeyPath, Setting, dotted
from doctor.editing import edits
from doctor.findings import Finding
from doctor.migrate import notes
from doctor.migrate.migration import Outcome, Outdated
from doctor.migrate.patterns import matches


class Rename(NamedTuple):
    """Give a key another name, in the same object.

    If the new key is set, its value wins. Two objects are merged key by key, unless `if_taken` is
    "drop". With "join", the items of an old list go before those of a new one that has any.
    """

    pattern: str
    to: str
    rejected: bool = True
    if_taken: Literal["merge", "drop", "join"] = "merge"

    def __call__(self, config: Config) -> Iterator[Outcome]:
        for old in matches(config, self.pattern):
            new = config.root.at((*old.path[:-1], self.to))
            yield from announce_move(old, new.path, self.rejected)
            yield edits.Remove(old, replaced_by=new.path)
            if self.if_taken == "drop" and new:
                yield notes.lost_to(old, new)
            elif self.if_taken == "join" and old.items and new.items:
                yield from _join(old, new)
            else:
                yield edits.Put(new.path, old)


class Move(NamedTuple):
    """Move a key within each object that `within` matches. An object left empty goes too."""

    within: str
    old: str
    to: str
    rejected: bool = True

    def __call__(self, config: Config) -> Iterator[Outcome]:
        keys = tuple(self.old.split("."))
        for scope in matches(config, self.within):
            if old := scope.at(keys):
                path = (*scope.path, *self.to.split("."))
                yield from announce_move(old, path, self.rejected)
                yield edits.Put(path, old)
                yield edits.Remove(_left_empty(config.root, old, path), replaced_by=path)


class Remove(NamedTuple):
    """Remove a key that has no successor. `reason` is a sentence for the user."""

    pattern: str
    reason: str
    # The user may miss what it did, so the removal is a warning.
    warn: bool = False

    def __call__(self, config: Config) -> Iterator[Outcome]:
        for old in matches(config, self.pattern):
            yield Outdated(
                notes.retired_key(old, f"{old.name} is retired. {self.reason}", "Remove")
            )
            yield edits.Remove(old)
            yield notes.REPAIRED.at(old.location, f"{old.name} is removed. {self.reason}")
            if self.warn:
                yield notes.DROPPED.at(old.location, f"{old.name} is dropped. {self.reason}")


class MapValue(NamedTuple):
    """Replace retired strings. An item that its list would then hold twice is removed."""

    pattern: str
    values: Mapping[str, str | bool]
    rejected: bool = True
    # Compare as OpenClaw compares ids: trimmed, and in lower case.
    is_id: bool = False
    # A check elsewhere tells `validate` of it, in better words.
    has_own_check: bool = False
    # For each old value whose successor allows more, a sentence for the user.
    warnings: Mapping[str, str] = {}

    def __call__(self, config: Config) -> Iterator[Outcome]:
        retired = {
            setting: self.values[old]
            for setting in matches(config, self.pattern)
            if isinstance(old := self._compared(setting.value), str) and old in self.values
        }
        if not retired:
            return
        for setting, new in retired.items():
            if not self.has_own_check:
                yield Outdated(self._finding(setting, edits.canonical(new)))
        # A value that comes from a variable is not the file's to repair.
        written = {setting: new for setting, new in retired.items() if setting.substituted is None}
        yield from rewrite_values(config, written)
        for setting, new in written.items():
            message = f"{setting.name} had a retired value, and is now {edits.canonical(new)}."
            yield notes.REPAIRED.at(setting.location, message)
            if warning := self.warnings.get(self._compared(setting.value)):
                yield notes.LOOSENED.at(setting.location, f"{setting.name} is looser. {warning}")

    def _compared(self, value: Any) -> Any:
        return plugin_id(value) if self.is_id else value

    def _finding(self, setting: Setting, new: str) -> Finding:
        if setting.substituted is not None:
            message = f"{setting.name} gets a retired value from its variable."
            return notes.RETIRED_VALUE.at(setting.location, message, f"Set the variable to {new}.")
        code = notes.RETIRED_VALUE if self.rejected else notes.OUTDATED
        message = f'{setting.name} "{self._compared(setting.value)}" is retired.'
        return code.at(setting.location, message, f"Write {new}, {notes.OR_FIX}")


class Become(NamedTuple):
    """Make the config equal a given value, changing no more of the text than that takes."""

    value: Any

    def __call__(self, config: Config) -> list[edits.Edit]:
        from doctor.editing.difference import difference

        return difference(config.root, self.value)


def announce_move(old: Setting, path: KeyPath, rejected: bool) -> Iterator[Outcome]:
    """The findings for a key that moves: one for `validate`, and one for the report."""
    message = f"{old.name} is now {dotted(path)}."
    if rejected:
        yield Outdated(notes.retired_key(old, message, "Move"))
    else:
        yield Outdated(notes.OUTDATED.at(old.location, message, f"Move it, {notes.OR_FIX}"))
    # Under the new path, so that the engine still names any part of `old` that does not arrive.
    yield notes.REPAIRED.at(old.location._replace(path=dotted(path)), message)


def rewrite_values(config: Config, new_values: Mapping[Setting, Any]) -> Iterator[edits.Edit]:
    """Change scalars. Where a list would then hold a new value twice, the first one stays."""
    arriving = set(map(edits.canonical, new_values.values()))
    repeats = {}
    for parent in dict.fromkeys(config.root.at(setting.path[:-1]) for setting in new_values):
        first: dict[str, Setting] = {}
        for item in parent.items:
            text = edits.canonical(new_values.get(item, item.written))
            if text in arriving and first.setdefault(text, item) is not item:
                repeats[item] = first[text]
    yield from (edits.Remove(item, kept.path, is_redundant=True) for item, kept in repeats.items())
    yield from (edits.Rewrite(old, (new,)) for old, new in new_values.items() if old not in repeats)


def _join(old: Setting, new: Setting) -> Iterator[edits.Edit]:
    earlier = {edits.canonical(item.written) for item in old.items}
    later = [item for item in new.items if edits.canonical(item.written) not in earlier]
    yield edits.Put(new.path, edits.Changed(new, [*old.items, *later]))
    yield edits.Remove(new, replaced_by=new.path, is_redundant=True)


def _left_empty(root: Setting, old: Setting, destination: KeyPath) -> Setting:
    """The outermost setting that holds nothing but `old`, and is not above the destination."""
    while True:
        parent = root.at(old.path[:-1])
        if len(parent.children) > 1 or destination[: len(parent.path)] == parent.path:
            return old
        old = parent
