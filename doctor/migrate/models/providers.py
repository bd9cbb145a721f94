"""Moves an entry of `models.providers` to another id, or its models into the entry that has it."""

from collections.abc import Iterator
from typing import Any

from doctor.config.tree import Setting
from doctor.editing.edits import Changed, Edit, Put, Remove, canonical, plain

# What an entry sets for all of its models, and a model can also set for itself.
_PER_MODEL = (
    "baseUrl",
    "api",
    "contextWindow",
    "contextTokens",
    "maxTokens",
    "params",
    "agentRuntime",
)
# The moved models bring their own address and protocol, so the new entry's do them no harm.
_OVERRIDDEN = ("baseUrl", "api", "models")


def merge_conflict(old: Setting, new: Setting, implied: dict[str, Any]) -> str | None:
    """Why the two entries cannot become one without changing how some model is called.

    `implied` holds what the old entry's models have by default, and the new one's do not.
    """
    if not (old and new):
        return None
    if old.kind != "object" or new.kind != "object":
        return f"{old.name} and {new.name} are not both objects"
    existing = {(model / "id").text: model for model in (new / "models").items}
    for model in (old / "models").items:
        twin = existing.get((model / "id").text)
        if twin and _text(implied | _standalone(model, old)) != _text(_standalone(twin, new)):
            return f"{model.name} and {twin.name} define one model differently"
    for member in old.members:
        is_shared = _text(member) == _text(new / member.key)
        if member.key not in (*_PER_MODEL, "models") and not is_shared:
            return f"{member.name} would apply to the models of {new.name} too"
    for member in new.members if _new_models(old, new) else ():
        if member.key not in _OVERRIDDEN and _text(member) != _text(old / member.key):
            return f"{member.name} would apply to the models of {old.name} too"
    return None


def move_provider(old: Setting, new: Setting) -> Iterator[Edit]:
    """Move a provider's entry. Call this only where there is no `merge_conflict`."""
    yield Remove(old, replaced_by=new.path)
    if not new:
        yield Put(new.path, old)
        return
    models, moving = new / "models", _new_models(old, new)
    # The rest is in the new entry already, or on the models themselves.
    for member in old.members:
        if member.key not in _PER_MODEL or (old / "models").items:
            yield Remove(member, is_redundant=True)
    added = [Changed(model, _standalone(model, old)) for model in moving]
    if added and models:
        yield Put(models.path, Changed(models, [*models.items, *added]))
        yield Remove(models, replaced_by=models.path, is_redundant=True)
    elif added:
        yield Put(models.path, added)


def _new_models(old: Setting, new: Setting) -> list[Setting]:
    known = {(model / "id").text for model in (new / "models").items}
    return [model for model in (old / "models").items if (model / "id").text not in known]


def _standalone(model: Setting, provider: Setting) -> dict[Any, Any]:
    """A model's members, with those that it took from its provider."""
    inherited = {key: provider / key for key in _PER_MODEL if provider / key and not model / key}
    members: dict[Any, Any] = model.children | inherited
    if (model / "params").members and (provider / "params").members:
        params = (provider / "params").children | (model / "params").children
        members["params"] = Changed(model / "params", params)
    return members


def _text(value: Any) -> str:
    return canonical(plain(value))
