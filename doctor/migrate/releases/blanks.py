"""Removes the blank values that make the plugin discard all of its settings."""

from collections.abc import Iterator

from doctor.config.discards import fatal_blanks
from doctor.config.load import Config
from doctor.editing.edits import Edit, Remove
from doctor.findings import Finding
from doctor.migrate.notes import REPAIRED


def remove_fatal_blanks(config: Config) -> Iterator[Edit | Finding]:
    for setting in fatal_blanks(config):
        if setting.substituted is None:
            yield Remove(setting)
            yield REPAIRED.at(
                setting.location,
                f"{setting.name} is blank, and removed, so that OpenClaw no longer discards the "
                "plugin's settings. They all take effect again.",
            )
