"""Repairs beyond the migration, each of which has only one right answer."""

from collections.abc import Iterator

from doctor.config.discards import fatal_blanks
from doctor.config.edits import Edit, Remove, Rewrite
from doctor.config.load import Config
from doctor.config.retired import RETIRED_APPROVALS, RETIRED_KEYS
from doctor.findings import Finding
from doctor.migrate.notes import REPAIRED


def remove_retired_keys(config: Config) -> Iterator[Edit | Finding]:
    for path, reason in RETIRED_KEYS.items():
        if setting := config.plugins.settings.at(path):
            yield Remove(setting)
            yield REPAIRED.at(setting.location, f"{setting.name} is retired, and removed. {reason}")


def rename_retired_approvals(config: Config) -> Iterator[Edit | Finding]:
    setting = config.plugins.app_server / "approvalPolicy"
    # A value that comes from a variable is not the file's to repair.
    if setting.written in RETIRED_APPROVALS:
        yield Rewrite(setting, ("on-request",))
        message = f'{setting.name} "{setting.written}" is retired, and becomes "on-request".'
        yield REPAIRED.at(setting.location, message)


def remove_fatal_blanks(config: Config) -> Iterator[Edit | Finding]:
    for setting in fatal_blanks(config):
        if setting.substituted is None:
            yield Remove(setting)
            yield REPAIRED.at(
                setting.location,
                f"{setting.name} is blank, and removed, so that OpenClaw no longer discards the "
                "plugin's settings. They all take effect again.",
            )
