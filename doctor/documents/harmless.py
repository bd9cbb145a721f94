"""Lists the settings that are safe to show. Everything else is masked.

To show a further setting, add its place to `_SETTINGS`, under the shape that its values have.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from doctor.documents.masking import Keys, Span

# Gives the parts of a value's text that may be shown.
Shape = Callable[[str], Sequence[Span]]

SECRET_WORD = (
    r"token|secret|passw|passphrase|credential|api.?key|authorization|cookie|webhook|signature"
)
TOKEN_SHAPE = re.compile(
    r"^(?:sk|xox.|xapp|gh[pousr]|glpat)[-_]|[\da-f]{8}(?:-[\da-f]{4}){3}"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{16}"
)
REFERENCE = r"\$\{[A-Z_][A-Z0-9_]*+\}"
# Stands for the keys above a SecretRef, which says where a secret is and does not hold it.
SECRET_REF: Keys = ("SecretRef",)

_PRIVATE = re.compile(
    rf"{SECRET_WORD}|(?:args|argv|headers|keys?|pass)$"
    r"|^(?:env|environment|pin|pwd?|stringData|users)$",
    re.I,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# Capitals, or camel case, with one number at most.
_NAME_CASE = re.compile(r"[A-Z]*+\d*+|(?![A-Z]{2})[A-Za-z]*+\d*+[A-Za-z]*+")
_VALUE_IN_KEY = re.compile(r"=|:[\s/]|\w@|^[-+]?\d{4,}\Z|^(?:Bearer |Basic |[\[{].*[\]}]\Z)")
_REFERENCES = re.compile(rf"^(?:Bearer )?\$?{REFERENCE}\Z|(?<!\$){REFERENCE}")
_SLASH = r"\\?/"
_URL = re.compile(
    rf"(?P<scheme>(?:https?|wss?|socks5h?):{_SLASH}{_SLASH})(?:[^\s/?#\\]*(?P<at>@))?"
    rf"(?P<host>(?:(?:[\w.-]|{REFERENCE})++|\[[\da-fA-F:]++\])(?::(?:\d{{1,5}}|{REFERENCE}))?"
    # An `@` further on, however it is escaped, may end a password that has a slash in it.
    rf"(?:{_SLASH}|[?#]|\Z))(?:[^@\\]|\\/)*+"
)
_SCHEME = re.compile(rf"(?:https?|wss?|socks5h?|unix):{_SLASH}{_SLASH}")


def looks_random(text: str) -> bool:
    """Whether the text has a token's shape, or a long run of letters and digits that is no name."""
    return bool(TOKEN_SHAPE.search(text)) or not all(map(_is_words, _LONG_RUN.findall(text)))


def _is_words(run: str) -> bool:
    """Whether a run is made of words, like `maxAgeMs` or `oauth2Client` and unlike `xK9mP2qR7`."""
    is_choppy = len(run) < 2.5 * len(_WORD.findall(run))
    return bool(_NAME_CASE.fullmatch(run)) and not is_choppy


def _matching(pattern: str) -> Shape:
    def shape(text: str) -> Sequence[Span]:
        fits = len(text) <= 100 and re.fullmatch(pattern, text) and not looks_random(text)
        return [(0, len(text))] if fits else []

    return shape


def url(text: str) -> Sequence[Span]:
    """The scheme, host and port."""
    match = _URL.fullmatch(text)
    if match and not TOKEN_SHAPE.search(match["host"]):
        return [match.span(part) for part in ("scheme", "at", "host") if match[part]]
    return [scheme.span()] if (scheme := _SCHEME.match(text)) else []


name = _matching(r" *[@$]?[\w*][\w.*/-]*(?::[\w.*/-]+)? *")
_choice = _matching(r"[A-Za-z][a-z]{0,19}(?:[-_ ][a-z]{1,20}){0,3}")
_number = _matching(r"[-+]?[\d_.]{1,12}")
_variable = _matching(r"[A-Z][A-Z_]*\d{0,2}(?:_[A-Z\d]+)*")
_header = _matching(r"[Xx](?:-(?:[A-Z]?[a-z]+|API|ID))+")
file = _matching(r"[\w./-]+")
_program = _matching(r"(?:[\w./-]*/)?(?:codex|ssh|sh|bash|env|node|npx|uvx|docker|kubectl)")

