"""Declares the findings and limits for files that cannot be read or edited."""

from doctor.findings import Code, Severity

UNREADABLE = Code(
    "file.unreadable",
    Severity.ERROR,
    "The file cannot be read as text. It is missing, no regular file, closed to us, or not UTF-8.",
)
SYNTAX = Code("file.syntax", Severity.ERROR, "The JSON5, YAML or TOML is malformed.")
TEMPLATE = Code(
    "file.template",
    Severity.ERROR,
    "A template cannot be checked. Check what Jinja, Helm or Nix renders from it.",
)
TOO_LARGE = Code("file.limit", Severity.ERROR, "The file is too large or deep.")
TEMPLATE_SKIPPED = Code(
    "file.template-skipped", Severity.WARNING, "A template may render an unchecked config."
)
CONFIG_SKIPPED = Code(
    "file.config-skipped",
    Severity.WARNING,
    "A likely config was not checked. It is in an unusual place: pass --at for it.",
)
NO_CONFIG = Code("file.no-config", Severity.ERROR, "The file holds no OpenClaw config.")
NOT_EDITABLE = Code(
    "edit.refused",
    Severity.ERROR,
    "The edit would change or lose something else. Nothing is written.",
)

MAX_FILE_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 100
# Each value costs about a kilobyte of memory, however short its text.
MAX_VALUES = 200_000
