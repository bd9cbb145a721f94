"""The method table: what can be called, by whom. Every transport goes through `dispatch`."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.archiving import InDoubt
from doctor.runtime.catalog.errors import CatalogError, from_codex
from doctor.runtime.state_files import STATE_UNUSABLE
from doctor.runtime.wire.callers import Caller
from doctor.runtime.wire.errors import (
    FORBIDDEN,
    INVALID_REQUEST,
    UNAVAILABLE,
    GatewayError,
    invalid,
)
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import Schema

Handler = Callable[[Caller, Json], Awaitable[Json]]
Wrapper = Callable[[Handler, Caller, Json], Awaitable[Json]]

log = logging.getLogger(__name__)


class Method(NamedTuple):
    handler: Handler
    # None for a method that only nodes may call.
    scope: str | None
    parameters: Schema


class Methods(dict[str, Method]):
    def add(self, name: str, scope: str | None, /, **parameters: Json) -> Callable[[Handler], None]:
        """Register the decorated handler. It gets each parameter checked, or its default."""
        return lambda handler: self.update({name: Method(handler, scope, Schema(**parameters))})

    def wrap(self, /, *names: str, **parameters: Json) -> Callable[[Wrapper], None]:
        """Put the decorated function around each method. It gets the handler that it replaces."""

        def register(wrapper: Wrapper) -> None:
            for name in names:
                inner, scope, schema = self[name]
                self[name] = Method(partial(wrapper, inner), scope, schema.extended(**parameters))

        return register


async def dispatch(methods: Methods, caller: Caller, name: str, params: object) -> Json:
    method = methods.get(name)
    if method is None:
        raise invalid("There is no such method.", "UNKNOWN_METHOD")
    if caller.identity.role != (role := "operator" if method.scope else "node"):
        raise invalid(f"{name} is for the {role} role.", "WRONG_ROLE")
    if method.scope:
        require(caller, method.scope, name)
    try:
        return await method.handler(caller, method.parameters.read(params, strict=True))
    except CatalogError as error:
        raise _refusal(error) from error
    except AppServerError as error:
        raise _refusal(from_codex(error)) from error


def require(caller: Caller, scope: str, action: str) -> None:
    if not caller.identity.holds(scope):
        details = {"code": "MISSING_SCOPE", "missingScope": scope, "requiredScopes": [scope]}
        raise GatewayError(FORBIDDEN, f"{action} needs the {scope} scope.", details)


def on_the_wire(
    error: GatewayError | CatalogError | DoctorError, who: str = "gateway"
) -> GatewayError:
    if isinstance(error, GatewayError):
        return error
    if isinstance(error, CatalogError):
        return _refusal(error)
    # The finding names files, so it stays on this side of the wire.
    finding = error.finding
    if finding.code is STATE_UNUSABLE:
        log.error("%s", printable(f"{finding.location}: {finding.message}"))
        message, code = f"The {who} cannot use its state. Its log says why.", "STATE_UNUSABLE"
    else:
        message = f"The {who}'s settings are invalid. Run codex-doctor on its machine."
        code = "SETTINGS_INVALID"
    return GatewayError(UNAVAILABLE, message, {"code": code, "checkId": finding.code.id})


def _refusal(error: CatalogError) -> GatewayError:
    """A refusal with OpenClaw's one code for all, and our own reason and hint."""
    details = {"code": "catalog_error", "message": error.message, "reason": error.reason}
    more = present({"hint": error.hint, "inDoubt": isinstance(error, InDoubt) or None})
    return GatewayError(INVALID_REQUEST, error.message, details | more)
