"""Answers the plugin's JavaScript hook, which hands us the config that OpenClaw is about to save.

That config has its variables filled in. A reply therefore holds edits and the names of settings,
and never a value that came from it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from doctor.bundle.patch import Patch, patch
from doctor.bundle.widening import load_value, narrow
from doctor.config.environment import Environment
from doctor.config.includes import INCLUDE
from doctor.config.load import Config, ConfigFile, load_or_empty
from doctor.documents.problems import MAX_FILE_BYTES
from doctor.findings import CannotRun, Code, DoctorError, Finding, Location, Refusal, Severity
from doctor.migrate.engine import make_plan
from doctor.migrate.migration import Migration
from doctor.migrate.models.agent_runtime import restore_agent_runtimes
from doctor.migrate.releases import table
from doctor.migrate.supervisor.lists import rewrite_tool_policies
from doctor.migrate.supervisor.migration import SUPERVISOR
from doctor.report.envelope import finding_json
from doctor.report.terminal import printable

NOT_REPAIRED = Code("bundle.hook", Severity.WARNING, "The hook could not finish its work.")

PROTOCOL_VERSION = 1


def answer(request: BinaryIO, environment: Environment) -> dict[str, Any]:
    try:
        loaded, can_copy = _read(request, environment)
        edits, findings = _repair(loaded, _migrations(environment), can_copy)
    except DoctorError as error:
        edits, findings = [], [_not_made("No repair was made.", error.finding.message)]
    return {
        "edits": edits,
        "changes": [printable(f.message) for f in findings if f.severity is Severity.INFO],
        "findings": [
            # Lines and columns would point into a text that only we have seen.
            finding_json(replace(f, location=Location(path=f.location.path)))
            for f in findings
            if f.severity is not Severity.INFO
        ],
    }


def _migrations(environment: Environment) -> list[Migration]:
    """The migrations for the hook to run.

    OpenClaw has migrated in memory by now, so only the file shows what that lost or granted.
    """
    try:
        saved = load_or_empty(None, environment).configs[0]
    except DoctorError:
        return [SUPERVISOR._replace(steps=(rewrite_tool_policies, _unchecked)), *table.REPAIRS]
    return [
        # OpenClaw moves the entry and rewrites the plugin lists itself.
        SUPERVISOR._replace(steps=(rewrite_tool_policies, partial(narrow, saved))),
        Migration("dropped-runtimes", "2026.9.5", (partial(restore_agent_runtimes, saved),)),
        *table.REPAIRS,
    ]


def _repair(
    loaded: ConfigFile, migrations: list[Migration], can_copy: bool
) -> tuple[Patch, list[Finding]]:
    """Make every migration that can be made: one that is refused must not cost the others."""
    made: list[Migration] = []
    edits: Patch = []
    notes: Sequence[Finding] = ()
    refusals = []
    for migration in migrations:
        try:
            edits, notes = _plan(loaded, [*made, migration], can_copy)
        except Refusal as refusal:
            what = f"The migration {migration.id} was not made."
            refusals.append(_not_made(what, refusal.finding.message))
        else:
            made.append(migration)
    return edits, [*notes, *refusals]


def _plan(
    loaded: ConfigFile, migrations: list[Migration], can_copy: bool
) -> tuple[Patch, Sequence[Finding]]:
    revision, notes = make_plan(loaded, migrations)
    edits = patch(loaded.configs[0].root, revision.values[0])
    if not can_copy and any("copies" in edit for edit in edits):
        message = "The installed plugin is too old to move a value. Build and install it again."
        raise Refusal(NOT_REPAIRED.at(None, message))
    return edits, notes


def _not_made(what: str, cause: str) -> Finding:
    return NOT_REPAIRED.at(None, f"{what} {cause}", "Run 'codex-doctor --fix'.")


def _unchecked(_: Config) -> Iterator[Finding]:
    yield NOT_REPAIRED.at(
        None,
        "The config file could not be read, so what OpenClaw made of it was not checked for "
        "widened access.",
        hint="Run 'codex-doctor explain' to see what is in effect.",
    )


def _read(stream: BinaryIO, environment: Environment) -> tuple[ConfigFile, bool]:
    """The hook's config, and whether the hook can copy values."""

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
    return load_value(config, Environment({}, environment.cwd)), request.get("copies") is True
