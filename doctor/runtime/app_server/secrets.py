"""Resolves SecretRefs under the rules of OpenClaw's `secrets.providers`.

No error quotes a secret, a file's content or a resolver's output.
"""

import asyncio
import contextlib
import json
import os
import signal
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from doctor.config.environment import Environment
from doctor.config.settings import Connection, SecretRef, Settings
from doctor.runtime.app_server.errors import SecretUnavailable
from doctor.system import is_posix

DEFAULT_MAX_BYTES = 2**20
DEFAULT_TIMEOUT_MS = 5000

Provider = Mapping[str, Any]


class _Unresolved(Exception):
    """Holds a reason that is safe to show."""


async def resolve_headers(connection: Connection, settings: Settings) -> dict[str, str]:
    """The headers of the WebSocket upgrade. A token replaces any Authorization header."""
    headers = {name: await resolve(value, settings) for name, value in connection.headers}
    if connection.auth_token:
        headers = {name: text for name, text in headers.items() if name.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {await resolve(connection.auth_token, settings)}"
    return headers


async def resolve(secret: str | SecretRef, settings: Settings) -> str:
    if isinstance(secret, str):
        return secret
    try:
        value = await _read(secret, settings)
        if not isinstance(value, str) or not value.strip():
            raise _Unresolved("its value is missing, empty or not text")
    except _Unresolved as error:
        reason = str(error)
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
    except (TypeError, ValueError, AttributeError):
        # The `secrets` section is OpenClaw's, and reaches us without having been validated.
        reason = "its provider's settings are malformed"
    else:
        return value.strip()
    message = f"A secret for the Codex connection could not be read: {reason}."
    raise SecretUnavailable(message, detail=":".join(secret))


async def _read(ref: SecretRef, settings: Settings) -> object:
    if ref.source == "store":
        raise _Unresolved("only OpenClaw can open its secret store, so use env, file or exec")
    provider = _provider(ref, settings.secrets)
    if ref.source == "env":
        if ref.id not in set(provider.get("allowlist", [ref.id])):
            raise _Unresolved("its provider's allowlist leaves it out")
        return settings.variables.get(ref.id)
    if not is_posix():
        raise _Unresolved("on Windows we cannot tell who may change its provider's file")
    environment = Environment(settings.variables, Path.cwd())
    if ref.source == "file":
        return await asyncio.to_thread(_read_file, ref, provider, environment)
    return await _read_command(ref, provider, environment)


def _provider(ref: SecretRef, secrets: Mapping[str, Any]) -> Provider:
    provider: Provider = secrets.get("providers", {}).get(ref.provider, {})
    if provider.get("source") == ref.source:
        return provider
    if ref.source == "env" and ref.provider == secrets.get("defaults", {}).get("env", "default"):
        return {}
    raise _Unresolved("secrets.providers has no such provider for that source")


def _require_owned(path: Path, *, forbidden: int, complaint: str) -> os.stat_result:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise _Unresolved("its provider's path is a link or not a regular file")
    if status.st_uid != os.getuid():
        raise _Unresolved("its provider's file belongs to another user")
    if status.st_mode & forbidden:
        raise _Unresolved(complaint)
    return status


def _read_file(ref: SecretRef, provider: Provider, environment: Environment) -> object:
    path = environment.resolve(provider.get("path", ""))
    status = _require_owned(path, forbidden=0o066, complaint="its file is not private (chmod 600)")
    if status.st_nlink > 1:
        raise _Unresolved("its file has other hard links")
    if status.st_size > provider.get("maxBytes", DEFAULT_MAX_BYTES):
        raise _Unresolved("its file is larger than maxBytes")
    content = path.read_bytes()
    if provider.get("mode") == "singleValue":
        if ref.id != "value":
            raise _Unresolved('a singleValue provider has only the id "value"')
        return content.decode("utf-8-sig")
    return _follow_pointer(_json_object(content), ref.id)


def _json_object(content: bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(content), dict):
            return value
    raise _Unresolved("its provider did not give a JSON object")


def _follow_pointer(value: object, pointer: str) -> object:
    for step in pointer.split("/")[1:]:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        key = step.replace("~1", "/").replace("~0", "~")
        value = value.get(key) if isinstance(value, dict) else None
    return value


async def _read_command(ref: SecretRef, provider: Provider, environment: Environment) -> object:
    output = await _run(_trusted_command(provider, environment), ref, provider, environment)
    try:
        reply = _json_object(output)
    except _Unresolved:
        if provider.get("jsonOnly", True):
            raise
        return output.decode()
    values, errors = reply.get("values"), reply.get("errors")
    if reply.get("protocolVersion") != 1 or not isinstance(values, dict):
        raise _Unresolved("its command does not speak protocol version 1")
    if isinstance(errors, dict) and ref.id in errors:
        raise _Unresolved("its command reported an error")
    return values.get(ref.id)


def _trusted_command(provider: Provider, environment: Environment) -> Path:
    if "pluginIntegration" in provider:
        raise _Unresolved("only OpenClaw can run a plugin's provider, so give it a command")
    if not provider.get("command", "").startswith(("/", "~/")):
        raise _Unresolved("its command is not an absolute path")
    command = environment.resolve(provider["command"])
    _require_owned(command, forbidden=0o022, complaint="others can change its command")
    trusted = [environment.resolve(folder) for folder in provider.get("trustedDirs", ())]
    if trusted and not any(command.is_relative_to(folder) for folder in trusted):
        raise _Unresolved("its command is outside trustedDirs")
    return command


async def _run(
    command: Path, ref: SecretRef, provider: Provider, environment: Environment
) -> bytes:
    variables = environment.variables
    passed = {name: variables[name] for name in provider.get("passEnv", ()) if name in variables}
    total = provider.get("timeoutMs", DEFAULT_TIMEOUT_MS) / 1000
    silence = provider.get("noOutputTimeoutMs", total * 1000) / 1000
    process = await asyncio.create_subprocess_exec(
        command,
        *provider.get("args", ()),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        cwd=command.parent,
        env={**passed, **provider.get("env", {})},
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    request = {"protocolVersion": 1, "provider": ref.provider, "ids": [ref.id]}
    output = bytearray()
    try:
        process.stdin.write(json.dumps(request).encode())
        process.stdin.close()
        async with asyncio.timeout(total):
            while chunk := await _read_within(process.stdout, silence):
                output += chunk
                if len(output) > provider.get("maxOutputBytes", DEFAULT_MAX_BYTES):
                    raise _Unresolved("its command printed more than maxOutputBytes")
            if await process.wait():
                raise _Unresolved(f"its command exited with status {process.returncode}")
    except TimeoutError:
        raise _Unresolved("its command took too long") from None
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await process.communicate()
    return bytes(output)


async def _read_within(stream: asyncio.StreamReader, seconds: float) -> bytes:
    async with asyncio.timeout(seconds):
        return await stream.read(2**16)
