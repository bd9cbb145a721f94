"""Makes the schema that a release prints fit to validate with.

As printed, it is mostly prose, requires keys that have defaults, and holds patterns that only
JavaScript reads and references that start from a plugin's schema instead of the whole.
"""

import re
from typing import Any

from doctor.targets.values import at

# OpenClaw takes any text with a scheme for a URL. A validator ignores `format` unless asked.
URL_PATTERN = r"^\s*[A-Za-z][A-Za-z0-9+.-]*:"
_KEPT = {
    *("type", "enum", "const", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
}
_NESTED = {
    *("additionalProperties", "propertyNames", "items", "additionalItems"),
    *("allOf", "not", "if", "then", "else"),
}


def simplify(printed: dict[str, Any]) -> dict[str, Any]:
    """A draft-07 schema."""
    simplifier = _Simplifier()
    root = simplifier.schema(printed, (printed,))
    dialect = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return dialect | {"definitions": simplifier.definitions, **root}


class _Simplifier:
    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}
        self._names: dict[int, str] = {}

    def schema(self, node: Any, scopes: tuple[Any, ...]) -> Any:
        if isinstance(node, list):
            return [self.schema(each, scopes) for each in node]
        if not isinstance(node, dict):
            return node
        if "$defs" in node or "definitions" in node:
            scopes = (node, *scopes)
        result: dict[str, Any] = {}
        for word, value in node.items():
            if word in _KEPT or (word == "pattern" and _compiles(value)):
                result[word] = value
            elif word in _NESTED:
                result[word] = self.schema(value, scopes)
            elif word in ("properties", "patternProperties"):
                result[word] = {key: self.schema(child, scopes) for key, child in value.items()}
            elif word in ("anyOf", "oneOf"):
                # OpenClaw's unions take the first branch that fits, whichever word it prints.
                result.setdefault("anyOf", _flattened(self.schema(value, scopes)))
        if node.get("format") == "uri":
            result.setdefault("pattern", URL_PATTERN)
        if not all(map(_compiles, result.get("patternProperties", ()))):
            del result["patternProperties"]
            result.pop("additionalProperties", None)
        if "$ref" in node:
            result.setdefault("allOf", []).append(self._reference(node["$ref"], scopes))
        required = [
            key
            for key in node.get("required", ())
            if at(node, "properties", key, "default", default=...) is ...
        ]
        return result | {"required": required} if required else result

    def _reference(self, pointer: str, scopes: tuple[Any, ...]) -> dict[str, str]:
        path = [part.replace("~1", "/").replace("~0", "~") for part in pointer.split("/")[1:]]
        found = (at(scope, *path) for scope in scopes if pointer.startswith("#/"))
        node = next((each for each in found if isinstance(each, dict)), None)
        if node is None:
            return {}
        if id(node) not in self._names:
            # It is named first, since it may refer to itself.
            name = self._names[id(node)] = str(len(self._names))
            self.definitions[name] = self.schema(node, scopes)
        return {"$ref": f"#/definitions/{self._names[id(node)]}"}


def _flattened(branches: list[Any]) -> list[Any]:
    return [
        inner
        for branch in branches
        for inner in (branch["anyOf"] if at(branch, "anyOf") and len(branch) == 1 else [branch])
    ]


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True
