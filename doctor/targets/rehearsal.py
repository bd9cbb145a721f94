"""Runs a release's own doctor and validation on a sealed copy of a config."""

import copy
import json
import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from doctor.config.environment import Environment
from doctor.targets import paths
from doctor.targets.cache import cache_folder, digest, read_entry, write_entry
from doctor.targets.judge import unchecked
from doctor.targets.plugins import Plugin, named_plugins, plugins_on_load_paths, read_object
from doctor.targets.problems import Progress, TargetError
from doctor.targets.record import Record
from doctor.targets.release import Release
from doctor.targets.residue import without_residue
from doctor.targets.sandbox import Sandbox
from doctor.targets.scratch import DEFAULT_SEAL, Scratch, Seal, is_unfinished, scratch_home
from doctor.targets.secret_commands import PROVIDERS, secret_commands, with_empty_commands
from doctor.targets.stand_ins import StandIns, without_stand_ins
from doctor.targets.state_database import moved_to_state, read_state
from doctor.targets.values import REFERENCE, KeyPath, at, leaves, map_text, object_at, texts_at
from doctor.targets.verdict import Reason, ask_verdict

_DOCTOR = ("doctor", "--fix", "--non-interactive")
_LOAD_PATHS = ("plugins", "load", "paths")
# The scratch home, in what is cached.
_HOME = "<scratch home>"

Config = dict[str, Any]


class Verdict(NamedTuple):
    reasons: list[Reason]
    # Plugin settings, load paths and commands that the release could not judge on this machine.
    unchecked: list[KeyPath]
    sandbox: Sandbox
    # The settings for whose value the release saw a stand-in.
    unseen: set[KeyPath]


class Rehearsal(NamedTuple):
    value: Config
    # The settings that doctor moved to its state database.
    stored: list[KeyPath]


@dataclass(frozen=True)
class Rehearser:
    """A config has its includes merged and its variables as written, and is not changed."""

    release: Release
    record: Record
    environment: Environment
    progress: Progress = nullcontext
    seal: Seal = DEFAULT_SEAL

    def doctor(self, config: Config, variables: Mapping[str, str]) -> Rehearsal:
        """What doctor makes of the config. The release may still reject that."""
        sealed = _SealedCopy(self, config, variables)
        outcome = sealed.cached("doctor", sealed.run_doctor)
        return Rehearsal(sealed.restore(outcome["value"]), [*map(sealed.path, outcome["stored"])])

    def validate(self, config: Config, variables: Mapping[str, str]) -> Verdict:
        """Validate in a new home, since doctor's own home excuses what doctor put off."""
        sealed = _SealedCopy(self, config, variables)
        outcome = sealed.cached("config validate", sealed.run_validate, sealed.commands)
        reasons = [
            Reason(sealed.path(path), without_stand_ins(why)) for path, why in outcome["reasons"]
        ]
        return Verdict(reasons, sealed.unchecked(), Sandbox(outcome["sandbox"]), sealed.unseen())


