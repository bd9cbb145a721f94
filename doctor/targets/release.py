"""An OpenClaw package on this machine, and what it takes to run it."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from doctor.config.environment import Environment
from doctor.targets.cache import digest
from doctor.targets.plugins import CODEX, Plugin, read_object
from doctor.targets.problems import TargetError
from doctor.targets.values import at

VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][\w.-]+)?", re.A)
_MAX_WRAPPER_BYTES = 64 * 1024
_PATH_IN_WRAPPER = re.compile(r"""(\$basedir|\$\{basedir\}|%~?dp0%?)?([/\\][^\s"';]+)""")


@dataclass(frozen=True)
class Release:
    version: str
    package: Path
    entry: Path
    node: Path | None
    # Those that are not bundled with it.
    plugins: tuple[Plugin, ...] = ()

    @property
    def codex(self) -> Plugin | None:
        return next((plugin for plugin in self.plugins if plugin.id == CODEX), None)

    @property
    def identity(self) -> str:
        """A value that changes with the version, the build and the plugins, but not their place."""
        build = read_object(self.package / "dist/build-info.json")
        return digest(self.version, build, sorted(plugin[:3] for plugin in self.plugins))

    def require_node(self) -> Path:
        if self.node is None:
            message = f"OpenClaw {self.version} needs Node, and there is none on PATH."
            hint = "Install Node, or use a target that was recorded elsewhere."
            raise TargetError(message, hint)
        return self.node


def release_at(path: Path, environment: Environment) -> Release | None:
    """The release that a package folder, an npm prefix or an `openclaw` command stands for."""
    named = list(_named_in_wrapper(path.resolve()))
    for folder in _candidates(path.resolve(), named):
        package = read_object(folder / "package.json")
        entry = at(package, "bin", "openclaw") or package.get("bin")
        version = str(package.get("version"))
        if (
            package.get("name") == "openclaw"
            and isinstance(entry, str)
            and VERSION.fullmatch(version)
        ):
            folder = folder.resolve()
            node = _find_node([*named, path.parent / "node"], environment)
            return Release(version, folder, folder / entry, node)
    return None


def which(name: str, environment: Environment) -> Path | None:
    found = shutil.which(name, path=environment.get("PATH") or "")
    return Path(found).absolute() if found else None


def _candidates(path: Path, named: list[Path]) -> Iterator[Path]:
    if path.is_dir():
        yield from (path / inner for inner in (".", "package", "node_modules/openclaw"))
        yield path / "lib/node_modules/openclaw"
        return
    if path.stem == "openclaw":
        yield from path.parents[:2]
    for file in named:
        yield from file.resolve().parents[:2]


def _named_in_wrapper(command: Path) -> Iterator[Path]:
    """The files that a wrapper script names. It is read and not run, as it may load secrets."""
    if not command.is_file() or command.stat().st_size > _MAX_WRAPPER_BYTES:
        return
    text = command.read_text("utf-8", errors="replace")
    if text.lower().startswith(("#!", "@echo")):
        for beside, name in _PATH_IN_WRAPPER.findall(text):
            name = name.replace("\\", "/")
            if re.search(r"/(node|openclaw(\.mjs)?|(entry|index)\.m?js)$", name):
                yield command.parent / name.lstrip("/") if beside else Path(name)


def _find_node(preferred: list[Path], environment: Environment) -> Path | None:
    """The Node that the command was installed with comes before the one on PATH."""
    own = (path for path in preferred if path.name == "node" and path.is_file())
    return next(own, None) or which("node", environment)


def version_key(version: str) -> list[int]:
    """A sort key for releases. A beta counts as its release."""
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
