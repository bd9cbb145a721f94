"""Chooses an output format."""

import sys
from enum import StrEnum
from typing import TextIO

from doctor.findings import DoctorError
from doctor.report.results import Reporter, Result, Tally


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"
    JUNIT = "junit"


def make_reporter(chosen: Format, stream: TextIO) -> Reporter:
    if chosen is Format.JSON:
        from doctor.report.envelope import JsonReporter

        return JsonReporter(stream)
    if chosen is Format.SARIF:
        from doctor.report.sarif import SarifReporter

        return SarifReporter(stream)
    if chosen is Format.GITHUB:
        from doctor.report.github import GithubReporter

        return GithubReporter(stream)
    if chosen is Format.JUNIT:
        from doctor.report.junit import JunitReporter

        return JunitReporter(stream)
    from doctor.report.text import TextReporter

    return TextReporter(stream)


def report_one(result: Result, chosen: Format) -> None:
    reporter, tally = make_reporter(chosen, sys.stdout), Tally()
    tally.add(result)
    reporter.add(result)
    reporter.finish(tally)


def report_failure(error: DoctorError, chosen: Format) -> None:
    """Say why a command stopped."""
    if chosen is Format.TEXT:
        from doctor.report.terminal import Terminal
        from doctor.report.text import write_finding

        write_finding(Terminal(sys.stderr), error.finding)
    else:
        report_one(Result("", [error.finding], error.exit_code, "not-checked"), chosen)
