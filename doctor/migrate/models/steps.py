"""The steps for models and runtimes. Each imports its code only for a config that needs it."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from doctor.config.load import Config
from doctor.migrate.migration import Outcome, Step
from doctor.migrate.models.names import providers_named
from doctor.migrate.patterns import matches

AGENT_RUNTIMES = "<agent>.agentRuntime|embeddedHarness"


class RenameProvider(NamedTuple):
    """`old/MODEL` becomes `new/MODEL`, pinned to the runtime that the old name implied."""

    old: str
    new: str
    runtime: str
    # The old name stood for the runtime itself, and not for a provider that mostly ran on it.
    named_the_runtime: bool = False
    # What else changes for these models, as a sentence for the user.
    warning: str | None = None
    # Retired models, and what an agent that ran on one of them runs on now.
    successors: Mapping[str, str] = {}

    @property
    def steps(self) -> list[Step]:
        return [partial(self._run, stage) for stage in range(4)]

    def _run(self, stage: int, config: Config) -> Iterable[Outcome]:
        if self.old not in providers_named(config):
            return ()
        from doctor.migrate.models.renaming import STAGES

        return STAGES[stage](self, config)


def pin_agent_runtimes(config: Config) -> Iterable[Outcome]:
    """Replace each runtime that was chosen for a whole agent with pins on that agent's models."""
    if not matches(config, AGENT_RUNTIMES):
        return ()
    from doctor.migrate.models.agent_runtime import move_agent_runtimes

    return move_agent_runtimes(config)
