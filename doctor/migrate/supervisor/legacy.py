"""Finds what is left of the retired plugin in a config."""

import json
import re
from collections.abc import Iterator
from copy import copy

from doctor.config.connections import resolve_connection
from doctor.config.load import Config
from doctor.config.plugins import LEGACY, Plugins, naming, plugin_id
from doctor.config.settings import Connection
from doctor.config.tree import Setting


def legacy_entry(plugins: Plugins) -> Setting | None:
    """The entry as OpenClaw's loader saw it, with all spellings of the id folded into one.

    The last `config` and the last boolean `enabled` win. A spelling that is no object resets both.
    """
    folded = None
    for entry in plugins.legacy_entries:
        if entry.kind != "object":
            folded = None
        elif folded is None:
            folded = entry
        else:
            folded = _fold(folded, entry)
    return folded


def _fold(earlier: Setting, later: Setting) -> Setting:
    folded = copy(later)
    folded.children = earlier.children | later.children
    if earlier / "enabled" and not isinstance((later / "enabled").value, bool):
        folded.children["enabled"] = earlier / "enabled"
    return folded


def was_running(plugins: Plugins) -> bool:
    entry = legacy_entry(plugins)
    return bool(entry and (entry / "enabled").value is True and not plugins.blocked(LEGACY))


def gains_endpoints(config: Config) -> bool:
    """Whether supervision will reach a server that the legacy entry did not."""
    plugins = config.plugins
    entry = legacy_entry(plugins)
    old = (entry / "config" / "endpoints").items if entry else []
    canonical = plugins.supervision / "endpoints"
    new = canonical.items if canonical else old
    if new:
        known = set(map(_server, old))
        return any(_server(item) not in known for item in new)
    if old:
        return True
    # The default was this machine's Codex, and is now wherever `appServer` leads.
    default = resolve_connection(config, "supervision")
    return (
        isinstance(default, Connection)
        and default.transport != "stdio"
        and default.url != "unix://"
    )


def _server(endpoint: Setting) -> str:
    """All that an endpoint says but its name."""
    said = {each.key: each.written for each in endpoint.members if each.key not in ("id", "label")}
    return json.dumps({"transport": "stdio-proxy", **said}, sort_keys=True, default=str)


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
