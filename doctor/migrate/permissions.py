"""The settings of a whole config that decide access, and which way each of them points.

They are known by the words in their names, so that those of later releases are found too. Where
the meaning is not known, any change counts as one that may grant more.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from doctor.config.tree import KeyPath
from doctor.documents.plain import field


class Kind(Enum):
    # A list of what is forbidden.
    DENY = auto()
    # A list of the only things allowed. Absent or empty, it allows everything.
    ONLY = auto()
    # A list of things allowed besides. Absent, it allows nothing more.
    EXTRA = auto()
    # A list of things allowed, of which we do not know what its absence means.
    ALLOW = auto()
    # A choice among values that run from strict to loose.
    LEVEL = auto()
    OTHER = auto()


class Scale(NamedTuple):
    values: tuple[Any, ...]
    default: Any = None


class Permission(NamedTuple):
    # Where it is written.
    path: KeyPath
    kind: Kind
    value: Any
    scale: Scale | None = None


_GRANTS, _LIMITS = Scale((False, True)), Scale((True, False))
_SENDERS = ("disabled", "allowlist", "pairing", "open")
_SCOPES = Scale(("session", "agent", "shared"))
_EXEC_MODES = Scale(("deny", "allowlist", "ask", "auto", "full"), "full")
_LEVELS = {
    r"exec\.mode": _EXEC_MODES,
    r"exec\.security": Scale(("deny", "allowlist", "full")),
    r"exec\.ask": Scale(("always", "on-miss", "off")),
    r"exec\.host": Scale(("sandbox", "auto", "gateway"), "auto"),
    r"sandbox\.mode": Scale(("all", "non-main", "off"), "off"),
    r"sandbox\.scope": _SCOPES,
    r"workspaceAccess": Scale(("none", "ro", "rw"), "none"),
    r"sandbox": Scale(("read-only", "workspace-write", "danger-full-access")),
    r"approvalPolicy": Scale(("untrusted", "on-request", "on-failure", "never")),
    r"dmPolicy|dm\.policy": Scale(_SENDERS, "pairing"),
    r"groupPolicy": Scale(_SENDERS, "allowlist"),
    r"tools(\.byProvider\..+)?\.profile": Scale(("minimal", "coding", "full")),
    r"gateway\.bind": Scale(("loopback", "tailnet", "lan"), "loopback"),
}
_EXEC_KEYS = ("security", "ask")
_EXEC_MODE_OF: dict[tuple[str, str | None], str] = {
    ("allowlist", "off"): "allowlist",
    ("allowlist", "on-miss"): "ask",
    ("full", "off"): "full",
    ("full", None): "full",
}
_SWITCH = re.compile(
    r"(plugins|plugins\.entries\.[^.]+|channels\.[^.]+(\.accounts\.[^.]+)?|mcp\.servers\.[^.]+"
    r"|web|browser|hooks|gateway\.nodes\.skills|.*\.(elevated|supervision|dm))\.enabled"
)
_GRANTING = re.compile(
    r"allow(?!listOnly)|dangerous|unsafe|insecure|noSandbox|trusted|safeBin", re.I
)
_DENYING = re.compile(r"deny|denied|blocked|blocklist|Exclude$", re.I)
_LIMITING = re.compile(r"require(Mention|Topic|AgentId|Approval|Auth)|.*Only(Root)?$")
_ONLY = re.compile(r"(plugins|(.*\.)?(modelPolicy|tools(\.byProvider\..+)?))\.allow")
_EXTRA = re.compile(r"(.*\.)?(alsoAllow|allowCommands|commands\.allow)")
# Tables of settings whose keys are also the only groups that are heard.
_KEYED = re.compile(r"channels\..+\.(groups|guilds|channels|rooms|teams)")
_GUARDED = re.compile(r"(^|\.)(sandbox|exec|elevated|\w*[sS]srfPolicy|sendPolicy|approvals)\.")
_UNGUARDED = re.compile(r"^meta\.|^wizard\.|\.(env|vars|headers|params|compat)\.")


def permissions(config: dict[str, Any]) -> dict[KeyPath, Permission]:
    """A config's permissions, keyed alike for the old and the new spelling of an agent."""
    found = dict(_walk(config, (), ()))
    models = field(config, "agents", "defaults", "models")
    is_marked = field(config, "meta", "migrations", "modelPolicyAllowlist")
    if isinstance(models, dict) and models and not is_marked:
        # Until that marker is set, the models that have settings are the only ones allowed.
        implied = Permission(("agents", "defaults", "models"), Kind.ONLY, list(models))
        found.setdefault(("agents", "defaults", "modelPolicy", "allow"), implied)
    return found


