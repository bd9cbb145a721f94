"""Chooses the inference backend to check, from the flags or else the config. No I/O."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from doctor.config.connections import secret_of
from doctor.config.homes import default_agent
from doctor.config.load import Config
from doctor.config.settings import SecretRef
from doctor.config.tree import Setting
from doctor.documents.masking import show_url
from doctor.onboarding.backend_failures import INCOMPLETE, UNAUTHORIZED, BackendFailed
from doctor.onboarding.backend_flags import BackendFlags, Kind


@dataclass(frozen=True)
class Backend:
    kind: Kind
    # For Codex, None leaves the choice to its own config.
    model: str | None = field(repr=False)
    # How it is named in a report, without what any variable holds.
    label: str
    base_url: str = field(default="", repr=False)
    key: str | SecretRef | None = field(default=None, repr=False)
    headers: tuple[tuple[str, str | SecretRef], ...] = field(default=(), repr=False)


class _Vendor(NamedTuple):
    kind: Kind
    base_url: str
    key_variable: str


_VENDORS = {
    "openai": _Vendor(Kind.RESPONSES, "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": _Vendor(Kind.ANTHROPIC, "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "ollama": _Vendor(Kind.OLLAMA, "http://127.0.0.1:11434", "OLLAMA_API_KEY"),
}
_CODEX_PROVIDERS = ("codex", "openai-codex")
_CODEX_API = "openai-chatgpt-responses"


def choose_backend(config: Config, flags: BackendFlags) -> Backend:
    """Choose the backend. Raises BackendFailed if it is not one that we can check."""
    if flags.kind:
        return _from_flags(config, flags, Kind(flags.kind))
    reference, label = (flags.model, flags.model) if flags.model else _primary_model(config)
    if reference and label:
        return _from_config(config, flags, reference, label)
    if flags.base_url or flags.api_key_env:
        raise _incomplete("The config names no model to go with these flags.")
    return Backend(Kind.CODEX, None, "Codex")


def _from_flags(config: Config, flags: BackendFlags, kind: Kind) -> Backend:
    if kind is Kind.CODEX:
        return _codex(flags, flags.model, flags.model)
    if not flags.model:
        raise _incomplete(f"--backend {kind} needs --model.")
    vendor = _VENDORS[kind.partition("-")[0]]
    key = _key(config, flags, None, vendor)
    url = flags.base_url or _vendors_url(vendor, key)
    return Backend(kind, flags.model, f"{flags.model} at {show_url(url)}", url, key)


def _from_config(config: Config, flags: BackendFlags, reference: str, label: str) -> Backend:
    reference, entries = _catalog_entries(config, reference)
    # What follows an `@` names one of OpenClaw's own login profiles.
    name, _, model = re.sub(r"@[\w-]+:.*", "", reference).partition("/")
    if not model:
        raise _incomplete(f"The model {label} is not of the form provider/model.")
    name = name.lower()
    providers = (config.root / "models" / "providers").members
    provider = next((each for each in providers if each.key.lower() == name), Setting(()))
    listed = [each for each in (provider / "models").items if (each / "id").text == model]
    layers = [*entries, *listed, provider]

    def first(*keys: str) -> Setting:
        found = (layer.at(tuple(key.split("."))) for layer in layers for key in keys)
        return next((setting for setting in found if setting.text), Setting(()))

    api, address, vendor = first("api").text, first("baseUrl", "baseURL"), _VENDORS.get(name)
    key = _key(config, flags, provider / "apiKey", vendor)
    url = flags.base_url or address.text
    # Without a key or an address, OpenAI's models are reached through a Codex login.
    by_login = name in _CODEX_PROVIDERS or (name == "openai" and not key)
    if first("agentRuntime.id").text == "codex" or api == _CODEX_API or (by_login and not url):
        return _codex(flags, model, label)
    if not url and not vendor:
        raise _incomplete(f"The provider of {label} has no baseUrl in the config.")
    if api not in (None, *Kind):
        raise _incomplete(f"The provider of {label} speaks an API that we cannot check.")
    kind = Kind(api) if api else vendor.kind if vendor else Kind.CHAT
    headers = {
        header.key: secret
        # Any header may be a credential, so like the key they stay with the stored address.
        for layer in reversed([] if flags.base_url else layers)
        for header in (layer / "headers").members
        if (secret := secret_of(config, header))
    }
    url = url or (_vendors_url(vendor, key or headers) if vendor else "")
    label = f"{label} at {show_url(flags.base_url or address.written or url)}"
    return Backend(kind, model, label, url, key, tuple(headers.items()))


def _vendors_url(vendor: _Vendor, credentials: object) -> str:
    if not credentials and vendor.kind is not Kind.OLLAMA:
        message = f"{vendor.key_variable} is not set, and we do not open OpenClaw's own logins."
        hint = "Set it, name another variable with --api-key-env, or pass --backend-verified."
        raise BackendFailed(UNAUTHORIZED, message, hint)
    return vendor.base_url


def _codex(flags: BackendFlags, model: str | None, label: str | None) -> Backend:
    if flags.base_url or flags.api_key_env:
        raise _incomplete("Codex uses its own address and login, so it takes neither flag.")
    return Backend(Kind.CODEX, model, f"{label} through Codex" if label else "Codex")


def _primary_model(config: Config) -> tuple[str | None, str | None]:
    """The default agent's model, with its variables filled in and as written."""
    for holder in _holders(config):
        for setting in (holder / "model", holder / "model" / "primary"):
            if setting.text:
                return setting.text, setting.written
    return None, None


def _catalog_entries(config: Config, reference: str) -> tuple[str, list[Setting]]:
    """The model's full name, if it was an alias, and the agents' settings for it."""
    entries = [entry for holder in _holders(config) for entry in (holder / "models").members]
    aliases = {(entry / "alias").text or "": entry.key for entry in entries}
    reference = {alias.lower(): key for alias, key in aliases.items()}.get(
        reference.lower(), reference
    )
    return reference, [entry for entry in entries if entry.key == reference]


def _holders(config: Config) -> tuple[Setting, Setting]:
    return default_agent(config)[1], config.root / "agents" / "defaults"


def _key(
    config: Config, flags: BackendFlags, written: Setting | None, vendor: _Vendor | None
) -> str | SecretRef | None:
    environment = config.environment
    if flags.api_key_env:
        if key := environment.get(flags.api_key_env):
            return key
        # Not echoed, since it may be the key itself.
        raise _incomplete("--api-key-env does not name a variable that is set.")
    # A key goes only to the address that it was stored for.
    if flags.base_url:
        return None
    if written and (secret := secret_of(config, written)):
        # OpenClaw also takes a variable's bare name here.
        is_name = isinstance(secret, str) and re.fullmatch(r"[A-Z][A-Z0-9_]*", secret)
        return (is_name and environment.get(str(secret))) or secret
    return environment.get(vendor.key_variable) if vendor else None


def _incomplete(message: str) -> BackendFailed:
    return BackendFailed(INCOMPLETE, message)
