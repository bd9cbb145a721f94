"""What a caller may say about the backend. Light, since `--help` imports it."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """But for `codex`, these are the values of OpenClaw's `models.providers.*.api`."""

    CODEX = "codex"
    RESPONSES = "openai-responses"
    CHAT = "openai-completions"
    ANTHROPIC = "anthropic-messages"
    OLLAMA = "ollama"


class BackendFlags(NamedTuple):
    kind: Kind | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    # The caller has made its own check, so none is made.
    verified: bool = False
    seconds: float = 60.0
