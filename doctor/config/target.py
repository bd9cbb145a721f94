"""The settings schema of an `@openclaw/codex` package. Nothing is extracted or run."""

import json
import re
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, NoReturn

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for

from doctor.config.plugins import CODEX
from doctor.config.schemas import BAD_TARGET, Schema
from doctor.documents.problems import MAX_FILE_BYTES
from doctor.documents.source import read_file
from doctor.findings import CannotRun, Location

_MANIFEST, _PACKAGE = "openclaw.plugin.json", "package.json"
_MAX_UNPACKED_BYTES = 256 * 1024 * 1024
_MAX_MEMBERS = 50_000


class Target(NamedTuple):
    version: str
    schema: Schema


def load_target(path: Path) -> Target:
    try:
        files = _from_folder(path) if path.is_dir() else _from_archive(path)
        if _MANIFEST not in files:
            _fail(path, f"it has no {_MANIFEST}")
        manifest: Any = json.loads(files[_MANIFEST])
        package: Any = json.loads(files.get(_PACKAGE, b"{}"))
        if not isinstance(manifest, dict) or manifest.get("id") != CODEX:
            _fail(path, "its manifest is not that of the codex plugin")
        definition = manifest.get("configSchema")
        if not isinstance(definition, dict):
            _fail(path, "its manifest has no configSchema")
        validator_for(definition, default=Draft202012Validator).check_schema(definition)
    except (SchemaError, re.error):
        _fail(path, "its configSchema is not a JSON Schema that we can use")
    except (ValueError, RecursionError):
        _fail(path, "its manifest is not valid JSON")
    except (tarfile.TarError, EOFError, zlib.error):
        _fail(path, "it is not a whole .tgz archive")
    except OSError as error:
        _fail(path, str(error.strerror or error).lower())
    version = package.get("version") if isinstance(package, dict) else None
    return Target(str(version or "of unknown version"), Schema(definition))


def _from_folder(folder: Path) -> dict[str, bytes]:
    # An unpacked npm archive keeps everything under `package`.
    top = folder if (folder / _MANIFEST).exists() else folder / "package"
    names = (name for name in (_MANIFEST, _PACKAGE) if (top / name).exists())
    return {name: read_file(top / name).text.encode() for name in names}


def _from_archive(path: Path) -> dict[str, bytes]:
    files = {}
    with tarfile.open(path, "r:gz") as archive:
        for count, member in enumerate(archive):
            if member.offset_data + member.size > _MAX_UNPACKED_BYTES or count > _MAX_MEMBERS:
                limit = f"{_MAX_UNPACKED_BYTES >> 20} MiB or {_MAX_MEMBERS:,} files"
                _fail(path, f"it unpacks to more than the limit of {limit}")
            name = PurePosixPath(member.name)
            if member.isfile() and len(name.parts) <= 2 and name.name in (_MANIFEST, _PACKAGE):
                stream = archive.extractfile(member)
                if stream is None or member.size > MAX_FILE_BYTES:
                    _fail(path, f"its {name.name} is over the limit of {MAX_FILE_BYTES >> 20} MiB")
                files[name.name] = stream.read()
    return files


def _fail(path: Path, cause: str) -> NoReturn:
    hint = "Give the folder or .tgz of @openclaw/codex, as from 'npm pack @openclaw/codex@VERSION'."
    raise CannotRun(BAD_TARGET.at(Location(str(path)), f"Cannot use the target: {cause}.", hint))
