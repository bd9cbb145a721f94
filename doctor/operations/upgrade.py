"""Writes our repairs and those that OpenClaw's own doctor made on a copy, as one change."""

from collections.abc import Iterator, Sequence

from doctor.operations.batch import Batch
from doctor.operations.migrate import Rewriter
from doctor.operations.selection import Selection
from doctor.report.results import Result
from doctor.targets.target import Target
from doctor.targets.upgrading import Upgrade


def upgrade(
    batch: Batch,
    selection: Selection,
    targets: Sequence[Target],
    *,
    allow_wider: bool = False,
    dry_run: bool = False,
    in_place: bool = False,
) -> Iterator[Result]:
    rewriter = Rewriter(batch, selection, Upgrade(targets, allow_wider), dry_run, in_place)
    return batch.results(rewriter.rewrite, selection)
