"""What a release's schema says about settings by their names alone."""

from collections import defaultdict
from typing import Any, NamedTuple


class Vocabulary(NamedTuple):
    # The words that a key of this name may be set to.
    choices: dict[str, set[str]]
    # The keys that take a secret reference.
    secret_keys: set[str]


def learn_vocabulary(schema: dict[str, Any]) -> Vocabulary:
    choices: dict[str, set[str]] = defaultdict(set)
    secret_keys = set()

    def visit(key: str, node: Any) -> None:
        if not isinstance(node, dict):
            return
        if words := node.get("enum") or ("const" in node and [node["const"]]):
            choices[key].update(word for word in words if isinstance(word, str))
        if properties := node.get("properties"):
            if is_secret_reference(properties):
                secret_keys.add(key)
            for name, child in properties.items():
                visit(name, child)
        for form in (*node.get("anyOf", ()), *node.get("allOf", ())):
            visit(key, form)
        if "items" in node:
            visit(key, node["items"])
        if "additionalProperties" in node:
            visit("", node["additionalProperties"])

    for node in (schema, *schema["definitions"].values()):
        visit("", node)
    return Vocabulary(dict(choices), secret_keys - {""})


def is_secret_reference(value: dict[str, Any]) -> bool:
    return {"source", "id"} <= value.keys() <= {"source", "provider", "id"}
