"""Asks Codex for its own settings in a folder, and for its login."""

from typing import NamedTuple

from doctor.config.access import UNTRUSTED, CodexSettings, configured_sandbox
from doctor.config.sandboxes import READ_ONLY
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.thread_settings import NewThread
from doctor.runtime.app_server.wire import Json, object_in


class Login(NamedTuple):
    # Such as apiKey or chatgpt. None if nobody is logged in.
    kind: str | None
    required: bool


async def read_login(client: Client, timeout: float) -> Login:
    reply = await client.request("account/read", {"refreshToken": False}, timeout=timeout)
    account = reply.get("account")
    kind = str(account.get("type")) if isinstance(account, dict) else None
    return Login(kind, bool(reply.get("requiresOpenaiAuth")))


async def read_config(client: Client, timeout: float) -> Json:
    """The settings in effect. Raises StorageFailed if Codex rejects its config.toml."""
    return object_in((await client.request("config/read", timeout=timeout)).get("config"))


async def read_codex_settings(client: Client, cwd: str | None) -> CodexSettings:
    reply = await client.request("config/read", {"cwd": cwd, "includeLayers": True})
    layers, dormant = list[Json](), list[Json]()
    for layer in reply.get("layers") or ():
        (dormant if layer.get("disabledReason") else layers).append(layer["config"])
    requirements = (await client.request("configRequirements/read")).get("requirements")
    codex = CodexSettings(reply.get("config") or {}, layers, requirements or {}, dormant=dormant)
    if not codex.config.get("projects"):
        return codex
    return codex._replace(trust=await _trust(client, cwd, codex))


async def _trust(client: Client, cwd: str | None, codex: CodexSettings) -> str | None:
    """The folder's trust, as far as it bears on access. Only a new thread's settings reveal it."""
    servers = {name: {"enabled": False} for name in codex.config.get("mcp_servers") or ()}
    idle = {"mcp_servers": servers, "features.plugins": False, "features.apps": False}
    thread = NewThread(cwd, idle, read_only=bool(configured_sandbox(codex)), ephemeral=True)
    async with client.subscriptions.start(thread) as opened:
        if opened.access.approval == UNTRUSTED:
            return "untrusted"
        return None if opened.access.sandbox.mode == READ_ONLY else "trusted"
