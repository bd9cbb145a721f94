"""Plugins that are installed beside a release, read as data."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from doctor.config.environment import Environment
from doctor.targets.values import object_at, texts_at

CODEX = "codex"
MANIFEST = "openclaw.plugin.json"
# What validation reads of a manifest. None of it names code.
_DECLARED = (
    "id",
    "kind",
    "configSchema",
    "configContracts",
    "channels",
    "channelConfigs",
    "providers",
    "contracts",
)


class Plugin(NamedTuple):
    id: str
    version: str | None
    manifest: dict[str, Any]
    folder: Path | None = None


def read_object(path: Path) -> dict[str, Any]:
    """A JSON file of a package, or nothing if it is not one."""
    try:
        value = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def read_plugin(folder: Path) -> Plugin | None:
    manifest = read_object(folder / MANIFEST)
    if not isinstance(manifest.get("id"), str):
        return None
    declared = {key: manifest[key] for key in _DECLARED if key in manifest}
    version = read_object(folder / "package.json").get("version")
    return Plugin(manifest["id"], version, declared, folder)


def plugins_in(folders: Iterable[Path]) -> list[Plugin]:
    """The first plugin of each id."""
    found: dict[str, Plugin] = {}
    for plugin in filter(None, map(read_plugin, folders)):
        found.setdefault(plugin.id, plugin)
    return list(found.values())


def installed_plugins(environment: Environment) -> list[Plugin]:
    return plugins_in(_installed_folders(environment.state_dir))


def _installed_folders(state: Path) -> Iterator[Path]:
    # An update leaves the earlier project behind for a Gateway that still runs it.
    projects = sorted(state.glob("npm/projects/*"), key=lambda path: -path.lstat().st_mtime)
    for project in (*projects, state / "npm"):
        yield from sorted(project.glob("node_modules/@*/*"))
        yield from sorted(project.glob("node_modules/*"))
    yield from sorted(state.glob("extensions/*"))


def plugins_on_load_paths(config: Any, environment: Environment) -> list[list[Plugin]]:
    """What this machine has at each of `plugins.load.paths`."""
    paths = map(environment.resolve, texts_at(config, "plugins", "load", "paths"))
    return [
        plugins_in([path.parent if path.is_file() else path]) or plugins_in(sorted(path.glob("*")))
        for path in paths
    ]


def named_plugins(config: Any) -> list[str]:
    """Every plugin id that a config mentions."""
    section = object_at(config, "plugins")
    names = [*texts_at(section, "allow"), *texts_at(section, "deny")]
    names += [*object_at(section, "entries"), *object_at(section, "installs")]
    return list(dict.fromkeys(names))
