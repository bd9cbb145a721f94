"""The migrations to make, and the target that their result is held to."""

import shlex
from collections.abc import Sequence

from doctor.config.load import ConfigFile
from doctor.findings import Finding
from doctor.migrate.engine import Plan, make_plan
from doctor.migrate.migration import Migration
from doctor.targets.target import NO_TARGET, Target


class Repairs:
    """Our own migrations. `Upgrade` adds those of a release."""

    def __init__(self, migrations: Sequence[Migration], target: Target = NO_TARGET) -> None:
        self._migrations, self.target = migrations, target

    def command(self, file: str) -> str:
        """The command that writes these repairs."""
        return f"codex-doctor --fix --no-probes --config {shlex.quote(file)}"

    def migrations(self, loaded: ConfigFile) -> Sequence[Migration]:
        return self._migrations

    def plan(self, loaded: ConfigFile) -> Plan:
        """Plan the repairs. Raises Refusal."""
        return make_plan(loaded, self.migrations(loaded))

    def objection(self, plan: Plan) -> Finding | None:
        """Why the result must not be written."""
        return None
