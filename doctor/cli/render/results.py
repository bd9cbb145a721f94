"""Prints the results of a batch of configs as they come."""

import os
import sys
from collections.abc import Iterator
from typing import TextIO

from doctor.cli.render.progress import FileCount, with_progress
from doctor.cli.streams import note_change
from doctor.operations.batch import Batch
from doctor.operations.selection import Selection
from doctor.report.reporters import Format, make_reporter
from doctor.report.results import Result
from doctor.system import is_posix


def print_results(
    batch: Batch,
    results: Iterator[Result],
    selection: Selection,
    chosen: Format,
    stream: TextIO | None = None,
) -> int:
    """Print each result, then the totals. Returns the exit code."""
    reporter, tally = make_reporter(chosen, stream or sys.stdout), selection.new_tally()
    count = FileCount()
    batch.on_progress, batch.cores = count.show, _usable_cores()
    batch.with_fixes = chosen is Format.SARIF
    for result in with_progress(results):
        if result.findings or result.summary or result.diff:
            count.hide()
        note_writes(result)
        if result.text is not None:
            sys.stdout.buffer.write(result.text.encode())
            sys.stdout.buffer.flush()
        tally.add(result)
        reporter.add(result)
    count.hide()
    reporter.finish(tally)
    return tally.exit_code


def _usable_cores() -> int:
    # Workers are forked, which Windows cannot do.
    if not is_posix():
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def note_writes(result: Result) -> None:
    if result.status == "written":
        for name in result.details["changed"]:
            note_change(f"{name} was written.")
