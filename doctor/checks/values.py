"""Checks for values that are not what they seem: repeated keys, variables and SecretRefs."""

from collections.abc import Iterator

from doctor.config.discards import secret_references
from doctor.config.load import Config
from doctor.config.schemas import shipped
from doctor.config.tree import dotted
from doctor.documents.tree import Node
from doctor.findings import Code, Finding, Severity

DUPLICATE_KEY = Code(
    "values.duplicate-key",
    Severity.WARNING,
    "A key is written twice in one object. The later value replaces the earlier one outright.",
)
UNSET_VARIABLE = Code(
    "values.unset-variable",
    Severity.WARNING,
    "A ${VAR} is unset or empty in this shell. Where that is so for OpenClaw too, it stays as "
    "written.",
)
UNRESOLVED_SECRET = Code(
    "values.unresolved-secret",
    Severity.WARNING,
    "A SecretRef is well-formed, but static checks cannot tell whether it will resolve.",
)


def check_duplicate_keys(config: Config) -> Iterator[Finding]:
    for document in config.documents:
        for node in document.root.walk():
            if node.kind == "object" and len({c.key for c in node.children}) < len(node.children):
                yield from _duplicates(node)


def _duplicates(container: Node) -> Iterator[Finding]:
    file = container.document.file
    seen: dict[str | None, Node] = {}
    for member in container.children:
        if earlier := seen.get(member.key):
            name = dotted(_path(member))
            yield DUPLICATE_KEY.at(
                file.locate(member.key_start, name),
                f"{name} is also written on line {file.line_number(earlier.key_start)}, and all "
                "of that earlier value is ignored.",
                hint="Merge the two.",
            )
        seen[member.key] = member


def _path(node: Node) -> tuple[str | int, ...]:
    if node.parent is None or node is node.document.root:
        return ()
    return (*_path(node.parent), node.index if node.key is None else node.key)


def check_variables(config: Config) -> Iterator[Finding]:
    reported = set()
    for setting, variable in config.unset_references:
        if variable not in reported:
            reported.add(variable)
            yield UNSET_VARIABLE.at(
                setting.location,
                f"{variable} is not set in this shell, so {setting.name} stays as written.",
                hint="Nothing is wrong if it is set where OpenClaw runs.",
            )


def check_secret_references(config: Config) -> Iterator[Finding]:
    for setting in secret_references(config):
        is_set = (setting / "source").value == "env" and config.environment.get(
            (setting / "id").text or ""
        )
        if not is_set and not shipped("secret-ref").violations(setting.value):
            yield UNRESOLVED_SECRET.at(
                setting.location,
                f"{setting.name} is a SecretRef that is not resolved here. No connection can be "
                "made unless OpenClaw resolves it.",
                hint="Nothing is wrong if its provider has the secret where OpenClaw runs.",
            )
