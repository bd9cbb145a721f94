"""A parsed YAML document, with its blocks, aliases and tags."""

from doctor.documents.source import SourceFile
from doctor.documents.tree import Document, Editor, Node
from doctor.documents.yaml.scalars import OLD_BOOLEAN


class YamlDocument(Document):
    """A YAML tree. A block that is a member's value starts behind the colon or dash.

    It ends behind the last comment that is indented under that key or dash.
    """

    def __init__(self, file: SourceFile) -> None:
        super().__init__(file)
        self.start = 0
        # Where each `|` or `>` string ends, and whether its value depends on the lines after that:
        # it keeps blank lines, or it ends the file without a newline.
        self.block_strings: dict[int, bool] = {}
        # Containers that are written without brackets.
        self.blocks: set[Node] = set()
        # The offset behind each member's colon, or each block item's dash.
        self.heads: dict[Node, int] = {}
        # Each alias, and the anchored value that it stands for.
        self.aliases: dict[Node, Node] = {}
        # Values that are written elsewhere, and the alias or merge key that brings each here.
        self.via_alias: dict[Node, Node] = {}
        # Anchored values that some alias uses.
        self.shared: set[Node] = set()
        # The `<<` members of each object. They are not among its children; what they bring is.
        self.merges: dict[Node, list[Node]] = {}
        # Containers with a `?` key, a key without a colon, or a pair without braces.
        self.irregular: set[Node] = set()
        self.tagged: set[Node] = set()

    def make_editor(self) -> Editor:
        from doctor.documents.yaml.editor import YamlEditor

        return YamlEditor(self)

    def written_members(self, container: Node) -> list[Node]:
        """The members that stand in the container's own text, merge keys included."""
        own = [child for child in container.children if child not in self.via_alias]
        return sorted([*own, *self.merges.get(container, ())], key=lambda node: node.key_start)

    def lead(self, member: Node) -> int:
        """Where the member begins: at its key, or at its dash."""
        is_item = member.key is None and member in self.heads
        return self.heads[member] - 1 if is_item else member.key_start

    def column(self, member: Node) -> int:
        return self.lead(member) - self.file.line_start(self.lead(member))

    def ambiguity(self, node: Node) -> str | None:
        written = self.origin(node).text
        if isinstance(node.scalar, str) and written.endswith(node.scalar):
            is_plain = node not in self.tagged and not written.startswith(("|", ">"))
            if is_plain and OLD_BOOLEAN.fullmatch(node.scalar):
                return (
                    "Helm, kubectl and Ansible read this word as a boolean, and YAML 1.2 as text."
                )
        return None

    @property
    def has_aliases(self) -> bool:
        return bool(self.aliases)

    def origin(self, node: Node) -> Node:
        return self.aliases.get(node, node)

    def is_shared(self, node: Node) -> bool:
        return node in self.via_alias or any(each in self.shared for each in node.lineage())
