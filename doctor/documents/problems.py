"""Why a file cannot be read or edited."""

from doctor.findings import Code, Severity

UNREADABLE = Code(
    "file.unreadable",
    Severity.ERROR,
    "The file is missing, is not a regular file, may not be read, or is not UTF-8.",
)
SYNTAX = Code("file.syntax", Severity.ERROR, "The file is not well-formed JSON5, YAML or TOML.")
TEMPLATE = Code(
    "file.template",
    Severity.ERROR,
    "The file is a Jinja, Helm or Nix template. Only its rendered output can be checked.",
)
TOO_LARGE = Code("file.limit", Severity.ERROR, "The file is past a limit of size or nesting.")
TEMPLATE_SKIPPED = Code(
    "file.template-skipped",
    Severity.WARNING,
    "A search of a folder found a template that may render a config, and could not check it.",
)
CONFIG_SKIPPED = Code(
    "file.config-skipped",
    Severity.WARNING,
    "A search of a folder found what looks like a config in an unusual place. Pass --at for it.",
)
NO_CONFIG = Code("file.no-config", Severity.ERROR, "The file holds no OpenClaw config.")
NOT_EDITABLE = Code(
    "edit.refused",
    Severity.ERROR,
    "The edit cannot be made without changing or losing something else, so nothing is written.",
)

MAX_FILE_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 100
# Each value costs about a kilobyte of memory, however short its text.
MAX_VALUES = 200_000
