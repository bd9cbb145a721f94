"""Labels that tell nodes apart, whatever they call themselves. No I/O."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from doctor.report.terminal import printable
from doctor.runtime.fleet.pairings import Node

# Short enough that the id still shows where a label is cut.
_KEPT = 16
# The label of the gateway's own homes, and the end of a label that is made here.
_RESERVED = re.compile(r"^iocaicodex|node[\da-fio]{8}$")
_LOOKALIKES = str.maketrans("l10", "iio")


def labels_of(nodes: Collection[Node]) -> dict[str, str]:
    """Each node's label, by id. One that could pass for another host's gets its id's start."""
    keys = {node.id: _key(node.name) for node in nodes}
    uses = Counter(keys.values())

    def label(node: Node) -> str:
        key = keys[node.id]
        if key and uses[key] == 1 and not _RESERVED.search(key) and not _mixes_scripts(key):
            return node.name
        name = printable(node.name if len(node.name) <= _KEPT else f"{node.name[:_KEPT]}…")
        return f"{name} (node {node.id[:8]})"

    return {node.id: label(node) for node in nodes}


def _key(name: str) -> str:
    """The same for names that differ in case, spacing, accents or invisible characters."""
    letters = filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())
    return "".join(letters).translate(_LOOKALIKES)


def _mixes_scripts(key: str) -> bool:
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in key}
    return "LATIN" in scripts and not scripts.isdisjoint(("CYRILLIC", "GREEK"))
