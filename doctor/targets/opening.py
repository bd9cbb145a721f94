"""Opens the targets that a user names."""

from collections.abc import Sequence

from doctor.config.environment import Environment
from doctor.targets.find import PluginPackage, find_installed, find_target
from doctor.targets.problems import Progress, TargetError
from doctor.targets.record import Record
from doctor.targets.release import Release, version_key
from doctor.targets.target import Target


def open_target(name: str, environment: Environment, progress: Progress) -> Target:
    found = find_target(name, environment, progress)
    if isinstance(found, PluginPackage):
        from doctor.packages.plugin_schema import load_target

        return Target(*load_target(found.path))
    if isinstance(found, Release):
        from doctor.targets.recording import record_release

        found = record_release(found, environment, progress)
    return Target(found.version, record=found)


def open_for_rehearsal(
    names: Sequence[str], environment: Environment, progress: Progress
) -> list[Target]:
    from doctor.targets.recording import record_release
    from doctor.targets.rehearsal import Rehearser

    releases = [_runnable(name, environment, progress) for name in names]
    versions = [version_key(release.version) for release in releases]
    if versions != sorted(versions):
        message = "An older release would delete what a newer one has just written."
        raise TargetError(message, "Name the targets from the oldest to the newest.")
    targets = []
    for name, release in zip(names, releases, strict=True):
        record = record_release(release, environment, progress)
        rehearser = Rehearser(release, record, environment, progress)
        targets.append(Target(record.version, record=record, rehearser=rehearser, name=name))
    return targets


def open_installed(environment: Environment, progress: Progress, may_run: bool) -> Target:
    """The OpenClaw on PATH, if there is one. Unless it may run, it must be recorded already."""
    from doctor.targets.recording import cached_record, record_release

    release = find_installed(environment)
    record = release and cached_record(release, environment)
    if release and not record and may_run:
        record = record_release(release, environment, progress)
    return Target(record.version, record=record) if record else Target()


def _runnable(name: str, environment: Environment, progress: Progress) -> Release:
    found = find_target(name, environment, progress)
    if isinstance(found, Release):
        return found
    version = found.version if isinstance(found, Record) else "VERSION"
    message = f"{name} holds only a schema, and a rehearsal runs OpenClaw itself."
    raise TargetError(message, f"Give --target openclaw@{version}, or an openclaw command.")