class _SealedCopy:
    """A config without its secrets and load paths, and the way back."""

    def __init__(self, rehearser: Rehearser, config: Config, variables: Mapping[str, str]) -> None:
        if any("$include" in path for path, _ in leaves(config)):
            raise TargetError("A key is called $include, which OpenClaw would follow.")
        self._rehearser, self._config, self._given = rehearser, config, variables
        self._release, self._record = rehearser.release, rehearser.record
        self._environment, self._seal = rehearser.environment, rehearser.seal
        self._stand_ins = StandIns(self._record)
        self._hidden: Config = self._stand_ins.hide(config)
        self._variables = self._stand_ins.variables(config, variables)
        self.commands = list(secret_commands(config, variables))
        self._loaded = plugins_on_load_paths(config, self._environment)
        self._load_paths = texts_at(config, *_LOAD_PATHS)
        if self._load_paths:
            items = self._hidden["plugins"]["load"]["paths"]
            items[:] = [item for item in items if not isinstance(item, str)]
        found = {plugin.id: plugin for each in self._loaded for plugin in each}
        self._plugins = [*self._release.plugins]
        self._plugins += [plugin for name, plugin in found.items() if not self._has(name)]

    def cached(self, step: str, run: Callable[[Scratch], Any], *facts: Any) -> Any:
        """An entry holds no text of the config, only its number among the config's strings."""
        given = [self._hidden, self._variables, [plugin[:3] for plugin in self._plugins]]
        key = digest(step, self._release.identity, self._seal.sandbox, given, *facts)
        file = cache_folder(self._environment, "rehearsals") / f"{key}.json"
        numbers: dict[str, str] = {}
        map_text(self._hidden, lambda text: numbers.setdefault(text, f"#{len(numbers)}"), keys=True)
        if (entry := read_entry(file)) is None:
            activity = f"Running 'openclaw {step}' of {self._release.version} on a sealed copy"
            with (
                self._rehearser.progress(activity),
                scratch_home(self._release, self._environment, self._seal) as scratch,
            ):
                if is_unfinished(self._release):
                    scratch.run("config", "schema")
                outcome = run(scratch)
            entry = map_text(outcome, lambda text: numbers.get(text, f"={text}"), keys=True)
            write_entry(file, json.dumps(entry))
        texts = {number: text for text, number in numbers.items()}
        return map_text(entry, lambda text: texts.get(text, text[1:]), keys=True)

    def run_validate(self, scratch: Scratch) -> Any:
        # A load path that leads nowhere here may supply any plugin that the config names.
        scratch.declare(self._plugins + ([] if all(self._loaded) else self._absent_plugins()))
        root = scratch.top / "root"
        scratch.write_config(with_empty_commands(self._hidden, self.commands, root))
        reasons = [[list(path), why] for path, why in ask_verdict(scratch, self._variables)]
        return {"reasons": paths.move_out(reasons, root), "sandbox": scratch.sandbox}

    def run_doctor(self, scratch: Scratch) -> Any:
        # Doctor would remove the settings of a plugin that it misses, even from the deny list.
        plugins = [*self._plugins, *map(_with_any_channel_settings, self._absent_plugins())]
        scratch.declare(plugins)
        for plugin in plugins:
            # A plugin on a load path is one that the config names, whatever its id.
            is_own = plugin in self._release.plugins
            scratch.add_config_repairs(plugin if is_own else plugin._replace(folder=None))
        root = scratch.top / "root"
        scratch.write_config(paths.move_in(self._hidden, root))
        output = scratch.run(*_DOCTOR, variables=paths.move_in(self._variables, root))
        written = paths.move_out(read_object(scratch.config), root)
        # It also exits 1 when it gives up on an invalid config, and validation tells why.
        says_so = re.search(r"invalid|validation", output.stdout + output.stderr, re.I)
        gave_up = output.exit_code == 1 and says_so and written and self._is_rejected(written)
        if not written or (output.exit_code and not gave_up):
            raise scratch.crash(_DOCTOR, output)
        written = map_text(written, lambda text: text.replace(str(scratch.home), _HOME))
        value = without_residue(self._hidden, written)
        state = paths.move_out(read_state(scratch.state), root)
        return {"value": value, "stored": [*map(list, moved_to_state(self._hidden, value, state))]}

    def restore(self, value: Config) -> Config:
        home, state = self._environment.home, self._environment.state_dir
        own = Path("~", state.relative_to(home)) if state.is_relative_to(home) else state

        def with_real_home(text: str) -> str:
            """Doctor writes some defaults down, such as the first agent's workspace."""
            return text.replace(f"{_HOME}/.openclaw", own.as_posix()).replace(_HOME, "~")

        restored: Config = self._stand_ins.restore(map_text(value, with_real_home))
        if self._load_paths:
            section = restored.setdefault("plugins", {}).setdefault("load", {})
            section["paths"] = copy.copy(at(self._config, *_LOAD_PATHS))
        return restored

    def path(self, keys: list[str | int]) -> KeyPath:
        return tuple(self._stand_ins.restore(keys))

    def unchecked(self) -> list[KeyPath]:
        declared = {plugin.id for plugin in self._plugins}
        declared.update(name for p in self._plugins for name in texts_at(p.manifest, "channels"))
        settings = unchecked(self._config, self._record)
        providers = list(object_at(self._config, *PROVIDERS))
        return [
            *((*PROVIDERS, providers[c.number], "command") for c in self.commands if not c.mode),
            *(path for path in settings if path[1 if path[0] == "channels" else 2] not in declared),
            *((*_LOAD_PATHS, index) for index, found in enumerate(self._loaded) if not found),
        ]

    def unseen(self) -> set[KeyPath]:
        withheld = {name for name, real in self._given.items() if self._variables.get(name) != real}
        return {
            path
            for path, value in leaves(self._config)
            if at(self._hidden, *path) != value or withheld & {*REFERENCE.findall(str(value))}
        }

    def _is_rejected(self, written: Config) -> bool:
        return bool(self._rehearser.validate(self.restore(written), self._given).reasons)

    def _has(self, plugin: str) -> bool:
        return plugin in self._record.plugins

    def _absent_plugins(self) -> list[Plugin]:
        """Placeholders that accept any settings, for what the config names and nobody supplies."""
        supplied = {plugin.id for plugin in self._plugins}
        slots = object_at(self._hidden, "plugins", "slots")
        names = [*named_plugins(self._hidden), *(n for n in slots.values() if isinstance(n, str))]
        manifests: dict[str, Config] = {
            name: {"id": name}
            for name in names
            if name not in (*supplied, "none", "legacy") and not self._has(name)
        }
        for slot, name in slots.items():
            if isinstance(name, str) and name in manifests:
                manifests[name]["kind"] = "memory" if slot == "memory" else "context-engine"
        known = {*self._record.plugins, *supplied, "defaults", "modelByChannel"}
        known.update(name for p in self._plugins for name in texts_at(p.manifest, "channels"))
        for name in object_at(self._hidden, "channels"):
            if name not in known:
                manifests.setdefault(name, {"id": name})["channels"] = [name]
        return [Plugin(name, None, manifest) for name, manifest in manifests.items()]


def _with_any_channel_settings(plugin: Plugin) -> Plugin:
    """Doctor takes a channel with no schema for a stale install, and puts off its migrations."""
    schemas = {name: {"schema": {"type": "object"}} for name in plugin.manifest.get("channels", ())}
    return (
        plugin._replace(manifest=plugin.manifest | {"channelConfigs": schemas})
        if schemas
        else plugin
    )
