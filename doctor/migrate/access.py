"""Compares the access that two versions of a whole config grant."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from doctor.config.tree import KeyPath, Setting, dotted
from doctor.documents.harmless import shown_parts
from doctor.editing.edits import canonical
from doctor.findings import Code, Finding, Severity
from doctor.migrate.permissions import Kind, Permission, Scale, permissions

CHANGED = Code(
    "access.changed",
    Severity.INFO,
    "An allow list, deny list, sandbox or exec policy is moved or changed.",
)
WIDER = Code(
    "access.wider",
    Severity.WARNING,
    "OpenClaw's doctor makes a change that may grant more. It needs --allow-wider-access.",
)

_MAX_ITEMS = 10
_WORD = re.compile(r"[A-Z]?[a-z]+")


class Change(NamedTuple):
    old: Permission | None
    new: Permission | None
    is_wider: bool


def report_widening(
    root: Setting, after: dict[str, Any], *, trust_renames: bool = False
) -> Iterator[Finding]:
    """Only a rule of our own is trusted to rename a setting without changing its meaning."""
    for change in compare_access(root.written, after, trust_renames=trust_renames):
        if change.is_wider:
            yield _finding(WIDER, root, change, " That may grant more.")
    yield from _lapsed_policies(root, after)


def _lapsed_policies(root: Setting, after: dict[str, Any]) -> Iterator[Finding]:
    """Tool policies that stay as they are, while their provider's models get other names."""
    policies = [each for each in root.walk() if each.path[-2:-1] == ("byProvider",)]
    gone = _providers(root.written) - _providers(after) if policies else ()
    for policy in policies:
        if policy.members and _provider_of(policy.key) in gone:
            message = f"{policy.name} no longer applies, since its models are renamed."
            yield WIDER.at(policy.location, f"{message} That may grant more.")


def _providers(value: Any) -> set[str]:
    """What stands before the slash in any key or string, as in a model's name."""
    if isinstance(value, dict):
        value = [[key, member] for key, member in value.items() if key != "byProvider"]
    if isinstance(value, list):
        return set().union(*map(_providers, value))
    return {_provider_of(value)} if isinstance(value, str) and "/" in value else set()


def _provider_of(name: str) -> str:
    return name.partition("/")[0].strip().lower()


def report_changes(root: Setting, after: dict[str, Any]) -> list[Finding]:
    return [_finding(CHANGED, root, change) for change in compare_access(root.written, after)]


def compare_access(
    before: dict[str, Any], after: dict[str, Any], *, trust_renames: bool = False
) -> Iterator[Change]:
    old, new = permissions(before), permissions(after)
    arrivals: defaultdict[tuple[Any, ...], list[KeyPath]] = defaultdict(list)
    for name in new.keys() - old.keys():
        arrivals[_meaning(new[name])].append(name)
    moved: set[KeyPath] = set()
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            # A section that is gone as a whole has no scope to keep to.
            places = sorted(arrivals[_meaning(was)], key=str)
            places = [p for p in places if _scope(p) == _scope(name) or name[0] not in after]
            if places := [p for p in places if trust_renames or _says_the_same(name, p)]:
                place = next((each for each in places if each not in moved), places[0])
                moved.add(place)
                yield Change(was, new[place], False)
                continue
        if now is None or _meaning(was) != _meaning(now):
            yield Change(was, now, _is_wider(was, now, new))
        elif was.path[-1] != now.path[-1]:
            yield Change(was, now, False)
    for name, now in new.items():
        if name not in old and name not in moved:
            yield Change(None, now, _is_wider(None, now, old))


def _meaning(permission: Permission) -> tuple[Any, ...]:
    value = permission.value
    is_set = isinstance(value, list) and permission.kind is not Kind.OTHER
    text = frozenset(map(canonical, value)) if is_set else canonical(value)
    return permission.kind, permission.scale, text


def _says_the_same(old: KeyPath, new: KeyPath) -> bool:
    """Whether a move only rearranges a name's words. With other words it may mean another thing."""

    def words(*keys: str | int) -> set[str]:
        return {word.lower() for key in keys for word in _WORD.findall(str(key))} - {"dangerously"}

    return words(old[-1]) <= words(*new) and words(new[-1]) <= words(*old)


