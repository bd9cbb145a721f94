"""Finds the entries of the `plugins` section, and decides what is switched on."""

from typing import NamedTuple

from doctor.config.tree import Setting
from doctor.documents.json5 import WHITESPACE

CODEX = "codex"
LEGACY = "codex-supervisor"
POLICIES = ("allowRawTranscripts", "allowWriteControls")
TOOL_NAMES = (
    "codex_endpoint_probe",
    "codex_sessions_list",
    "codex_session_read",
    "codex_session_send",
    "codex_session_interrupt",
)


class Switch(NamedTuple):
    on: bool
    reason: str
    # The setting that decides. It is absent when a default does.
    setting: Setting


def plugin_id(spelling: object) -> str | None:
    return spelling.strip(WHITESPACE).lower() if isinstance(spelling, str) else None


def naming(plugin: str, names: Setting) -> list[Setting]:
    """The items of a list that name the plugin."""
    return [item for item in names.items if plugin_id(item.value) == plugin]


class Plugins:
    def __init__(self, section: Setting, discarded: bool = False) -> None:
        self.section = section
        self.allow = section / "allow"
        self.deny = section / "deny"
        self.entries = section / "entries"
        self.legacy_entries = self.spellings(LEGACY)
        # New keys go to the first spelling of `codex`, as in OpenClaw's migration.
        self.codex = next(iter(self.spellings(CODEX)), self.entries / CODEX)
        self.settings = self._last_with("config") / "config"
        if discarded:
            self.settings = Setting(self.settings.path)
        self.supervision = self.settings / "supervision"
        self.app_server = self.settings / "appServer"

    def spellings(self, plugin: str) -> list[Setting]:
        return [entry for entry in self.entries.members if plugin_id(entry.key) == plugin]

    def blocked(self, plugin: str) -> Switch | None:
        """The list that keeps the plugin out, if one does."""
        if denied := naming(plugin, self.deny):
            return Switch(False, f"plugins.deny names {plugin}", denied[0])
        if any(plugin_id(item.value) for item in self.allow.items) and not naming(
            plugin, self.allow
        ):
            return Switch(False, f"plugins.allow leaves {plugin} out", self.allow)
        return None

    @property
    def active(self) -> Switch:
        everything, enabled = self.section / "enabled", self._last_with("enabled") / "enabled"
        if everything.value is False:
            return Switch(False, "plugins.enabled is false", everything)
        if enabled.value is False:
            return Switch(False, "its entry is disabled", enabled)
        if blocked := self.blocked(CODEX):
            return blocked
        if enabled.value is True:
            return Switch(True, "its entry is enabled", enabled)
        return Switch(True, "an installed plugin is on unless something turns it off", enabled)

    @property
    def catalog(self) -> Switch:
        return self._feature("sessionCatalog", default=True)

    @property
    def tools(self) -> Switch:
        return self._feature("supervision", default=False)

    def policy(self, name: str) -> bool:
        return self.tools.on and (self.supervision / name).value is True

    def _feature(self, section: str, default: bool) -> Switch:
        active, enabled = self.active, self.settings / section / "enabled"
        if not active.on:
            return Switch(False, "the plugin is off", active.setting)
        if isinstance(enabled.value, bool):
            written = "true" if enabled.value else "false"
            return Switch(enabled.value, f"{section}.enabled is {written}", enabled)
        state = "on" if default else "off"
        return Switch(default, f"it is {state} unless {section}.enabled says otherwise", enabled)

    def _last_with(self, key: str) -> Setting:
        """The setting from the last spelling of an entry that has it, as OpenClaw folds them."""
        having = [entry for entry in self.spellings(CODEX) if entry / key]
        return having[-1] if having else self.codex
