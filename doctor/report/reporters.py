"""Choosing an output format."""

import sys
from enum import StrEnum
from typing import TextIO

from doctor.findings import Finding
from doctor.report.results import Reporter, Result, Tally


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def make_reporter(chosen: Format, stream: TextIO) -> Reporter:
    if chosen is Format.JSON:
        from doctor.report.envelope import JsonReporter

        return JsonReporter(stream)
    from doctor.report.text import TextReporter

    return TextReporter(stream)


def report_one(result: Result, chosen: Format) -> None:
    reporter, tally = make_reporter(chosen, sys.stdout), Tally()
    tally.add(result)
    reporter.add(result)
    reporter.finish(tally)


def report_failure(finding: Finding, as_json: bool) -> None:
    """Say why a command stopped."""
    if as_json:
        report_one(Result("", [finding], exit_code=1), Format.JSON)
    else:
        from doctor.report.terminal import Terminal
        from doctor.report.text import write_finding

        write_finding(Terminal(sys.stderr), finding)
