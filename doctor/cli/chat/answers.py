"""Puts Codex's approvals and questions to the person at the terminal."""

from doctor.cli.chat.display import Display
from doctor.cli.chat.keyboard import Keyboard
from doctor.runtime.wire.frames import Json


def chat_of(pending: Json) -> object:
    return (pending.get("request") or pending).get("sessionKey")


async def ask(pending: Json, display: Display, keyboard: Keyboard) -> tuple[str, Json]:
    """The method and the parameters that carry the answer."""
    if "questions" not in pending:
        display.approval(pending["request"])
        typed = await keyboard.answer("Allow this once? [y/N] ")
        decision = "allow-once" if (typed or "").strip().lower() in ("y", "yes") else "deny"
        return "plugin.approval.resolve", {"id": pending["id"], "decision": decision}
    answers = {}
    if host := pending.get("hostLabel"):
        display.note(f"\nCodex on {host} asks:")
    for question in pending["questions"]:
        display.question(question)
        if answer := await _answer(question, keyboard):
            answers[question["questionId"]] = [answer]
    outcome = {"answers": {"answers": answers}} if answers else {"cancel": True}
    return "question.resolve", {"id": pending["id"], **outcome}


async def _answer(question: Json, keyboard: Keyboard) -> str | None:
    labels = [option["label"] for option in question.get("options") or ()]
    by_number = {str(number): label for number, label in enumerate(labels, 1)}
    while typed := await keyboard.answer(
        "Your answer, or nothing to skip: ", secret=bool(question.get("isSecret"))
    ):
        answer = typed.strip() if typed.strip() in labels else by_number.get(typed.strip())
        if answer or question.get("isOther"):
            return answer or (typed if typed.strip() else None)
    return None
