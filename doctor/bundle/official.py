"""Verifies `@openclaw/codex`, which records no hashes of its own files."""

import posixpath
import re
from collections.abc import Iterator

from doctor.bundle.declarations import (
    Place,
    check_entries,
    check_references,
    check_tools,
    entry_points,
)
from doctor.bundle.verification import (
    BAD_MANIFEST,
    BAD_SCHEMA,
    MISSING,
    UNHASHED,
    Step,
    completed_step,
)
from doctor.config.plugins import CODEX
from doctor.documents.plain import field
from doctor.findings import Finding
from doctor.packages.archive import (
    CODEX_PACKAGE,
    MANIFEST,
    PACKAGE_JSON,
    PLUGIN_PACKAGE,
    Files,
)
from doctor.packages.plugin_schema import BadFile, json_object, usable_schema

# As its bundler writes them: a statement on a line of its own, or a call with a literal.
_IMPORT = re.compile(
    rb'(?:^(?:import|export) (?:[^"\n]* from )?|\bimport\()"(\.\.?/[^"\n]{1,255}\.m?js)"', re.M
)


def official_steps(files: Files, integrity: str | None, place: Place) -> list[Step]:
    """Check the official plugin. `integrity` is the archive's hash as npm writes it."""
    message = (
        f"{PLUGIN_PACKAGE} records no hashes of its files, so a changed one would go unnoticed."
    )
    hint = (
        integrity and f"Compare 'npm view {PLUGIN_PACKAGE}@VERSION dist.integrity' with {integrity}"
    )
    unhashed = UNHASHED.at(place(""), message, hint)
    steps = [Step("hashes", "skipped", "none are recorded", [unhashed])]
    try:
        manifest, package = json_object(files, MANIFEST), json_object(files, PACKAGE_JSON)
        entries = entry_points(package)
    except BadFile as error:
        return [*steps, completed_step("manifest", "", [BAD_MANIFEST.at(place(""), str(error))])]
    if isinstance(catalog := manifest.get("providerCatalogEntry"), str):
        entries = [*entries, catalog]
    found = list(check_entries(files, entries, place))
    if manifest.get("id") != CODEX:
        found.append(BAD_MANIFEST.at(place(MANIFEST), f"The plugin's id is not {CODEX}."))
    if not isinstance(pinned := field(package, "dependencies", CODEX_PACKAGE), str):
        message = f"It does not depend on {CODEX_PACKAGE}, so it would have no Codex to start."
        found.append(BAD_MANIFEST.at(place(PACKAGE_JSON), message))
    return [
        *steps,
        completed_step("manifest", f"plugin {CODEX}, which pins Codex {pinned}", found),
        completed_step(
            "imports", "every file that its code imports is there", _lost_imports(files, place)
        ),
        completed_step("schemas", "its configSchema is valid", _schema_faults(manifest, place)),
        # It has other tools besides.
        check_tools(field(manifest, "contracts", "tools"), place(MANIFEST), exactly=False),
    ]


def _lost_imports(files: Files, place: Place) -> Iterator[Finding]:
    importers: dict[str, str] = {}
    for name in sorted(name for name in files if name.endswith((".js", ".mjs"))):
        for match in _IMPORT.finditer(files[name]):
            target = posixpath.join(posixpath.dirname(name), match[1].decode(errors="replace"))
            importers.setdefault(posixpath.normpath(target), name)
    for name, importer in sorted(importers.items()):
        if name not in files:
            yield MISSING.at(place(name), f"{name} is missing, and {importer} imports it.")


def _schema_faults(manifest: dict[str, object], place: Place) -> Iterator[Finding]:
    try:
        schema = usable_schema(manifest.get("configSchema"), f"{MANIFEST}'s configSchema")
    except BadFile as error:
        yield BAD_SCHEMA.at(place(MANIFEST), str(error))
    else:
        yield from check_references({MANIFEST: schema}, place)
