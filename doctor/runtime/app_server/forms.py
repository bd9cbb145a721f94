"""An MCP server's form as questions, and their answers as the form's values. No I/O."""

import json
from collections.abc import Mapping, Sequence

from doctor.runtime.app_server.wire import Json


def questions(request: Json) -> list[Json]:
    return [
        {
            "questionId": name,
            "header": str(field.get("title") or name),
            "question": f"{request.get('message')} {field.get('description') or ''}".strip(),
            "options": [{"label": label} for label in _choices(field)],
            "isOther": not _choices(field),
            "isSecret": False,
            "isOptional": name not in _required(request),
        }
        for name, field in _fields(request).items()
    ]


def content(request: Json, answers: Mapping[str, Sequence[str]]) -> Json | None:
    """The answers as the form's values, or None if they do not fit it."""
    from jsonschema import Draft202012Validator  # Slow to import, and seldom needed.

    fields = _fields(request)
    try:
        values = {name: _value(fields[name], said) for name, said in answers.items() if said}
    except (ValueError, RecursionError):
        return None
    # Only the fields' own rules: a reference in a server's schema must not be fetched.
    rules = ("type", "enum", "minimum", "maximum", "minLength", "maxLength")
    schema = {
        "required": _required(request),
        "properties": {
            name: {rule: field[rule] for rule in rules if field.get(rule) is not None}
            for name, field in fields.items()
        },
    }
    return values if Draft202012Validator(schema).is_valid(values) else None


def _fields(request: Json) -> dict[str, Json]:
    return (request.get("requestedSchema") or {}).get("properties") or {}


def _required(request: Json) -> list[str]:
    return (request.get("requestedSchema") or {}).get("required") or []


def _choices(field: Json) -> list[str]:
    if field.get("type") == "boolean":
        return ["true", "false"]
    field = field.get("items") or field
    titled = field.get("oneOf") or field.get("anyOf") or ()
    return field.get("enum") or [choice["const"] for choice in titled]


def _value(field: Json, said: Sequence[str]) -> object:
    if field.get("type") == "array":
        return list(said)
    return said[0] if field.get("type") == "string" else json.loads(said[0])
