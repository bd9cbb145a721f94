"""Declares the findings for writes that are refused or fail."""

from pathlib import Path

from doctor.findings import Code, Location, Refusal, Severity

# Beside the config. Its presence is the cheap sign that there may be a write to look into.
HISTORY_FOLDER = ".codex-doctor"

READ_ONLY = Code(
    "write.read-only",
    Severity.ERROR,
    "The config is managed elsewhere. OpenClaw is in Nix or read-only mode, or the file is not "
    "writable.",
)
NEEDS_IN_PLACE = Code(
    "write.needs-in-place",
    Severity.ERROR,
    "The file cannot be replaced atomically. It is a bind mount, has hard links, or has an owner "
    "that a new file cannot be given. --in-place overwrites it instead.",
)
LOCKED = Code("write.locked", Severity.ERROR, "Another program holds the config's lock.")
CHANGED = Code("write.changed", Severity.ERROR, "Someone else changed the file.")
FAILED = Code("write.failed", Severity.ERROR, "The system refused the write.")
INTERRUPTED = Code(
    "write.interrupted",
    Severity.ERROR,
    "A write of several files was cut short. The next write or undo takes it back first.",
)
NOTHING_TO_UNDO = Code("undo.nothing", Severity.ERROR, "No write of ours is on record.")
BAD_RECORD = Code(
    "undo.bad-record",
    Severity.ERROR,
    "A write's record is unusable. It is damaged, newer, or names a file that is not part of the "
    "config.",
)


def refusal(code: Code, path: Path, message: str, hint: str | None = None) -> Refusal:
    return Refusal(code.at(Location(str(path)), message, hint))
