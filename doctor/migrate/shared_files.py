"""Guards the other configs that include a file which a migration changes."""

from collections.abc import Sequence

from doctor.config.load import ConfigFile
from doctor.editing.edits import canonical
from doctor.editing.revision import Revision
from doctor.findings import Finding, Location, Refusal
from doctor.migrate import notes
from doctor.migrate.engine import make_plan
from doctor.migrate.migration import Migration


def guard_other_config(
    revision: Revision, other: ConfigFile, migrations: Sequence[Migration]
) -> Finding | None:
    """Refuse unless the other config ends up the same whichever of the two goes first."""
    texts = {source.path.resolve(): text for source, text in revision.steps}
    shared = {s: texts[s.path.resolve()] for s in other.sources if s.path.resolve() in texts}
    if not shared:
        return None
    place, name = Location(next(iter(shared)).name), other.source.name
    try:
        alone, second = (
            make_plan(each, migrations).revision for each in (other, other.reread(shared))
        )
        agree = _outcome(alone) == _outcome(second)
    except Refusal:
        agree = False
    if not agree:
        raise Refusal(
            notes.SHARED_CONFLICT.at(
                place,
                f"{name} includes this file too, and needs it changed differently. One edit for "
                "both could switch on what that config keeps off.",
                hint="Give each config its own copy of the file, then migrate again.",
            )
        )
    if not second.steps:
        return None
    message = f"{name} includes this file too, and needs changes of its own to go with these."
    return notes.SHARED.at(place, message, "Migrate that config as well.")


def _outcome(revision: Revision) -> str:
    values = [config.root.written for config in revision.after.configs]
    return canonical(values)
