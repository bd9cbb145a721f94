"""Checks the Codex that an installed `@openclaw/codex` pins, from `package.json` files."""

import json
import os
import platform as machine
import re
import sys
from pathlib import Path

from doctor.documents.plain import field
from doctor.documents.source import BOM, read_file
from doctor.findings import CannotRun, Code, Finding, Location, Severity
from doctor.packages.archive import CODEX_PACKAGE

CODEX_MISSING = Code(
    "package.codex-missing", Severity.ERROR, "The plugin's Codex is not installed."
)
CODEX_MISMATCH = Code(
    "package.codex-mismatch", Severity.ERROR, "The plugin's Codex is not the pinned version."
)
WRONG_PLATFORM = Code(
    "package.wrong-platform", Severity.ERROR, "The plugin's Codex is for another platform."
)

REINSTALL = "Install it again on this machine: openclaw plugins install --force @openclaw/codex"
_EXACT = re.compile(r"\d+\.\d+\.\d+(?:-[\w.]+)?")
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


def this_platform() -> str:
    """This platform as npm names it, such as `linux-x64`."""
    processor = machine.machine().lower()
    return f"{sys.platform}-{_PROCESSORS.get(processor, processor)}"


def package_field(folder: Path, *keys: str) -> str | None:
    """A text in the folder's `package.json`. None if it is absent or the file is unusable."""
    try:
        package = json.loads(read_file(folder / "package.json").text.removeprefix(BOM))
    except (CannotRun, ValueError, RecursionError):
        return None
    value = field(package, *keys)
    return value if isinstance(value, str) else None


def resolve_package(name: str, start: Path) -> Path | None:
    """Find a package as Node does: in the nearest `node_modules` above the real path."""
    real = start.resolve()
    folders = (folder / "node_modules" / name for folder in (real, *real.parents))
    return next((folder for folder in folders if os.access(folder / "package.json", os.F_OK)), None)


def check_pinned_codex(plugin: Path, platform: str | None = None) -> list[Finding]:
    pin = package_field(plugin, "dependencies", CODEX_PACKAGE)
    if pin is None:
        return []
    place, codex = Location(str(plugin / "package.json")), resolve_package(CODEX_PACKAGE, plugin)
    if codex is None:
        message = f"The plugin pins {CODEX_PACKAGE} {pin}, which is not installed."
        return [CODEX_MISSING.at(place, message, REINSTALL)]
    version = package_field(codex, "version")
    if _EXACT.fullmatch(pin) and version != pin:
        message = (
            f"The plugin pins {CODEX_PACKAGE} {pin}, but resolves to "
            f"{version or 'an unreadable version'} at {codex}."
        )
        return [CODEX_MISMATCH.at(place, message, REINSTALL)]
    return _check_binary(codex, version, platform or this_platform(), place)


def _check_binary(
    codex: Path, version: str | None, platform: str, place: Location
) -> list[Finding]:
    needed = f"{CODEX_PACKAGE}-{platform}"
    binary = resolve_package(needed, codex)
    if binary is None:
        # Early releases hold every platform's binary themselves.
        if (codex / "vendor").is_dir():
            return []
        folders = (codex.resolve().parent, codex / "node_modules/@openai")
        others = sorted({f"@openai/{p.name}" for each in folders for p in each.glob("codex-*-*")})
        found = f"only {', '.join(others)}" if others else "none"
        message = f"Codex on {platform} needs the package {needed}, and {found} is installed."
        return [WRONG_PLATFORM.at(place, message, REINSTALL)]
    built = package_field(binary, "version")
    if built not in (version, f"{version}-{platform}"):
        message = (
            f"{CODEX_PACKAGE} is {version}, but its binary at {binary} is {built or 'unreadable'}."
        )
        return [CODEX_MISMATCH.at(place, message, REINSTALL)]
    return []
