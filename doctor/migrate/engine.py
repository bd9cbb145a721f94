"""Runs migrations over a file, in memory.

Whatever a step yields, three rules hold: a value written at the destination wins, nothing is
dropped without a finding that names it, and the result grants no access that the file did not.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from doctor.config.load import Config, ConfigFile
from doctor.config.tree import KeyPath, Setting, dotted
from doctor.editing.edits import (
    Changed,
    Edit,
    Put,
    Remove,
    Stages,
    first_missing,
    parts,
    source_of,
)
from doctor.editing.revision import Revision
from doctor.findings import Finding, Refusal
from doctor.migrate import notes
from doctor.migrate.migration import Migration, NextStage, Outcome, Step
from doctor.migrate.supervisor.access import guard_access


class Plan(NamedTuple):
    revision: Revision
    # The report of the change. Its lines are those of the files before it.
    notes: Sequence[Finding]


def make_plan(loaded: ConfigFile, migrations: Iterable[Migration]) -> Plan:
    """Run each step on the result of the one before. Raises Refusal."""
    revision, found = Revision.none(loaded), list[Finding]()
    for migration in migrations:
        start = revision
        for step in migration.steps:
            revision, step_notes = _advance(revision, step)
            found += step_notes
        if revision.after is not start.after and not migration.access_reason:
            _refuse_widening(migration, start, revision.after)
    for before, after in zip(loaded.configs, revision.after.configs, strict=True):
        found += guard_access(before, after)
    unused = (file for path, file in loaded.includes.items() if path not in revision.after.includes)
    return Plan(revision, [*found, *map(notes.unused_include, unused)])


def _advance(revision: Revision, step: Step) -> Plan:
    try:
        results = [_run(step, config) for config in revision.after.configs]
    except Refusal as refusal:
        raise Refusal(*revision.locate([refusal.finding])) from None
    if not any(map(any, results)):
        return Plan(revision, ())
    found = revision.locate(note for _, step_notes in results for note in step_notes)
    return Plan(revision.then([stages for stages, _ in results]), found)


def _refuse_widening(migration: Migration, start: Revision, end: ConfigFile) -> None:
    from doctor.migrate.access import report_widening

    for before, after in zip(start.after.configs, end.configs, strict=True):
        found = report_widening(before.root, after.root.written, trust_renames=True)
        for wider in start.locate(found):
            message = f"The migration {migration.id} is not made: {wider.message}"
            raise Refusal(notes.WOULD_WIDEN.at(wider.location, message, "Make the change by hand."))


def _run(step: Step, config: Config) -> tuple[Stages, list[Finding]]:
    """One step's edits, in the order of writing, and its findings."""
    outcomes = list(step(config))
    if not outcomes:
        return [], []
    for outcome in outcomes:
        if isinstance(outcome, Finding) and outcome.code is notes.WOULD_WIDEN:
            raise Refusal(outcome)
    outcomes = list(_keep_destinations(config.root, outcomes))
    # In each stage values arrive before any leave, so that no crash loses one.
    stages: Stages = [[], []]
    for outcome in outcomes:
        if isinstance(outcome, NextStage):
            stages += [], []
        elif isinstance(outcome, Edit):
            stages[-2 if isinstance(outcome, Put) else -1].append(outcome)
    found = [outcome for outcome in outcomes if isinstance(outcome, Finding)]
    edits = [edit for stage in stages for edit in stage]
    return stages, [*found, *report_losses(edits, found, "nothing takes its place")]


def _keep_destinations(root: Setting, outcomes: list[Outcome]) -> Iterator[Outcome]:
    """Replace each put whose key is already set with a finding. Objects merge key by key."""
    removed = {each.setting for each in outcomes if isinstance(each, Remove)}
    named = {each.location.path for each in outcomes if isinstance(each, Finding)}
    arrived: set[KeyPath] = set()

    def keep(put: Put) -> Iterator[Outcome]:
        taken = root.at(first_missing(root, put.path))
        # Presence decides: an explicit false or null beats whatever would arrive.
        is_in_the_way = taken.path == put.path or taken.written is not None
        if put.path in arrived:
            # Of two values for one new key, the first wins.
            if (old := source_of(put.value)) and old.name not in named:
                yield notes.dropped(old, f"another value also moves to {dotted(put.path)}")
        elif not taken or taken in removed or not is_in_the_way:
            arrived.add(put.path)
            yield put
        elif taken.path != put.path:
            raise Refusal(notes.bad_destination(taken))
        elif taken.kind == "object" and (members := _members(put.value)) is not None:
            for key, member in members.items():
                yield from keep(Put((*put.path, key), member))
        elif (old := source_of(put.value)) and old.name not in named:
            yield notes.lost_to(old, taken)

    for outcome in outcomes:
        yield from keep(outcome) if isinstance(outcome, Put) else [outcome]


def _members(value: Any) -> dict[Any, Any] | None:
    """The members of a new value, if it is an object."""
    content = value.value if isinstance(value, Changed) else value
    if isinstance(content, Setting):
        return content.children if content.kind == "object" else None
    return content if isinstance(content, dict) else None


def report_losses(edits: list[Edit], found: list[Finding], reason: str) -> Iterator[Finding]:
    """Name each removed value that neither moves nor has a finding."""
    named = {finding.location.path for finding in found}
    new = [part for edit in edits if isinstance(edit, Put) for _, part in parts(edit.value)]
    copied = {part for part in new if isinstance(part, Setting)}
    copied |= {edit.setting for edit in edits if isinstance(edit, Remove) and edit.is_redundant}
    changed = {part.old for part in new if isinstance(part, Changed)}

    def is_kept(setting: Setting) -> bool:
        return setting in copied or setting in changed or setting.name in named

    def lost(setting: Setting) -> Iterator[Setting]:
        if setting in copied or setting.name in named:
            return
        if any(map(is_kept, setting.walk())):
            yield from (part for child in setting.children.values() for part in lost(child))
        elif any(part.kind == "scalar" for part in setting.walk()):
            yield setting

    for edit in edits:
        if isinstance(edit, Remove):
            yield from (notes.dropped(each, reason) for each in lost(edit.setting))
