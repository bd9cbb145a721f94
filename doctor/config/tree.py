"""The merged config: each setting's value, and every place that defines it."""

from collections.abc import Iterator
from typing import Any

from doctor.documents.masking import show_keys
from doctor.documents.tree import Kind, Node
from doctor.findings import Location

KeyPath = tuple[str | int, ...]


class Setting:
    """A setting that may be absent, so that paths can be followed without checks."""

    __slots__ = ("bodies", "children", "definitions", "path", "substituted")

    def __init__(self, path: KeyPath) -> None:
        self.path = path
        # The members that spell this key, overridden ones included. The last one wins.
        self.definitions: list[Node] = []
        # Where the value is written: behind any `$include`, and in several parts if merged.
        self.bodies: list[Node] = []
        self.children: dict[Any, Setting] = {}
        # A string with its variables filled in. It may be a secret: never show it.
        self.substituted: str | None = None

    def __bool__(self) -> bool:
        return bool(self.bodies)

    def __truediv__(self, key: str | int) -> "Setting":
        child = self.children.get(key)
        return child if child is not None and child.bodies else Setting((*self.path, key))

    def at(self, path: KeyPath) -> "Setting":
        setting = self
        for key in path:
            setting /= key
        return setting

    @property
    def kind(self) -> Kind | None:
        return self.bodies[-1].kind if self.bodies else None

    @property
    def key(self) -> str:
        return str(self.path[-1])

    @property
    def name(self) -> str:
        return dotted(self.path)

    @property
    def members(self) -> list["Setting"]:
        return list(self.children.values()) if self.kind == "object" else []

    @property
    def items(self) -> list["Setting"]:
        return list(self.children.values()) if self.kind == "array" else []

    @property
    def value(self) -> Any:
        """The value that OpenClaw sees, or None if absent."""
        if not self.bodies:
            return None
        body = self.bodies[-1]
        if body.kind == "scalar":
            return body.scalar if self.substituted is None else self.substituted
        if body.kind == "object":
            return {key: child.value for key, child in self.children.items()}
        return [child.value for child in self.children.values()]

    @property
    def written(self) -> Any:
        """The value with `${VAR}` left as it is."""
        if not self.bodies:
            return None
        body = self.bodies[-1]
        if body.kind == "scalar":
            return body.scalar
        if body.kind == "object":
            return {key: child.written for key, child in self.children.items()}
        return [child.written for child in self.children.values()]

    @property
    def text(self) -> str | None:
        """The trimmed value, if it is a string that is not blank."""
        value = self.value if self.kind == "scalar" else None
        return value.strip() or None if isinstance(value, str) else None

    @property
    def location(self) -> Location:
        if not self.definitions:
            return Location(path=self.name)
        node = self.definitions[-1]
        return node.document.file.locate(node.key_start, self.name or None)

    def walk(self) -> Iterator["Setting"]:
        pending = [self]
        while pending:
            setting = pending.pop()
            yield setting
            if setting.children:
                pending.extend(reversed(setting.children.values()))


def dotted(path: KeyPath) -> str:
    """A path as OpenClaw writes it. A token typed in place of a key is masked."""
    return ".".join(show_keys(path))
