"""Checks of the `plugins` section and the codex entry against their schemas."""

from collections.abc import Iterator, Sequence

from doctor.checks.outdated import check_outdated
from doctor.config.discards import check_discards
from doctor.config.load import Config
from doctor.config.plugins import CODEX, LEGACY, plugin_id
from doctor.config.schemas import Schema, Violation, shipped
from doctor.config.tree import KeyPath, Setting, dotted
from doctor.findings import Code, Finding, Severity

INVALID = Code("settings.invalid", Severity.ERROR, "A value has the wrong type or range.")
UNKNOWN_KEY = Code("settings.unknown-key", Severity.ERROR, "There is no such setting.")
MISPLACED_KEY = Code(
    "settings.misplaced-key", Severity.ERROR, "The setting belongs at another level."
)

_REJECTED = "OpenClaw rejects the config."
_SECTION_KEYS = ("enabled", "allow", "deny", "load", "slots", "entries", "installs")


def check_canonical(config: Config) -> Iterator[Finding]:
    """The faults with which the runtime cannot start."""
    if invalid := list(check_schema(config)):
        retired = {each.location.path: each for each in check_outdated(config)}
        yield from (retired.get(each.location.path, each) for each in invalid)
    yield from check_discards(config)


def check_schema(config: Config, target: Schema | None = None) -> Iterator[Finding]:
    """Check against the schemas. `target` stands in for ours of the plugin's settings."""
    plugins = config.plugins
    if not plugins.section:
        return
    # Entries are validated one by one below, since their ids have many spellings.
    outline = {
        member.key: member.value for member in plugins.section.members if member.key != "entries"
    }
    if plugins.entries:
        outline["entries"] = {} if plugins.entries.kind == "object" else plugins.entries.value
    section = outline if plugins.section.kind == "object" else plugins.section.value
    for violation in shipped("openclaw-config").violations({"plugins": section}):
        yield from _invalid(config, config.root.at(violation.path), violation)
    yield from _unknown_section_keys(plugins.section)

    schema = target or shipped("codex-settings")
    for entry in plugins.spellings(CODEX):
        value, settings = entry.value, entry / "config"
        violations = []
        if settings.kind == "object":
            found = schema.violations(value.pop("config"))
            violations = [each._replace(path=("config", *each.path)) for each in found]
        for violation in (*shipped("codex-entry").violations(value), *violations):
            setting = entry.at(violation.path)
            if violation.is_unknown_key:
                yield _unknown_key(setting, violation, entry, schema)
            else:
                yield from _invalid(config, setting, violation)


def _unknown_section_keys(section: Setting) -> Iterator[Finding]:
    """Report only keys that look misplaced or misspelt: the section is OpenClaw's, and grows."""
    for member in section.members:
        if plugin_id(member.key) in (CODEX, LEGACY):
            message = f"{member.key} belongs under plugins.entries. {_REJECTED}"
            hint = f"Move it to plugins.entries.{member.key}."
            yield MISPLACED_KEY.at(member.location, message, hint)
        elif member.key not in _SECTION_KEYS and (guess := closest(member.key, _SECTION_KEYS)):
            message = f"{member.name} is not a setting. {_REJECTED}"
            yield UNKNOWN_KEY.at(member.location, message, f"Did you mean {guess}?")


def _invalid(config: Config, setting: Setting, violation: Violation) -> Iterator[Finding]:
    # Where the variable is set, the value may well be right. That it is unset has its own warning.
    if violation.choices and config.awaits_variable(setting):
        return
    hint = "Correct it, or remove it to get the default."
    if isinstance(setting.written, str):
        if setting.substituted is not None:
            hint = "A ${VAR} reference always gives text. Check what the variable holds."
        elif guess := closest(setting.written, violation.choices):
            hint = f'Did you mean "{guess}"?'
        elif setting.written in ("true", "false") or setting.written.isdigit():
            hint = "Remove the quotes."
    yield INVALID.at(setting.location, f"{setting.name} {violation.problem}. {_REJECTED}", hint)


def _unknown_key(setting: Setting, violation: Violation, entry: Setting, schema: Schema) -> Finding:
    place, name = setting.location, setting.name
    if home := _proper_place(violation.path, schema):
        proper = dotted((*entry.path, *home[:-1]))
        message = f"{setting.key} belongs under {proper}. {_REJECTED}"
        return MISPLACED_KEY.at(place, message, f"Move it to {proper}.{setting.key}.")
    guess = closest(setting.key, violation.choices)
    hint = f"Did you mean {guess}?" if guess else f"Known here: {', '.join(violation.choices)}."
    return UNKNOWN_KEY.at(place, f"{name} is not a setting. {_REJECTED}", hint)


def _proper_place(path: KeyPath, schema: Schema) -> KeyPath | None:
    if any(isinstance(step, int) for step in path):
        return None
    if path == ("config", "enabled"):
        return ("enabled",)
    places = sorted(schema.paths_of(str(path[-1])), key=len)
    is_clear = len(places) == 1 or (places and len(places[0]) < len(places[1]))
    return ("config", *places[0]) if is_clear else None


def closest(word: str, choices: Sequence[str]) -> str | None:
    import difflib

    by_spelling = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:100].lower(), by_spelling, n=1, cutoff=0.7)
    return by_spelling[matches[0]] if matches else None
