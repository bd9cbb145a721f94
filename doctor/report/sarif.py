"""Prints findings as a SARIF 2.1.0 log, within what GitHub code scanning accepts."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO
from urllib.parse import quote

from doctor import __version__
from doctor.findings import Code, Finding, Location, Severity
from doctor.report.envelope import file_json
from doctor.report.places import PIPED, repository_path
from doctor.report.results import Fix, Result, Tally
from doctor.report.spool import JsonList
from doctor.report.terminal import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_REGION = ("startLine", "startColumn", "endLine", "endColumn")
# Each result carries the config's whole repair, so a log would grow with the square of them.
_MAX_FIXES = 50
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
            for entry in self._results(result):
                self.results.append(entry)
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

    def _results(self, result: Result) -> Iterator[dict[str, Any]]:
        seen: Counter[str] = Counter()
        fixable = [each for each in result.findings if result.fix and each in result.fix.findings]
        fixed = set(fixable[:_MAX_FIXES])
        for finding in result.findings:
            entry = self._result(finding, result.source)
            # No line and no message, so that edits elsewhere and new wording leave it as it is.
            place = finding.location
            files = _uri(result.source), _uri(place.source or result.source)
            identity = json.dumps([finding.code.id, *files, place.path])
            seen[identity] += 1
            digest = hashlib.sha256(identity.encode()).hexdigest()[:32]
            entry["partialFingerprints"] = {"setting/v1": f"{digest}:{seen[identity]}"}
            if result.fix and finding in fixed:
                entry["fixes"] = [_fix(result.fix)]
            yield entry

    def _result(self, finding: Finding, source: str) -> dict[str, Any]:
        return {
            "ruleId": finding.code.id,
            "ruleIndex": self.rule_indexes.setdefault(finding.code, len(self.rule_indexes)),
            "level": _LEVELS[finding.severity],
            "message": _message(finding.message, finding.hint),
            "locations": [_location(finding.location, source)],
        }


def _fix(fix: Fix) -> dict[str, Any]:
    by_file: dict[str, list[dict[str, Any]]] = {}
    for source, start, end, text in fix.replacements:
        region = dict(zip(_REGION, (*start, *end), strict=True))
        replacement = {"deletedRegion": region, "insertedContent": {"text": text}}
        by_file.setdefault(source, []).append(replacement)
    return {
        "description": {"text": "Make every repair of this config."},
        "artifactChanges": [
            {"artifactLocation": {"uri": _uri(source)}, "replacements": replacements}
            for source, replacements in by_file.items()
        ],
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
    """A finding's place, with the file and line that GitHub wants even for a whole file."""
    region = {"startLine": place.line or 1, "startColumn": place.column or 1}
    physical = {"artifactLocation": {"uri": _uri(place.source or source)}, "region": region}
    logical = {"logicalLocations": [{"fullyQualifiedName": printable(place.path or "")}]}
    return {"physicalLocation": physical, **(logical if place.path else {})}


def _uri(source: str) -> str:
    if source == PIPED:
        return quote(source)
    path = repository_path(source)
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
