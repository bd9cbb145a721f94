"""How a request was settled, as an item of the chat's record. No I/O."""

from doctor.runtime.app_server.prompts import Answers, Prompt
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.items import own_item
from doctor.runtime.catalog.rows import clip
from doctor.runtime.chats.approvals import Decision

MAX_SUMMARY = 200


def decision_item(prompt: Prompt | None, decision: Decision, *, in_full: bool) -> Json:
    """Who decided what. `in_full` adds the command or diff, where no other item has it."""
    what = _summary(prompt) if prompt else "A request."
    if prompt is None or decision.reason:
        text = f"Declined, because {decision.reason}. {what}"
        return own_item("decision", text, {"outcome": "declined", "inReply": True})
    if prompt.questions:
        outcome = "skipped" if decision.answers is None else "answered"
        what = "\n".join(_answer(each, decision.answers or {}) for each in prompt.questions)
    else:
        outcome = "denied" if decision.answers is None else "allowed"
    shown = ("detail", "command", "changes") if in_full else ("detail",)
    asked = present({name: (prompt.fields or {}).get(name) for name in shown})
    text = f"{outcome.capitalize()} by {decision.actor}. {what}"
    return own_item("decision", text, {"outcome": outcome, "by": decision.actor, **asked})


def withdrawn_item(prompt: Prompt) -> Json:
    """A request that Codex took back. It does not say why."""
    text = f"Not answered here: the turn ended, or another client answered. {_summary(prompt)}"
    return own_item("decision", text, {"outcome": "withdrawn"})


def _summary(prompt: Prompt) -> str:
    return f"{prompt.title}: {clip(prompt.description, MAX_SUMMARY)}"


def _answer(question: Json, answers: Answers) -> str:
    given = ", ".join(answers.get(question["questionId"], ()))
    if given and question.get("isSecret"):
        given = "(a secret, not stored)"
    return f"{question['question']} {given}".strip()