def _scope(name: KeyPath) -> KeyPath:
    """The agent, account, plugin or section to which a setting applies."""
    if name[:1] == ("channels",):
        return name[:4] if name[2:3] == ("accounts",) and name[3:4] != ("default",) else name[:2]
    if name[:2] in (("agents", "entries"), ("plugins", "entries"), ("mcp", "servers")):
        return name[:3]
    return name[:2] if len(name) > 2 else name[:1]


def _is_wider(
    old: Permission | None, new: Permission | None, others: dict[KeyPath, Permission]
) -> bool:
    """Whether a change grants more.

    `others` are the permissions of the config in which the setting is absent.
    """
    known = old or new
    assert known
    if known.kind is Kind.OTHER or (old and new and _meaning(old)[:2] != _meaning(new)[:2]):
        return True
    if scale := known.scale:
        before, after = ([p.value] if p else _when_absent(scale, others) for p in (old, new))
        return max(map(scale.values.index, after)) > min(map(scale.values.index, before))
    was, now = (set(map(canonical, p.value)) if p else set() for p in (old, new))
    if known.kind is Kind.DENY:
        return bool(was - now)
    if known.kind is Kind.ONLY:
        # Without a list of its own, an agent may come under a stricter one.
        inherited = [
            set(map(canonical, p.value))
            for p in others.values()
            if not was and p.kind is Kind.ONLY and p.path[:2] == ("agents", "defaults")
            if known.path[-2:-1] == ("modelPolicy",)
        ]
        return any(not now or not now <= limit for limit in filter(None, (was, *inherited)))
    is_lifted = (old and not new) or (was and not now)
    return bool(now - was or (known.kind is Kind.ALLOW and is_lifted))


def _when_absent(scale: Scale, others: dict[KeyPath, Permission]) -> list[Any]:
    """What may be in effect: the default, or a value inherited from elsewhere."""
    if scale.default is None:
        return list(scale.values)
    return [scale.default, *(other.value for other in others.values() if other.scale == scale)]


def _finding(code: Code, root: Setting, change: Change, remark: str = "") -> Finding:
    known = change.old or change.new
    assert known
    path = known.path
    while path and not root.at(path):
        path = path[:-1]
    place = root.at(path).location._replace(path=dotted(known.path))
    return code.at(place, f"{dotted(known.path)} {_describe(*change[:2])}.{remark}")


def _describe(old: Permission | None, new: Permission | None) -> str:
    if not new:
        return "is removed"
    if not old:
        return f"is set to {_shown(new, new.value)}"
    if _meaning(old) == _meaning(new):
        return f"becomes {dotted(new.path)}, and means the same"
    if isinstance(old.value, list) and isinstance(new.value, list):
        was, now = (set(map(canonical, each.value)) for each in (old, new))
        gained = [item for item in new.value if canonical(item) not in was]
        lost = [item for item in old.value if canonical(item) not in now]
        parts = [f"gains {_shown(new, gained)}"] * bool(gained)
        return " and ".join(parts + [f"loses {_shown(old, lost)}"] * bool(lost)) or "is reordered"
    return f"changes from {_shown(old, old.value)} to {_shown(new, new.value)}"


def _shown(permission: Permission, value: Any) -> str:
    if isinstance(value, list):
        items = [_shown(permission, item) for item in value[:_MAX_ITEMS]]
        more = f" and {len(value) - _MAX_ITEMS} more" * (len(value) > _MAX_ITEMS)
        return ", ".join(items) + more or "an empty list"
    keys = tuple(key for key in permission.path if isinstance(key, str))
    # The keys of `models` are model names.
    keys = ("model",) if keys[-1] == "models" or "modelPolicy" in keys else keys
    is_harmless = permission.scale or value in ("*", None) or isinstance(value, bool)
    is_harmless = is_harmless or list(shown_parts(keys, str(value))) == [(0, len(str(value)))]
    return canonical(value) if is_harmless else "***"
