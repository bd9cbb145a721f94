"""Asks a release what it accepts."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from doctor.config.environment import Environment
from doctor.config.schemas import Schema
from doctor.targets import loader
from doctor.targets.cache import cache_folder, write_entry
from doctor.targets.plugins import CODEX, plugins_in, read_object
from doctor.targets.problems import Progress, TargetError
from doctor.targets.record import Record, dump_record, load_record
from doctor.targets.release import Release
from doctor.targets.scratch import DEFAULT_SEAL, Scratch, Seal, scratch_home
from doctor.targets.simplify import simplify
from doctor.targets.values import at
from doctor.targets.verdict import ask_verdict

_SCHEMA = ("config", "schema")


def record_release(
    release: Release,
    environment: Environment,
    progress: Progress = nullcontext,
    seal: Seal = DEFAULT_SEAL,
) -> Record:
    """The release is run only if its version and plugins have not been recorded before."""
    if record := cached_record(release, environment):
        return record
    activity = f"Recording OpenClaw {release.version}, once"
    with progress(activity), scratch_home(release, environment, seal) as scratch:
        scratch.declare(release.plugins)
        output = scratch.run(*_SCHEMA)
        printed = output.json
        if output.exit_code or not at(printed, "properties"):
            raise scratch.crash(_SCHEMA, output)
        _complete(printed, release)
        schema = simplify(printed)
        traits = _traits(scratch, Schema(schema))
    if loader.AGENT_CASE in traits:
        loader.ignore_case_of_agent_ids(schema)
    bundled = plugins_in(sorted(release.package.glob("dist/extensions/*")))
    plugins = {plugin.id: plugin for plugin in (*bundled, *release.plugins)}
    codex = (plugins[CODEX].version or release.version) if CODEX in plugins else None
    record = Record(release.version, codex, sorted(plugins), _offered(release), traits, schema)
    write_entry(_path(release, environment), dump_record(record))
    return record


def cached_record(release: Release, environment: Environment) -> Record | None:
    with suppress(TargetError):
        return load_record(_path(release, environment))
    return None


def _path(release: Release, environment: Environment) -> Path:
    return cache_folder(environment, "records") / f"{release.identity}.json"


def _complete(schema: dict[str, Any], release: Release) -> None:
    """Put in the settings of every installed plugin: the release leaves some out."""
    entries = at(schema, "properties", "plugins", "properties", "entries")
    usual = at(entries, "additionalProperties")
    if at(usual, "properties"):
        for plugin in release.plugins:
            own = usual["properties"] | {"config": plugin.manifest.get("configSchema", {})}
            entries.setdefault("properties", {})[plugin.id] = usual | {"properties": own}


def _traits(scratch: Scratch, schema: Schema) -> list[str]:
    def accepts(config: dict[str, Any]) -> bool:
        scratch.write_config(config)
        return not ask_verdict(scratch)

    lenient, strict = loader.LENIENT_PROBES.items(), loader.STRICT_PROBES.items()
    return [
        *(name for name, probe in lenient if schema.violations(probe) and accepts(probe)),
        *(name for name, probe in strict if not schema.violations(probe) and not accepts(probe)),
    ]


def _offered(release: Release) -> list[str]:
    catalogs = release.package.glob("scripts/lib/official-external-*-catalog.json")
    entries = [entry for path in catalogs for entry in read_object(path).get("entries", ())]
    names = (at(e, "openclaw", kind, "id") for e in entries for kind in ("plugin", "channel"))
    return sorted({name for name in names if isinstance(name, str)})
