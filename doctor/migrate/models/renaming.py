"""Renames a provider of models: in every model's name, its settings and its auth order."""

from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.tree import Setting
from doctor.editing.edits import Put, Remove
from doctor.migrate import notes
from doctor.migrate.migration import Outcome, Outdated
from doctor.migrate.models.names import (
    Mention,
    Model,
    Use,
    mentions,
    model_entries,
    tool_policies_by_provider,
)
from doctor.migrate.models.pins import Pin, other_uses, route_change, write_pins
from doctor.migrate.models.providers import merge_conflict, move_provider
from doctor.migrate.models.runtimes import Runtimes, find_provider, pin_of
from doctor.migrate.models.steps import RenameProvider
from doctor.migrate.models.tool_policies import guard_policies
from doctor.migrate.patterns import matches
from doctor.migrate.steps import Rename, announce_move, rewrite_values


def guard_tool_policies(rule: RenameProvider, config: Config) -> Iterator[Outcome]:
    sections = tool_policies_by_provider(config)
    if not sections:
        return
    models = [model for each, model in _names(rule, config) if each.use is not Use.OTHER]
    models += (model for _, model, _ in _keys(rule, config))
    renamed = [(each.key.lower(), _renamed(rule, config, each).key.lower()) for each in models]
    for policies in sections:
        yield from guard_policies(policies, rule.old, rule.new, renamed)


def pin_runtimes(rule: RenameProvider, config: Config) -> Iterator[Outcome]:
    uses = [(each.agent, model, each.use, each.setting) for each, model in _names(rule, config)]
    uses += ((agent, model, Use.ALLOWED, entry) for agent, model, entry in _keys(rule, config))
    provider = find_provider(config, rule.old)
    if _obstacle(rule, config):
        return
    runtimes = Runtimes(config)
    wanted: dict[tuple[Setting, Model], Pin] = {}
    pins: dict[tuple[Setting, Model], Pin] = {}
    for agent, model, use, setting in uses:
        old, new = model._replace(profile=""), _renamed(rule, config, model._replace(profile=""))
        if use is Use.OTHER or setting.substituted is not None:
            continue
        pin = Pin(runtimes.pinned(agent, old) or rule.runtime, setting)
        runtime = runtimes.effective(agent, new)
        if taken := pin_of(runtimes.entry(agent, new)):
            if runtime != pin.runtime:
                yield route_change(setting, pin.runtime, runtime, taken, f"{taken.name} wins")
        elif pin_of(runtimes.entry(agent, old)):
            wanted.setdefault((agent, new), pin)
        elif _always_pins(rule, use) or pin.runtime != runtime:
            wanted.setdefault((agent, new), pin)
            # An entry under the old name takes the pin along when it is renamed.
            pins.setdefault((agent, old if runtimes.entry(agent, old) else new), pin)
    kept, warnings = other_uses(config, wanted)
    yield from warnings
    yield from write_pins(config, pins | kept)
    if rule.named_the_runtime and not pin_of(provider):
        unpinned = (each for each in (provider / "models").items if each.kind == "object")
        yield from (Put(pin_of(each).path, rule.runtime) for each in unpinned)


def _always_pins(rule: RenameProvider, use: Use) -> bool:
    """The other uses get a pin only if the new name would run elsewhere without one."""
    return use in (Use.CHAT, Use.ALLOWED) or (use is Use.BACKGROUND and rule.named_the_runtime)


def rename_keys(rule: RenameProvider, config: Config) -> Iterator[Outcome]:
    entries = _keys(rule, config)
    if not entries or _obstacle(rule, config):
        return
    for _, model, entry in entries:
        path = (*entry.path[:-1], _renamed(rule, config, model).text)
        yield from announce_move(entry, path, rejected=False)
        yield Put(path, entry)
        yield Remove(entry, replaced_by=path)


