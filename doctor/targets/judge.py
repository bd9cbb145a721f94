"""Judges a whole config against a record."""

from collections.abc import Iterator
from typing import Any

from doctor.checks.schema import closest
from doctor.config.schemas import Violation
from doctor.targets import loader
from doctor.targets.plugins import named_plugins
from doctor.targets.record import Record
from doctor.targets.simplify import URL_PATTERN
from doctor.targets.values import REFERENCE, KeyPath, at, object_at


def judge(config: dict[str, Any], record: Record) -> list[Violation]:
    """`config` has its includes merged. A variable left in it may hold any text."""
    places: dict[str, int] = {}
    if loader.AGENT_LIST in record.traits:
        config, places = loader.with_keyed_agents(config)
    found = [
        each._replace(problem=each.problem.replace(f"match {URL_PATTERN}", "be a URL"))
        for each in record.validator.violations(config)
        if not (loader.is_ignored(each, record.traits) or _awaits_variable(each, config))
    ]
    if loader.TOOL_LISTS in record.traits:
        found += loader.tool_list_conflicts(config)
    found += _not_installed(config, record)
    return [each._replace(path=loader.as_listed(each.path, places)) for each in found]


def unchecked(config: dict[str, Any], record: Record) -> Iterator[KeyPath]:
    """The settings of plugins and channels that the record has no schema for."""
    for name, entry in object_at(config, "plugins", "entries").items():
        if name not in record.plugins and at(entry, "config"):
            yield "plugins", "entries", name, "config"
    yield from (("channels", n) for n in object_at(config, "channels") if n not in record.channels)


def _awaits_variable(violation: Violation, config: Any) -> bool:
    value = at(config, *violation.path)
    if violation.is_unknown_key or not (isinstance(value, str) and REFERENCE.search(value)):
        return False
    return bool(violation.choices) or violation.problem.startswith(("must match", "must have"))


def _not_installed(config: dict[str, Any], record: Record) -> Iterator[Violation]:
    """OpenClaw rejects these unless a plugin supplies them, and the config shows no such plugin."""
    if at(config, "plugins", "load", "paths"):
        return
    named = named_plugins(config)
    slot = at(config, "plugins", "slots", "memory")
    if isinstance(slot, str) and not REFERENCE.search(slot):
        known = (*record.plugins, *record.offered, *named, "none", "")
        if slot.strip().lower() not in map(str.lower, known):
            problem = "names a plugin that is not installed"
            yield Violation(("plugins", "slots", "memory"), problem, known)
    if all(name in record.plugins for name in named):
        for name in object_at(config, "channels"):
            is_known = name in record.channels or name in record.offered
            if not is_known and closest(name, record.channels):
                yield Violation(("channels", name), "is not a channel", record.channels, True)
