"""Reads a config: its file, includes and variables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from doctor.config.environment import Environment
from doctor.config.includes import MAX_INCLUDE_BYTES, resolve_includes
from doctor.config.plugins import Plugins
from doctor.config.tree import Setting
from doctor.config.variables import references, substitute, with_config_env
from doctor.documents.formats import parse_file, parse_include
from doctor.documents.problems import NO_CONFIG, NOT_EDITABLE, UNREADABLE
from doctor.documents.source import SourceFile, read_file
from doctor.documents.tree import Document
from doctor.findings import CannotRun, Location, Refusal

Reader = Callable[[Path], SourceFile]
_P = ParamSpec("_P")
_T = TypeVar("_T")


@dataclass(frozen=True, eq=False, repr=False)
class Config:
    root: Setting
    # The config's own document, then those that it includes.
    documents: tuple[Document, ...]
    # With the config's own `env` among its variables.
    environment: Environment
    unset_references: list[tuple[Setting, str]]
    # See the config as the plugin does once it has dropped its settings.
    discarded: bool = False
    # What `once_per_config` functions have returned.
    derived: dict[object, Any] = field(default_factory=dict, init=False)

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.root / "plugins", self.discarded)

    @cached_property
    def tool_lists(self) -> list[Setting]:
        """The lists of every tool policy: global, per agent, provider, sandbox or channel."""
        return [
            setting
            for setting in self.root.walk()
            if setting.path and setting.path[-1] in ("allow", "alsoAllow", "deny")
            if setting.path[0] != "plugins" and {"tools", "toolsBySender"} & set(setting.path)
        ]

    def awaits_variable(self, setting: Setting) -> bool:
        """Whether the value refers to a variable that this shell does not set."""
        written = setting.written if setting.substituted is not None else ""
        if written and setting.bodies[-1].document.is_filled_later(written):
            return True
        return not all(map(self.environment.variables.get, references(written)))


def once_per_config(
    function: Callable[Concatenate[Config, _P], _T],
) -> Callable[Concatenate[Config, _P], _T]:
    """Cache a function's results on the config. A global cache would keep the config alive."""

    @wraps(function)
    def cached(config: Config, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        key = (function, args, *kwargs.items())
        if key not in config.derived:
            config.derived[key] = function(config, *args, **kwargs)
        result: _T = config.derived[key]
        return result

    return cached


@dataclass(frozen=True, eq=False, repr=False)
class ConfigFile:
    """A file and the configs in it. A YAML file can hold several."""

    source: SourceFile
    configs: tuple[Config, ...]
    includes: Mapping[Path, SourceFile]
    environment: Environment
    at: str | None

    @property
    def sources(self) -> list[SourceFile]:
        return [self.source, *self.includes.values()]

    def reread(self, texts: Mapping[SourceFile, str]) -> "ConfigFile":
        """The same file as it would be read if these sources held these texts."""
        for source in self.includes.values():
            if len(texts.get(source, "").encode()) > MAX_INCLUDE_BYTES:
                limit = f"{MAX_INCLUDE_BYTES >> 20} MiB"
                message = f"The edit would take the file past the {limit} that OpenClaw includes."
                raise Refusal(NOT_EDITABLE.at(Location(source.name), message, "Split the file."))
        copies = {old.path: SourceFile(old.path, texts.get(old, old.text)) for old in self.sources}

        def read(path: Path) -> SourceFile:
            return copies.get(path) or _read_include(path)

        return load_source(copies[self.source.path], self.environment, self.at, read)


def _read_include(path: Path) -> SourceFile:
    source = read_file(path, MAX_INCLUDE_BYTES, hint_for_pipe=None)
    if path.stat().st_nlink > 1:
        message = "OpenClaw refuses to include the file, since it has other hard links."
        hint = "Replace it with a copy of itself."
        raise CannotRun(UNREADABLE.at(Location(source.name), message, hint))
    return source


def load_file(path: Path, environment: Environment, at: str | None = None) -> ConfigFile:
    return load_source(read_file(path), environment, at)


def load_or_empty(path: Path | None, environment: Environment) -> ConfigFile:
    """The named config, or OpenClaw's own. Only the latter may be missing, and is then `{}`."""
    usual = environment.config_path
    if path is None and environment.lacks_config:
        return load_source(SourceFile(usual, "{}\n", exists=False), environment)
    return load_file(path or usual, environment)


def load_source(
    source: SourceFile,
    environment: Environment,
    at: str | None = None,
    read: Reader = _read_include,
) -> ConfigFile:
    includes: dict[Path, SourceFile] = {}

    def load(document: Document) -> Config:
        used = {document: None}

        def include(path: Path) -> Document:
            if path not in includes:
                includes[path] = read(path)
                parse_include(includes[path])
            used[includes[path].documents[0]] = None
            return includes[path].documents[0]

        root = resolve_includes(document, environment.include_roots, include)
        if root.kind != "object":
            raise CannotRun(NO_CONFIG.at(root.location, "A config is an object, and this is not."))
        variables = with_config_env(environment.variables, root)
        own = environment
        if variables is not environment.variables:
            own = replace(environment, variables=variables)
        # An escape can spell a dollar sign, and base64 anything.
        texts = (each.file.text for each in used)
        is_literal = not source.wrappers and not any("$" in t or "\\" in t for t in texts)
        return Config(root, tuple(used), own, [] if is_literal else substitute(root, variables))

    configs = tuple(map(load, parse_file(source, at)))
    if not configs:
        where = f"at {at}" if at else "in this file"
        hint = "If it is in an unusual place, point to it with --at."
        message = f"No OpenClaw config was found {where}, so nothing was checked."
        raise CannotRun(NO_CONFIG.at(Location(source.name), message, hint))
    return ConfigFile(source, configs, includes, environment, at)
