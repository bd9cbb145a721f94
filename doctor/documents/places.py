"""Finds the OpenClaw configs inside a larger document."""

import re
from collections.abc import Iterator

from doctor.documents.tree import Node

FILE_KEY = "openclaw.json"
# How an item of kustomize's `literals` starts.
LITERAL = f"{FILE_KEY}="
# Where Argo CD, Flux and k3s keep a chart's values as text.
_VALUES_KEYS = ("values", "values.yaml", "valuesContent")
# Where charts and the operator keep the config.
_RESERVED = ("openclaw.configOverrides", "spec.config.raw")
_POSSIBLE = ("config",)

_PLUGIN_KEYS = {"entries", "allow", "deny", "$include"}
_SECTION_NAMES = (
    "accessGroups acp agents approvals attachments auth broadcast browser channels cloudWorkers "
    "commands cron desktop diagnostics discovery env gateway hooks logging mcp memory messages "
    "meta models nodeHost plugins proxy secrets security session skills surfaces talk telemetry "
    "tools transcripts tts ui update wizard"
)
_SECTIONS = frozenset(_SECTION_NAMES.split())
_TELLING = {"agents", "channels", "gateway", "mcp", "models", "plugins", "skills", "tools"}


def find_places(root: Node) -> list[Node]:
    """The objects that are configs and the strings that hold one, in source order."""
    found: dict[Node, None] = {}
    # Flux and Argo CD keep a chart's values as a tree.
    holders = [root, follow(root, "spec.values")]
    for node in root.walk():
        if (node.key == FILE_KEY and _can_be_config(node)) or is_literal(node):
            found[node] = None
        elif node.key == "valuesObject":
            holders.append(node)
    for holder in filter(None, holders):
        for path in (*_RESERVED, *_POSSIBLE):
            place = follow(holder, path)
            if place and (is_config(place) or (path in _RESERVED and place.kind == "object")):
                found[place] = None
    if _names_plugins(root) or (not found and is_config(root)):
        found[root] = None
    return sorted(found, key=lambda node: node.key_start)


def encoded_places(root: Node) -> Iterator[tuple[Node, str]]:
    """The strings that hold a chart's values or a config in base64, each with a file name."""
    for node in root.walk():
        if node.key in (FILE_KEY, *_VALUES_KEYS) and isinstance(node.scalar, str):
            from doctor.documents.decoded import from_base64

            decoded = from_base64(node)
            if node.key == FILE_KEY:
                if decoded and _is_json5(decoded):
                    yield node, FILE_KEY
            elif re.search(r"(?i)config|plugins|openclaw", decoded or node.scalar):
                yield node, "values.yaml"


def is_literal(node: Node) -> bool:
    is_listed = node.parent and node.parent.key == "literals" and isinstance(node.scalar, str)
    return bool(is_listed and node.scalar.startswith(LITERAL) and "{" in node.scalar)


def is_config(node: Node) -> bool:
    """Whether a node looks like a config. Charts have a `gateway` too, but among other keys."""
    if isinstance(node.scalar, str):
        return _can_be_config(node) and "plugins" in node.scalar
    members = [child for child in node.children if child.key not in ("$schema", "bindings")]
    known = [child.key for child in members if child.key in _SECTIONS and child.kind == "object"]
    is_likely = len(members) < 2 * len(known) and not _TELLING.isdisjoint(known)
    return is_likely or _names_plugins(node)


def follow(node: Node, path: str) -> Node | None:
    """The value at a dotted path. A key may itself hold dots, and a number picks from a list."""
    if path in ("", "."):
        return node
    for child in reversed(node.children):
        name = str(child.index) if child.key is None else child.key
        if path == name:
            return child
        if path.startswith(f"{name}.") and (found := follow(child, path[len(name) + 1 :])):
            return found
    return None


def path_of(node: Node) -> str:
    steps = [each for each in node.lineage() if each.parent]
    return ".".join(str(each.index) if each.key is None else each.key for each in reversed(steps))


def unusual_places(root: Node) -> Iterator[Node]:
    """The configs that are outside the usual places, and so need `--at`."""
    for node in root.walk():
        if node.key == "plugins" and node.parent and node.child("entries"):
            yield node.parent


def _names_plugins(node: Node) -> bool:
    plugins = node.child("plugins")
    names = {child.key for child in plugins.children} if plugins else set()
    return bool(names & _PLUGIN_KEYS or node.child("$include"))


def _can_be_config(node: Node) -> bool:
    """Whether a node is a tree or JSON5 text, and not a path, a checksum or base64."""
    return _is_json5(node.scalar) if isinstance(node.scalar, str) else node.kind == "object"


def _is_json5(text: str) -> bool:
    text = text.strip()
    return text.startswith(("{", "//", "/*")) or ("\n" in text and "{" in text)
