"""Verifies an archive or folder, ours or the official plugin's, without running its code."""

import base64
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from doctor.bundle import official
from doctor.bundle.contents import FORMAT_VERSION, PLUGIN_ID
from doctor.bundle.declarations import Place, check_own_manifest, check_own_schemas, check_tools
from doctor.bundle.hashes import check_hashes
from doctor.bundle.origin import INDEX
from doctor.bundle.verification import BAD_MANIFEST, Step, Verification, completed_step
from doctor.config.plugins import CODEX
from doctor.findings import CannotRun, Code, Location, Severity
from doctor.packages.archive import (
    CODEX_PACKAGE,
    MANIFEST,
    PACKAGE_JSON,
    PLUGIN_PACKAGE,
    Files,
    read_package,
)
from doctor.packages.plugin_schema import BadFile, json_object
from doctor.probes.pinned_codex import check_pinned_codex, resolve_package

UNKNOWN_PACKAGE = Code(
    "bundle.unknown-package", Severity.ERROR, "This is neither our bundle nor @openclaw/codex."
)


def verify_package(path: Path) -> Verification:
    """Verify a package. Raises DoctorError if it is unsafe to read, or some other package."""
    files = read_package(path)

    def place(name: str) -> Location:
        return Location(str(path))

    package, plugin = _lenient(files, PACKAGE_JSON), _lenient(files, MANIFEST).get("id")
    version = str(package.get("version", "of unknown version"))
    if INDEX in files or PLUGIN_ID in (plugin, package.get("name")):
        return Verification(f"{PLUGIN_ID} {version}", _own_steps(files, place))
    if plugin == CODEX or package.get("name") == PLUGIN_PACKAGE:
        steps = official.official_steps(files, None if path.is_dir() else _integrity(path), place)
        return Verification(f"{PLUGIN_PACKAGE} {version}", [*steps, _pinned_codex(path)])
    message = f"This is neither a bundle of {PLUGIN_ID} nor {PLUGIN_PACKAGE}."
    hint = f"Give a .tgz of one of them, or the folder that holds its {MANIFEST}."
    raise CannotRun(UNKNOWN_PACKAGE.at(Location(str(path)), message, hint))


def _own_steps(files: Files, place: Place) -> list[Step]:
    try:
        index = json_object(files, INDEX)
        form, hashes = index.get("formatVersion"), index.get("files")
        if isinstance(form, int) and form > FORMAT_VERSION:
            raise BadFile(f"The bundle is of format {form}, which needs a newer codex-doctor.")
        if form != FORMAT_VERSION or not isinstance(hashes, dict):
            raise BadFile(f"{INDEX} lacks its formatVersion or its files.")
    except BadFile as error:
        return [completed_step("manifest", "", [BAD_MANIFEST.at(place(INDEX), str(error))])]
    others = {name: data for name, data in files.items() if name != INDEX}
    return [
        check_hashes(others, hashes, place, "Fetch or build the bundle again."),
        check_own_manifest(files, index.get("version"), place),
        check_own_schemas(files, place),
        check_tools(index.get("tools"), place(INDEX)),
    ]


def _pinned_codex(path: Path) -> Step:
    among_modules = "node_modules" in path.resolve().parts or (path / "node_modules").is_dir()
    is_installed = among_modules or resolve_package(CODEX_PACKAGE, path)
    if not (is_installed and (path / PACKAGE_JSON).is_file()):
        return Step("codex", "skipped", "it comes only when the plugin is installed")
    return completed_step(
        "codex", "the pinned version, for this platform", check_pinned_codex(path)
    )


def _lenient(files: Files, name: str) -> dict[str, Any]:
    """Read a JSON file to identify the package. Its faults are reported later."""
    with suppress(BadFile):
        return json_object(files, name)
    return {}


def _integrity(archive: Path) -> str:
    with archive.open("rb") as stream:
        return f"sha512-{base64.b64encode(hashlib.file_digest(stream, 'sha512').digest()).decode()}"
