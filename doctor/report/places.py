"""Makes a file's path relative to its repository."""

import os
from pathlib import Path

# The source of findings in a text that was piped in.
PIPED = "<stdin>"


def repository_path(source: str) -> Path:
    """Relative to the top of the checkout, or absolute if it is outside.

    A step of a GitHub workflow may run in any folder. Elsewhere the working directory is the top.
    """
    top = Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    # Only the folder is resolved: a link in the checkout is reported under its own name.
    path = Path(os.path.realpath(Path(source).parent), Path(source).name)
    return path.relative_to(top) if path.is_relative_to(top) else path
