"""Moves a runtime that was chosen for a whole agent onto that agent's models."""

from collections.abc import Iterator
from dataclasses import replace

from doctor.config.load import Config
from doctor.config.plugins import CODEX
from doctor.config.tree import Setting
from doctor.editing.edits import Put, Remove
from doctor.migrate import notes
from doctor.migrate.migration import Outcome, Outdated
from doctor.migrate.models.names import (
    OLD_PROVIDERS,
    OPENAI,
    Model,
    Use,
    agent_defaults,
    agent_id,
    inherited_mentions,
    model_entries,
    named_agents,
    primary,
)
from doctor.migrate.models.pins import Pin, write_pins
from doctor.migrate.models.runtimes import AUTOMATIC, BUILT_IN, Runtimes, pin_of, runtime_id
from doctor.migrate.models.steps import AGENT_RUNTIMES
from doctor.migrate.patterns import matches

_OPENAI_NAMES = (OPENAI, *OLD_PROVIDERS)
# The providers whose models a runtime is pinned on. The built-in one is the default of the rest.
_PROVIDERS = {
    CODEX: _OPENAI_NAMES,
    BUILT_IN: _OPENAI_NAMES,
    "claude-cli": ("anthropic",),
    "google-gemini-cli": ("google",),
}
_REASON = "A runtime is now chosen for each model."


def move_agent_runtimes(config: Config) -> Iterator[Outcome]:
    old_keys = matches(config, AGENT_RUNTIMES)
    choices = agent_runtimes(config)
    variable = _from_variable(choices)
    for old in old_keys:
        finding = notes.retired_key(old, f"{old.name} is retired. {_REASON}", "Replace")
        if variable:
            hint = f"Write the runtime in {variable.name} without a variable. Then run --fix."
            finding = replace(finding, hint=hint)
        yield Outdated(finding)
    if variable:
        return
    pins = list(write_pins(config, _pins(config, choices)))
    yield from pins
    yield from _unpinned(config, choices)
    # Comments go to the first pin that is written in the same agent.
    paths = [pin.path for pin in reversed(pins) if isinstance(pin, Put)]
    replacements = {path[:-4]: path[:-1] for path in paths if path[-2:] == ("agentRuntime", "id")}
    for old in old_keys:
        yield Remove(old, replacements.get(old.path[:-1]))
        yield notes.REPAIRED.at(old.location, f"{old.name} is removed. {_REASON}")
        yield from _dropped_members(old, choices)


def restore_agent_runtimes(saved: Config, migrated: Config) -> Iterator[Outcome]:
    """Pin the models of a config from which OpenClaw has already dropped the agents' choices."""
    choices = agent_runtimes(saved)
    if not choices or matches(migrated, AGENT_RUNTIMES):
        return
    if variable := _from_variable(choices):
        yield notes.dropped(variable, "OpenClaw removes it, and a pin cannot follow its variable")
    else:
        yield from write_pins(migrated, _pins(migrated, choices))
        yield from _unpinned(migrated, choices)


def agent_runtimes(config: Config) -> dict[str | None, Setting]:
    """The string that chooses each agent's runtime, by the agent's id."""
    choices = {}
    for agent in matches(config, "<agent>"):
        for choice in (agent / "embeddedHarness" / "runtime", pin_of(agent)):
            if choice.text:
                choices[agent_id(agent)] = choice
    return choices


def _from_variable(choices: dict[str | None, Setting]) -> Setting | None:
    """Agents inherit from `agents.defaults`, so one choice that can vary holds back all of them."""
    return next((each for each in choices.values() if each.substituted is not None), None)


def _pins(config: Config, choices: dict[str | None, Setting]) -> dict[tuple[Setting, Model], Pin]:
    runtimes, defaults = Runtimes(config), agent_defaults(config)
    pins: dict[tuple[Setting, Model], Pin] = {}
    for agent, choice, runtime in _agents_with_choices(config, choices):
        for model in _models(runtimes, agent):
            # A pin on the model or its provider already overrode the agent's.
            if runtimes.pin(agent, model):
                continue
            wanted = runtime if model.provider in _PROVIDERS.get(runtime, ()) else AUTOMATIC
            inherited = pins.get((defaults, model))
            if wanted != (inherited.runtime if inherited else AUTOMATIC):
                pins[agent, model] = Pin(wanted, choice)
    return pins


def _unpinned(config: Config, choices: dict[str | None, Setting]) -> Iterator[Outcome]:
    """Warn of each choice that the pins cannot express in full."""
    runtimes = Runtimes(config)
    left: dict[Setting, dict[str, None]] = {}
    for agent, choice, runtime in _agents_with_choices(config, choices):
        if runtime == AUTOMATIC:
            continue
        names = left.setdefault(choice, {})
        main = primary(agent) or primary(runtimes.defaults)
        if not main.text or main.substituted is not None:
            names[f"the main model of {agent.name}, which the file does not name"] = None
        for model in _models(runtimes, agent) if runtime != BUILT_IN else ():
            if model.provider not in _PROVIDERS.get(runtime, ()):
                names[str(model)] = None
    for choice, names in left.items():
        if names:
            yield notes.ROUTE_CHANGED.at(
                choice.location,
                f"{choice.name} no longer decides the runtime of {'; '.join(names)}. Without a "
                "pin, OpenAI's models run on Codex and all others on OpenClaw's own runtime.",
                hint="To choose, set agentRuntime.id on the model, under the agent's models.",
            )


def _agents_with_choices(
    config: Config, choices: dict[str | None, Setting]
) -> Iterator[tuple[Setting, Setting, str]]:
    """Each agent that has or inherits a choice, `agents.defaults` first."""
    for agent in (agent_defaults(config), *named_agents(config)):
        if choice := choices.get(agent_id(agent)) or choices.get(None):
            yield agent, choice, runtime_id(choice) or AUTOMATIC


def _models(runtimes: Runtimes, agent: Setting) -> list[Model]:
    """The models that an agent's turns may use. What a variable names is not known for good."""
    named = [
        runtimes.resolve(agent, each.setting)
        for each in inherited_mentions(agent, runtimes.defaults)
        if each.use is not Use.OTHER and each.setting.substituted is None
    ]
    listed = [model for owner in (agent, runtimes.defaults) for model, _ in model_entries(owner)]
    return list(dict.fromkeys(model._replace(profile="") for model in (*named, *listed) if model))


def _dropped_members(old: Setting, choices: dict[str | None, Setting]) -> Iterator[Outcome]:
    if old.kind != "object" and old.written is not None:
        yield notes.dropped(old, "it is not an object, so it chose no runtime")
    for member in old.members:
        # A pinned model has no fallback either.
        is_kept = member.key == "fallback" and member.value == "none"
        if not is_kept and member not in choices.values():
            yield notes.dropped(member, "a model's pin has nothing in its place")
