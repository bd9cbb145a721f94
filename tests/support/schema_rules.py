"""A JSON Schema reduced to what it demands, so that two spellings of one schema compare equal."""

import json

ANNOTATIONS = {"description", "title", "default", "deprecated", "$comment"}


def rules(schema):
    """The alternatives that a value may take, each with one type or one constant."""
    schema = {key: value for key, value in schema.items() if key not in ANNOTATIONS}
    if branches := schema.pop("oneOf", None) or schema.pop("anyOf", None):
        options = [option for branch in branches for option in rules(schema | branch)]
    elif "const" in schema or "enum" in schema:
        options = [{"const": value} for value in schema.get("enum", [schema.get("const")])]
    elif schema.get("type") == "boolean":
        options = [{"const": True}, {"const": False}]
    elif isinstance(schema.get("type"), list):
        options = [option for kind in schema["type"] for option in rules(schema | {"type": kind})]
    else:
        options = [_plain(schema)]
    return sorted(options, key=lambda option: json.dumps(option, sort_keys=True))


def _plain(schema):
    if schema.get("type") != "array":
        schema.pop("items", None)
    if schema.get("pattern") == r"\S":
        schema.pop("minLength", None)
    if schema.get("propertyNames") == {"type": "string"}:
        del schema["propertyNames"]
    if schema.get("type") == "integer" and "exclusiveMinimum" in schema:
        schema["minimum"] = schema.pop("exclusiveMinimum") + 1
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = rules(schema[key])
    if "properties" in schema:
        schema["properties"] = {key: rules(child) for key, child in schema["properties"].items()}
    return schema
