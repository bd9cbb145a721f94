"""Resolves the App Servers that the agent tools can see."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from doctor.config.connections import lacks_auth, resolve_connection
from doctor.config.homes import codex_home
from doctor.config.load import Config
from doctor.config.settings import DEFAULT_ARGS, Connection, Endpoint, Rejection

ENDPOINTS_VARIABLE = "OPENCLAW_CODEX_SUPERVISOR_ENDPOINTS"

_LOCAL = {"id": "local", "label": "local Codex app-server"}
_SCHEMES = ("ws://", "wss://", "unix://")

Record = Mapping[str, Any]


def resolve_endpoints(config: Config) -> tuple[Endpoint, ...] | Rejection:
    base = resolve_connection(config, "supervision")
    if isinstance(base, Rejection):
        return base
    try:
        records = endpoint_records(config)
    except (ValueError, RecursionError):
        return Rejection("endpoints-variable-malformed")
    if records is None:
        return (Endpoint(_LOCAL["id"], _LOCAL["label"], base),)
    endpoints = tuple(
        Endpoint(
            endpoint_id(record, index),
            _text(record, "label"),
            endpoint_connection(config, record, base.request_timeout),
        )
        for index, record in enumerate(records)
    )
    if len({endpoint.id for endpoint in endpoints}) < len(endpoints):
        return Rejection("duplicate-endpoint-id")
    return endpoints


def endpoint_records(config: Config) -> list[Record] | None:
    """The configured endpoints, else the variable's, else None for the default one."""
    if configured := (config.plugins.supervision / "endpoints").items:
        return [item.value if item.kind == "object" else {} for item in configured]
    listed = config.environment.get(ENDPOINTS_VARIABLE)
    if listed is None:
        return None
    if listed.startswith("["):
        return [record for record in json.loads(listed) if _is_usable(record)]
    return list(_from_words(listed))


def endpoint_id(record: Record, index: int) -> str:
    name = _text(record, "id" if "id" in record else "label")
    return re.sub(r"[^A-Za-z0-9_.:-]", "-", name) if name else f"endpoint-{index + 1}"


def endpoint_connection(
    config: Config, record: Record, timeout: float = 60.0
) -> Connection | Rejection:
    user_home = codex_home(config, "user")
    if record.get("transport") != "websocket":
        listed = record.get("args")
        args = [arg for arg in listed if isinstance(arg, str)] if isinstance(listed, list) else []
        return Connection(
            "stdio",
            "user",
            user_home,
            command=_text(record, "command") or "codex",
            args=tuple(args) or DEFAULT_ARGS,
            cwd=_text(record, "cwd"),
            request_timeout=timeout,
        )
    url = str(record.get("url"))
    token = config.environment.get(_text(record, "authTokenEnv") or "")
    if url.startswith("unix://"):
        return Connection(
            "unix", "user", user_home, url=url, auth_token=token, request_timeout=timeout
        )
    remote = Connection("websocket", None, None, url=url, auth_token=token, request_timeout=timeout)
    return Rejection("remote-needs-auth") if lacks_auth(remote) else remote


def _is_usable(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    if record.get("transport") == "websocket":
        return isinstance(record.get("url"), str)
    return record.get("transport") in (None, "stdio-proxy")


def _from_words(listed: str) -> Iterator[Record]:
    for index, word in enumerate(part.strip() for part in listed.split(",")):
        name, _, url = ("", "", word) if word.startswith(_SCHEMES) else word.partition("=")
        if word in ("local", "proxy", "stdio"):
            yield _LOCAL
        elif url.startswith(_SCHEMES):
            yield {"id": endpoint_id({"id": name}, index), "transport": "websocket", "url": url}


def _text(record: Record, key: str) -> str | None:
    value = record.get(key)
    return value.strip() or None if isinstance(value, str) else None
