"""An approval or a question as the inbox shows it, and which answers it takes. No I/O."""

import hashlib
import json
from typing import NamedTuple

from doctor.runtime.app_server.events import ServerRequest
from doctor.runtime.app_server.prompts import Answers, Prompt
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.errors import CatalogError

_IN_CODEX = "Answer it in the Codex that asks."


class Entry(NamedTuple):
    id: str
    thread_id: str
    created_at: int
    # None if it cannot be shown in full, and so cannot be allowed.
    prompt: Prompt | None
    can_decline: bool = True
    # The command or the change that it is about.
    item_id: str | None = None

    @property
    def kind(self) -> str:
        return self.prompt.kind if self.prompt else "unknown"

    def to_json(self, host_id: str, session: str, cwd: str | None) -> Json:
        about = f"It cannot be shown in full, so it cannot be allowed from here. {_IN_CODEX}"
        prompt = self.prompt or Prompt(self.kind, "A request", about)
        fields = {
            "requestId": self.id,
            "hostId": host_id,
            "threadId": self.thread_id,
            "kind": prompt.kind,
            "session": session,
            "createdAtMs": self.created_at,
            "title": prompt.title,
            "description": prompt.description,
            "canAllow": self.prompt is not None,
            "canDecline": self.can_decline,
            "cwd": cwd,
            "questions": list(prompt.questions) or None,
        }
        return present(fields) | (prompt.fields or {})

    def check(self, answers: Answers | None) -> None:
        """Refuse answers that the request does not take. None declines, and empty allows."""
        if answers is None and self.can_decline:
            return
        if answers is None or self.prompt is None:
            raise CatalogError("NOT_SHOWN", "That request cannot be shown in full.", _IN_CODEX)
        asked = {question["questionId"]: question for question in self.prompt.questions}
        if asked and (not answers or self.prompt.is_left_blank(answers)):
            raise bad_answer("That request is a question, so it needs an answer.")
        for id, said in answers.items():
            if id not in asked:
                raise bad_answer("An answer belongs to none of the request's questions.")
            labels = [option.get("label") for option in asked[id]["options"]]
            if not asked[id]["isOther"] and any(each not in labels for each in said):
                raise bad_answer("An answer is not one of its question's options.")


def id_of(request: ServerRequest) -> str:
    """The same in every process, and never that of a later request.

    Codex's own numbers start again with each daemon, so all that it asks goes into the digest.
    """
    asked = json.dumps([request.id, request.method, request.params], sort_keys=True)
    return hashlib.sha256(asked.encode()).hexdigest()[:12]


def outcome_of(answers: Answers | None) -> str:
    return "declined" if answers is None else "answered" if answers else "allowed"


def not_pending() -> CatalogError:
    message = "No request with that id is waiting. It may have been answered, or its turn ended."
    return CatalogError("NOT_PENDING", message, "Nothing was sent. Run codex-doctor inbox.")


def bad_answer(message: str) -> CatalogError:
    return CatalogError("BAD_ANSWER", message)
