"""Approvals and questions that wait for the operator. Every way out but a yes is a no."""

import asyncio
import math
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.prompts import Answers, Prompt
from doctor.runtime.chats.views import present
from doctor.runtime.store.records import now

APPROVAL_EVENTS = ("plugin.approval.requested", "plugin.approval.resolved")
QUESTION_EVENTS = ("question.requested", "question.resolved")
ALLOW, DENY = "allow-once", "deny"

ANSWER_SECONDS = 600.0
# Long enough to reload a page, or to ride out a dropped connection.
RECONNECT_SECONDS = 30.0
POLL_SECONDS = 0.25


class Verdict(NamedTuple):
    # None declines. A plain yes is empty.
    answers: Answers | None
    # Who decided. If nobody did, `excuse` says why.
    actor: str = "codex-doctor"
    excuse: str | None = None


@dataclass
class Ticket:
    prompt: Prompt
    chat_key: str
    run_id: str | None
    thread_id: str
    # Codex's id for the command or the change, by which the transcript shows what it was.
    item_id: str | None
    id: str = field(default_factory=lambda: f"plugin:{uuid.uuid4()}")
    created_at: int = field(default_factory=now)
    verdict: asyncio.Future[Verdict] = field(default_factory=asyncio.Future)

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


class Desk:
    def __init__(self, context: Context, staffed: Callable[[], bool]) -> None:
        self._context = context
        self._staffed = staffed
        self._left_at = -math.inf
        self._tickets: dict[str, Ticket] = {}

    def note_departure(self) -> None:
        """Someone who could answer has disconnected, and may be back."""
        self._left_at = time.monotonic()

    def pending(self, *, questions: bool) -> list[Json]:
        return [ticket.to_json() for ticket in self._waiting(questions=questions).values()]

    async def ask(self, ticket: Ticket) -> Verdict:
        requested, resolved = QUESTION_EVENTS if ticket.prompt.questions else APPROVAL_EVENTS
        self._tickets[ticket.id] = ticket
        self._context.emit(requested, ticket.to_json())
        expires_at = time.monotonic() + ANSWER_SECONDS
        try:
            while not ticket.verdict.done():
                if excuse := self._excuse(expires_at):
                    self._settle(ticket, Verdict(None, excuse=excuse))
                await asyncio.wait([ticket.verdict], timeout=POLL_SECONDS)
            return ticket.verdict.result()
        finally:
            del self._tickets[ticket.id]
            self._context.emit(resolved, _resolution(ticket))

    def resolve(self, id: str, verdict: Verdict, *, questions: bool) -> None:
        ticket = self._waiting(questions=questions).get(id)
        if ticket is None:
            raise CatalogError("NOT_PENDING", "That request is no longer waiting for an answer.")
        asked = {question["questionId"] for question in ticket.prompt.questions}
        if not asked.issuperset(verdict.answers or ()):
            raise CatalogError("BAD_ANSWER", "An answer belongs to none of the questions.")
        self._settle(ticket, verdict)

    def _waiting(self, *, questions: bool) -> dict[str, Ticket]:
        return {
            id: ticket
            for id, ticket in self._tickets.items()
            if bool(ticket.prompt.questions) == questions and not ticket.verdict.done()
        }

    def _excuse(self, expires_at: float) -> str | None:
        moment = time.monotonic()
        if not self._staffed() and moment - self._left_at > RECONNECT_SECONDS:
            return "nobody was there to answer"
        return "nobody answered in time" if moment > expires_at else None

    def _settle(self, ticket: Ticket, verdict: Verdict) -> None:
        """The record comes first, so that nothing is approved without one."""
        accepted = "answer" if ticket.prompt.questions else "approve"
        action = "decline" if verdict.answers is None else accepted
        subject = " ".join(filter(None, (ticket.prompt.kind, ticket.item_id)))
        audit = self._context.store.audit
        audit.record(verdict.actor, action, ticket.chat_key, ticket.thread_id, subject)
        ticket.verdict.set_result(verdict)


def _resolution(ticket: Ticket) -> Json:
    verdict = ticket.verdict.result() if ticket.verdict.done() else Verdict(None)
    if ticket.prompt.questions:
        declined = "expired" if verdict.excuse else "cancelled"
        return {"id": ticket.id, "status": declined if verdict.answers is None else "answered"}
    decided = {"decision": DENY if verdict.answers is None else ALLOW, "resolvedBy": verdict.actor}
    return {"id": ticket.id, **decided, "ts": now(), "request": ticket.to_json()["request"]}
