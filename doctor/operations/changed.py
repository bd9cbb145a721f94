"""Makes a batch of the configs that changed files affect, as a hook or `git diff` lists them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from doctor.documents.source import STANDARD_INPUT
from doctor.findings import CannotRun, Location
from doctor.operations.arguments import BAD_ARGUMENTS
from doctor.operations.batch import Batch, Input


def make_batch(
    paths: Sequence[Path] | None,
    profile: str | None,
    at: str | None,
    changed: bool,
    targets: Sequence[str] = (),
) -> Batch:
    return ChangedBatch(paths, profile, at, targets) if changed else Batch(paths, profile, at)


class ChangedBatch(Batch):
    def __init__(
        self,
        paths: Sequence[Path] | None,
        profile: str | None,
        at: str | None,
        targets: Sequence[str],
    ) -> None:
        super().__init__([Path()], profile, at)
        # No change may bear on a config, which is not the fault that an empty folder is.
        self.paths = []
        self.changed = paths or []
        # A new record bears on every config.
        self.checks_all = bool(
            {*map(os.path.realpath, targets)} & {*map(os.path.realpath, self.changed)}
        )
        for path in self.changed:
            is_inside = Path(os.path.realpath(path.parent)).is_relative_to(Path.cwd())
            if path == STANDARD_INPUT or os.path.isdir(path) or not is_inside:  # noqa: PTH112
                message = "--changed takes only files under the working directory."
                raise CannotRun(BAD_ARGUMENTS.at(Location(str(path)), message))

    def _inputs(self) -> Iterator[Input]:
        from doctor.config.search import search
        from doctor.operations.affected import affected_configs

        if self.checks_all:
            candidates, others = search(Path())
        else:
            candidates, others = affected_configs(self.changed, self.environment, self.at)
        yield from (Input(os.path.normpath(name), Path()) for name in candidates)
        yield from (Input(os.path.normpath(name), Path(), may_hold_config=False) for name in others)
