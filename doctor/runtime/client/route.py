"""Where a command's calls go. Quick to import, since commands name it in their options."""

from pathlib import Path
from typing import NamedTuple

TOKEN_VARIABLE = "CODEX_DOCTOR_TOKEN"
ATTACH_VARIABLE = "CODEX_DOCTOR_ATTACH"


class Route(NamedTuple):
    url: str | None
    token: str | None
    timeout_ms: int
    config: Path | None
    profile: str | None
    # Whether to use Codex's daemon, even if our running gateway does not.
    attach: bool = False
