"""Where in a document an OpenClaw config is kept."""

from collections.abc import Iterator

from doctor.documents.tree import Node

FILE_KEY = "openclaw.json"
# Where Flux and Argo CD keep a chart's values, and where charts and the operator keep the config.
_HOLDERS = ("", "spec.values.", "spec.source.helm.valuesObject.")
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
    found = {node: None for node in root.walk() if node.key == FILE_KEY and _can_be_config(node)}
    for holder in _HOLDERS:
        for path in (*_RESERVED, *_POSSIBLE):
            node = follow(root, holder + path)
            if node and (is_config(node) or (path in _RESERVED and node.kind == "object")):
                found[node] = None
    if _names_plugins(root) or (not found and is_config(root)):
        found[root] = None
    return sorted(found, key=lambda node: node.key_start)


def is_config(node: Node) -> bool:
    """Charts have a `gateway` or `env` too, but among more keys that OpenClaw does not know."""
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
    """What is surely a config, though too far from the usual places to be edited unasked."""
    for node in root.walk():
        if node.key == "plugins" and node.parent and node.child("entries"):
            yield node.parent


def _names_plugins(node: Node) -> bool:
    plugins = node.child("plugins")
    names = {child.key for child in plugins.children} if plugins else set()
    return bool(names & _PLUGIN_KEYS or node.child("$include"))


def _can_be_config(node: Node) -> bool:
    """Not a path, a checksum or a Secret's base64."""
    if not isinstance(node.scalar, str):
        return node.kind == "object"
    text = node.scalar.strip()
    return text.startswith(("{", "//", "/*")) or ("\n" in text and "{" in text)
