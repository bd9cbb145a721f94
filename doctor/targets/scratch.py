"""Runs a release's commands in a home of its own, cut off from everything else."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from doctor.config.environment import Environment
from doctor.system import end_process_group, link_folder
from doctor.targets.cache import cache_folder, digest
from doctor.targets.plugins import CODEX, MANIFEST, Plugin, read_object
from doctor.targets.problems import FAILED, TargetError
from doctor.targets.release import Release
from doctor.targets.sandbox import Sandbox, best_sandbox, confine

DEADLINE_SECONDS = 600
_GUARD = Path(__file__).resolve().with_name("guard.cjs")
_SWITCHES = {
    "OPENCLAW_OFFLINE": "1",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "OPENCLAW_DISABLE_BONJOUR": "1",
    "OPENCLAW_SERVICE_REPAIR_POLICY": "external",
    "DO_NOT_TRACK": "1",
    "NO_COLOR": "1",
    # Each restart of itself costs it a start of Node.
    "OPENCLAW_NO_RESPAWN": "1",
    "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1",
    # It runs npm to install plugins that it misses, and npm would retry for a minute.
    "npm_config_offline": "true",
}
# A package installed without its scripts completes itself at its first start.
_UNFINISHED = (".openclaw-lifecycle-pending", "dist/openclaw-install-guard")
_CONTRACT = "doctor-contract-api.js"


@dataclass(frozen=True)
class Seal:
    """How a release is run. With no sandbox named, it is the best that works here."""

    sandbox: Sandbox | None = None
    timeout: float = DEADLINE_SECONDS


DEFAULT_SEAL = Seal()


class Output(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        """The object on stdout, where warnings may stand before it."""
        for start in re.finditer(r"^\{", self.stdout, re.M):
            with suppress(ValueError):
                return json.JSONDecoder().raw_decode(self.stdout, start.start())[0]
        return None


class Scratch:
    def __init__(self, top: Path, release: Release, environment: Environment, seal: Seal) -> None:
        self.top, self.release, self._timeout = top, release, seal.timeout
        self.sandbox = seal.sandbox or best_sandbox()
        self.home = top / "home"
        self.state = self.home / ".openclaw"
        self.config = self.state / "openclaw.json"
        self._node = _real_node(release, environment)
        self._compiled = cache_folder(environment, "compiled")
        for folder in (self.state, top / "tmp", top / "bin"):
            folder.mkdir(0o700, parents=True)

    def write_config(self, value: Any) -> None:
        self.config.touch(0o600)
        self.config.write_text(json.dumps(value, indent=2))

    def declare(self, plugins: Iterable[Plugin]) -> None:
        """Install each plugin's manifest, with an entry point that does nothing."""
        for plugin in plugins:
            folder = self._folder_of(plugin)
            folder.mkdir(0o700, parents=True, exist_ok=True)
            package = {
                "name": f"@openclaw/{plugin.id}" if plugin.folder else folder.name,
                "version": plugin.version or self.release.version,
                "type": "module",
                "openclaw": {"extensions": ["./inert.js"]},
            }
            entry = f"export default {{ id: {json.dumps(plugin.id)}, register() {{}} }};\n"
            (folder / "inert.js").write_text(entry)
            (folder / "package.json").write_text(json.dumps(package))
            (folder / MANIFEST).write_text(json.dumps({"configSchema": {}} | plugin.manifest))

    def add_config_repairs(self, plugin: Plugin) -> None:
        """Let doctor use the release's config migrations for a declared plugin, and no more of it.

        The codex plugin has its own. Those of official channels come with the release.
        """
        folder, package = self._folder_of(plugin), self.release.package
        channels = {path.stem: path for path in package.glob("dist/config-doctor/*.js")}
        if plugin.id == CODEX and plugin.folder and (plugin.folder / "dist" / _CONTRACT).is_file():
            shutil.copytree(plugin.folder / "dist", folder / "code", copy_function=shutil.copyfile)
            source = folder / "code" / _CONTRACT
            # It imports the release's SDK, and libraries that the release has too.
            link_folder(self.home / "node_modules", package.parent)
        elif plugin.id in channels:
            source = channels[plugin.id]
        else:
            return
        (folder / _CONTRACT).write_text(
            f"import * as own from {json.dumps(source.as_uri())};\n"
            "export const { legacyConfigRules, normalizeCompatibilityConfig } = own;\n"
        )
        manifest = read_object(folder / MANIFEST) | {"doctorContract": {"configRepair": True}}
        (folder / MANIFEST).write_text(json.dumps(manifest))

    def run(self, *arguments: str, variables: Mapping[str, str] | None = None) -> Output:
        package = self.release.package
        writable = [self.top, self._compiled]
        # Only a run that sees nothing of a config may write to the package.
        if not self.config.exists() and is_unfinished(self.release):
            writable.append(package)
        libraries = self._node.parent.parent / "lib"
        readable = [self._node, *filter(Path.is_dir, [libraries]), _with_dependencies(package)]
        command = [str(self._node), str(self.release.entry), *arguments]
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            process = subprocess.Popen(
                confine(self.sandbox, command, self.home, [*readable, _GUARD], writable),
                cwd=self.home,
                env={**(variables or {}), **self._variables()},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                process.wait(self._timeout)
            except subprocess.TimeoutExpired:
                message = f"{self._name(arguments)} did not end within {self._timeout:g} s."
                raise TargetError(message, code=FAILED) from None
            finally:
                _end(process)
            texts = []
            for stream in (stdout, stderr):
                stream.seek(0)
                texts.append(stream.read().decode(errors="replace"))
        return Output(process.returncode, *texts)

    def crash(self, arguments: Iterable[str], output: Output) -> TargetError:
        lines = (output.stderr.strip() or output.stdout.strip()).splitlines()
        errors = [line for line in lines if re.search(r"Error\b|^openclaw:", line)]
        said = " ".join(errors[:2] or lines[-3:]).replace(str(self.home), "~")
        said = "".join(filter(str.isprintable, said))[:500] or "It printed nothing."
        message = f"{self._name(arguments)} failed with exit code {output.exit_code}. {said}"
        return TargetError(message, code=FAILED)

    def _name(self, arguments: Iterable[str]) -> str:
        return f"'openclaw {' '.join(arguments)}' of {self.release.version}"

    def _folder_of(self, plugin: Plugin) -> Path:
        # An id comes from a config, so it is no safe name for a folder.
        return self.state / "extensions" / digest(plugin.id)[:16]

    def _variables(self) -> dict[str, str]:
        folders = {
            "HOME": self.home,
            "USERPROFILE": self.home,
            "OPENCLAW_HOME": self.home,
            "OPENCLAW_STATE_DIR": self.state,
            "OPENCLAW_CONFIG_PATH": self.config,
            "PATH": self.top / "bin",
            "TMPDIR": self.top / "tmp",
            "TEMP": self.top / "tmp",
            "NODE_COMPILE_CACHE": self._compiled,
            "CODEX_DOCTOR_RELEASE": self.release.package,
        }
        guard = f"--require {json.dumps(str(_GUARD), ensure_ascii=False)}"
        system = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        paths = {name: str(folder) for name, folder in folders.items()}
        return {**_SWITCHES, **system, **paths, "NODE_OPTIONS": guard}


@contextmanager
def scratch_home(release: Release, environment: Environment, seal: Seal) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="codex-doctor-") as name:
        yield Scratch(Path(name).resolve(), release, environment, seal)


def is_unfinished(release: Release) -> bool:
    return any((release.package / name).exists() for name in _UNFINISHED)


def _real_node(release: Release, environment: Environment) -> Path:
    """Version managers put a shim on PATH, which would not work without the user's home."""
    command = [str(release.require_node()), "--print", "process.execPath"]
    variables = {k: v for k, v in environment.variables.items() if k != "NODE_OPTIONS"}
    try:
        done = subprocess.run(command, env=variables, capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        raise TargetError(f"{command[0]} does not start.") from None
    return Path(os.fsdecode(done.stdout.strip())).resolve()


def _with_dependencies(package: Path) -> Path:
    """npm and pnpm keep a package's dependencies beside or above it."""
    return next((p for p in reversed(package.parents) if p.name == "node_modules"), package)


def _end(process: subprocess.Popen[bytes]) -> None:
    end_process_group(process.pid, force=True)
    process.wait()
