"""Defines the options that choose a backend. It imports little, since `--help` needs it."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """The kinds of backend: `codex`, and the values of OpenClaw's `models.providers.*.api`."""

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
