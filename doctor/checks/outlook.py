"""Checking a revision that is not on disk, while pointing at the lines that are."""

from dataclasses import replace

from doctor.checks.suite import check_config
from doctor.config.load import Config
from doctor.config.revision import Revision
from doctor.config.schemas import Schema
from doctor.config.tree import Setting
from doctor.findings import Finding
from doctor.migrate.legacy import legacy_entry


def check_outlook(revision: Revision, target: Schema | None = None) -> list[Finding]:
    found = []
    for before, after in zip(revision.before.configs, revision.after.configs, strict=True):
        findings = check_config(after, target)
        if findings and revision.steps:
            by_name = {setting.name: setting for setting in after.root.walk()}
            findings = [_relocated(each, by_name, before, after) for each in findings]
        found += findings
    return found


def _relocated(
    finding: Finding, by_name: dict[str, Setting], before: Config, after: Config
) -> Finding:
    setting = by_name.get(finding.location.path or "")
    if setting is None or not finding.location.line:
        return finding
    legacy = legacy_entry(before.plugins)
    old, new = before.root, after.root
    for key in setting.path:
        if legacy and new is after.plugins.supervision and not old / key:
            old = legacy / "config"
        new /= key
        old = _counterpart(old, new)
    # What is altogether new is best explained at the entry that it comes from.
    origin = old or legacy or before.root
    return replace(finding, location=origin.location._replace(path=setting.name))


def _counterpart(old_parent: Setting, new: Setting) -> Setting:
    same_place = old_parent / new.path[-1]
    if old_parent.kind != "array" or same_place.written == new.written:
        return same_place
    return next((item for item in old_parent.items if item.written == new.written), same_place)
