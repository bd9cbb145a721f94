"""`plugin.approval.*` and `question.*`: the operator's answers to Codex."""

from doctor.runtime.chats.desk import ALLOW, DENY, Desk, Verdict
from doctor.runtime.chats.prompts import Answers
from doctor.runtime.gateway.methods import APPROVALS, Caller, Method, Methods
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.params import Params

MAX_ANSWER = 64 * 1024


def approval_methods(desk: Desk) -> Methods:
    async def approvals(caller: Caller, params: Params) -> Json:
        return {"approvals": desk.pending(questions=False)}

    async def decide(caller: Caller, params: Params) -> Json:
        decision = params.text("decision")
        if decision not in (ALLOW, DENY):
            raise invalid(f"decision must be {ALLOW} or {DENY}.", "INVALID_PARAMS")
        verdict = Verdict({} if decision == ALLOW else None, caller.actor)
        desk.resolve(params.text("id"), verdict, questions=False)
        return {"ok": True}

    async def questions(caller: Caller, params: Params) -> Json:
        return {"questions": desk.pending(questions=True)}

    async def answer(caller: Caller, params: Params) -> Json:
        answers = _answers(params.section("answers").section("answers"))
        if params.flag("cancel") == bool(answers):
            raise invalid("Give either answers or cancel.", "INVALID_PARAMS")
        desk.resolve(params.text("id"), Verdict(answers or None, caller.actor), questions=True)
        return {"status": "answered" if answers else "cancelled"}

    return {
        "plugin.approval.list": Method(approvals, APPROVALS, ()),
        "plugin.approval.resolve": Method(decide, APPROVALS, ("id", "decision")),
        "question.list": Method(questions, APPROVALS, ()),
        "question.resolve": Method(answer, APPROVALS, ("id", "answers", "cancel")),
    }


def _answers(given: Params) -> Answers:
    """Codex never replies to a message that holds half a character."""
    return {
        id: [text.encode(errors="replace").decode() for text in given.texts(id, MAX_ANSWER) or ()]
        for id in given.names
    }
