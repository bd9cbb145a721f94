"""Rewrites the lists that name the legacy plugin."""

from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.plugins import CODEX, LEGACY, TOOL_NAMES, naming, plugin_id
from doctor.config.tree import Setting
from doctor.editing.edits import Edit, Remove, Rewrite
from doctor.findings import Finding
from doctor.migrate import notes
from doctor.migrate.supervisor.legacy import tool_policies


def rewrite_tool_policies(config: Config) -> Iterator[Edit | Finding]:
    """Replace the legacy id with its five tools. `codex` would stand for other tools too."""
    for policy in tool_policies(config):
        listed = {plugin_id(item.written) for item in policy.items}
        missing = tuple(name for name in TOOL_NAMES if name not in listed)
        first, *repeats = naming(LEGACY, policy)
        yield Rewrite(first, missing) if missing else _remove(first)
        yield from map(_remove, repeats)
        yield notes.TOOL_POLICY.at(
            first.location,
            f"{policy.name} named {LEGACY}, which no longer stands for any tool. "
            "Its five tools are named instead.",
        )


def rewrite_plugin_lists(config: Config) -> Iterator[Edit | Finding]:
    plugins = config.plugins
    if legacy := naming(LEGACY, plugins.allow):
        both = [*legacy, *naming(CODEX, plugins.allow)]
        first, *repeats = sorted(both, key=lambda item: int(item.key))
        if first in legacy:
            yield Rewrite(first, (CODEX,))
        yield from (Remove(item, first.path, is_redundant=True) for item in repeats)
    # Denying codex instead would take ordinary chats down too. The entry migrates as off.
    yield from map(_remove, naming(LEGACY, plugins.deny))


def _remove(item: Setting) -> Remove:
    return Remove(item, is_redundant=True)
