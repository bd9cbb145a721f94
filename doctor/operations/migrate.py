"""Plans and writes the migration of configs, for `migrate` and `--fix`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from doctor.checks.effect import PURPOSES, effect_of
from doctor.checks.legacy import check_default_endpoint
from doctor.checks.upgrade import describe_home
from doctor.documents.problems import NOT_EDITABLE
from doctor.documents.source import STANDARD_INPUT
from doctor.editing import saving
from doctor.editing.revision import Revision
from doctor.findings import Finding, Location, Refusal, Severity
from doctor.migrate.releases.table import all_migrations
from doctor.migrate.shared_files import guard_other_config
from doctor.migrate.supervisor.migration import SUPERVISOR
from doctor.operations.batch import Batch
from doctor.operations.fixes import fix_for
from doctor.operations.selection import Selection
from doctor.report.results import Result
from doctor.report.table import pad
from doctor.targets.repairs import Repairs
from doctor.targets.target import NO_TARGET, Target


def migrate(
    batch: Batch,
    selection: Selection,
    *,
    fix: bool = False,
    dry_run: bool = False,
    in_place: bool = False,
    target: Target = NO_TARGET,
) -> Iterator[Result]:
    """Move the legacy entry. With `fix`, run every other migration too."""
    repairs = Repairs(all_migrations() if fix else [SUPERVISOR], target)
    return batch.results(Rewriter(batch, selection, repairs, dry_run, in_place).rewrite, selection)


class Rewriter(NamedTuple):
    batch: Batch
    selection: Selection
    repairs: Repairs
    dry_run: bool
    in_place: bool

    def rewrite(self, path: Path) -> Result:
        if not self.dry_run and path != STANDARD_INPUT:
            saving.recover(path, self.batch.environment)
        loaded = self.batch.load(path)
        plan = revision, notes = self.repairs.plan(loaded)
        target = self.repairs.target
        remaining = target.check(revision.after)
        status, backups, refusals = "unchanged", None, []
        try:
            if objection := self.repairs.objection(plan):
                raise Refusal(objection)
            notes = [*notes, *self._guard_others(revision)]
            status, backups = self._apply(revision)
        except Refusal as refusal:
            status, refusals = "refused", [refusal.finding]

        if status not in ("written", "printed"):
            remaining = revision.locate(remaining)
        endpoints = (f for config in loaded.configs for f in check_default_endpoint(config))
        findings = [*self.selection.filter([*notes, *endpoints, *remaining]), *refusals]
        details = {
            "written": status == "written",
            "changed": [source.name for source in revision.changed],
            "backups": backups and str(backups),
            "effect": [effect_of(config).as_json() for config in revision.after.configs],
        }
        summary = list(_summary(revision, status, backups, details["effect"]))
        if target.rehearser and status != "refused":
            summary.append(
                f"OpenClaw {target.version} accepts the {'result' if revision.steps else 'config'}."
            )
        if status == "written" and any(f.severity is Severity.ERROR for f in remaining):
            summary.append("Errors remain. Correct them, or undo, before OpenClaw restarts.")
        exit_code = int(self.selection.fails(findings))
        text = revision.after.source.text if status == "printed" else None
        fix = fix_for(notes, revision) if status == "to-change" and self.batch.with_fixes else None
        result = Result(loaded.source.name, findings, exit_code, status, summary, revision.diff)
        return result._replace(details=details, text=text, coverage=target.coverage, fix=fix)

    def _guard_others(self, revision: Revision) -> Iterator[Finding]:
        """Other configs, of this run or of this folder, may include a file that changes."""
        own, sharing = revision.before.source, self.batch.sharing
        if not revision.steps or own.path == STANDARD_INPUT:
            return
        sharing.learn_neighbours(own.path)
        names = (name for s in revision.changed for name in sharing.configs_including(s.path))
        for path in map(Path, dict.fromkeys(names)):
            if path.resolve() != own.path.resolve():
                other = self.batch.load(path)
                note = guard_other_config(revision, other, self.repairs.migrations(other))
                if note and not self.batch.covers(path):
                    yield note

    def _apply(self, revision: Revision) -> tuple[str, Path | None]:
        source = revision.before.source
        if source.path == STANDARD_INPUT and not self.dry_run:
            if any(changed is not source for changed in revision.changed):
                message = "An included file must change too, and only one text can be printed."
                hint = "Name the config file instead."
                raise Refusal(NOT_EDITABLE.at(Location(source.name), message, hint))
            return "printed", None
        if not revision.steps:
            return "unchanged", None
        if self.dry_run:
            return "to-change", None
        return "written", saving.save(revision, self.in_place)


def _summary(revision: Revision, status: str, backups: Path | None, effects: Any) -> Iterator[str]:
    if not revision.steps:
        return
    names = ", ".join(source.name for source in revision.changed)
    yield {
        "written": f"Wrote {names}.",
        "printed": "Printed the new text.",
        "to-change": f"Would change {names}. Nothing was written.",
        "refused": "The diff above was not written.",
    }[status]
    for effect in effects if status != "refused" else ():
        state = "on" if effect["tools"] else f"off: {effect['decidedBy']['tools']['reason']}"
        yield f"  agent tools     {state}"
        for label, purpose in zip(("ordinary chats", "supervision"), PURPOSES, strict=True):
            yield f"  {pad(label, 15)} home {describe_home(effect[purpose])}"
    if backups:
        yield f"  backup          {backups}"
        yield f"  to take back    codex-doctor undo {shlex.quote(revision.before.source.name)}"
