"""Builds the bundle and writes it to a folder."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from doctor import __version__
from doctor.bundle.contents import PLUGIN_ID, bundle_files, pack
from doctor.bundle.hashes import sha256
from doctor.bundle.installed import package_steps
from doctor.bundle.origin import own_files, own_project
from doctor.config.plugins import TOOL_NAMES
from doctor.findings import CannotRun, Code, Location, Refusal, Severity

UNWRITABLE = Code("bundle.unwritable", Severity.ERROR, "The bundle cannot be written there.")


class Built(NamedTuple):
    path: Path
    sha256: str
    size: int
    files: int


def build_bundle(folder: Path) -> Built:
    package, project = own_files(), own_project()
    # Hashing a damaged copy afresh would make it look whole.
    for step in package_steps(package, project, thorough=True):
        if step.status == "failed":
            raise Refusal(step.findings[0])
    # An editor's swap files are in a checkout, but never in a wheel.
    kept = {name: data for name, data in package.items() if "/." not in name and name[-1] != "~"}
    files = bundle_files(kept, project, TOOL_NAMES)
    path, data = folder / f"{PLUGIN_ID}-{__version__}.tgz", pack(files)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            whole = Path(scratch, path.name)
            whole.write_bytes(data)
            whole.replace(path)
    except OSError as error:
        cause = "--out is not a folder" if folder.is_file() else str(error.strerror).lower()
        message = f"Cannot write the bundle: {cause}."
        raise CannotRun(UNWRITABLE.at(Location(str(path)), message)) from None
    return Built(path, sha256(data), len(data), len(files))
