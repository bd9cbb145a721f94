"""Finds settings by a dotted path with wildcards.

`*` is every member or item, and `a|b` is either key. A pattern may start with one of `_SHORTHANDS`,
or with `<codex>`, the plugin's settings.
"""

from functools import cache

from doctor.config.load import Config, once_per_config
from doctor.config.plugins import CODEX
from doctor.config.tree import Setting

_SHORTHANDS = {
    "<agent>": ("agents.defaults", "agents.entries|list.*"),
    "<model>": ("<agent>.models.*",),
    "<provider>": ("models.providers.*", "models.providers.*.models.*"),
    "<account>": ("channels.*", "channels.*.accounts.*"),
}


def matches(config: Config, pattern: str) -> list[Setting]:
    """The settings that exist at the pattern. The empty pattern is the whole config."""
    if not pattern.startswith("<"):
        return matches_below([config.root], pattern)
    start, _, rest = pattern.partition(".")
    return matches_below(_expand(config, start), rest)


def matches_below(found: list[Setting], pattern: str) -> list[Setting]:
    """The settings that exist at a pattern, counted from each of the given ones."""
    for keys in _parse(pattern):
        if not found:
            break
        if keys == ["*"]:
            found = [child for setting in found for child in setting.children.values()]
        else:
            found = [s.children[key] for s in found for key in keys if key in s.children]
    return found


# Most rows start with a shorthand, and all of them run on every config.
@once_per_config
def _expand(config: Config, shorthand: str) -> list[Setting]:
    if shorthand == "<codex>":
        return matches_below(config.plugins.spellings(CODEX), "config")
    return [setting for each in _SHORTHANDS[shorthand] for setting in matches(config, each)]


@cache
def _parse(pattern: str) -> list[list[str]]:
    return [keys.split("|") for keys in pattern.split(".") if pattern]
