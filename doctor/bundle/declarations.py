"""Checks a package's manifests, schemas and tools, by reading its files."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from doctor.bundle.contents import HOOK, PLUGIN_ID
from doctor.bundle.verification import (
    BAD_MANIFEST,
    BAD_SCHEMA,
    MISSING,
    WRONG_TOOLS,
    Step,
    completed_step,
)
from doctor.config.plugins import TOOL_NAMES
from doctor.documents.plain import field
from doctor.findings import Finding, Location
from doctor.packages.archive import MANIFEST, PACKAGE_JSON, Files
from doctor.packages.plugin_schema import BadFile, json_object, usable_schema

Place = Callable[[str], Location]

_SCHEMA_DIR = "doctor/schemas/"
# Every other schema that validation needs is reached from this one.
_ROOT_SCHEMA = f"{_SCHEMA_DIR}openclaw-config.schema.json"


def check_own_manifest(files: Files, version: object, place: Place) -> Step:
    def problems() -> Iterator[Finding]:
        manifest, package = json_object(files, MANIFEST), json_object(files, PACKAGE_JSON)
        usable_schema(manifest.get("configSchema"), f"{MANIFEST}'s configSchema")
        code = files.get("doctor/__init__.py", b"").decode(errors="replace")
        versions = (package.get("version"), *re.findall(r'^__version__ = "(.*)"', code, re.M))
        if manifest.get("id") != PLUGIN_ID:
            yield BAD_MANIFEST.at(place(MANIFEST), f"The plugin's id is not {PLUGIN_ID}.")
        if field(manifest, "doctorContract", "configRepair") is not True:
            message = "doctorContract.configRepair is not true, so OpenClaw never calls the hook."
            yield BAD_MANIFEST.at(place(MANIFEST), message)
        if versions != (version, version):
            message = "The bundle, its package.json and its code do not all have one version."
            yield BAD_MANIFEST.at(place(PACKAGE_JSON), message)
        yield from check_entries(files, [HOOK, *entry_points(package)], place)

    try:
        return completed_step("manifest", f"plugin {PLUGIN_ID}, with its hook", problems())
    except BadFile as error:
        return completed_step("manifest", "", [BAD_MANIFEST.at(place(""), str(error))])


def entry_points(package: dict[str, Any]) -> list[str]:
    """The files that OpenClaw loads: the built `runtimeExtensions`, or else `extensions`."""
    names = field(package, "openclaw", "runtimeExtensions") or field(
        package, "openclaw", "extensions"
    )
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise BadFile(f"{PACKAGE_JSON} names no file under openclaw.extensions.")
    return names


def check_entries(files: Files, names: list[str], place: Place) -> Iterator[Finding]:
    for name in dict.fromkeys(map(posixpath.normpath, names)):
        if name not in files:
            yield MISSING.at(place(name), f"{name} is missing, and OpenClaw has to load it.")


def check_own_schemas(files: Files, place: Place, thorough: bool = True) -> Step:
    """Check our schemas. Only a thorough check uses the metaschema, which is slow."""
    names = sorted({_ROOT_SCHEMA, *(name for name in files if name.startswith(_SCHEMA_DIR))})
    schemas, found = {}, []
    for name in names:
        try:
            definition = json_object(files, name)
            schemas[name] = usable_schema(definition, name) if thorough else definition
        except BadFile as error:
            found.append(BAD_SCHEMA.at(place(name), str(error)))
    found = found or list(check_references(schemas, place))
    state = "valid" if thorough else "readable"
    return completed_step("schemas", f"{len(names)} {state}, and every reference resolves", found)


def check_references(schemas: dict[str, Any], place: Place) -> Iterator[Finding]:
    resources = {name: DRAFT202012.create_resource(each) for name, each in schemas.items()}
    registry: Registry[Any] = Registry().with_resources(resources.items())
    for name, definition in schemas.items():
        for reference in sorted(set(_references(definition))):
            try:
                registry.resolver(name).lookup(reference)
            except (Unresolvable, ValueError, TypeError, AttributeError):
                message = f"{name} refers to {reference}, which is not there."
                yield BAD_SCHEMA.at(place(name), message)


def _references(definition: Any) -> Iterator[str]:
    pending = [definition]
    while pending:
        node = pending.pop()
        if isinstance(reference := field(node, "$ref"), str):
            yield reference
        if isinstance(node, dict | list):
            pending.extend(node.values() if isinstance(node, dict) else node)


def check_tools(declared: Any, location: Location, exactly: bool = True) -> Step:
    names = list(map(str, declared)) if isinstance(declared, list) else []
    found = []
    for name in TOOL_NAMES:
        if name in names:
            names.remove(name)
        else:
            found.append(WRONG_TOOLS.at(location, f"The tool {name} is missing."))
    if exactly:
        found += (WRONG_TOOLS.at(location, f"The tool {name} is one too many.") for name in names)
    return completed_step(
        "tools", f"{'exactly' if exactly else 'all'} five supervision tools", found
    )
