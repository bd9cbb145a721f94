"""Refuses values that are not final: template markers, encrypted text and ambiguous booleans.

Taken at its word, `enabled: "{{ supervise }}"` would migrate as off. Only the settings that we
judge are looked at: elsewhere `{{Body}}` may be OpenClaw's own.
"""

import re
from collections.abc import Iterator

from doctor.documents.problems import SYNTAX, UNREADABLE
from doctor.documents.templates import template_error
from doctor.documents.tree import Document, Node
from doctor.findings import CannotRun

_MARKER = re.compile(r"\{\{.{0,999}?\}\}|\{%", re.S)
_SWITCHES = ("enabled", "allowRawTranscripts", "allowWriteControls")


def refuse_unknown_values(document: Document) -> None:
    for node in _judged_strings(document.root):
        origin = document.origin(node)
        if _MARKER.search(node.scalar):
            raise template_error(document.file.locate(node.start), "Jinja or Helm")
        if node.key in _SWITCHES and origin.text.startswith("${"):
            raise template_error(document.file.locate(node.start), "shell style")
        if node.scalar.startswith("ENC[AES256_GCM,"):
            message = "This value is encrypted by SOPS, so it is not known."
            hint = "Check what 'sops decrypt' prints, through 'codex-doctor validate -'."
            raise CannotRun(UNREADABLE.at(document.file.locate(node.start), message, hint))
        if ambiguity := document.ambiguity(node):
            hint = "Write true or false, or put the word in quotes."
            raise CannotRun(SYNTAX.at(document.file.locate(node.start), ambiguity, hint))


def _judged_strings(root: Node) -> Iterator[Node]:
    if not (plugins := root.child("plugins")):
        return
    tops = [child for child in plugins.children if child.key in ("enabled", "allow", "deny")]
    if entries := plugins.child("entries"):
        ours = ("codex", "codex-supervisor")
        tops += (entry for entry in entries.children if (entry.key or "").strip().lower() in ours)
    wholes = [node for node in (plugins, entries) if node]
    for node in (*wholes, *(node for top in tops for node in top.walk())):
        if isinstance(node.scalar, str):
            yield node
