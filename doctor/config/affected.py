"""The configs that a change to some files bears on."""

import os
from collections.abc import Sequence
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.search import search
from doctor.config.sharing import Sharing


def affected_configs(
    changed: Sequence[Path], environment: Environment, at: str | None
) -> list[str]:
    """The files under the working directory that may be, or that include, one of the changed."""
    candidates = [os.path.normpath(name) for name in search(Path())]
    sharing = Sharing(environment, at)
    sharing.learn(candidates)
    by_real_name = {os.path.realpath(name): name for name in candidates}

    affected: set[str] = set()
    for path in changed:
        if wholes := sharing.configs_including(path):
            affected.update(wholes)
        elif name := by_real_name.get(os.path.realpath(path)):
            affected.add(name)
    return sorted(affected)
