"""Prints findings as JUnit XML. Each file is one test, so CI keeps its history."""

from collections import Counter
from io import StringIO
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

from doctor.findings import Severity
from doctor.report.results import Result, Tally
from doctor.report.spool import Spool
from doctor.report.terminal import printable
from doctor.report.text import TextReporter

_TOOL = "codex-doctor"


class JunitReporter:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.cases = Spool()
        self.outcomes: Counter[str] = Counter()

    def add(self, result: Result) -> None:
        outcome, details = _outcome(result), _details(result)
        self.outcomes[outcome] += 1
        # `printable` spells out every character that XML cannot hold.
        case = Element("testcase", name=printable(result.source) or _TOOL, classname=_TOOL)
        if outcome != "passed":
            SubElement(case, outcome, _cause(result)).text = details
        elif details:
            SubElement(case, "system-out").text = details
        # As ASCII with character references, it is right whatever the stream's encoding.
        self.cases.write(f"    {tostring(case).decode()}\n")

    def finish(self, tally: Tally) -> None:
        count = self.outcomes
        totals = f'tests="{count.total()}" failures="{count["failure"]}" errors="{count["error"]}"'
        self.stream.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            f'<testsuites name="{_TOOL}" {totals}>\n'
            f'  <testsuite name="{_TOOL}" {totals} skipped="{count["skipped"]}">\n'
        )
        self.cases.write_to(self.stream)
        self.stream.write("  </testsuite>\n</testsuites>\n")


def _outcome(result: Result) -> str:
    if result.exit_code:
        return "error" if result.exit_code == 2 else "failure"
    return "skipped" if result.status == "skipped" else "passed"


def _cause(result: Result) -> dict[str, str]:
    """The first of the gravest findings, under the file's verdict if there is one."""
    rank = list(Severity).index
    gravest = max(result.findings, key=lambda finding: rank(finding.severity), default=None)
    if gravest is None:
        return {"message": result.status}
    verdict = f"{result.status}: " if result.status in ("blocked", "repairable") else ""
    return {"type": gravest.code.id, "message": verdict + printable(gravest.message)}


def _details(result: Result) -> str:
    text = StringIO()
    reporter = TextReporter(text)
    reporter.terminal.colour = False
    reporter.add(result)
    # CI servers publish the file that a test's output names after this marker.
    return text.getvalue().replace("[[ATTACHMENT|", r"[[ATTACHMENT\x7c")
