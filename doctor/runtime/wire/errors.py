"""The errors that cross the wire. Their messages never hold a path or a server's own words."""

from typing import Any

INVALID_REQUEST = "INVALID_REQUEST"
FORBIDDEN = "FORBIDDEN"
NOT_PAIRED = "NOT_PAIRED"
UNAVAILABLE = "UNAVAILABLE"


class GatewayError(Exception):
    """A request was answered with `ok: false`."""

    def __init__(
        self,
        code: str,
        message: str,
        details: dict[str, Any] | None = None,
        *,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details or {}
        self.retry_after = retry_after

    @property
    def reason(self) -> str:
        """Its most specific code."""
        return str(self.details.get("reason") or self.details.get("code") or self.code)

    @classmethod
    def from_json(cls, error: object) -> "GatewayError":
        fields = error if isinstance(error, dict) else {}
        details, wait = fields.get("details"), fields.get("retryAfterMs")
        return cls(
            str(fields.get("code", UNAVAILABLE)),
            str(fields.get("message", "The gateway gave no reason.")),
            details if isinstance(details, dict) else None,
            retry_after=wait / 1000 if isinstance(wait, int) and 0 <= wait < 2**31 else None,
        )

    def to_json(self) -> dict[str, Any]:
        error: dict[str, Any] = {"code": self.code, "message": self.message}
        if self.details:
            error["details"] = self.details
        if self.retry_after is not None:
            error |= {"retryable": True, "retryAfterMs": round(self.retry_after * 1000)}
        return error


class Unreachable(Exception):
    """There is no connection to the gateway, or no longer."""


def invalid(message: str, detail: str | None = None) -> GatewayError:
    return GatewayError(INVALID_REQUEST, message, {"code": detail} if detail else None)
