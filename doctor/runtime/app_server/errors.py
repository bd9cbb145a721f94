"""The ways a request to Codex can fail.

`str(error)` and `error.finding` are our own words and may go to any client. `error.detail` may
hold paths and the server's own text, so it is for the local operator alone.
"""

from typing import ClassVar

from doctor.findings import Code, DoctorError, Severity


def _code(name: str, meaning: str) -> Code:
    return Code(f"app-server.{name}", Severity.ERROR, meaning)


class AppServerError(DoctorError):
    code: ClassVar[Code]
    hint: ClassVar[str | None] = None

    def __init__(self, message: str | None = None, *, detail: str = "") -> None:
        super().__init__(self.code.at(None, message or self.code.meaning, self.hint))
        self.detail = detail


class Unavailable(AppServerError):
    """No server took the request, so it had no effect."""

    code = _code("unavailable", "The Codex App Server could not be started or reached.")
    hint = "Run codex-doctor on that machine to find out why."


class Misconfigured(Unavailable):
    code = _code("misconfigured", "The settings describe no usable Codex connection.")
    hint = "Run codex-doctor validate."


class NotOnStdio(Misconfigured):
    code = _code("not-on-stdio", "The transport is stdio, but args make Codex listen elsewhere.")
    hint = "Remove --listen from args, or start that server yourself and connect to its url."


class SecretUnavailable(Unavailable):
    code = _code("secret-unavailable", "A secret for the Codex connection could not be read.")
    hint = "Check the reference and its entry under secrets.providers."


class CommandMissing(Unavailable):
    code = _code("command-missing", "The Codex command was not found.")
    hint = "Correct the command setting, or install openclaw-codex-doctor[runtime]."


class HomeMissing(Unavailable):
    code = _code("home-missing", "The Codex home does not exist.")
    hint = "Check CODEX_HOME and sessionCatalog.homes."


class Unauthorized(Unavailable):
    code = _code("unauthorized", "The Codex App Server refused our credentials.")
    hint = "Check appServer.authToken, or the endpoint's authTokenEnv."


class UnsupportedVersion(Unavailable):
    code = _code("unsupported-version", "The Codex App Server's version is not supported.")
    hint = "Update Codex."


class RetiredSetting(Unavailable):
    code = _code("retired-setting", "Codex does not start, over a setting in its config.toml.")
    hint = "Run codex-doctor on that machine, which names the setting."


class StillStarting(Unavailable):
    code = _code("starting", "Codex is still starting. Its first start indexes every session.")
    hint = "Try again shortly. Do not kill it: that locks the Codex home for 15 minutes."


class HomeLocked(StillStarting):
    code = _code("home-locked", "Another Codex is indexing this home, or was killed while it did.")
    hint = "Try again shortly. After a kill, Codex frees the home within 15 minutes."


class Disconnected(AppServerError):
    """A request in flight may or may not have taken effect."""

    code = _code("disconnected", "The connection to the Codex App Server was lost.")
    hint = "Try again."


class TimedOut(AppServerError):
    """The request may still take effect."""

    code = _code("timeout", "The Codex App Server did not answer in time.")
    hint = "Try again, or raise appServer.requestTimeoutMs."


class ReplyTooLarge(AppServerError):
    code = _code("reply-too-large", "Codex's reply is larger than 20 MiB.")
    hint = "Ask for less at a time."


class BadReply(AppServerError):
    code = _code("bad-reply", "The Codex App Server sent a reply that makes no sense.")


class EndlessList(BadReply):
    def __init__(self, message: str | None = None, *, detail: str = "") -> None:
        super().__init__(message or "Codex's list does not come to an end.", detail=detail)


class RequestFailed(AppServerError):
    """The request was declined. Subclasses name the reasons that callers act on."""

    code = _code("request-failed", "Codex declined the request.")


class Overloaded(RequestFailed):
    code = _code("overloaded", "The Codex App Server is overloaded.")
    hint = "Try again."


class OpenElsewhere(RequestFailed):
    code = _code("open-elsewhere", "The session is open in another program.")
    hint = "Close it there, then try again. Codex holds a closed session for up to a minute."


class ThreadNotFound(RequestFailed):
    code = _code("thread-not-found", "Codex has no such session.")


class BadThreadId(ThreadNotFound):
    code = _code("bad-thread-id", "That is not a Codex session id.")


class BadCursor(RequestFailed):
    code = _code("bad-cursor", "Codex does not recognise that cursor.")
    hint = "Start again from the first page."


class EmptyThread(RequestFailed):
    code = _code("empty-thread", "The session has no turns yet.")


class NoActiveTurn(RequestFailed):
    code = _code("no-active-turn", "That turn is not running.")


class StaleIndex(RequestFailed):
    code = _code(
        "stale-index",
        "Codex looks for the session in the wrong place, as it does in a moved or copied home.",
    )
    hint = "Run codex-doctor on that machine, which prints the command that corrects it."


class ConfigRejected(RequestFailed):
    code = _code("bad-config", "Codex cannot load its config.toml, so no session can start.")
    hint = "Run codex-doctor on that machine, which names the fault."


class TooOld(RequestFailed):
    code = _code("too-old", "This Codex is too old to know that request.")
    hint = "Update Codex."


class StorageFailed(RequestFailed):
    code = _code("storage-failed", "Codex could not read or write the session's stored data.")


# Codex gives nearly every refusal the same number, so only its wording tells them apart.
_BY_WORDING: tuple[tuple[str, type[RequestFailed]], ...] = (
    ("already has an active writer", OpenElsewhere),
    ("invalid thread id", BadThreadId),
    ("invalid session id", BadThreadId),
    ("invalid cursor", BadCursor),
    ("not materialized yet", EmptyThread),
    ("thread not loaded", ThreadNotFound),
    ("thread not found", ThreadNotFound),
    ("no rollout found", ThreadNotFound),
    ("rollout path `", StaleIndex),
    ("missing source rollout", StaleIndex),
    ("failed to load configuration", ConfigRejected),
    ("unknown variant `thread/", TooOld),
    ("unknown variant `turn/", TooOld),
    ("no active turn", NoActiveTurn),
    ("expected active turn id", NoActiveTurn),
)
_BY_NUMBER: dict[int, type[RequestFailed]] = {
    -32001: Overloaded,
    -32601: TooOld,
    -32603: StorageFailed,
}


def classify(error: object) -> RequestFailed:
    """The exception for the `error` member of a reply."""
    fields = error if isinstance(error, dict) else {}
    text, number = str(fields.get("message", "")), fields.get("code")
    # The earliest phrase wins, because the text may go on to quote what the caller sent.
    found = [(text.index(phrase), kind) for phrase, kind in _BY_WORDING if phrase in text]
    if found:
        return min(found, key=lambda match: match[0])[1](detail=text)
    kind = _BY_NUMBER.get(number, RequestFailed) if isinstance(number, int) else RequestFailed
    return kind(detail=text)


def failed_start(exit_detail: str) -> Unavailable:
    """The exception for a server that ended before it answered the handshake."""
    if "remove this setting" in exit_detail:
        return RetiredSetting(detail=exit_detail)
    locked = "timed out waiting for state db backfill" in exit_detail
    return (HomeLocked if locked else Unavailable)(detail=exit_detail)
