"""Refuses YAML edits that involve anchors, aliases, tags or explicit keys."""

from doctor.documents.changes import Annotate, Change, Insert, drafts_of
from doctor.documents.tree import Node, refuse_edit
from doctor.documents.yaml.document import YamlDocument

_WRITE_OUT = "Write the value out in full here and run this again, or make the change by hand."


def guard(document: YamlDocument, change: Change) -> None:
    if isinstance(change, Annotate):
        return
    node = change.node
    drafts = [draft for top in drafts_of(change) for draft in top.walk()]
    sources = [draft.source for draft in drafts if draft.source]
    for each in (node, *sources):
        if via := document.via_alias.get(each):
            _refuse_alias(via)
    if node in document.aliases and node.kind != "scalar":
        _refuse_alias(node)

    leaving = () if isinstance(change, Insert) else node.walk()
    for each in (*node.lineage(), *leaving):
        if each in document.shared:
            cause = "this value has an anchor, and the aliases that use it would change too"
            refuse_edit(each, cause, "Give each alias its own copy, or make the change by hand.")
    container = node if isinstance(change, Insert) else node.parent
    if container and document.irregular.intersection(container.lineage()):
        cause = "a key here or above is written with '?', or without a colon or braces"
        refuse_edit(container, cause, "Write each member as 'key: value'.")
    if container and container in document.merges and container not in document.blocks:
        _refuse_alias(document.merges[container][0])
    for draft in drafts:
        if draft.source in document.tagged and not isinstance(draft.content, Node):
            assert draft.source
            refuse_edit(draft.source, "this value's tag would be lost", "Move it by hand.")


def _refuse_alias(via: Node) -> None:
    what = "merge key's alias" if via.key == "<<" else "alias"
    refuse_edit(
        via, f"it would go through this {what}, whose value is written elsewhere", _WRITE_OUT
    )
