"""The method table: what can be called, by whom. Every transport goes through `dispatch`."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from doctor.report.terminal import printable
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.catalog.errors import CatalogError, from_codex
from doctor.runtime.wire.errors import FORBIDDEN, INVALID_REQUEST, GatewayError, invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.params import Params

READ = "operator.read"
WRITE = "operator.write"
ADMIN = "operator.admin"
PAIRING = "operator.pairing"
APPROVALS = "operator.approvals"
SCOPES = frozenset({READ, WRITE, ADMIN, PAIRING, APPROVALS})


class Identity(NamedTuple):
    """Who a client proved to be, and what it may do."""

    role: str
    scopes: frozenset[str]
    # What the client calls itself. Untrusted text.
    name: str

    def holds(self, scope: str) -> bool:
        implied = ADMIN in self.scopes or (scope == READ and WRITE in self.scopes)
        return implied or scope in self.scopes


@dataclass(frozen=True, eq=False)
class Caller:
    """One authenticated connection, or the command line when it runs in process."""

    id: str
    identity: Identity
    address: str
    # Sends an event. It never waits or fails, however slow or absent the client is.
    emit: Callable[[str, Json], None]

    @property
    def actor(self) -> str:
        """Who this is, for the audit log."""
        return f"{printable(self.identity.name)} at {self.address}"


class Method(NamedTuple):
    handler: Callable[[Caller, Params], Awaitable[Json]]
    scope: str | None
    parameters: Collection[str]
    role: str = "operator"


Methods = Mapping[str, Method]


async def dispatch(methods: Methods, caller: Caller, name: str, params: object) -> Json:
    method = methods.get(name)
    if method is None:
        raise invalid("There is no such method.", "UNKNOWN_METHOD")
    if caller.identity.role != method.role:
        raise invalid(f"{name} is for the {method.role} role.", "WRONG_ROLE")
    if method.scope:
        require(caller, method.scope, name)
    try:
        return await method.handler(caller, Params(params, method.parameters))
    except CatalogError as error:
        raise _refusal(error) from error
    except AppServerError as error:
        raise _refusal(from_codex(error)) from error


def require(caller: Caller, scope: str, action: str) -> None:
    if not caller.identity.holds(scope):
        details = {"code": "MISSING_SCOPE", "missingScope": scope, "requiredScopes": [scope]}
        raise GatewayError(FORBIDDEN, f"{action} needs the {scope} scope.", details)


def _refusal(error: CatalogError) -> GatewayError:
    """OpenClaw gives every refusal one code. The reason and the hint are our additions."""
    details = {"code": "catalog_error", "message": error.message, "reason": error.reason}
    hint = {"hint": error.hint} if error.hint else {}
    return GatewayError(INVALID_REQUEST, error.message, details | hint)
