"""Tells a chat's commands from its messages."""

COMMANDS = ("/codex", "/model", "/new", "/reset")


def is_command(text: str) -> bool:
    return first_word(text)[0] in COMMANDS


def first_word(text: str) -> tuple[str, str]:
    """The word in lower case, and what follows it."""
    first, *rest = text.split(maxsplit=1) or [""]
    return first.lower(), rest[0].strip() if rest else ""
