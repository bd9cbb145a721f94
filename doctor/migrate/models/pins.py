"""Writes `agentRuntime.id` on models, without changing what else those entries decide."""

from collections.abc import Iterator
from typing import NamedTuple

from doctor.config.load import Config
from doctor.config.tree import Setting
from doctor.editing.edits import Put
from doctor.findings import Finding
from doctor.migrate import notes
from doctor.migrate.migration import Outcome
from doctor.migrate.models.names import Model, Use, agent_defaults, mentions
from doctor.migrate.models.runtimes import Runtimes, pin_of

_POLICY_MARKER = ("meta", "migrations", "modelPolicyAllowlist")


class Pin(NamedTuple):
    runtime: str
    # The setting that calls for it.
    cause: Setting


# By the agent in whose `models` each goes, and the model under whose key.
Pins = dict[tuple[Setting, Model], Pin]


def write_pins(config: Config, pins: Pins) -> Iterator[Outcome]:
    runtimes, defaults = Runtimes(config), agent_defaults(config)
    allowed = _implicit_allow_list(config)
    # OpenClaw takes an alias or a bare id as a key of `models`, but not in `modelPolicy.allow`.
    can_add = all(map(Model.parse, allowed or ()))
    adds_a_default = False
    for (agent, model), (runtime, cause) in pins.items():
        entry = runtimes.entry(agent, model)
        is_new_default = agent.path == defaults.path and not entry
        if is_new_default and not can_add:
            yield notes.ROUTE_CHANGED.at(
                cause.location,
                f"{model} is not pinned to the {runtime} runtime, since a new key in "
                "agents.defaults.models would also let users switch to that model.",
                hint=f"Write agents.defaults.modelPolicy, then set {pin_of(entry).name}.",
            )
        elif not pin_of(entry):
            adds_a_default |= is_new_default
            yield Put(pin_of(entry).path, runtime)
            message = f"{model} is pinned to the {runtime} runtime in {agent.name}.models."
            yield notes.REPAIRED.at(cause.location._replace(path=pin_of(entry).name), message)
    if adds_a_default and allowed is not None:
        yield from _make_allow_list_explicit(defaults, allowed)


def other_uses(config: Config, pins: Pins) -> tuple[Pins, list[Finding]]:
    """Deal with the uses of these models that the pins would move to another runtime.

    An agent that would only inherit a pin gets one of its own. Any other use gets a warning.
    """
    runtimes = Runtimes(config)
    kept: Pins = {}
    warnings = []
    for each in mentions(config):
        if not each.model or each.use is Use.OTHER:
            continue
        agent, model = each.agent, each.model._replace(profile="")
        pin = pins.get((agent, model)) or pins.get((runtimes.defaults, model))
        if not pin or pin_of(runtimes.entry(agent, model)):
            continue
        runtime = runtimes.effective(agent, model)
        if runtime != pin.runtime and (agent, model) not in pins:
            kept[agent, model] = Pin(runtime, each.setting)
        elif runtime != pin.runtime:
            cause = f"{pin.cause.name} now names the same model"
            place = pin_of(runtimes.entry(agent, model))
            warnings.append(route_change(each.setting, runtime, pin.runtime, place, cause))
    return kept, warnings


def route_change(name: Setting, old: str, new: str, pin: Setting, cause: str) -> Finding:
    message = f"{name.name} moves from the {old} runtime to {new}, since {cause}."
    return notes.ROUTE_CHANGED.at(name.location, message, f"To choose, set {pin.name}.")


def _implicit_allow_list(config: Config) -> list[str] | None:
    """The keys of `agents.defaults.models`, while they also limit what users may pick."""
    defaults = agent_defaults(config)
    if (defaults / "modelPolicy").kind == "object" or config.root.at(_POLICY_MARKER).value is True:
        return None
    return [entry.key for entry in (defaults / "models").members]


def _make_allow_list_explicit(defaults: Setting, allowed: list[str]) -> Iterator[Outcome]:
    """Otherwise a first key would forbid every other model, and a further key would allow one."""
    yield Put(_POLICY_MARKER, True)
    message = f"{'.'.join(_POLICY_MARKER)} is set, so that the pin does not change which models "
    message += "users may switch to."
    if allowed:
        yield Put((*defaults.path, "modelPolicy", "allow"), allowed)
        message += f" Those that {defaults.name}.models allowed are now in modelPolicy.allow."
    yield notes.REPAIRED.at(defaults.location._replace(path=".".join(_POLICY_MARKER)), message)
