"""Checks for models that run on Codex, and settings that keep them from working.

None is repaired: each repair would grant access, or take away something that the user chose.
"""

from collections.abc import Iterator
from typing import NamedTuple

from doctor.config.load import Config, once_per_config
from doctor.config.plugins import CODEX, plugin_id
from doctor.config.tree import Setting
from doctor.findings import Code, Finding, Severity
from doctor.migrate.models.names import (
    OLD_PROVIDERS,
    OPENAI,
    Model,
    Use,
    agent_defaults,
    inherited_mentions,
    mentions,
    model_entries,
    named_agents,
    primary,
)
from doctor.migrate.models.runtimes import Runtimes, pin_of, runtime_id
from doctor.migrate.patterns import matches

RUNTIME_OFF = Code(
    "plugin.runtime-off", Severity.WARNING, "A model needs Codex, whose plugin is off."
)
EXEC_BLOCKS_CODEX = Code(
    "models.exec-blocks-codex", Severity.WARNING, "Exec mode deny or allowlist stops Codex."
)
PARAMS_UNSUPPORTED = Code(
    "models.params-unsupported", Severity.WARNING, "Codex cannot send these model params."
)
COMPACTION_IGNORED = Code(
    "models.compaction-ignored",
    Severity.WARNING,
    "Codex ignores compaction overrides. It compacts its own threads.",
)
RETIRED_MODEL = Code("models.retired", Severity.WARNING, "Codex no longer offers this model.")
OLD_PROFILE = Code(
    "auth.old-profile",
    Severity.WARNING,
    "An auth profile has a retired provider's id. It names a stored login, so only OpenClaw's "
    "doctor can rename it.",
)

_BUILT_IN_HINT = 'pin the model with agentRuntime: { id: "openclaw" }.'
_DEFAULT_MODEL = Model(OPENAI, "*")
_RETIRED_IDS = {
    *("gpt-5", "gpt-5.1", "gpt-5.2"),
    *("gpt-5-codex", "gpt-5.1-codex", "gpt-5.1-codex-max", "gpt-5.1-codex-mini", "gpt-5.2-codex"),
}
# The `security` and `ask` that each exec mode stands for.
_EXEC_MODES = {
    "deny": ("deny", "off"),
    "allowlist": ("allowlist", "off"),
    "ask": ("allowlist", "on-miss"),
    "auto": ("allowlist", "on-miss"),
    "full": ("full", "off"),
}


class Route(NamedTuple):
    """One of an agent's models that runs on Codex."""

    agent: Setting
    model: Model
    # Where it is named. Absent for the model that OpenClaw picks when none is.
    setting: Setting
    is_pinned: bool
    is_main: bool

    @property
    def subject(self) -> str:
        return str(self.model) if self.setting else "OpenClaw's default model"


def check_plugin_is_on(config: Config) -> Iterator[Finding]:
    active = config.plugins.active
    if active.on:
        return
    problem = f"but its plugin is off ({active.reason})"
    for pin in map(pin_of, (*matches(config, "<model>"), *matches(config, "<provider>"))):
        if runtime_id(pin) == CODEX:
            message = f"{pin.name} selects the codex runtime, {problem}, so these turns cannot run."
            yield RUNTIME_OFF.at(
                pin.location, message, "Switch the plugin on, or choose another runtime."
            )
    unpinned = {route.setting.path: route for route in _routes(config) if not route.is_pinned}
    for route in unpinned.values():
        message = f"{route.subject} runs on Codex by default, {problem}."
        hint = f"Switch the plugin on, or {_BUILT_IN_HINT}"
        yield RUNTIME_OFF.at((route.setting or active.setting).location, message, hint)


def check_exec_mode(config: Config) -> Iterator[Finding]:
    limits = "tools.exec.mode|security"
    if not any(
        each.text in ("deny", "allowlist")
        for each in (*matches(config, limits), *matches(config, f"<agent>.{limits}"))
    ):
        return
    blocked = {_exec_block(config, route.agent): route for route in reversed(_routes(config))}
    for setting, route in blocked.items():
        if setting:
            yield EXEC_BLOCKS_CODEX.at(
                setting.location,
                f"{route.subject} runs on Codex for {route.agent.name}, and Codex refuses to start "
                f"while {setting.name} denies commands or limits them to an allow list.",
                hint=f'Set the exec mode to "ask", or to keep the limit, {_BUILT_IN_HINT}',
            )