_OURS = "plugins.entries.codex*.config"
# A place is the end of a dotted path, in which `*` stands for any part of one key.
_SETTINGS: dict[Shape, str] = {
    name: f"""
        plugins.allow plugins.deny plugins.slots.* {_OURS}.endpoints.id supervision.endpoints.id
        tools.allow tools.alsoAllow tools.deny tools.*.allow tools.*.alsoAllow tools.*.deny
        tools.*.*.allow tools.*.*.alsoAllow tools.*.*.deny toolsBySender.*.allow
        toolsBySender.*.alsoAllow toolsBySender.*.deny codexDynamicToolsExclude
        model *Model model.primary model.fallbacks *Model.primary *Model.fallbacks
        models.*.alias providers.*.models.id provider agentRuntime.id embeddedHarness.runtime
        nodes.allowCommands nodes.denyCommands nodes.commands.allow nodes.commands.deny
        agents.list.id agentId networkProxy.profileName meta.lastTouchedVersion
    """,
    _choice: """
        enabled allowRawTranscripts allowWriteControls mode transport homeScope approvalPolicy
        approvalsReviewer sandbox serviceTier baseProfile networkProxy.domains.*
        networkProxy.unixSockets.* codexDynamicToolsLoading tools.profile exec.host exec.security
        exec.ask sandbox.scope sandbox.backend workspaceAccess providers.*.api thinkingDefault
        agentRuntime.fallback embeddedHarness.fallback gateway.bind dmPolicy groupPolicy
        logging.level SecretRef.source allow_destructive_actions
    """,
    _number: """
        enabled allowRawTranscripts allowWriteControls port *Ms *Sec *Seconds *Minutes max*
        contextWindow contextTokens
    """,
    _variable: "*Env SecretRef.id",
    url: "url *Url allowedOrigins $schema",
    file: "$include",
    _program: "command",
}
# Shown even where nothing is known about the text around them, as are the keys named above.
_OTHER_KEYS = """
    accept apiKey appServer args auth authorization authToken authTokenEnv baseUrl botToken
    channels clearEnv codex codex-supervisor content-type cwd data defaults env headers homes
    kind label metadata name openclaw.json password path requestTimeoutMs sessionCatalog
    shellEnv skills token user-agent vars workspace
"""
KNOWN_KEYS = frozenset(
    [*_OTHER_KEYS.lower().split(), *re.findall(r"[\w$]+", " ".join(_SETTINGS.values()).lower())]
)


def shown_parts(keys: Keys | None, text: str) -> Sequence[Span]:
    """The parts of a value that may be shown. `keys` is None where no setting is harmless."""
    if keys and len(text) <= 3 and text.isdigit() and not is_private(keys[-1]):
        return [(0, len(text))]
    for shape in _shapes_at(keys) if keys else ():
        if parts := shape(text):
            return parts
    return [match.span() for match in _REFERENCES.finditer(text)] if "$" in text else []


@lru_cache(maxsize=4096)
def is_private(key: str) -> bool:
    """Whether nothing below this key is shown, whatever it is called."""
    return bool(_PRIVATE.search(key))


@lru_cache(maxsize=4096)
def is_harmless_key(key: str, in_private: bool) -> bool:
    """Whether a key may be shown. A secret can be one, as in a table of tokens."""
    if in_private:
        return key.lower() in KNOWN_KEYS or bool(_variable(key) or _header(key))
    return not (_VALUE_IN_KEY.search(key) or looks_random(key))


@lru_cache(maxsize=4096)
def _shapes_at(keys: Keys) -> list[Shape]:
    # Backwards, so that the end of the path is matched at one place and not searched for.
    path = "".join(f"\n{key}" for key in keys[-6:])[::-1]
    return [shape for shape, places in _places().items() if places.match(path)]


@cache
def _places() -> dict[Shape, re.Pattern[str]]:
    def pattern(place: str) -> str:
        return re.escape(place[::-1]).replace(r"\.", r"\n").replace(r"\*", ".*")

    return {
        shape: re.compile(rf"(?:{'|'.join(map(pattern, places.split()))})\n")
        for shape, places in _SETTINGS.items()
    }
