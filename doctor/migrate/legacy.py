"""Finding what is left of the retired plugin in a config."""

import re
from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.plugins import LEGACY, Plugins, naming, plugin_id
from doctor.config.tree import Setting


def legacy_entry(plugins: Plugins) -> Setting | None:
    """Of several spellings the first wins. One that is no object holds no settings."""
    return next((entry for entry in plugins.legacy_entries if entry.kind == "object"), None)


def was_running(plugins: Plugins) -> bool:
    entry = legacy_entry(plugins)
    return bool(entry and (entry / "enabled").value is True and not plugins.blocked(LEGACY))


def tool_policies(config: Config, plugin: str = LEGACY) -> list[Setting]:
    """The lists of tools that name the plugin."""
    return [names for names in config.tool_lists if naming(plugin, names)]


def other_references(config: Config) -> Iterator[Setting]:
    """References that only their owner can judge."""
    plugins = config.plugins.section
    for holder in (plugins / "installs", config.root / "mcp" / "servers"):
        yield from (member for member in holder.members if plugin_id(member.key) == LEGACY)
    yield from (slot for slot in (plugins / "slots").members if plugin_id(slot.value) == LEGACY)
    paths = (plugins / "load" / "paths").items
    yield from (path for path in paths if LEGACY in re.split(r"[/\\]", (path.text or "").lower()))
