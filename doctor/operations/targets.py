"""Opens the targets that a user names, and records one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from doctor.config.environment import Environment
from doctor.targets.problems import UNAVAILABLE, Progress, TargetError
from doctor.targets.target import Target

if TYPE_CHECKING:
    from doctor.targets.record import Record


def named_targets(
    names: Sequence[str], rehearse: bool, profile: str | None, progress: Progress
) -> list[Target]:
    """The last is the one that a config is held to. Only a rehearsal needs the others."""
    if not (names or rehearse):
        return [Target()]
    if not names:
        hint = "Add --target openclaw@VERSION, or --target openclaw for the installed one."
        raise TargetError("A rehearsal needs the release to run.", hint)
    from doctor.targets.opening import open_for_rehearsal, open_target

    # Without any .env file: a checkout must not choose the programs that are run.
    environment = Environment.current(profile)
    if rehearse:
        return open_for_rehearsal(names, environment, progress)
    return [open_target(names[-1], environment, progress)]


def installed_target(profile: str | None, progress: Progress, may_run: bool) -> Target:
    from doctor.targets.opening import open_installed

    try:
        return open_installed(Environment.current(profile), progress, may_run)
    except TargetError as error:
        message = f"The installed OpenClaw could not be the target. {error}"
        return Target(notes=(UNAVAILABLE.at(None, message, error.finding.hint),))


def record_target(name: str, out: Path, profile: str | None, progress: Progress) -> "Record":
    from doctor.targets.record import dump_record, holds_record

    if out.is_file() and out.stat().st_size and not holds_record(out):
        message = f"{out} is not a recorded target, and would be overwritten."
        raise TargetError(message, "Choose another name for --out, or delete that file.")
    (target,) = named_targets([name], False, profile, progress)
    if not target.record:
        message = f"{name} is only the codex plugin, and a record is of a whole release."
        raise TargetError(message, f"Record openclaw@{target.version} instead.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(dump_record(target.record).encode())
    except OSError as error:
        raise TargetError(f"Cannot write {out}: {str(error.strerror).lower()}.") from None
    return target.record
