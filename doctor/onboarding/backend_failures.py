"""Defines the findings of a failed backend check."""

from doctor.findings import Code, DoctorError, Severity


def _code(name: str, meaning: str) -> Code:
    return Code(f"backend.{name}", Severity.ERROR, meaning)


INCOMPLETE = _code("incomplete", "The flags and the config describe no backend that we can check.")
UNAUTHORIZED = _code("unauthorized", "The backend has no credentials, or refused them.")
RATE_LIMITED = _code("rate-limited", "The backend's rate limit or quota is used up.")
UNREACHABLE = _code("unreachable", "No connection to the backend could be made.")
SILENT = _code("timeout", "The backend did not answer by the deadline.")
REJECTED = _code("rejected", "The backend answered the request with an error.")
BAD_REPLY = _code("bad-reply", "What answered is not the API that was expected.")

_HINTS = {
    INCOMPLETE: "Give --backend and --model, or --backend-verified if you have checked it.",
    UNAUTHORIZED: "Name the variable that holds a valid key with --api-key-env.",
    RATE_LIMITED: "Check the account's quota, or try again later.",
    UNREACHABLE: "Check the address, and that the server is running.",
    SILENT: "Try again, or raise --timeout. A local model may still be loading.",
    REJECTED: "Check the model's name and the address, or try again later.",
    BAD_REPLY: "Check the address. An OpenAI-style one usually ends in /v1.",
}


class BackendFailed(DoctorError):
    def __init__(self, code: Code, message: str, hint: str | None = None) -> None:
        super().__init__(code.at(None, message, hint or _HINTS[code]))


def code_of_status(status: int) -> Code:
    return {401: UNAUTHORIZED, 403: UNAUTHORIZED, 402: RATE_LIMITED, 429: RATE_LIMITED}.get(
        status, REJECTED
    )
