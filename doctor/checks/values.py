"""Checks for values that are not what they seem: repeated keys, variables and SecretRefs."""

from collections.abc import Iterator

from doctor.config.connections import secret_of
from doctor.config.discards import secret_inputs
from doctor.config.load import Config
from doctor.config.schemas import shipped
from doctor.config.settings import SecretRef
from doctor.config.tree import dotted
from doctor.documents.tree import Node
from doctor.findings import Code, Finding, Location, Severity

DUPLICATE_KEY = Code(
    "values.duplicate-key",
    Severity.WARNING,
    "A key is written twice. The later value replaces the earlier one outright.",
)
UNSET_VARIABLE = Code(
    "values.unset-variable",
    Severity.WARNING,
    "A ${VAR} is unset in this shell. Where that is so for OpenClaw too, it stays as written.",
)
UNREAD_DOTENV = Code(
    "values.unread-dotenv",
    Severity.WARNING,
    "A .env file was not read. It is over 1 MiB, or closed to this user.",
)
UNRESOLVED_SECRET = Code(
    "values.unresolved-secret",
    Severity.WARNING,
    "A SecretRef could not be checked. Static checks cannot tell whether it will resolve.",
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
    for path, cause in config.environment.unread_dotenvs:
        yield UNREAD_DOTENV.at(
            Location(config.documents[0].file.name),
            f"The variables in {path} are not set here, because {cause}.",
        )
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
    for setting in secret_inputs(config):
        secret = secret_of(config, setting)
        # An unset `${VAR}` has a finding of its own.
        if not isinstance(secret, SecretRef) or "${" in (setting.text or ""):
            continue
        is_set = secret.source == "env" and config.environment.get(secret.id)
        if not is_set and (setting.text or not shipped("secret-ref").violations(setting.value)):
            yield UNRESOLVED_SECRET.at(
                setting.location,
                f"{setting.name} is a SecretRef that is not resolved here. No connection can be "
                "made unless OpenClaw resolves it.",
                hint="Nothing is wrong if its provider has the secret where OpenClaw runs.",
            )
