"""Runs `validate` and `preflight` without loading Typer, when there is nothing for it to parse.

Typer is a fifth of such a run. A command line with any other option, or a mistake, goes to it.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from doctor.findings import DoctorError
from doctor.report.reporters import Format, report_failure

_INTERRUPTED = 130


class PlainCheck(NamedTuple):
    command: str
    paths: list[Path]
    targets: list[str]
    rehearse: bool
    format: Format


def parse_plain_check(arguments: Sequence[str]) -> PlainCheck | None:
    """Recognise paths, `--json` and preflight's `--target` and `--rehearse`, and nothing else."""
    words = iter(arguments)
    command = next(words, "")
    # On Windows, it is Typer that expands wildcards.
    if command not in ("validate", "preflight") or sys.platform == "win32":
        return None
    paths, targets, rehearse, chosen = [], [], False, Format.TEXT
    for word in words:
        if word == "--json":
            chosen = Format.JSON
        elif (command, word) == ("preflight", "--target"):
            targets.append(next(words, "-"))
        elif (command, word) == ("preflight", "--rehearse"):
            rehearse = True
        else:
            paths.append(word)
    if any(word.startswith("-") for word in (*paths, *targets)):
        return None
    return PlainCheck(command, list(map(Path, paths)), targets, rehearse, chosen)


def run_plain_check(check: PlainCheck) -> int:
    """Return the exit code."""
    try:
        return _run(check)
    except DoctorError as error:
        # Keeps the output so far ahead of the failure's message.
        sys.stdout.flush()
        report_failure(error, check.format)
        return error.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(check: PlainCheck) -> int:
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.results import print_results
    from doctor.operations.batch import Batch
    from doctor.operations.selection import Selection

    batch, selection = Batch(check.paths or None, None, None), Selection()
    if check.command == "validate":
        from doctor.operations.validate import validate

        results = validate(batch, selection)
    else:
        from doctor.operations.preflight import preflight
        from doctor.operations.targets import named_targets

        targets = named_targets(check.targets, check.rehearse, None, Progress)
        results = preflight(batch, selection, targets)
    return print_results(batch, results, selection, check.format)
