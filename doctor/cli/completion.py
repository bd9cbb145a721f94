"""Completes thread ids, request ids and chat keys in a shell."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import typer

_TIMEOUT_MS = 5000
_TITLE_LENGTH = 60

Completer = Callable[[typer.Context, str], list[tuple[str, str]]]


def completing(kind: Literal["threads", "requests", "chats"]) -> Completer:
    """A completer that asks where the command being typed would ask."""

    def complete(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
        from doctor.operations.completion import candidates
        from doctor.runtime.client.route import Route

        given = context.params
        config = Path(given["config"]) if given.get("config") else None
        profile = given.get("profile") or context.find_root().params.get("profile")
        route = Route(given.get("url"), given.get("token"), _TIMEOUT_MS, config, profile)
        # zsh evaluates what we print, and it comes from sessions and from other machines.
        return [
            (id, " ".join(re.findall(r"[\w.,/-]+", title))[:_TITLE_LENGTH])
            for id, title in candidates(kind, route, given.get("host"), incomplete)
            if re.fullmatch(r"[\w:.-]+", id)
        ]

    return complete
