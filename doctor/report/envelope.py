"""Prints findings in the JSON envelope of `openclaw doctor --lint --json`."""

import json
from typing import Any, TextIO

from doctor.findings import Finding
from doctor.report.results import Result, Tally
from doctor.report.spool import JsonList


class JsonReporter:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.findings = JsonList()
        self.files = JsonList()

    def add(self, result: Result) -> None:
        for finding in result.findings:
            self.findings.append(finding_json(finding))
        if result.source:
            self.files.append(file_json(result))

    def finish(self, tally: Tally) -> None:
        head = {
            "schemaVersion": 1,
            "ok": tally.exit_code == 0,
            "checksRun": tally.checks_run,
            "checksSkipped": tally.checks_skipped,
        }
        self.stream.write(json.dumps(head, indent=2).removesuffix("\n}") + ',\n  "findings": ')
        self.findings.write_to(self.stream)
        self.stream.write(',\n  "files": ')
        self.files.write_to(self.stream)
        rest = json.dumps(tally.details, indent=2)
        self.stream.write(f",{rest[1:]}\n" if tally.details else "\n}\n")


def file_json(result: Result) -> dict[str, Any]:
    diff = {"diff": result.diff} if result.diff else {}
    head = {"source": result.source, "status": result.status, "coverage": result.coverage}
    return {**head, **result.details, **diff}


def finding_json(finding: Finding) -> dict[str, Any]:
    place = finding.location
    fields = {
        "checkId": finding.code.id,
        "severity": finding.severity,
        "message": finding.message,
        "path": place.path,
        "source": place.source,
        "line": place.line,
        "column": place.column,
        "fixHint": finding.hint,
        "reason": finding.reason,
    }
    return {name: value for name, value in fields.items() if value is not None}
