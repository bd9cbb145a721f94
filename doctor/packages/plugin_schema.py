"""Reads the settings schema of an `@openclaw/codex` package."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for

from doctor.config.plugins import CODEX
from doctor.config.schemas import BAD_TARGET, Schema
from doctor.documents.problems import MAX_FILE_BYTES
from doctor.findings import CannotRun, DoctorError, Location
from doctor.packages.archive import MANIFEST, PACKAGE_JSON, Files, read_package


class Target(NamedTuple):
    version: str
    schema: Schema


class BadFile(Exception):
    """One of a package's files cannot be used. The text is a sentence that names it."""


def load_target(path: Path) -> Target:
    try:
        files = read_package(path, only=(MANIFEST, PACKAGE_JSON))
        manifest = json_object(files, MANIFEST)
        if manifest.get("id") != CODEX:
            raise BadFile(f"{MANIFEST} is not that of the codex plugin.")
        schema = Schema(usable_schema(manifest.get("configSchema"), f"{MANIFEST}'s configSchema"))
        package = json_object(files, PACKAGE_JSON) if PACKAGE_JSON in files else {}
    except (BadFile, DoctorError) as error:
        hint = (
            "Give the folder or .tgz of @openclaw/codex, as from "
            "'npm pack @openclaw/codex@VERSION'."
        )
        message = f"Cannot use the target. {error}"
        raise CannotRun(BAD_TARGET.at(Location(str(path)), message, hint)) from None
    return Target(str(package.get("version") or "of unknown version"), schema)


def json_object(files: Files, name: str) -> dict[str, Any]:
    if name not in files:
        raise BadFile(f"{name} is missing.")
    if len(files[name]) > MAX_FILE_BYTES:
        raise BadFile(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    try:
        value = json.loads(files[name])
    except (ValueError, RecursionError):
        raise BadFile(f"{name} is not valid JSON.") from None
    if not isinstance(value, dict):
        raise BadFile(f"{name} does not hold an object.")
    return value


def usable_schema(definition: Any, name: str) -> dict[str, Any]:
    if not isinstance(definition, dict):
        raise BadFile(f"{name} is missing.")
    try:
        validator_for(definition, default=Draft202012Validator).check_schema(definition)
    except (SchemaError, re.error, RecursionError, TypeError, AttributeError, ValueError):
        raise BadFile(f"{name} is not a JSON Schema that we can use.") from None
    return definition
