"""Reads the files and metadata of the running copy of codex-doctor.

It is an installed wheel, a source checkout, or an unpacked bundle. The last two are folders with
a pyproject.toml, which then says more than any metadata left by an earlier install.
"""

import json
import tomllib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import doctor
from doctor.bundle.hashes import installer_record
from doctor.bundle.verification import BAD_MANIFEST, REINSTALL
from doctor.findings import Location, Refusal
from doctor.packages.archive import Files, read_installed

DISTRIBUTION = "openclaw-codex-doctor"
# The bundle's own record: its format, its tools and a hash of every other file.
INDEX = "bundle.json"
PACKAGE_DIR = Path(doctor.__file__).parent
_RUNTIME_EXTRA = 'extra == "runtime"'


class Project(NamedTuple):
    python: str
    base: list[Requirement]
    runtime: list[Requirement]
    license: bytes
    # The hash of each of the package's files. Empty if nothing recorded them.
    hashes: dict[str, str]


def own_files() -> Files:
    """The package as a wheel holds it."""
    files = {f"doctor/{name}": data for name, data in read_installed(PACKAGE_DIR).items()}
    beside = PACKAGE_DIR.parent / "schemas"
    if _project_table() and beside.is_dir():
        files |= {f"doctor/schemas/{name}": data for name, data in read_installed(beside).items()}
    return files


def own_project() -> Project:
    try:
        return _from_folder(table) if (table := _project_table()) else _from_metadata()
    except (metadata.PackageNotFoundError, OSError, KeyError, ValueError) as error:
        message = "The record of this installation is missing or unreadable."
        raise Refusal(BAD_MANIFEST.at(Location(str(PACKAGE_DIR)), message, REINSTALL)) from error


def _project_table() -> dict[str, Any]:
    file = PACKAGE_DIR.parent / "pyproject.toml"
    # Careless packages leave their own in site-packages.
    table = tomllib.loads(file.read_text("utf-8")).get("project", {}) if file.exists() else {}
    return table if table.get("name") == DISTRIBUTION else {}


def _from_folder(table: dict[str, Any]) -> Project:
    folder = PACKAGE_DIR.parent
    index = folder / INDEX
    hashes = json.loads(index.read_bytes())["files"] if index.exists() else {}
    return Project(
        table["requires-python"],
        _normalized(map(Requirement, table["dependencies"])),
        _normalized(map(Requirement, table["optional-dependencies"]["runtime"])),
        (folder / "LICENSE").read_bytes(),
        {name: digest for name, digest in hashes.items() if name.startswith("doctor/")},
    )


def _from_metadata() -> Project:
    installed = metadata.distribution(DISTRIBUTION)
    requirements = [Requirement(text) for text in installed.requires or ()]
    runtime = [each for each in requirements if _RUNTIME_EXTRA in str(each.marker)]
    return Project(
        installed.metadata["Requires-Python"],
        _normalized(each for each in requirements if "extra ==" not in str(each.marker)),
        _normalized(runtime),
        (installed.read_text("licenses/LICENSE") or "").encode(),
        {name: each.sha256 for name, each in installer_record(installed, "doctor").items()},
    )


def _normalized(requirements: Iterable[Requirement]) -> list[Requirement]:
    """Normalize requirements, so that a wheel and a checkout build the same bundle."""
    return [Requirement(text) for text in sorted(map(_spelling, requirements))]


def _spelling(requirement: Requirement) -> str:
    # A wheel's metadata joins the extra to the marker that pyproject.toml gave.
    marker = str(requirement.marker or "").removesuffix(_RUNTIME_EXTRA)
    if marker.endswith(" and "):
        marker = marker.removesuffix(" and ").removeprefix("(").removesuffix(")")
    return f"{canonicalize_name(requirement.name)}{requirement.specifier}; {marker}".rstrip("; ")