def rename_the_rest(rule: RenameProvider, config: Config) -> Iterator[Outcome]:
    names = {each.setting: model for each, model in _names(rule, config)}
    old, new = find_provider(config, rule.old), find_provider(config, rule.new)
    order = Rename(f"auth.order.{rule.old}", rule.new, rejected=False, if_taken="join")
    if obstacle := _obstacle(rule, config):
        yield obstacle
        return
    yield from _rename_values(rule, config, names)
    if rule.warning and (first := next(iter(names), None)):
        yield notes.ROUTE_CHANGED.at(first.location, f"{rule.old}/ is retired. {rule.warning}")
    yield from order(config)
    if old:
        yield from announce_move(old, new.path, rejected=False)
        yield from move_provider(old, new)
    others = (m.setting for m in mentions(config) if m.model and m.model.provider == rule.new)
    if old and not new and (other := next(others, None)):
        yield notes.ROUTE_CHANGED.at(
            old.location._replace(path=new.name),
            f"The settings of {old.name} now apply to every {rule.new}/ model, such as the one "
            f"in {other.name}.",
            hint="If they should not, move them onto the provider's own models.",
        )


def _rename_values(
    rule: RenameProvider, config: Config, names: dict[Setting, Model]
) -> Iterator[Outcome]:
    renamed = {}
    for setting, model in names.items():
        if setting.substituted is not None:
            message = f"{setting.name} gets an old {rule.old}/ name from its variable."
            hint = f"Start it with {rule.new}/, and pin it to the {rule.runtime} runtime."
            yield Outdated(notes.NOT_REPAIRABLE.at(setting.location, message, hint))
            continue
        new = _renamed(rule, config, model)
        renamed[setting] = new.text
        message = f"{setting.name} names {model}, which is now {new}."
        hint = f"Run 'codex-doctor --fix', which also keeps it on the {rule.runtime} runtime."
        yield Outdated(notes.OUTDATED.at(setting.location, message, hint))
        yield notes.REPAIRED.at(setting.location, message)
        if new.id != model.id:
            message = f"{model} is retired, so {setting.name} names another model: {new}."
            yield notes.ROUTE_CHANGED.at(setting.location, message, "Change it if you prefer.")
    yield from rewrite_values(config, renamed)


def _renamed(rule: RenameProvider, config: Config, model: Model) -> Model:
    """A retired model that is only on offer gets no successor, which users could then pick."""
    new = model._replace(provider=rule.new)
    if model.id not in rule.successors or find_provider(config, rule.old) / "models":
        return new
    in_use = {name.id for each, name in _names(rule, config) if each.use is Use.CHAT}
    return new._replace(id=rule.successors[model.id]) if model.id in in_use else new


def _obstacle(rule: RenameProvider, config: Config) -> Outdated | None:
    """What keeps all of the provider's names as they are, since they only work together."""
    names = [(model, each.setting) for each, model in _names(rule, config)]
    names += ((model, entry) for _, model, entry in _keys(rule, config))
    old = find_provider(config, rule.old)
    implied = {"agentRuntime": {"id": rule.runtime}} if rule.named_the_runtime else {}
    if wildcard := next((setting for model, setting in names if "*" in model.id), None):
        place, cause = wildcard, f"{wildcard.name} would come to cover other {rule.new} models"
        hint = "List the models that you mean in its place."
    elif conflict := merge_conflict(old, find_provider(config, rule.new), implied):
        place, cause, hint = old, conflict, "Merge the two providers by hand."
    else:
        return None
    message = f"The provider {rule.old} is now {rule.new}, but cannot be renamed: {cause}."
    hint += " Then run 'codex-doctor --fix'. Until then its models do not run."
    return Outdated(notes.NOT_REPAIRABLE.at(place.location, message, hint))


def _names(rule: RenameProvider, config: Config) -> list[tuple[Mention, Model]]:
    return [(m, m.model) for m in mentions(config) if m.model and m.model.provider == rule.old]


def _keys(rule: RenameProvider, config: Config) -> list[tuple[Setting, Model, Setting]]:
    return [
        (agent, model, entry)
        for agent in matches(config, "<agent>")
        for model, entry in model_entries(agent)
        if model.provider == rule.old
    ]


# The pins are written while the old names still tell which models need one.
STAGES = (guard_tool_policies, pin_runtimes, rename_keys, rename_the_rest)
