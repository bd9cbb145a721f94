"""Answering in the chosen format even when the command line cannot be understood."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, takewhile

import typer

from doctor.findings import CannotRun, Code, Severity
from doctor.report.reporters import Format, report_failure

BAD_ARGUMENTS = Code(
    "usage.arguments",
    Severity.ERROR,
    "The command line has an unknown command or option, or a value that its option does not take.",
)


def chosen_format(arguments: Sequence[str]) -> Format:
    """As in the commands themselves, `--json` wins, and then the last `--format`."""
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
    """Typer goes on to tell the person, on standard error."""
    try:
        yield
    except typer.TyperException as error:
        if chosen is not Format.TEXT:
            report_failure(CannotRun(BAD_ARGUMENTS.at(None, error.format_message())), chosen)
        raise
