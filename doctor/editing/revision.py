"""A file before and after its edits, with the texts to write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from doctor.config.load import ConfigFile
from doctor.config.tree import KeyPath
from doctor.documents.source import SourceFile
from doctor.editing.edits import Stages
from doctor.editing.origins import origin, through
from doctor.findings import Finding, Location, Refusal


@dataclass(frozen=True, eq=False, repr=False)
class Revision:
    before: ConfigFile
    after: ConfigFile
    # Whole texts to write, in order. One file can need more than one step.
    steps: Sequence[tuple[SourceFile, str]]
    # Each config's new value, made of the settings of `before`. See `origins`.
    values: Sequence[Any]

    @classmethod
    def none(cls, loaded: ConfigFile) -> "Revision":
        return cls(loaded, loaded, (), [config.root for config in loaded.configs])

    @property
    def changed(self) -> list[SourceFile]:
        return list(dict(self.steps))

    @property
    def diff(self) -> str:
        from doctor.documents.diff import unified_diff

        new = {source.path: source for source in self.after.sources}
        return "".join(unified_diff(old, new[old.path]) for old in self.changed)

    def then(self, plans: Sequence[Stages]) -> "Revision":
        """This revision followed by edits of its result, as one revision."""
        if not any(map(any, plans)):
            return self
        # A healthy config has no edits, and need not load the editors.
        from doctor.editing.revising import revise

        try:
            later = revise(self.after, plans)
        except Refusal as refusal:
            raise Refusal(*self.locate([refusal.finding])) from None
        if not (self.steps and later.steps):
            return later if later.steps else self
        originals = {source.path: source for source in self.before.sources}
        steps = [*self.steps, *((originals[source.path], text) for source, text in later.steps)]
        # A file that is no longer included is left as it was.
        in_use = {source.path for source in later.after.sources}
        steps = [step for step in steps if step[0].path in in_use]
        last_of_runs = [list(run)[-1] for _, run in groupby(steps, key=lambda step: step[0])]
        values = list(map(through, self.values, later.values))
        return Revision(self.before, later.after, last_of_runs, values)

    def locate(self, findings: Iterable[Finding]) -> list[Finding]:
        """Point findings about the result at the lines on disk that their settings came from."""
        return [replace(each, location=self._place_before(each.location)) for each in findings]

    def _place_before(self, place: Location) -> Location:
        found = self.steps and place.line and self._settings.get(place[:3])
        return origin(*found).location._replace(path=place.path) if found else place

    @cached_property
    def _settings(self) -> dict[tuple[Any, ...], tuple[Any, KeyPath]]:
        """Each setting of the result with its config's value, by file, line and column."""
        found = {}
        for config, value in zip(self.after.configs, self.values, strict=True):
            for setting in config.root.walk():
                for node in setting.definitions:
                    file, at = node.document.file, node.key_start
                    column = max(at - file.line_start(at), 0) + 1
                    found[file.name, file.line_number(at), column] = value, setting.path
        return found
