"""Compares Codex's sandboxes and permission profiles. No I/O."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

READ_ONLY, WORKSPACE, FULL = MODES = ("read-only", "workspace-write", "danger-full-access")
BUILT_IN = {":read-only": READ_ONLY, ":workspace": WORKSPACE, ":danger-full-access": FULL}

_TYPES = {READ_ONLY: "readOnly", WORKSPACE: "workspaceWrite", FULL: "dangerFullAccess"}
_SLASH_TMP, _TMPDIR = ":slash_tmp", ":tmpdir"
_TEMPORARY = frozenset((_SLASH_TMP, _TMPDIR))


class Sandbox(NamedTuple):
    mode: str
    network: bool = False
    # What may be written besides the workspace.
    roots: frozenset[str] = frozenset()
    # A profile of the user's own. It may deny anything, so the fields above are an upper bound.
    profile: str | None = None

    def __str__(self) -> str:
        if self.profile:
            return f"the permission profile {self.profile}"
        extras = ["network"] * self.network + ["more folders"] * bool(self.roots - _TEMPORARY)
        return self.mode + (f" with {' and '.join(extras)}" if extras else "")

    def within(self, other: "Sandbox") -> bool:
        if other.profile:
            return self.profile == other.profile
        return other.mode == FULL or (
            MODES.index(self.mode) <= MODES.index(other.mode)
            and self.network <= other.network
            and (self.roots <= other.roots or "/" in other.roots)
        )

    def as_params(self) -> dict[str, Any]:
        """The sandbox as parameters of a turn."""
        if self.profile:
            return {"permissions": self.profile}
        policy: dict[str, Any] = {"type": _TYPES[self.mode]}
        if self.mode != FULL:
            policy["networkAccess"] = self.network
        if self.mode == WORKSPACE:
            policy["writableRoots"] = sorted(self.roots - _TEMPORARY)
            policy["excludeSlashTmp"] = _SLASH_TMP not in self.roots
            policy["excludeTmpdirEnvVar"] = _TMPDIR not in self.roots
        return {"sandboxPolicy": policy}


def narrower(one: Sandbox, other: Sandbox) -> Sandbox | None:
    """What both allow. None if Codex cannot express that."""
    if one.within(other):
        return one
    if other.within(one):
        return other
    if one.profile or other.profile:
        return None
    mode = min(one.mode, other.mode, key=MODES.index)
    return Sandbox(mode, one.network and other.network, one.roots & other.roots)


def of_mode(mode: str, config: Mapping[str, Any]) -> Sandbox:
    """A `sandbox_mode`, with what Codex's config adds to it."""
    if mode != WORKSPACE:
        return Sandbox(mode)
    table = config.get("sandbox_workspace_write") or {}
    excluded = table.get("exclude_slash_tmp"), table.get("exclude_tmpdir_env_var")
    roots = _roots(table.get("writable_roots"), *excluded)
    # Codex starts its proxy with a thread or a profile. A turn's own network would bypass it.
    proxy = (config.get("features") or {}).get("network_proxy")
    proxied = proxy.get("enabled") if isinstance(proxy, dict) else proxy
    return Sandbox(mode, table.get("network_access") is True and not proxied, roots)


def of_profile(name: str, config: Mapping[str, Any]) -> Sandbox:
    if name in BUILT_IN:
        return of_mode(BUILT_IN[name], {})
    unseen, network, roots = dict(config.get("permissions") or {}), False, set[str]()
    base: str | None = name
    while base in unseen:
        profile = unseen.pop(base)
        network |= bool((profile.get("network") or {}).get("enabled"))
        roots.update(_writable(profile.get("filesystem") or {}))
        roots.update(profile.get("workspace_roots") or ())
        base = profile.get("extends")
    # A profile that is defined where we cannot see it may allow anything.
    floor = of_mode(BUILT_IN.get(base or ":read-only", FULL), {})
    mode = WORKSPACE if roots and floor.mode == READ_ONLY else floor.mode
    return Sandbox(mode, network, floor.roots | roots, name)


def of_thread(reply: Mapping[str, Any]) -> Sandbox:
    """The sandbox in Codex's reply to a start, resume or fork."""
    policy = reply.get("sandbox") or {}
    name = (reply.get("activePermissionProfile") or {}).get("id")
    mode = next((mode for mode, type in _TYPES.items() if type == policy.get("type")), READ_ONLY)
    excluded = policy.get("excludeSlashTmp"), policy.get("excludeTmpdirEnvVar")
    roots = _roots(policy.get("writableRoots"), *excluded) if mode == WORKSPACE else frozenset()
    network = policy.get("networkAccess") is True
    return Sandbox(mode, network, roots, None if name in BUILT_IN else name)


def _roots(listed: list[str] | None, no_slash_tmp: object, no_tmpdir: object) -> frozenset[str]:
    temporary = {_SLASH_TMP: no_slash_tmp, _TMPDIR: no_tmpdir}
    return frozenset((*(listed or ()), *(name for name, out in temporary.items() if not out)))


def _writable(rules: Mapping[str, Any]) -> Iterator[str]:
    for path, rule in rules.items():
        if rule == "write" or (isinstance(rule, dict) and "write" in rule.values()):
            yield path
