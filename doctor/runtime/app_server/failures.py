"""Codex's error messages in words. It passes on a provider's JSON as it came. No I/O."""

import json

from doctor.runtime.app_server.wire import Json, text_in


def failure_in_words(error: Json) -> str | None:
    """The message of a turn's error, followed by its details."""
    message, details = (_words(text_in(error, key)) for key in ("message", "additionalDetails"))
    return f"{message} ({details})" if message and details else message


def _words(text: str | None) -> str | None:
    if not text or (start := text.find("{")) < 0:
        return text
    try:
        value, end = json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError):
        return text
    return text[:start] + (_message_in(value) or text[start:end]) + text[end:]


def _message_in(value: object) -> str | None:
    if isinstance(value, dict):
        found = (_message_in(value.get(key)) for key in ("message", "error", "detail"))
        return next(filter(None, found), None)
    return value if isinstance(value, str) else None
