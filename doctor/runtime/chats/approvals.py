"""The approvals and questions of chats that wait for the operator. Only a yes allows one."""

import asyncio
import math
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from doctor.runtime.app_server.prompts import Answers, Prompt
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.context import Context
from doctor.runtime.store.records import now

APPROVAL_EVENTS = ("plugin.approval.requested", "plugin.approval.resolved")
QUESTION_EVENTS = ("question.requested", "question.resolved")
ALLOW, DENY = "allow-once", "deny"
UNATTENDED = "nobody was there to answer"

ANSWER_SECONDS = 600.0
# Long enough to reload a page, or to ride out a dropped connection.
RECONNECT_SECONDS = 30.0
POLL_SECONDS = 0.25


class Decision(NamedTuple):
    # None declines. A plain yes is empty.
    answers: Answers | None
    # Who decided. If nobody did, `reason` says why.
    actor: str = "codex-doctor"
    reason: str | None = None


@dataclass
class PendingRequest:
    prompt: Prompt
    chat_key: str
    run_id: str | None
    thread_id: str
    # Codex's id for the command or the change, by which the transcript shows what it was.
    item_id: str | None
    # Whether Codex would take these as answers, and not as a refusal.
    fits: Callable[[Answers], bool] = lambda answers: True
    id: str = field(default_factory=lambda: f"plugin:{uuid.uuid4()}")
    created_at: int = field(default_factory=now)
    decision: asyncio.Future[Decision] = field(default_factory=asyncio.Future)

    def to_json(self) -> Json:
        prompt = self.prompt
        expires_at = self.created_at + round(ANSWER_SECONDS * 1000)
        head = {"id": self.id, "createdAtMs": self.created_at, "expiresAtMs": expires_at}
        where = present({"sessionKey": self.chat_key, "runId": self.run_id})
        if prompt.fields is None:
            return {**head, **where, "status": "pending", "questions": list(prompt.questions)}
        about = {"kind": prompt.kind, "title": prompt.title, "description": prompt.description}
        choices = {"pluginId": "codex", "allowedDecisions": [ALLOW, DENY]}
        return {
            **head,
            "approvalKind": "plugin",
            "request": about | where | choices | prompt.fields,
        }


class Approvals:
    def __init__(self, context: Context, operator_present: Callable[[], bool]) -> None:
        self._context = context
        self._operator_present = operator_present
        self._left_at = -math.inf
        self._requests: dict[str, PendingRequest] = {}
        # Called whenever `waiting` has changed.
        self.on_change: Callable[[], None] = lambda: None

    @property
    def waiting(self) -> list[PendingRequest]:
        return [request for request in self._requests.values() if not request.decision.done()]

    @property
    def unattended(self) -> bool:
        return not self._operator_present() and time.monotonic() - self._left_at > RECONNECT_SECONDS

    def note_departure(self) -> None:
        """Someone who could answer has disconnected, and may be back."""
        self._left_at = time.monotonic()

    def pending(self, *, questions: bool) -> list[Json]:
        return [request.to_json() for request in self._waiting(questions=questions).values()]

    async def ask(self, request: PendingRequest) -> Decision:
        requested, resolved = QUESTION_EVENTS if request.prompt.questions else APPROVAL_EVENTS
        self._requests[request.id] = request
        self._context.emit(requested, request.to_json())
        self.on_change()
        expires_at = time.monotonic() + ANSWER_SECONDS
        try:
            while not request.decision.done():
                if reason := self._reason_to_decline(expires_at):
                    self._settle(request, Decision(None, reason=reason))
                await asyncio.wait([request.decision], timeout=POLL_SECONDS)
            return request.decision.result()
        finally:
            del self._requests[request.id]
            self._context.emit(resolved, _resolution(request))
            self.on_change()

    def resolve(self, id: str, decision: Decision, *, questions: bool) -> None:
        request = self._waiting(questions=questions).get(id)
        if request is None:
            raise CatalogError("NOT_PENDING", "That request is no longer waiting for an answer.")
        asked = {question["questionId"] for question in request.prompt.questions}
        if not asked.issuperset(decision.answers or ()):
            raise CatalogError("BAD_ANSWER", "An answer belongs to none of the questions.")
        if decision.answers is not None and request.prompt.is_left_blank(decision.answers):
            raise CatalogError("BAD_ANSWER", "No answer was given.", "Choose one, or skip it.")
        if decision.answers is not None and not request.fits(decision.answers):
            raise CatalogError("BAD_ANSWER", "The answers do not fit the form.")
        self._settle(request, decision)

    def _waiting(self, *, questions: bool) -> dict[str, PendingRequest]:
        return {
            id: request
            for id, request in self._requests.items()
            if bool(request.prompt.questions) == questions and not request.decision.done()
        }

    def _reason_to_decline(self, expires_at: float) -> str | None:
        if self.unattended:
            return UNATTENDED
        return "nobody answered in time" if time.monotonic() > expires_at else None

    def _settle(self, request: PendingRequest, decision: Decision) -> None:
        """The record comes first, so that nothing is approved without one."""
        accepted = "answer" if request.prompt.questions else "approve"
        action = "decline" if decision.answers is None else accepted
        subject = " ".join(filter(None, (request.prompt.kind, request.item_id)))
        audit = self._context.store.audit
        audit.record(decision.actor, action, request.chat_key, request.thread_id, subject)
        request.decision.set_result(decision)


def _resolution(request: PendingRequest) -> Json:
    decision = request.decision.result() if request.decision.done() else Decision(None)
    if request.prompt.questions:
        declined = "expired" if decision.reason else "cancelled"
        return {"id": request.id, "status": declined if decision.answers is None else "answered"}
    decided = {
        "decision": DENY if decision.answers is None else ALLOW,
        "resolvedBy": decision.actor,
    }
    return {"id": request.id, **decided, "ts": now(), "request": request.to_json()["request"]}