def _walk(value: Any, name: KeyPath, path: KeyPath) -> Iterator[tuple[KeyPath, Permission]]:
    if isinstance(value, dict):
        members = dict(value)
        if name[:1] == ("channels",) and _KEYED.fullmatch(".".join(map(str, name))):
            yield name, Permission(path, Kind.ALLOW, list(value))
        for old_keys, key, permission in _respelled(value, name, path):
            members = {k: member for k, member in members.items() if k not in old_keys}
            yield (*name, key), permission
        for key, member in members.items():
            yield from _walk(member, (*name, key), (*path, key))
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            agent = field(item, "id") if name == ("agents", "list") else None
            inner = ("agents", "entries", agent) if isinstance(agent, str) else (*name, index)
            yield from _walk(item, inner, (*path, index))
    elif found := _classify(".".join(map(str, name)), value):
        yield name, Permission(path, found[0], value, found[1])


def _respelled(
    section: dict[str, Any], name: KeyPath, path: KeyPath
) -> Iterator[tuple[tuple[str, ...], str, Permission]]:
    """Old keys that say the same as a new one, in other words."""
    if name[-1:] == ("exec",) and "mode" not in section:
        security, ask = (v if isinstance(v, str) else None for v in map(section.get, _EXEC_KEYS))
        if mode := "deny" if security == "deny" else _EXEC_MODE_OF.get((str(security), ask)):
            yield _EXEC_KEYS, "mode", Permission((*path, "security"), Kind.LEVEL, mode, _EXEC_MODES)
    if name[-1:] == ("sandbox",) and "perSession" in section and "scope" not in section:
        scope = "session" if section["perSession"] else "shared"
        yield (
            ("perSession",),
            "scope",
            Permission((*path, "perSession"), Kind.LEVEL, scope, _SCOPES),
        )
    if name[:-1] == ("mcp", "servers") and "disabled" in section and "enabled" not in section:
        is_on = not section["disabled"]
        yield ("disabled",), "enabled", Permission((*path, "disabled"), Kind.LEVEL, is_on, _GRANTS)


def _classify(name: str, value: Any) -> tuple[Kind, Scale | None] | None:
    *_, parent, key = f"..{name}".split(".")
    if _UNGUARDED.search(name) or type(value) in (int, float):
        return None
    if isinstance(value, list):
        if _DENYING.search(key):
            return Kind.DENY, None
        if _ONLY.fullmatch(name) and ".sandbox." not in name:
            return Kind.ONLY, None
        if _EXTRA.fullmatch(name):
            return Kind.EXTRA, None
        if _GRANTING.search(key) or parent == "allowFrom":
            return Kind.ALLOW, None
    elif isinstance(value, bool):
        if _GRANTING.search(key) or _SWITCH.fullmatch(name):
            return Kind.LEVEL, _GRANTS
        if _LIMITING.match(key):
            return Kind.LEVEL, _LIMITS
    for pattern, scale in _LEVELS.items() if isinstance(value, str) else ():
        if re.search(rf"(^|\.)({pattern})$", name):
            return (Kind.LEVEL, scale) if value in scale.values else (Kind.OTHER, None)
    is_guarded = _GUARDED.search(name) or _GRANTING.search(key) or name == "gateway.auth.mode"
    return (Kind.OTHER, None) if is_guarded else None