def check_params(config: Config) -> Iterator[Finding]:
    if not (matches(config, "<agent>.params") or matches(config, "<model>.params")):
        return
    runtimes = Runtimes(config)
    routes = (route for route in _routes(config) if route.is_pinned)
    params = {
        p: route for route in routes for p in runtimes.request_params(route.agent, route.model)
    }
    for param, route in params.items():
        yield PARAMS_UNSUPPORTED.at(
            param.location,
            f"{route.subject} is pinned to Codex, which cannot send {param.name} to the provider.",
            hint=f"Remove it, or {_BUILT_IN_HINT}",
        )


def check_compaction(config: Config) -> Iterator[Finding]:
    if not matches(config, "<agent>.compaction.model|provider"):
        return
    defaults = agent_defaults(config)
    ignored = {
        agent / "compaction" / key or defaults / "compaction" / key: agent
        for agent in (route.agent for route in _routes(config) if route.is_main)
        for key in ("model", "provider")
    }
    for setting, agent in ignored.items():
        if setting.text:
            is_lossless = plugin_id(setting.value) == "lossless-claw"
            yield COMPACTION_IGNORED.at(
                setting.location,
                f"{setting.name} has no effect for {agent.name}: Codex compacts its own threads.",
                hint='To keep it, set plugins.slots.contextEngine to "lossless-claw" instead.'
                if is_lossless
                else f"Remove it, or {_BUILT_IN_HINT}",
            )


def check_retired_models(config: Config) -> Iterator[Finding]:
    for setting, _, agent, model in mentions(config):
        if model and model.id in _RETIRED_IDS and Runtimes(config).effective(agent, model) == CODEX:
            yield RETIRED_MODEL.at(
                setting.location,
                f"{setting.name} names {model}, which OpenClaw lists as retired.",
                hint="Choose a current model, such as openai/gpt-5.5.",
            )


def check_auth_profiles(config: Config) -> Iterator[Finding]:
    ids = [(profile, profile.key) for profile in matches(config, "auth.profiles.*")]
    ids += ((item, item.text or "") for item in matches(config, "auth.order.*.*"))
    ids += ((each.setting, each.model.profile[1:]) for each in mentions(config) if each.model)
    old: dict[str, Setting] = {}
    for setting, name in ids:
        provider, colon, _ = name.partition(":")
        if colon and plugin_id(provider) in OLD_PROVIDERS:
            old.setdefault(name, setting)
    for setting in old.values():
        yield OLD_PROFILE.at(
            setting.location,
            f"{setting.name} is a login of a retired provider, and is unused until renamed.",
            hint="Run 'openclaw doctor --fix' where OpenClaw runs. Renaming it only here would "
            "part it from the stored login.",
        )


@once_per_config
def _routes(config: Config) -> list[Route]:
    runtimes = Runtimes(config)
    overrides = [each for each in mentions(config) if each.use is Use.OVERRIDE]
    inherited = _pinned_entries(runtimes.defaults)
    routes: list[Route] = []
    for agent in named_agents(config) or [runtimes.defaults]:
        main = primary(agent) or primary(runtimes.defaults)
        names = [
            each.setting
            for each in (*inherited_mentions(agent, runtimes.defaults), *overrides)
            if each.use in (Use.CHAT, Use.BACKGROUND, Use.OVERRIDE)
        ]
        models = [(runtimes.resolve(agent, name), name) for name in names]
        models += (*_pinned_entries(agent), *inherited)
        if not main and _uses_default_model(config):
            models.append((_DEFAULT_MODEL, main))
        routes += (
            Route(agent, model, name, bool(runtimes.pinned(agent, model)), name is main)
            for model, name in models
            if model and runtimes.effective(agent, model) == CODEX
        )
    return routes


def _pinned_entries(agent: Setting) -> list[tuple[Model, Setting]]:
    """A model that users may switch to counts once it is pinned."""
    return [(model, entry) for model, entry in model_entries(agent) if pin_of(entry)]


def _uses_default_model(config: Config) -> bool:
    """Configured providers take its place, and a config with no agents may be a mere part."""
    return bool(config.root / "agents") and not matches(config, "models.providers.*.models.*")


def _exec_block(config: Config, agent: Setting) -> Setting | None:
    """The setting that makes the agent's exec mode deny or allowlist, if it is."""
    security, ask, cause = "full", "off", None
    for owner in (config.root, agent):
        mode, own_security, own_ask = (
            owner / "tools" / "exec" / key for key in ("mode", "security", "ask")
        )
        if mode.text in _EXEC_MODES:
            (security, ask), cause = _EXEC_MODES[mode.text], mode
        else:
            security, ask = own_security.text or security, own_ask.text or ask
            cause = own_security or cause
    return cause if security == "deny" or (security, ask) == ("allowlist", "off") else None
