"""The check for settings that a migration would change."""

from collections.abc import Iterator

from doctor.checks.connections import APPROVAL_RENAMED
from doctor.config.load import Config
from doctor.findings import Finding, Severity
from doctor.migrate.migration import Outdated
from doctor.migrate.notes import OUTDATED
from doctor.migrate.releases import table


def check_outdated(config: Config) -> Iterator[Finding]:
    for step in (step for migration in table.REPAIRS for step in migration.steps):
        yield from (each.finding for each in step(config) if isinstance(each, Outdated))


def is_repairable(finding: Finding) -> bool:
    """Whether the config needs `--fix` before an upgrade, given that `--fix` ends this finding."""
    return finding.severity is Severity.ERROR or finding.code in (OUTDATED, APPROVAL_RENAMED)
