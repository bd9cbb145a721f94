"""Answering the plugin's JavaScript hook, which hands us the config that OpenClaw is about to save.

That config has its variables filled in. A reply therefore holds edits and the names of settings,
and never a value that came from it.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from doctor.bundle.widening import load_value, narrow
from doctor.config.edits import Edit, Remove, Rewrite
from doctor.config.environment import Environment
from doctor.config.includes import INCLUDE
from doctor.config.load import Config, load_or_empty
from doctor.documents.problems import MAX_FILE_BYTES
from doctor.findings import CannotRun, Code, DoctorError, Finding, Location, Severity
from doctor.migrate.lists import rewrite_tool_policies
from doctor.migrate.plan import ALL_REPAIRS, MIGRATION
from doctor.report.envelope import finding_json
from doctor.report.terminal import printable

NOT_REPAIRED = Code(
    "bundle.hook",
    Severity.WARNING,
    "The hook that OpenClaw's doctor calls could not do all of its work.",
)

PROTOCOL_VERSION = 1
# OpenClaw moves the entry and rewrites the plugin lists itself.
_RULES = (rewrite_tool_policies, *(rule for rule in ALL_REPAIRS if rule not in MIGRATION))


def answer(request: BinaryIO, environment: Environment) -> dict[str, Any]:
    try:
        outputs = list(_repairs(_read(request, environment), environment))
    except DoctorError as error:
        message = f"No repair was made. {error.finding.message}"
        outputs = [NOT_REPAIRED.at(None, message, "Run 'codex-doctor --fix'.")]
    findings = [each for each in outputs if isinstance(each, Finding)]
    edits = [each for each in outputs if isinstance(each, Remove | Rewrite)]
    # From the end backwards, so that an edit to a list does not move the items of the next.
    edits.sort(key=lambda edit: edit.setting.path, reverse=True)
    return {
        "edits": [
            {"path": edit.setting.path, "values": edit.values if isinstance(edit, Rewrite) else ()}
            for edit in edits
        ],
        "changes": [printable(f.message) for f in findings if f.severity is Severity.INFO],
        "findings": [
            # Lines and columns would point into a text that only we have seen.
            finding_json(replace(f, location=Location(path=f.location.path)))
            for f in findings
            if f.severity is not Severity.INFO
        ],
    }


def _repairs(config: Config, environment: Environment) -> Iterator[Edit | Finding]:
    for rule in _RULES:
        yield from rule(config)
    try:
        saved = load_or_empty(None, environment)
    except DoctorError:
        yield NOT_REPAIRED.at(
            None,
            "The config file could not be read, so what OpenClaw made of it was not checked for "
            "widened access.",
            hint="Run 'codex-doctor explain' to see what is in effect.",
        )
    else:
        yield from narrow(saved.configs[0], config)


def _read(stream: BinaryIO, environment: Environment) -> Config:
    def without_includes(node: dict[str, Any]) -> dict[str, Any]:
        # Edits must name what the hook holds, and it does not hold the included files.
        return {key: value for key, value in node.items() if key != INCLUDE}

    try:
        request = json.loads(stream.read(MAX_FILE_BYTES), object_hook=without_includes)
        version, config = request["version"], request["config"]
    except (ValueError, KeyError, TypeError, RecursionError):
        message = f"The request is not the hook's JSON, or is over {MAX_FILE_BYTES >> 20} MiB."
        raise CannotRun(NOT_REPAIRED.at(None, message)) from None
    if version != PROTOCOL_VERSION:
        message = "The plugin is newer than the codex-doctor that it runs. Upgrade the latter."
        raise CannotRun(NOT_REPAIRED.at(None, message))
    return load_value(config, Environment({}, environment.cwd)).configs[0]
