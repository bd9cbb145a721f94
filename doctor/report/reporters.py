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


def report_failure(finding: Finding, as_json: bool) -> None:
    """Say why a command stopped."""
    if as_json:
        result, tally = Result("", [finding], exit_code=1), Tally()
        reporter = make_reporter(Format.JSON, sys.stdout)
        tally.add(result)
        reporter.add(result)
        reporter.finish(tally)
    else:
        from doctor.report.terminal import Terminal
        from doctor.report.text import write_finding

        write_finding(Terminal(sys.stderr), finding)
