"""Other programs' words, made fit for a finding."""

import re
from collections.abc import Iterable, Iterator

from doctor.config.load import Config
from doctor.config.tree import Setting
from doctor.config.variables import references
from doctor.documents.masking import redact

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_READ, _SHOWN = 8192, 300
# Hiding anything shorter would blot out ordinary words, and give the value away by doing so.
_SHORTEST_SECRET = 4
_SECRET_VARIABLE = re.compile(r"(?:API_?KEY|_KEY|TOKEN|SECRET|PASSWORD)$", re.I)


def known_secrets(config: Config, section: Setting) -> Iterator[str]:
    """What a program may repeat from that part of the config, or from its own environment."""
    variables = config.environment.variables
    yield from (value for name, value in variables.items() if _SECRET_VARIABLE.search(name))
    for setting in section.walk():
        if setting.substituted:
            yield setting.substituted
            yield from (variables.get(name, "") for name in references(setting.written or ""))


def quoted(text: str, secrets: Iterable[str] = ()) -> str:
    """One short line, without the given secrets or anything that looks like one."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    lines = _COLOUR.sub("", text[:_READ]).splitlines()
    line = " ".join(" ".join(map(redact, lines)).split()).rstrip(".")
    half = _SHOWN // 2
    return line if len(line) <= _SHOWN else f"{line[:half]} ... {line[-half:]}"
