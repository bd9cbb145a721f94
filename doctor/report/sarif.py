"""Findings as a SARIF 2.1.0 log, within what GitHub code scanning accepts."""

import json
import os
from typing import Any, TextIO
from urllib.parse import quote

from doctor import __version__
from doctor.findings import Code, Finding, Location, Severity
from doctor.report.envelope import file_json
from doctor.report.places import PIPED, repository_path
from doctor.report.results import Result, Tally
from doctor.report.spool import JsonList
from doctor.report.terminal import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
# In a message, braces make placeholders (section 3.11.5) and brackets make links (3.11.6).
_ESCAPES = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]", "\\": r"\\"})


class SarifReporter:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.rule_indexes: dict[Code, int] = {}
        self.results = JsonList()
        self.files = JsonList()
        self.failures: list[dict[str, Any]] = []

    def add(self, result: Result) -> None:
        if result.source:
            self.files.append(file_json(result))
            for finding in result.findings:
                self.results.append(self._result(finding, result.source))
        else:
            self.failures += map(_notification, result.findings)

    def finish(self, tally: Tally) -> None:
        rules = [_rule(code) for code in self.rule_indexes]
        tool = {"driver": {"name": "codex-doctor", "version": __version__, "rules": rules}}
        invocation = {
            "executionSuccessful": tally.exit_code != 2 and not self.failures,
            "exitCode": tally.exit_code,
            "toolExecutionNotifications": self.failures,
        }
        self.stream.write(
            f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [{{\n'
            f'  "tool": {json.dumps(tool)},\n'
            f'  "invocations": [{json.dumps(invocation)}],\n'
            '  "columnKind": "unicodeCodePoints",\n'
            '  "results": '
        )
        self.results.write_to(self.stream)
        self.stream.write(',\n  "properties": {"files": ')
        self.files.write_to(self.stream)
        self.stream.write("}\n}]}\n")

    def _result(self, finding: Finding, source: str) -> dict[str, Any]:
        return {
            "ruleId": finding.code.id,
            "ruleIndex": self.rule_indexes.setdefault(finding.code, len(self.rule_indexes)),
            "level": _LEVELS[finding.severity],
            "message": _message(finding.message, finding.hint),
            "locations": [_location(finding.location, source)],
        }


def _notification(finding: Finding) -> dict[str, Any]:
    place = finding.location
    return {
        "descriptor": {"id": finding.code.id},
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message, finding.hint),
        "locations": [_location(place, place.source)] if place.source else [],
    }


def _rule(code: Code) -> dict[str, Any]:
    meaning = _message(code.meaning)
    return {
        "id": code.id,
        "shortDescription": meaning,
        "fullDescription": meaning,
        "help": meaning,
        "defaultConfiguration": {"level": _LEVELS[code.severity]},
    }


def _message(*sentences: str | None) -> dict[str, str]:
    return {"text": printable(" ".join(filter(None, sentences))).translate(_ESCAPES)}


def _location(place: Location, source: str) -> dict[str, Any]:
    """GitHub wants a file and a line even for a finding about the file as a whole."""
    region = {"startLine": place.line or 1, "startColumn": place.column or 1}
    physical = {"artifactLocation": {"uri": _uri(place.source or source)}, "region": region}
    logical = {"logicalLocations": [{"fullyQualifiedName": printable(place.path or "")}]}
    return {"physicalLocation": physical, **(logical if place.path else {})}


def _uri(source: str) -> str:
    if source == PIPED:
        return quote(source)
    path = repository_path(source)
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
