"""Checks for `supervision.endpoints`, and the variable that stands in for it."""

from collections.abc import Iterator

from doctor.config.endpoints import (
    ENDPOINTS_VARIABLE,
    endpoint_connection,
    endpoint_id,
    endpoint_records,
)
from doctor.config.load import Config
from doctor.config.settings import Rejection
from doctor.findings import Code, Finding, Severity

DUPLICATE_ID = Code(
    "endpoints.duplicate-id",
    Severity.ERROR,
    "Two endpoints have one id. Every supervision tool then fails.",
)
NEEDS_AUTH = Code(
    "endpoints.remote-needs-auth", Severity.ERROR, "A remote endpoint has no authTokenEnv."
)
TOKEN_UNSET = Code(
    "endpoints.token-unset", Severity.WARNING, "An endpoint's authTokenEnv variable is unset."
)
BAD_VARIABLE = Code(
    "endpoints.variable",
    Severity.WARNING,
    "OPENCLAW_CODEX_SUPERVISOR_ENDPOINTS gives no usable endpoints.",
)


def check_endpoints(config: Config) -> Iterator[Finding]:
    items = (config.plugins.supervision / "endpoints").items
    if not items:
        yield from _check_variable(config)
    first_with_id: dict[str, int] = {}
    for index, item in enumerate(items):
        if item.kind != "object":
            continue
        record = item.value
        first = first_with_id.setdefault(endpoint_id(record, index), index)
        if first != index:
            yield DUPLICATE_ID.at(
                (item / "id" or item / "label" or item).location,
                f"Endpoints {first} and {index} come to the same id, so all five tools fail.",
                hint="Give each an id of its own. Without one, the label is the id.",
            )
        url, variable = item / "url", item / "authTokenEnv"
        is_refused = isinstance(endpoint_connection(config, record), Rejection)
        if not (is_refused and isinstance(url.value, str)) or config.awaits_variable(url):
            continue
        if variable.text:
            message = f"The variable named by {variable.name} is not set in this shell."
            hint = "Set it where OpenClaw runs: a remote endpoint without a token is refused."
            yield TOKEN_UNSET.at(variable.location, message, hint)
        else:
            yield NEEDS_AUTH.at(
                url.location,
                f"{url.name} is not a WebSocket on loopback and has no token, so it is refused.",
                hint="Correct the url, or name the token's variable in authTokenEnv.",
            )


def _check_variable(config: Config) -> Iterator[Finding]:
    try:
        records = endpoint_records(config)
    except (ValueError, RecursionError):
        fault = "is not valid JSON"
    else:
        if records is None:
            return
        if not records:
            fault = "names no endpoint"
        elif len({endpoint_id(record, n) for n, record in enumerate(records)}) < len(records):
            fault = "gives two endpoints the same id"
        elif any(isinstance(endpoint_connection(config, r), Rejection) for r in records):
            fault = "names a remote endpoint without a token"
        else:
            return
    yield BAD_VARIABLE.at(
        (config.plugins.supervision or config.root).location,
        f"{ENDPOINTS_VARIABLE} applies in this shell and {fault}, so agents miss sessions.",
        hint="Correct the variable, or list supervision.endpoints, which wins over it.",
    )
