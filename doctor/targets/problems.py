"""What a target can find in a config, and how work with a target can fail."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from doctor.config.schemas import BAD_TARGET
from doctor.findings import CannotRun, Code, Severity

# Given a short phrase, and open for as long as that slow step runs.
Progress = Callable[[str], AbstractContextManager[object]]

REJECTED = Code("target.rejected", Severity.ERROR, "The target release rejects this setting.")
UNCHECKED = Code(
    "target.unchecked",
    Severity.INFO,
    "A plugin, a channel or a secret provider's command is not at hand, and was not checked.",
)
FAILED = Code("target.failed", Severity.ERROR, "The target release crashed or ran out of time.")
UNAVAILABLE = Code(
    "target.unavailable",
    Severity.INFO,
    "The installed OpenClaw gave no schema, so only the Codex settings were checked.",
)
NO_SANDBOX = Code(
    "target.no-sandbox",
    Severity.INFO,
    "This system offers no sandbox, so only Node's own guard sealed the rehearsal.",
)
STATE_VALUE = Code(
    "upgrade.state-value",
    Severity.WARNING,
    "OpenClaw moves this value from the config to its state database, which we never write.",
)
TYPO = Code(
    "upgrade.typo",
    Severity.ERROR,
    "OpenClaw's doctor would delete a key that looks like a misspelt setting.",
)
REFUSED = Code(
    "upgrade.refused",
    Severity.ERROR,
    "The result is not written: the release rejects it, it drops a typo, or it may grant more.",
)


class TargetError(CannotRun):
    def __init__(self, message: str, hint: str | None = None, code: Code = BAD_TARGET) -> None:
        super().__init__(code.at(None, message, hint))
