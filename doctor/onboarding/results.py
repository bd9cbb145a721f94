"""Defines the results of onboarding, as schemas/onboard.schema.json describes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from doctor.findings import Finding
from doctor.probes.outcome import Line

Supervision = Literal["enabled", "already-enabled", "skipped"]


class Reason(StrEnum):
    CHECKS_PASSED = "checks-passed"
    ALREADY_ENABLED = "already-enabled"
    CONFIG_INVALID = "config-invalid"
    PLUGINS_DISABLED = "plugins-disabled"
    PLUGIN_DISABLED = "plugin-disabled"
    PLUGIN_DENIED = "plugin-denied"
    PLUGIN_NOT_ALLOWED = "plugin-not-allowed"
    SUPERVISION_DISABLED = "supervision-disabled"
    NO_NATIVE_CODEX = "no-native-codex"
    BACKEND_FAILED = "backend-failed"
    RUNTIME_FAILED = "runtime-failed"
    NOT_CONFIRMED = "not-confirmed"
    INSTALL_FAILED = "install-failed"
    WRITE_FAILED = "write-failed"
    SYSTEM_ERROR = "system-error"


class Skip(Exception):
    """Onboarding stops here, with the config as it was."""

    def __init__(self, reason: Reason, message: str, *findings: Finding) -> None:
        super().__init__(message)
        self.reason = reason
        self.findings = findings


@dataclass(frozen=True)
class Onboarded:
    reason: Reason
    message: str
    source: str
    # The steps that were reached, in order.
    lines: Sequence[Line]
    findings: Sequence[Finding]
    # The change that was made or proposed.
    diff: str
    # Set once the config has been written.
    backups: Path | None

    @property
    def supervision(self) -> Supervision:
        if self.reason is Reason.CHECKS_PASSED:
            return "enabled"
        return "already-enabled" if self.reason is Reason.ALREADY_ENABLED else "skipped"
