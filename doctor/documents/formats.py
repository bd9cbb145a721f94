"""Finds the configs in a file, whatever its format."""

import re
import shlex
from collections.abc import Iterator

from doctor.documents.json5 import parse_json5
from doctor.documents.places import (
    FILE_KEY,
    encoded_places,
    find_places,
    follow,
    is_config,
    path_of,
    unusual_places,
)
from doctor.documents.problems import NO_CONFIG
from doctor.documents.source import SourceFile
from doctor.documents.templates import refuse_template_name, template_error
from doctor.documents.tree import Document, Node
from doctor.findings import CannotRun, Location

CONFIG_NAME = re.compile(r"(?:.*[._-])?(?:openclaw|clawdbot)\.json[5c]?")
FORMATS = {
    **dict.fromkeys((".json", ".json5", ".jsonc"), "json5"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    ".toml": "toml",
}
_FIRST_STATEMENT = re.compile(
    r"""\ufeff?(?:\s|\#[^\r\n]*)*+(?:
        (?P<nix>let\s|\{[\w\s,.?]*+\}[ \t]*:)
      | (?P<json5>\{|//|/\*)
      | (?P<toml>\[\[?[ \t]*[A-Za-z_"'][^\r\n,\]]*\]\]?[ \t]*(?:[\#\r\n]|\Z)|[\w"'.$ \t-]++=)
      | (?P<yaml>---|%YAML|-\s|[^\r\n]*?:(?:\s|\Z))
    )""",
    re.X,
)


def parse_file(file: SourceFile, at: str | None = None) -> list[Document]:
    """The configs in the file, in order. `at` is a dotted path to the only place to look."""
    refuse_template_name(file)
    language = format_of(file)
    wholes = list(_parse(file, language, every=at is not None))
    if language == "json5" and at is None and _is_plain_config(wholes[0]):
        file.documents = wholes
        return wholes

    opened = {} if at is not None else dict(_open_strings(wholes))
    inner = [document for documents in opened.values() for document in documents]
    decoded = [document for document in inner if document.read_only]
    wholes += (document for document in inner if not document.read_only)
    # Anchored text that stands in several places is one config.
    places = {
        whole.origin(node) if node.kind == "scalar" else node: whole
        for whole in wholes
        for node in _places(whole.root, at)
    }
    file.wrappers, file.holders = wholes, {node for node in places if node.kind == "scalar"}
    file.holders.update(opened)
    configs = [_config_at(whole, node) for node, whole in places.items()] + decoded
    if not configs:
        _point_to_unusual_place(wholes)
    for config in configs:
        config.is_rendered = language == "yaml"
    file.documents = configs
    return configs


def parse_include(file: SourceFile) -> Document:
    """Parse an included file. OpenClaw reads it as JSON5, whatever its name."""
    file.documents = [parse_json5(file)]
    return file.documents[0]


def format_of(file: SourceFile) -> str:
    """The file's format, by its name's ending or else by how its text starts."""
    if known := FORMATS.get(file.path.suffix.lower()):
        return known
    start = _FIRST_STATEMENT.match(file.text)
    return str(start.lastgroup) if start else "json5"


def _parse(file: SourceFile, language: str, every: bool) -> Iterator[Document]:
    # Their libraries take longer to import than a JSON5 config takes to check.
    if language == "yaml":
        from doctor.documents.yaml.stream import parse_yaml

        yield from parse_yaml(file, every)
    elif language == "toml":
        from doctor.documents.toml.parser import parse_toml

        yield parse_toml(file)
    elif language == "nix":
        raise template_error(Location(file.name), "Nix")
    else:
        yield parse_json5(file)


def _open_strings(wholes: list[Document]) -> Iterator[tuple[Node, list[Document]]]:
    """Each string with a chart's values that can be edited in place, or with read-only configs."""
    for whole in wholes:
        for string, name in encoded_places(whole.root):
            from doctor.documents.decoded import from_base64, parse_decoded

            is_plain = not (from_base64(string) or whole.is_shared(string))
            is_plain = is_plain and not follow(whole.root, "sops.mac")
            try:
                if is_plain and string.text.startswith("|"):
                    from doctor.documents.yaml.stream import parse_block

                    found: list[Document] = [*parse_block(string)]
                else:
                    found = parse_decoded(string, name, parse_file)
            except CannotRun:
                # The values of any chart may be a template.
                if name == FILE_KEY:
                    raise
                continue
            if found:
                yield string, found


def _is_plain_config(document: Document) -> bool:
    root = document.root
    is_named = CONFIG_NAME.fullmatch(document.file.path.name)
    return bool(is_named or root.kind != "object" or not root.children or is_config(root))


def _places(root: Node, at: str | None) -> list[Node]:
    if at is None:
        return find_places(root)
    node = follow(root, at.removeprefix("."))
    return [node] if node and (node.kind == "object" or isinstance(node.scalar, str)) else []


def _config_at(whole: Document, node: Node) -> Document:
    from doctor.documents.embedded import parse_embedded
    from doctor.documents.unresolved_values import refuse_unknown_values

    config = whole.part(node) if node.kind == "object" else parse_embedded(node)
    config.address = _address(node) or None
    refuse_unknown_values(config)
    if node.kind == "scalar" and whole.is_shared(node):
        cause = "this text has an anchor, and the aliases that use it would change too"
        config.read_only = node, cause, "Give each alias its own copy."
    if seal := follow(whole.root, "sops.mac"):
        cause = "SOPS has sealed the file, and would no longer decrypt it"
        config.read_only = seal, cause, "Decrypt it, run this again, and encrypt it."
    return config


def _address(node: Node) -> str:
    from doctor.documents.redaction import redact

    return redact(path_of(node))


def _point_to_unusual_place(wholes: list[Document]) -> None:
    for node in (node for whole in wholes for node in unusual_places(whole.root)):
        message = "No OpenClaw config was found where it was looked for, so nothing was checked."
        at = _address(node) or "."
        hint = f"This looks like one. To check it, pass --at {shlex.quote(at)}"
        raise CannotRun(NO_CONFIG.at(node.document.file.locate(node.key_start, at), message, hint))
