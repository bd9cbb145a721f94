"""The types of a migration: its steps, and what a step can yield."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from doctor.config.load import Config
from doctor.editing.edits import Edit
from doctor.findings import Finding


class Outdated(NamedTuple):
    """A finding for `validate` to report, until the setting is repaired."""

    finding: Finding


class NextStage(NamedTuple):
    """Orders the writes when several files change: the edits after it reach the disk later."""


# A plain finding goes into the report of the change, but `migration.would-widen` refuses it.
Outcome = Edit | Finding | Outdated | NextStage


class Step(Protocol):
    def __call__(self, config: Config, /) -> Iterable[Outcome]: ...


class Migration(NamedTuple):
    id: str
    # The oldest OpenClaw release that is known to call for it.
    release: str
    # Each sees the result of the one before.
    steps: tuple[Step, ...]
    # Why it may change a list, sandbox or policy in a way that looks wider. Without a reason, the
    # engine refuses such a change.
    access_reason: str | None = None


def together(*steps: Step) -> Step:
    """Combine steps that must all see the config as it was before any of them."""

    def step(config: Config) -> Iterator[Outcome]:
        for each in steps:
            yield from each(config)
            yield NextStage()

    return step
