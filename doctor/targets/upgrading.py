"""A release's own doctor as a step of the migration engine, after our migrations."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from doctor.config.load import Config, ConfigFile
from doctor.config.plugins import LEGACY
from doctor.config.tree import KeyPath, dotted
from doctor.findings import Finding, Location
from doctor.migrate.access import WIDER, report_changes, report_widening
from doctor.migrate.engine import Plan, make_plan, report_losses
from doctor.migrate.migration import Migration, Outcome
from doctor.migrate.notes import REPAIRED
from doctor.migrate.releases.table import all_migrations
from doctor.migrate.steps import Become
from doctor.targets.judge import judge
from doctor.targets.problems import REFUSED, STATE_VALUE, TYPO
from doctor.targets.record import Record
from doctor.targets.rehearsal import Rehearser
from doctor.targets.release import version_key
from doctor.targets.repairs import Repairs
from doctor.targets.target import Target, near_match
from doctor.targets.values import at, leaves, object_at

_FLAG = "--allow-wider-access"
# A copy beside the config would include the files that are upgraded already.
_STATE_ADVICE = (
    "To keep it, stop the Gateway, copy the config and its includes from before the upgrade into "
    "a folder old, and run 'OPENCLAW_CONFIG_PATH=old/openclaw.json openclaw doctor --fix'."
)


class Upgrade(Repairs):
    def __init__(self, targets: Sequence[Target], allow_wider: bool) -> None:
        super().__init__(all_migrations(), targets[-1])
        self._rehearsers = [target.rehearser for target in targets if target.rehearser]
        self._allow_wider = allow_wider
        self._options = [word for target in targets for word in ("--target", target.name)]
        self._options += [_FLAG] * allow_wider

    def command(self, file: str) -> str:
        return shlex.join(["codex-doctor", "upgrade", file, *self._options])

    def migrations(self, loaded: ConfigFile) -> list[Migration]:
        """Ours come first, but for any that writes what an older release does not know yet."""
        waiting, ordered = list(self._migrations), []
        for rehearser in self._rehearsers:
            record = rehearser.record
            early = [each for each in waiting if not _is_too_new(each, loaded, record)]
            waiting = [each for each in waiting if each not in early]
            step, reason = _RehearsedDoctor(rehearser), f"A wider change needs {_FLAG}."
            ordered += [*early, Migration("openclaw-doctor", record.version, (step,), reason)]
        return ordered

    def plan(self, loaded: ConfigFile) -> Plan:
        revision, notes = super().plan(loaded)
        wider = {note.location[:3] for note in notes if note.code == WIDER}
        changes = [
            finding
            for before, after in zip(loaded.configs, revision.after.configs, strict=True)
            for finding in report_changes(before.root, after.root.written)
            if finding.location[:3] not in wider
            # The supervisor's move has a guard and a report of its own.
            if not {LEGACY, "supervision"} & set(str(finding.location.path).lower().split("."))
        ]
        return Plan(revision, [*notes, *changes])

    def objection(self, plan: Plan) -> Finding | None:
        codes = {note.code for note in plan.notes}
        hint = "Correct the settings named above. Then upgrade again."
        if not all(map(self.target.accepts, plan.revision.after.configs)):
            cause = f"OpenClaw {self.target.version} rejects the config, even after its own doctor"
            hint += " If they were valid long ago, name an older --target before this one."
        elif TYPO in codes:
            cause = "OpenClaw's doctor would delete what looks like a typo"
        elif WIDER in codes and not self._allow_wider:
            cause = "OpenClaw's doctor makes a change that may grant more access"
            hint = "Read the changes to access; --show-secrets unmasks the diff."
            hint += f" To accept them, pass {_FLAG}."
        else:
            return None
        place = Location(plan.revision.before.source.name)
        return REFUSED.at(place, f"The upgrade cannot be written: {cause}.", hint)


def _is_too_new(migration: Migration, loaded: ConfigFile, record: Record) -> bool:
    if version_key(migration.release) <= version_key(record.version):
        return False
    after = make_plan(loaded, [migration]).revision.after
    was, now = (
        {each.path for config in file.configs for each in judge(config.root.value, record)}
        for file in (loaded, after)
    )
    # With nothing to do yet, it may have work once the older doctor has run.
    return after is loaded or not now <= was


@dataclass(frozen=True)
class _RehearsedDoctor:
    rehearser: Rehearser

    def __call__(self, config: Config) -> Iterator[Outcome]:
        value, stored = self.rehearser.doctor(config.root.written, config.environment.variables)
        edits, found = Become(value)(config), list(self._findings(config, value, stored))
        yield from (*edits, *found)
        # Its successor may have another name and value, so we cannot tell whether there is one.
        yield from report_losses(edits, found, "OpenClaw's doctor removes or replaces it")

    def _findings(self, config: Config, value: Any, stored: list[KeyPath]) -> Iterator[Finding]:
        yield from report_widening(config.root, value)
        yield from self._typos(config, value)
        for stamp in (config.root / "meta").members:
            if stamp.key not in object_at(value, "meta"):
                yield REPAIRED.at(stamp.location, f"{stamp.name} is removed: OpenClaw tracks it.")
        for setting in (config.root.at(path) for path in stored if path[0] != "meta"):
            message = f"{setting.name} leaves the config: OpenClaw keeps it in its state database."
            yield STATE_VALUE.at(setting.location, message, _STATE_ADVICE)

    def _typos(self, config: Config, value: Any) -> Iterator[Finding]:
        """Doctor deletes any key that it does not know, a misspelt deny list included."""
        before = dict(leaves(config.root.written))
        arrived = [(path[-1], each) for path, each in leaves(value) if path not in before]
        for violation in judge(config.root.written, self.rehearser.record):
            setting = config.root.at(violation.path)
            guess = near_match(setting, violation) if violation.is_unknown_key else None
            if not guess or abs(len(guess) - len(setting.key)) > 1:
                continue
            meant = (*violation.path[:-1], guess)
            is_kept = at(value, *violation.path) is not None or all(
                at(value, *meant, *path[1:]) == each or _has_moved(path[-1], each, arrived)
                for path, each in leaves(setting.written, (setting.key,))
            )
            if not is_kept:
                message = f"{setting.name} looks like a typo, which OpenClaw's doctor deletes."
                hint = f"Write {dotted(meant)}, or remove it yourself. Then upgrade again."
                yield TYPO.at(setting.location, message, hint)


def _has_moved(key: str | int, value: Any, arrived: list[tuple[str | int, Any]]) -> bool:
    # Any migration may write a boolean, so one counts only under its own key.
    if isinstance(value, bool):
        return (key, value) in arrived
    return any(each == value and not isinstance(each, bool) for _, each in arrived)
