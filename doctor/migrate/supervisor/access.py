"""Checks that a migration's result grants no more access, whichever rules made it."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from doctor.config.load import Config
from doctor.config.plugins import CODEX, LEGACY, POLICIES, TOOL_NAMES, naming, plugin_id
from doctor.config.tree import Setting
from doctor.findings import Finding, Refusal
from doctor.migrate import notes
from doctor.migrate.supervisor.legacy import (
    gains_endpoints,
    legacy_entry,
    tool_policies,
    was_running,
)


def guard_access(before: Config, after: Config) -> Iterator[Finding]:
    old, new = before.plugins, after.plugins
    running = was_running(old)
    if new.tools.on and not old.tools.on:
        if not running:
            raise _dormant_tools(before)
        yield from _policies_naming_codex(before)
    _refuse_new_policies(before, after)
    yield from _waking_policies(before, after)
    if not running:
        yield from _gains_of_an_idle_plugin(before, after)


def _dormant_tools(before: Config) -> Refusal:
    return Refusal(
        notes.WOULD_WIDEN.at(
            before.plugins.tools.setting.location,
            "Agents have no supervision tools now, but allowing codex in place of "
            "codex-supervisor would switch them on, since supervision.enabled is true.",
            hint="Add codex to plugins.allow if you want them, or set supervision.enabled to "
            "false if you do not. Then migrate again.",
        )
    )


def _refuse_new_policies(before: Config, after: Config) -> None:
    """A policy may hold afterwards if the user wrote it there, or it held on the same servers."""
    old = before.plugins
    legacy = legacy_entry(old)
    for name in filter(after.plugins.policy, POLICIES):
        was_granted = legacy and was_running(old) and (legacy / "config" / name).value is True
        if not (old.supervision / name or (was_granted and not gains_endpoints(before))):
            message = f"The migration would give agents {name}, which the config does not."
            hint = "Set it to true or false under supervision. Then migrate again."
            raise Refusal(notes.WOULD_WIDEN.at(old.supervision.location, message, hint))


def _waking_policies(before: Config, after: Config) -> Iterator[Finding]:
    """The user's own policies under supervision that come to apply where they did not."""
    old, new = before.plugins, after.plugins
    legacy = legacy_entry(old)
    is_same = (old.supervision / "endpoints").written == (new.supervision / "endpoints").written
    for name in filter(new.policy, POLICIES):
        setting = old.supervision / name
        if not (legacy and setting) or (old.policy(name) and is_same):
            continue
        if (legacy / "config" / name).value is not True or gains_endpoints(before):
            yield notes.POLICY_ACTIVATED.at(
                setting.location,
                f"{setting.name} takes effect now, on endpoints where agents did not have it.",
                hint="Remove it if agents should not have it.",
            )


def _policies_naming_codex(config: Config) -> Iterator[Finding]:
    """Check the tool policies that name codex, whose id is about to stand for five more tools."""
    everywhere = config.root / "tools"
    for names in tool_policies(config, CODEX):
        policy, place = config.root.at(names.path[:-1]), naming(CODEX, names)[0].location
        denials = (policy / "deny", everywhere / "deny")
        if _covers_the_tools(*denials):
            continue
        if names.key == "deny":
            yield notes.TOOLS_DENIED.at(
                place,
                f"{names.name} names codex, which now blocks the five supervision tools too.",
                hint="To keep them, deny the plugin's other tools by name instead.",
            )
        elif _is_restrictive(policy, everywhere) and not _covers_the_tools(
            policy / "allow", policy / "alsoAllow", *denials
        ):
            raise Refusal(
                notes.WOULD_WIDEN.at(
                    place,
                    f"{names.name} names codex and not {LEGACY}. After the migration codex "
                    "stands for the five supervision tools too, which this policy withholds now.",
                    hint=f"Add {LEGACY} to this list to grant them, or to "
                    f"{(policy / 'deny').name} to withhold them. Then migrate again.",
                )
            )


def _is_restrictive(policy: Setting, everywhere: Setting) -> bool:
    profile = (policy / "profile" or everywhere / "profile").value
    return (
        bool((policy / "allow").items) or profile not in (None, "full") or "sandbox" in policy.path
    )


def _covers_the_tools(*lists: Setting) -> bool:
    names = {plugin_id(item.value) or "" for each in lists for item in each.items}
    return bool(names & {LEGACY, "group:plugins"}) or all(
        any(fnmatchcase(tool, name) for name in names) for tool in TOOL_NAMES
    )


def _gains_of_an_idle_plugin(before: Config, after: Config) -> Iterator[Finding]:
    """Mentions of a plugin that was not running, which now concern one that is."""
    old, new = before.plugins, after.plugins
    if new.active.on and not old.active.on:
        cause = "The change switches codex on."
        if naming(LEGACY, old.allow):
            cause = f"plugins.allow now names codex in place of {LEGACY}, which was not running."
        yield notes.NOW_IN_EFFECT.at(
            old.allow.location,
            f"{cause} The codex plugin loads, with its session catalog and without agent tools.",
            hint="Set plugins.entries.codex.enabled to false if you do not want it.",
        )
    if not new.tools.on:
        return
    for item in naming(LEGACY, old.deny)[:1]:
        yield notes.DENIAL_IDLE.at(
            item.location,
            f"plugins.deny named {LEGACY}, but agents have the same tools through supervision.",
            hint="Set supervision.enabled to false if they should not.",
        )
    for names in tool_policies(before) if old.legacy_entries else ():
        if names.key != "deny":
            yield notes.NOW_IN_EFFECT.at(
                naming(LEGACY, names)[0].location,
                f"{names.name} allowed the tools of {LEGACY}, which was not running. "
                "Supervision is on, so it now grants them.",
                hint="Take the five names out if agents should not have them.",
            )


def require_known_lists(config: Config) -> Iterable[Finding]:
    """Refuse a list that depends on a variable, which can differ where OpenClaw runs."""
    plugins = config.plugins
    entry = legacy_entry(plugins)
    lists = (plugins.allow, plugins.deny)
    for item in (item for names in (*lists, *tool_policies(config)) for item in names.items):
        if item.substituted is not None and plugin_id(item.value) == LEGACY:
            message = f"{item.name} names {LEGACY} through a variable, which an edit would lose."
            hint = "Write the name itself, or take it out of the variable. Then migrate again."
            raise Refusal(notes.VARIABLE_LIST.at(item.location, message, hint))
    if entry and (entry / "enabled").value is True:
        for item in (item for names in lists for item in names.items):
            if config.awaits_variable(item):
                message = f"Whether {LEGACY} ran depends on {item.name}, whose variable is unset."
                hint = "Set the variable as it is where OpenClaw runs. Then migrate again."
                raise Refusal(notes.VARIABLE_LIST.at(item.location, message, hint))
    return ()
