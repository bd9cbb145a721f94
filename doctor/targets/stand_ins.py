"""Stand-ins for a config's secrets, so that a rehearsal never sees one.

Migrations read ids, model names and choices, so those must stay. A stand-in is one word that can
be found again wherever a migration puts it, and equal secrets get equal stand-ins.
"""

import re
from collections.abc import Mapping
from typing import Any

from doctor.targets.record import Record
from doctor.targets.values import REFERENCE, KeyPath, leaves, map_text
from doctor.targets.vocabulary import is_secret_reference

_MARK = "5ea1ed"
_STAND_IN = re.compile(rf"{_MARK}[0-9a-f]{{2}}-[0-9a-f]{{4}}-4000-8000-0{{12}}|{_MARK}\w{{6}}0*f")
_FIRST_NUMBER = 7_531_000_000_000

_WORD = (
    r"token|secret|passw|passphrase|credential|(?:api|access|private).?key|authorization"
    r"|cookie|webhook|signature|bearer|jwt"
)
_SECRET_KEY = re.compile(rf"{_WORD}|key$|pass$|pwd$|^(?:auth|pin|dsn|psk|salt|seed)$", re.I)
# These say where a secret is or how it is used, and OpenClaw checks them.
_ABOUT_A_SECRET = re.compile(r"(?:File|Path|Dir|Env|Mode|Source|Field|(?:ession|main)Key)$")
_SECRET_SECTION = re.compile(
    r"(?:tokens|secrets|passwords|credentials|cookies|keys|headers)$", re.I
)
_SECRET_NUMBER = re.compile(r"(?:token|secret|password|passphrase|key|^pass|^pin)$", re.I)
_LONG_WORD = re.compile(r"[\w+=-]{16,}+", re.A)
_TOKEN_SHAPE = re.compile(
    r"^(?:sk|xox.|xapp|gh[pousr]|glpat|github_pat)[-_]"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{16}"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_URL = re.compile(r"([a-z][a-z0-9+.-]{0,30}://)(?:([^/?#]*)@)?([^/?#]*/?)([^?#]*)([?#]?)(.*)", re.I)
_ASSIGNMENT = re.compile(rf"(?:{_WORD}|key)[\w-]{{0,40}}=", re.I)
_QUANTITY = re.compile(r"(?:\d{1,5}(?:ms|[smhd]|[kmg]b?)){1,4}|true|false|#[0-9a-fA-F]{6}")
_STEERS_PROCESSES = re.compile(r"(?:LD|DYLD|NODE|XDG|BASH|OPENSSL|UV)_\w*|ENV|IFS")


class StandIns:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._choices, self._secret_keys = record.vocabulary
        self._words = set().union(*self._choices.values())
        self._made: dict[Any, Any] = {}
        self._originals: dict[Any, Any] = {}
        # Each variable's reference, by the value that it is given.
        self._references: dict[str, str] = {}

    def hide(self, value: Any, path: KeyPath = ()) -> Any:
        if isinstance(value, dict):
            if is_secret_reference(value):
                return dict(value)
            return {self._hide_tokens(k): self.hide(v, (*path, k)) for k, v in value.items()}
        if isinstance(value, list):
            flags = [None, *value]
            return [
                self._hide_all(item)
                if isinstance(item, str) and _is_secret_flag(flags[index])
                else self.hide(item, (*path, index))
                for index, item in enumerate(value)
            ]
        if isinstance(value, str):
            return self._hide_text(value, [key for key in path if isinstance(key, str)])
        if type(value) is int and path and _SECRET_NUMBER.search(str(path[-1])):
            return self._keep(value, _FIRST_NUMBER + len(self._originals))
        return value

    def variables(self, config: Any, known: Mapping[str, str]) -> dict[str, str]:
        """For each variable that is set and named, a value of its shape that tells nothing."""
        given = {}
        for path, text in leaves(config):
            for name in REFERENCE.findall(text) if isinstance(text, str) else ():
                value = known.get(name)
                if not value or _STEERS_PROCESSES.fullmatch(name):
                    continue
                key = next(key for key in reversed(path) if isinstance(key, str))
                is_quantity = _QUANTITY.fullmatch(value) and not _SECRET_KEY.search(key + name)
                # OpenClaw reads these itself, so one gets through only as a choice of its setting.
                is_its_own = name.startswith("OPENCLAW_")
                if value in self._choices.get(key, ()) or (is_quantity and not is_its_own):
                    given[name] = value
                elif name not in given and not is_its_own:
                    url = _URL.match(value)
                    start, end = (url[1], ".invalid") if url else ("/" * (value[0] == "/"), "")
                    given[name] = start + self._stand_in(f"${{{name}}}", 32) + end
                    self._references[given[name]] = f"${{{name}}}"
        return given

    def restore(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.restore(key): self.restore(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.restore(item) for item in value]
        if value in self._originals:
            return self._originals[value]
        if isinstance(value, str):
            for given, reference in self._references.items():
                value = value.replace(given, reference)
            return _STAND_IN.sub(lambda found: self._originals.get(found[0], found[0]), value)
        return value

    def _hide_text(self, text: str, keys: list[str]) -> str:
        key = keys[-1] if keys else ""
        if text in self._choices.get(key, ()):
            return text
        is_secret = self._is_secret_place(keys) or (
            self._is_opaque(keys) and text not in self._words
        )
        if url := _URL.fullmatch(text):
            scheme, user, host, path, mark, query = url.groups()
            user = f"{self._hide_all(user)}@" if user else ""
            path = self._hide_all(path) if is_secret else self._hide_tokens(path)
            return scheme + user + self._hide_tokens(host) + path + mark + self._hide_all(query)
        # Prompts and command lines can hold anything, and no migration reads them.
        if is_secret or _ASSIGNMENT.search(text) or len(text.split(maxsplit=1)) > 1:
            return text if _is_readable(text, keys) else self._hide_all(text)
        return self._hide_tokens(text)

    def _is_secret_place(self, keys: list[str]) -> bool:
        *sections, key = keys or [""]
        if "env" in sections or key == "env" or any(map(_SECRET_SECTION.search, keys[1:])):
            return True
        if key == "args" and keys[0] in ("mcp", "secrets"):
            return True
        is_named_so = key in self._secret_keys or bool(_SECRET_KEY.search(key))
        return is_named_so and not _ABOUT_A_SECRET.search(key)

    def _is_opaque(self, keys: list[str]) -> bool:
        """Nothing says which settings of an unknown plugin or channel are secret."""
        if keys[:2] == ["plugins", "entries"] and keys[3:4] == ["config"]:
            return keys[2] not in self._record.plugins and keys[2] not in self._record.offered
        is_channel = keys[:1] == ["channels"] and len(keys) > 2
        return is_channel and keys[1] not in self._record.channels

    def _hide_all(self, text: str) -> str:
        """All but its variables, and a path's first character, which OpenClaw checks."""
        parts = re.split(r"(^/|\$\$?\{[A-Z_][A-Z0-9_]*\})", text)
        parts[::2] = (self._stand_in(p, len(p)) if p.strip() else p for p in parts[::2])
        return "".join(parts)

    def _hide_tokens(self, text: str) -> str:
        def hidden(found: re.Match[str]) -> str:
            word = found[0]
            is_variable = text.endswith("${", 0, found.start())
            if is_variable or not (
                _TOKEN_SHAPE.search(word) or _UUID.search(word) or _MARK in word
            ):
                return word
            prefix = re.match(r"(?:[a-z]{2,4}_)?", word)
            rest = word[prefix.end() if prefix else 0 :]
            return word.removesuffix(rest) + self._stand_in(rest, len(rest))

        if _MARK in text and not _LONG_WORD.fullmatch(text):
            return self._stand_in(text, len(text))
        return _LONG_WORD.sub(hidden, text)

    def _stand_in(self, secret: str, length: int) -> str:
        """Hexadecimal and about as long as the secret, which most rules for tokens accept."""
        count = f"{len(self._originals):06x}"
        if _UUID.fullmatch(secret):
            made = f"{_MARK}{count[:2]}-{count[2:]}-4000-8000-{'0' * 12}"
        else:
            made = f"{_MARK}{count}".ljust(min(length, 64) - 1, "0") + "f"
        return str(self._keep(secret, made))

    def _keep(self, secret: Any, made: Any) -> Any:
        made = self._made.setdefault(secret, made)
        self._originals[made] = secret
        return made


def without_stand_ins(value: Any) -> Any:
    """For text that is shown to a person."""
    return map_text(value, lambda text: _STAND_IN.sub("***", text), keys=True)


def _is_readable(text: str, keys: list[str]) -> bool:
    """A schedule, such as `0 3 * * *`, is checked and is no secret."""
    return "*" in text and keys[0] != "env" and not text.strip("0123456789*/,- ")


def _is_secret_flag(item: Any) -> bool:
    return isinstance(item, str) and item.startswith("-") and bool(_SECRET_KEY.search(item))
