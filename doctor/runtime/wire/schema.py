"""JSON Schemas for objects that cross the wire. A refusal names the key, never the value."""

from contextlib import suppress

from jsonschema import Draft4Validator

from doctor.runtime.wire.errors import GatewayError, invalid
from doctor.runtime.wire.frames import Json

MAX_ENTRIES = 1000

ANY: Json = {}
FLAG: Json = {"type": "boolean", "default": False, "title": "true or false"}
OBJECT: Json = {"type": "object", "default": {}, "title": "an object"}


def text(longest: int = 256) -> Json:
    title = f"a string of at most {longest} characters"
    return {"type": "string", "minLength": 1, "maxLength": longest, "title": title}


def optional_text(longest: int = 256) -> Json:
    return text(longest) | {"type": ["string", "null"], "minLength": 0}


def integer(least: int = 0, most: int = 2**53, default: int | None = None) -> Json:
    bounds = {"minimum": least, "maximum": most, "title": f"a whole number from {least} to {most}"}
    return {"type": "integer", "default": default, **bounds}


def texts(longest: int = 256, within: str = "array") -> Json:
    """An optional list of strings, or with `within="object"` a map of them."""
    item = {"type": "string", "maxLength": longest}
    kind = "a list" if within == "array" else "an object"
    return {
        "type": [within, "null"],
        "maxItems": MAX_ENTRIES,
        "items": item,
        "maxProperties": MAX_ENTRIES,
        "additionalProperties": item,
        "title": f"{kind} of up to {MAX_ENTRIES} strings of at most {longest} characters",
    }


class Schema:
    """The fields of one object. Null counts as absent."""

    def __init__(self, /, **fields: Json) -> None:
        # In later drafts, 1.0 is an integer.
        self._fields = {key: (Draft4Validator(each), each) for key, each in fields.items()}

    def extended(self, /, **more: Json) -> "Schema":
        return Schema(**{key: field for key, (_, field) in self._fields.items()}, **more)

    def read(self, given: object, *, strict: bool = False) -> Json:
        """Each declared field, or its default, or None. `strict` refuses any other key."""
        if not isinstance(given, dict | None):
            raise _bad("The parameters", "an object")
        given, values = given or {}, {}
        if strict and given.keys() - self._fields.keys():
            raise _bad("Each parameter", f"one of: {', '.join(sorted(self._fields))}")
        for key, (validator, field) in self._fields.items():
            value = values[key] = field.get("default") if given.get(key) is None else given[key]
            if field.get("minLength") and value in (None, ""):
                raise _bad(key, "given")
            # jsonschema quotes a wrong value, which fails if that is nested too deeply.
            with suppress(RecursionError):
                if validator.is_valid(value):
                    continue
            raise _bad(key, field["title"])
        return values


def _bad(what: str, expected: str) -> GatewayError:
    return invalid(f"{what} must be {expected}.", "INVALID_PARAMS")
