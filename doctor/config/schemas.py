"""Loads the JSON Schemas that we ship, and validates against them or another."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from doctor.config.tree import KeyPath
from doctor.findings import CannotRun, Code, Severity

BAD_TARGET = Code(
    "usage.target", Severity.ERROR, "The target cannot be found, fetched, read or started."
)

_PACKAGE = Path(__file__).parent.parent
# The wheel carries the folder inside the package, and a checkout keeps it at the top.
SCHEMA_DIR = (
    _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"
)

_REMEMBERED, _LONGEST_REMEMBERED = 32, 64 * 1024
_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "an object",
    "string": "text",
}
_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "pattern": "must match {}",
}


class Violation(NamedTuple):
    """A schema error in our own words. The library's repeat the value, which may be a secret."""

    path: KeyPath
    problem: str
    # For an unknown key, the keys that are known there. Otherwise the values that would do.
    choices: tuple[str, ...] = ()
    is_unknown_key: bool = False


class Schema:
    def __init__(self, definition: dict[str, Any]) -> None:
        self.definition = definition
        dialect = validator_for(definition, default=Draft202012Validator)
        # An empty registry, so that a schema's `$ref` never reaches for the network.
        self._validator = dialect(definition, registry=Registry())
        self._recent: dict[str, list[Violation]] = {}

    def violations(self, value: Any) -> list[Violation]:
        """Validate a value. Recent answers are kept, since a repair leaves most values alone."""
        key = repr(value)
        if (found := self._recent.get(key)) is None:
            if len(self._recent) >= _REMEMBERED or len(key) > _LONGEST_REMEMBERED:
                self._recent.clear()
            found = self._recent[key] = self._validate(value)
        return list(found)

    def _validate(self, value: Any) -> list[Violation]:
        try:
            errors = list(self._validator.iter_errors(value))
        except (Unresolvable, RecursionError) as error:
            message = "The target's schema has a $ref that cannot be followed."
            raise CannotRun(BAD_TARGET.at(None, message)) from error
        return list(dict.fromkeys(found for error in errors for found in _explain(error)))

    def paths_of(self, key: str) -> list[KeyPath]:
        """Where the schema knows a key of this name, through objects alone."""
        return [path for path in _key_paths(self.definition, ()) if path[-1] == key]


@cache
def shipped(name: str) -> Schema:
    return Schema(_read(f"{name}.schema.json"))


def _read(reference: str) -> Any:
    file, _, pointer = reference.partition("#")

    def inline(node: dict[str, Any]) -> Any:
        # Resolving once here spares the validator a lookup on every config.
        node.pop("$schema", None)
        return _read(node["$ref"]) if "$ref" in node else node

    definition = json.loads((SCHEMA_DIR / file).read_bytes(), object_hook=inline)
    for key in pointer.split("/")[1:]:
        definition = definition[key]
    return definition


def _key_paths(definition: Any, path: KeyPath) -> Iterator[KeyPath]:
    properties = definition.get("properties", {}) if isinstance(definition, dict) else {}
    for key, child in properties.items():
        yield (*path, key)
        yield from _key_paths(child, (*path, key))


def _explain(error: ValidationError) -> Iterator[Violation]:
    path, rule = tuple(error.absolute_path), error.validator
    wanted: Any = error.validator_value
    instance: Any = error.instance
    if list(error.schema_path)[-2:-1] == ["propertyNames"]:
        choices = tuple(wanted) if rule == "enum" else ()
        yield Violation((*path, instance), "is not a name that can stand here", choices, True)
    elif rule in ("anyOf", "oneOf") and error.context:
        yield from _explain_alternatives(error.context)
    elif rule == "additionalProperties" and isinstance(error.schema, dict):
        known = tuple(error.schema.get("properties", ()))
        unknown = (key for key in instance if key not in known)
        yield from (Violation((*path, key), "is not a setting", known, True) for key in unknown)
    elif rule == "required":
        yield from (Violation(path, f"lacks {key}") for key in wanted if key not in instance)
    elif rule in ("type", "enum", "const"):
        yield _one_of([error])
    elif (rule, wanted) in (("pattern", "\\S"), ("minLength", 1)):
        yield Violation(path, "must not be blank")
    else:
        yield Violation(path, _BOUNDS.get(str(rule), f"breaks the rule '{rule}'").format(wanted))


def _explain_alternatives(errors: list[ValidationError]) -> Iterator[Violation]:
    """Describe the error against the alternative that the author most likely meant."""
    branches: dict[object, list[ValidationError]] = {}
    for error in errors:
        branches.setdefault(error.relative_schema_path[0], []).append(error)

    def mismatches(branch: list[ValidationError]) -> list[ValidationError]:
        return [
            error
            for error in branch
            if error.validator == "const"
            or (error.validator in ("type", "enum") and not error.path)
        ]

    plausible = [branch for branch in branches.values() if not mismatches(branch)]
    if not plausible:
        firsts = [mismatches(branch)[0] for branch in branches.values()]
        deepest = max((error.path for error in firsts), key=len)
        yield _one_of([error for error in firsts if error.path == deepest])
        return
    options = [[found for error in branch for found in _explain(error)] for branch in plausible]
    yield from min(options, key=lambda found: (sum(v.is_unknown_key for v in found), len(found)))


def _one_of(errors: list[ValidationError]) -> Violation:
    names, choices = [], []
    for error in errors:
        wanted: Any = error.validator_value
        values = wanted if isinstance(wanted, list) and error.validator != "const" else [wanted]
        if error.validator == "type":
            names += [_TYPE_NAMES[value] for value in values]
        else:
            names += map(json.dumps, values)
            choices += [value for value in values if isinstance(value, str)]
    *others, last = dict.fromkeys(names)
    listed = f"{', '.join(others)} or {last}" if others else last
    return Violation(tuple(errors[0].absolute_path), f"must be {listed}", tuple(choices))
