"""Reading a config: its file, includes and variables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.includes import MAX_INCLUDE_BYTES, resolve_includes
from doctor.config.plugins import Plugins
from doctor.config.tree import Setting
from doctor.config.variables import references, substitute, with_config_env
from doctor.documents.formats import parse_file, parse_include
from doctor.documents.problems import NO_CONFIG
from doctor.documents.source import SourceFile, read_file
from doctor.documents.tree import Document
from doctor.findings import CannotRun, Location

Reader = Callable[[Path], SourceFile]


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

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.root / "plugins", self.discarded)

    @cached_property
    def tool_lists(self) -> list[Setting]:
        """The lists of every tool policy: global, per agent, provider, sandbox or channel."""
        return [
            setting
            for setting in self.root.walk()
            if setting.path[-1:] in (("allow",), ("alsoAllow",), ("deny",))
            if setting.path[0] != "plugins" and {"tools", "toolsBySender"} & set(setting.path)
        ]

    def awaits_variable(self, setting: Setting) -> bool:
        """Whether the value refers to a variable that this shell does not set."""
        written = setting.written if setting.substituted is not None else ""
        if written and setting.bodies[-1].document.is_filled_later(written):
            return True
        return not all(map(self.environment.variables.get, references(written)))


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
        copies = {old.path: SourceFile(old.path, texts.get(old, old.text)) for old in self.sources}

        def read(path: Path) -> SourceFile:
            return copies.get(path) or _read_include(path)

        return load_source(copies[self.source.path], self.environment, self.at, read)


def _read_include(path: Path) -> SourceFile:
    return read_file(path, MAX_INCLUDE_BYTES)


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
            own = Environment(variables, environment.cwd)
        return Config(root, tuple(used), own, substitute(root, variables))

    configs = tuple(map(load, parse_file(source, at)))
    if not configs:
        where = f"at {at}" if at else "in this file"
        hint = "If it is in an unusual place, point to it with --at."
        message = f"No OpenClaw config was found {where}, so nothing was checked."
        raise CannotRun(NO_CONFIG.at(Location(source.name), message, hint))
    return ConfigFile(source, configs, includes, environment, at)
