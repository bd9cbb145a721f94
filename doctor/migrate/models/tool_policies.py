"""Guards the tool policies under `tools.byProvider` when their provider is renamed."""

from collections.abc import Iterator, Sequence

from doctor.config.tree import Setting
from doctor.documents.masking import show_name
from doctor.editing.edits import canonical
from doctor.migrate import notes
from doctor.migrate.migration import Outcome, Outdated


def guard_policies(
    policies: Setting, old: str, new: str, renamed: Sequence[tuple[str, str]]
) -> Iterator[Outcome]:
    """Refuse a renaming that takes a model out of its policy, or into one that allows more.

    `renamed` has each model's key before and after, in lower case. The policy is not renamed along
    with them, since it would then apply to the new provider's other models too.
    """
    by_key = {each.key.strip().lower(): each for each in policies.members if each.kind == "object"}
    if not any(key.partition("/")[0] in (old, new) for key in by_key):
        return
    own = [(key, new + key.removeprefix(old)) for key in by_key if key.partition("/")[0] == old]
    named = [pair for pair in renamed if pair[0] in by_key or pair[1] in by_key]
    # The models that have no policy of their own all fare as their provider does.
    unnamed = [(old, new)] if len(named) < len(renamed) else []
    for before, after in dict.fromkeys((*named, *unnamed, *own)):
        was, now = (by_key.get(k) or by_key.get(k.partition("/")[0]) for k in (before, after))
        if was and was.members and (not now or canonical(was.written) != canonical(now.written)):
            place = was
            message = f"{was.name} does not apply to {show_name(after)}, its models' new name."
            hint = f"Write the same policy under {show_name(after)}, or remove it."
        elif now and not was and (now / "alsoAllow").items:
            place = now
            message = f"{now.name} would come to grant its tools to {show_name(before)}."
            hint = f"If it should, write the same policy under {old} too."
        else:
            continue
        if renamed:
            yield notes.WOULD_WIDEN.at(place.location, message, f"{hint} Then try again.")
        else:
            yield Outdated(notes.POLICY_LAPSED.at(place.location, message, hint))
