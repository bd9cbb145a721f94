"""Typed, bounded access to a request's parameters. Refusals name the key, never the value."""

from collections.abc import Collection

from doctor.runtime.wire.errors import GatewayError, invalid

MAX_ENTRIES = 1000


class Params:
    """Null counts as absent. Given `known`, any other key is refused."""

    def __init__(self, fields: object, known: Collection[str] | None = None) -> None:
        if not isinstance(fields, dict | None):
            raise _bad("The parameters", "an object")
        self._fields = fields or {}
        if known is not None and any(key not in known for key in self._fields):
            raise _bad("Each parameter", f"one of: {', '.join(sorted(known))}")

    def __bool__(self) -> bool:
        return bool(self._fields)

    @property
    def names(self) -> list[str]:
        return list(self._fields)

    def unchecked(self, key: str) -> object:
        return self._fields.get(key)

    def text(self, key: str, longest: int = 256) -> str:
        value = self.optional_text(key, longest)
        if not value:
            raise _bad(key, "given")
        return value

    def optional_text(self, key: str, longest: int = 256) -> str | None:
        value = self._fields.get(key)
        if value is None or _is_text(value, longest):
            return value
        raise _bad(key, f"a string of at most {longest} characters")

    def integer(self, key: str, least: int, most: int, default: int | None = None) -> int:
        value = self._fields.get(key)
        value = default if value is None else value
        if type(value) is int and least <= value <= most:
            return value
        raise _bad(key, f"a whole number from {least} to {most}")

    def flag(self, key: str) -> bool:
        value = self._fields.get(key)
        if isinstance(value, bool | None):
            return bool(value)
        raise _bad(key, "true or false")

    def texts(self, key: str, longest: int = 256) -> list[str] | None:
        value = self._fields.get(key)
        if value is None or (isinstance(value, list) and _are_texts(value, longest)):
            return value
        raise _bad(key, f"a list of up to {MAX_ENTRIES} strings of at most {longest} characters")

    def text_map(self, key: str, longest: int = 256) -> dict[str, str]:
        value = self._fields.get(key)
        if value is None or (isinstance(value, dict) and _are_texts(value.values(), longest)):
            return value or {}
        raise _bad(key, f"an object of up to {MAX_ENTRIES} strings of at most {longest} characters")

    def section(self, key: str) -> "Params":
        value = self._fields.get(key)
        if isinstance(value, dict | None):
            return Params(value)
        raise _bad(key, "an object")


def _is_text(value: object, longest: int) -> bool:
    return isinstance(value, str) and len(value) <= longest


def _are_texts(values: Collection[object], longest: int) -> bool:
    return len(values) <= MAX_ENTRIES and all(_is_text(value, longest) for value in values)


def _bad(what: str, expected: str) -> GatewayError:
    return invalid(f"{what} must be {expected}.", "INVALID_PARAMS")
