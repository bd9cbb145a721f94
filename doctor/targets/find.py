"""Resolves a target's name to a release, a record or a plugin package."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.targets.plugins import CODEX, MANIFEST, installed_plugins, plugins_in
from doctor.targets.problems import Progress, TargetError
from doctor.targets.record import Record, is_record_file, load_record
from doctor.targets.release import VERSION, Release, release_at, which

_FORMS = (
    "Give openclaw@VERSION, an openclaw command or package folder, a recorded target, "
    "or the folder or .tgz of @openclaw/codex."
)


class PluginPackage(NamedTuple):
    """A folder or archive that can only be `@openclaw/codex`. It covers the Codex settings."""

    path: Path


def find_target(
    name: str, environment: Environment, progress: Progress = nullcontext
) -> Release | Record | PluginPackage:
    path = environment.resolve(name)
    is_word = Path(name).name == name
    if (name.startswith("openclaw@") or VERSION.fullmatch(name)) and not path.exists():
        from doctor.targets import npm

        version = npm.exact_version(name.removeprefix("openclaw@"), environment)
        path = npm.fetch_openclaw(version, environment, progress)
    elif is_word and not _is_target(path, environment) and (command := which(name, environment)):
        # A repository's own folder called `openclaw` must not hide the command.
        return _with_codex(_installed(command, environment), environment, progress)
    if is_record_file(path):
        return load_record(path)
    if release := release_at(path, environment):
        if path.is_file():
            release = replace(release, plugins=tuple(installed_plugins(environment)))
        return _with_codex(release, environment, progress)
    if not path.exists():
        raise TargetError(f"There is no file or command called {name}.", _FORMS)
    return PluginPackage(path.parent if path.name == MANIFEST else path)


def find_installed(environment: Environment) -> Release | None:
    """The OpenClaw on PATH with the plugins installed for it. Nothing is fetched or run."""
    command = which("openclaw", environment)
    return _installed(command, environment) if command else None


def _is_target(path: Path, environment: Environment) -> bool:
    has_manifest = (path / MANIFEST).exists() or (path / "package" / MANIFEST).exists()
    return path.is_file() or has_manifest or release_at(path, environment) is not None


def _installed(command: Path, environment: Environment) -> Release:
    release = release_at(command, environment)
    if release is None:
        message = f"{command} does not lead to a package of OpenClaw."
        raise TargetError(message, _FORMS)
    return replace(release, plugins=tuple(installed_plugins(environment)))


def _with_codex(release: Release, environment: Environment, progress: Progress) -> Release:
    """Add the codex plugin of the same release: the one beside it, or else the one from npm."""
    bundled = plugins_in([release.package / "dist/extensions" / CODEX])
    if bundled or (release.codex and release.codex.version == release.version):
        return release
    found = plugins_in([release.package.parent / "@openclaw" / CODEX])
    if not found:
        from doctor.targets import npm

        found = plugins_in(npm.fetch_codex(release.version, environment, progress))
    others = [plugin for plugin in release.plugins if plugin.id != CODEX]
    return replace(release, plugins=(*others, *found)) if found else release
