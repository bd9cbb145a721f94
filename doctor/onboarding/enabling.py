"""Plans the edit that switches supervision on, unless the config has chosen against it."""

from collections.abc import Iterator

from doctor.checks.planned import check_planned
from doctor.config.load import ConfigFile
from doctor.config.plugins import LEGACY, POLICIES, Plugins, naming
from doctor.editing.edits import Edit, Put
from doctor.editing.revision import Revision
from doctor.findings import Code, Finding, Severity
from doctor.migrate.engine import Plan, make_plan
from doctor.migrate.supervisor.migration import SUPERVISOR
from doctor.onboarding.results import Reason, Skip

POLICY_WAKES = Code(
    "onboard.policy-takes-effect",
    Severity.WARNING,
    "An existing policy takes effect with supervision.",
)
# OpenClaw's Gateway does not start without a mode, nor in a container without a bind or a token.
_NEW_GATEWAY = {"mode": "local", "bind": "loopback"}


def plan_enabling(loaded: ConfigFile) -> Plan:
    """Plan the migration and the switches as one revision, which may be empty. Raises Skip."""
    if len(loaded.configs) != 1:
        raise Skip(Reason.CONFIG_INVALID, "The file holds several configs.")
    migration, notes = make_plan(loaded, [SUPERVISOR])
    before, migrated = loaded.configs[0].plugins, migration.after.configs[0].plugins
    _skip_if_switched_off(before, migrated)
    # Judged before our edit too, which would paper over a `supervision: false`.
    _require_valid(migration)
    if migrated.tools.on:
        return Plan(migration, notes)
    gateway = [] if loaded.source.exists else [Put(("gateway",), _NEW_GATEWAY)]
    revision = migration.then([[[*gateway, *_switches(migrated)]]])
    _require_valid(revision)
    return Plan(
        revision, [*notes, *_policies_taking_effect(before, revision.after.configs[0].plugins)]
    )


def _skip_if_switched_off(before: Plugins, migrated: Plugins) -> None:
    active = migrated.active
    if not active.on:
        reasons = {
            "enabled": Reason.PLUGINS_DISABLED,
            "deny": Reason.PLUGIN_DENIED,
            "allow": Reason.PLUGIN_NOT_ALLOWED,
            "entries": Reason.PLUGIN_DISABLED,
        }
        message = f"The codex plugin is off, because {active.reason}. That choice stands."
        raise Skip(reasons[str(active.setting.path[1])], message)
    # Migrating lifts this denial, so it is looked for in the config as it is.
    if naming(LEGACY, before.deny) and not migrated.tools.on:
        message = f"plugins.deny names {LEGACY}, which supervision replaces. That choice stands."
        raise Skip(Reason.PLUGIN_DENIED, message)
    if (migrated.supervision / "enabled").value is False:
        is_written = (before.supervision / "enabled").value is False
        cause = "supervision.enabled is false" if is_written else f"{LEGACY} was off"
        message = f"Supervision stays off, because {cause}. That choice stands."
        raise Skip(Reason.SUPERVISION_DISABLED, message)


def _require_valid(revision: Revision) -> None:
    if errors := [each for each in check_planned(revision) if each.severity is Severity.ERROR]:
        raise Skip(Reason.CONFIG_INVALID, "The config has errors. Correct them first.", *errors)


def _switches(plugins: Plugins) -> Iterator[Edit]:
    if not plugins.active.setting:
        yield Put(plugins.active.setting.path, True, first=True)
    yield Put((plugins.supervision / "enabled").path, True, first=True)


def _policies_taking_effect(before: Plugins, after: Plugins) -> Iterator[Finding]:
    for name in filter(after.policy, POLICIES):
        message = f"{name} is already set in the config, and takes effect with supervision."
        hint = "Remove it if agents should not have it."
        yield POLICY_WAKES.at((before.supervision / name).location, message, hint)
