"""Lists a bundle's files, and packs them reproducibly."""

import gzip
import io
import json
import tarfile
from collections.abc import Sequence
from typing import Any

from doctor import __version__
from doctor.bundle.hashes import sha256
from doctor.bundle.origin import DISTRIBUTION, INDEX, Project
from doctor.packages.archive import MANIFEST, PACKAGE_JSON, Files

PLUGIN_ID = "codex-doctor"
FORMAT_VERSION = 1
HOOK = "doctor-contract-api.js"
# Where the Python package keeps the two files that OpenClaw looks for at the top.
PLUGIN_DIR = "doctor/bundle/plugin"
# Every time in the archive is this one, 2000-01-01. Wheels cannot hold dates before 1980.
_TIME = 946_684_800

_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "{name}"
version = "{version}"
license = "MIT"
requires-python = "{python}"
dependencies = {base}
optional-dependencies.runtime = {runtime}
scripts.codex-doctor = "doctor.__main__:main"

[tool.hatch.build]
only-include = ["doctor"]
"""


def bundle_files(package: Files, project: Project, tools: Sequence[str]) -> Files:
    """The Python package, with what makes it a plugin for OpenClaw and a project for pip."""
    pyproject = _PYPROJECT.format(
        name=DISTRIBUTION,
        version=__version__,
        python=project.python,
        base=json.dumps(list(map(str, project.base))),
        runtime=json.dumps(list(map(str, project.runtime))),
    )
    npm_package = {
        "name": PLUGIN_ID,
        "version": __version__,
        "license": "MIT",
        "type": "module",
        "openclaw": {"extensions": [f"./{HOOK}"]},
    }
    files = {
        **package,
        **{n: package[p] for n in (MANIFEST, HOOK) if (p := f"{PLUGIN_DIR}/{n}") in package},
        PACKAGE_JSON: _json(npm_package),
        "pyproject.toml": pyproject.encode(),
        "LICENSE": project.license,
    }
    index = {
        "formatVersion": FORMAT_VERSION,
        "version": __version__,
        "tools": list(tools),
        "files": {name: sha256(files[name]) for name in sorted(files)},
    }
    return {**files, INDEX: _json(index)}


def pack(files: Files) -> bytes:
    packed = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as stream,
        tarfile.TarFile(fileobj=stream, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name in sorted(files):
            member = tarfile.TarInfo(f"package/{name}")
            member.size, member.mtime = len(files[name]), _TIME
            archive.addfile(member, io.BytesIO(files[name]))
    return packed.getvalue()


def _json(value: Any) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()
