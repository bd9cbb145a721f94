"""Checks an OpenAI-style or Anthropic API with one small request."""

import json
import re
import urllib.request
from collections.abc import Iterable, Mapping
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from doctor.config.connections import is_loopback_host
from doctor.onboarding import backend_failures as failures
from doctor.onboarding.backend_choice import Backend
from doctor.onboarding.backend_failures import BackendFailed
from doctor.onboarding.backend_flags import Kind
from doctor.probes.quoting import quoted

PROMPT = "Reply with OK."
MAX_REPLY_BYTES = 2**20
# The least that the Responses API accepts.
_TOKENS = 16


class _Call(NamedTuple):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]
    # The list that a good reply holds.
    answer: str


def check_over_http(
    backend: Backend,
    key: str | None,
    headers: Mapping[str, str],
    secrets: Iterable[str],
    seconds: float,
) -> None:
    """Send the request, blocking. Raises BackendFailed, or TimeoutError."""
    call = _call(backend, key, headers)
    # A server repeats a credential without the scheme before it, such as `Bearer`.
    bare = (value.strip().partition(" ")[2].strip() for value in headers.values())
    secrets = [*secrets, key or "", backend.base_url, *headers.values(), *bare]
    status, reply = _post(call, seconds)
    if status == 400 and call.answer == "choices" and "max_completion_tokens" in str(reply):
        # OpenAI's reasoning models insist on this name, which Ollama and others ignore.
        call.body["max_completion_tokens"] = call.body.pop("max_tokens")
        status, reply = _post(call, seconds)

    fields = reply if isinstance(reply, dict) else {}
    error = fields.get("error")
    if status != 200 or error:
        said = error.get("message") if isinstance(error, dict) else error
        words = f": {quoted(said, secrets)}" if isinstance(said, str) else ""
        code = failures.code_of_status(status)
        if code == failures.UNAUTHORIZED and not key and not headers:
            words = ", and we had no key to send"
        raise BackendFailed(code, f"The backend answered HTTP {status}{words}.")
    answer = fields.get(call.answer)
    # A model that spends its few tokens on reasoning leaves any list empty but the choices.
    if not isinstance(answer, list) or (call.answer == "choices" and not answer):
        raise BackendFailed(failures.BAD_REPLY, f"The reply is not one of the {backend.kind} API.")


def _call(backend: Backend, key: str | None, extra: Mapping[str, str]) -> _Call:
    base = backend.base_url.rstrip("/")
    versioned = base.removesuffix("/v1") + "/v1"
    headers = {"Content-Type": "application/json", "User-Agent": "codex-doctor"}
    body: dict[str, Any] = {
        "model": backend.model,
        "messages": [{"role": "user", "content": PROMPT}],
        "max_tokens": _TOKENS,
    }
    if backend.kind is Kind.ANTHROPIC:
        headers |= {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}
        return _Call(f"{versioned}/messages", {**headers, **extra}, body, "content")
    headers |= {**({"Authorization": f"Bearer {key}"} if key else {}), **extra}
    if backend.kind is Kind.RESPONSES:
        body = {"model": backend.model, "input": PROMPT, "max_output_tokens": _TOKENS}
        return _Call(f"{base}/responses", headers, {**body, "store": False}, "output")
    root = versioned if backend.kind is Kind.OLLAMA else base
    return _Call(f"{root}/chat/completions", headers, body, "choices")


def _post(call: _Call, seconds: float) -> tuple[int, object]:
    try:
        request = urllib.request.Request(call.url, json.dumps(call.body).encode(), call.headers)
        with _opener(call.url).open(request, timeout=seconds) as response:
            status, data = response.status, response.read(MAX_REPLY_BYTES + 1)
    except ValueError:
        # Its text would repeat the key or the address.
        message = "The address is no http(s) URL, or the key or a header cannot be sent as it is."
        raise BackendFailed(failures.INCOMPLETE, message) from None
    except OSError as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            raise cause from None
        words = quoted(str(getattr(cause, "strerror", None) or cause))
        raise BackendFailed(failures.UNREACHABLE, f"The connection failed: {words}.") from None
    except HTTPException:
        raise BackendFailed(failures.BAD_REPLY, "The reply is not whole, or not HTTP.") from None
    if len(data) > MAX_REPLY_BYTES:
        raise BackendFailed(failures.BAD_REPLY, "The reply is larger than the limit of 1 MiB.")
    try:
        return status, json.loads(data)
    except (ValueError, RecursionError):
        return status, None


def _opener(url: str) -> urllib.request.OpenerDirector:
    """An opener that returns any status and follows no redirect, which would leak the key."""
    parts = urlsplit(url)
    if not (re.match(r"https?://[^\s@]+$", url, re.I) and parts.hostname and parts.port != 0):
        raise ValueError
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    if not is_loopback_host(parts.hostname):
        opener.add_handler(urllib.request.ProxyHandler())
    return opener
