"""Shortens another program's output for a finding, and masks the secrets in it."""

import re
from collections.abc import Iterable, Iterator

from doctor.config.load import Config
from doctor.config.settings import DEFAULT_ARGS
from doctor.config.tree import Setting
from doctor.config.variables import references, secret_variable
from doctor.documents import harmless
from doctor.documents.redaction import redact

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_URL_WORD = re.compile(r"[^/:@?#&=]+")
_READ, _SHOWN = 8192, 300
# Hiding anything shorter would blot out ordinary words, and give the value away by doing so.
_SHORTEST_SECRET = 4
_SECRET_VARIABLE = re.compile(r"(?:API_?KEY|_KEY|TOKEN|SECRET|PASSWORD)$", re.I)


def known_secrets(config: Config, section: Setting) -> Iterator[str]:
    """List the secrets in a config section and the environment, which a program may repeat."""
    variables = config.environment.variables
    yield from (value for name, value in variables.items() if _SECRET_VARIABLE.search(name))
    for setting in section.walk():
        if setting.substituted:
            yield setting.substituted
            yield from (variables.get(name, "") for name in references(setting.written or ""))
        if variable := secret_variable(setting):
            yield variables.get(variable, "")
        if text := setting.text:
            yield from _literal_secrets(setting, text)


def _literal_secrets(setting: Setting, text: str) -> Iterator[str]:
    keys = tuple(key for key in setting.path if isinstance(key, str))
    if (shown := harmless.url(text)) and not text.startswith("unix:"):
        public = {word for start, end in shown for word in _URL_WORD.findall(text, start, end)}
        yield from set(_URL_WORD.findall(text)) - public
    if keys[-1:] == ("command",):
        # Arguments that were typed behind the program.
        yield text.partition(" ")[2]
    is_flag = text in DEFAULT_ARGS or re.fullmatch(r"--?[a-z-]+", text)
    is_listed = harmless.shown_parts(keys, text) == [(0, len(text))]
    if any(map(harmless.is_private, keys)) and not (is_flag or is_listed):
        # Also what follows `Bearer`, `NAME=` or `Header:`.
        yield from (text, re.sub(r"^[\w-]+(?:=|: |(?<=Bearer) |(?<=Basic) )", "", text))


def quoted(text: str, secrets: Iterable[str] = ()) -> str:
    """One short line, without the given secrets or anything that looks like one."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    lines = _COLOUR.sub("", text[:_READ]).splitlines()
    line = " ".join(" ".join(map(redact, lines)).split()).rstrip(".")
    half = _SHOWN // 2
    return line if len(line) <= _SHOWN else f"{line[:half]} ... {line[-half:]}"
