"""A batch whose paths are changed files, as a hook or `git diff` lists them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from doctor.cli.batch import Batch, Input
from doctor.cli.usage import BAD_ARGUMENTS
from doctor.documents.source import STANDARD_INPUT
from doctor.findings import CannotRun, Location


def make_batch(
    paths: Sequence[Path] | None, profile: str | None, at: str | None, changed: bool
) -> Batch:
    return (ChangedBatch if changed else Batch)(paths, profile, at)


class ChangedBatch(Batch):
    def __init__(self, paths: Sequence[Path] | None, profile: str | None, at: str | None) -> None:
        super().__init__([Path()], profile, at)
        # No change may bear on a config, which is not the fault that an empty folder is.
        self.paths = []
        self.changed = paths or []
        for path in self.changed:
            is_inside = Path(os.path.realpath(path.parent)).is_relative_to(Path.cwd())
            if path == STANDARD_INPUT or os.path.isdir(path) or not is_inside:  # noqa: PTH112
                message = "--changed takes only files under the working directory."
                raise CannotRun(BAD_ARGUMENTS.at(Location(str(path)), message))

    def _inputs(self) -> Iterator[Input]:
        from doctor.config.affected import affected_configs

        for name in affected_configs(self.changed, self.environment, self.at):
            yield Input(name, found_in=Path())
