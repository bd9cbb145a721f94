"""Reports a bad command line in the output format that it asked for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, takewhile

import typer

from doctor.findings import CannotRun
from doctor.operations.arguments import BAD_ARGUMENTS
from doctor.report.reporters import Format, report_failure


def chosen_format(arguments: Sequence[str]) -> Format:
    """The format on a command line: `--json` wins, and then the last `--format`."""
    options = list(takewhile(lambda word: word != "--", arguments))
    if "--json" in options:
        return Format.JSON
    name = ""
    for before, word in pairwise(["", *options]):
        if before == "--format" or word.startswith("--format="):
            name = word.removeprefix("--format=")
    return Format(name) if name in list(Format) else Format.TEXT


@contextmanager
def reporting_bad_usage(chosen: Format) -> Iterator[None]:
    """Report a bad command line in its chosen format. Typer then prints its own message."""
    try:
        yield
    except typer.TyperException as error:
        if chosen is not Format.TEXT:
            report_failure(CannotRun(BAD_ARGUMENTS.at(None, error.format_message())), chosen)
        raise
