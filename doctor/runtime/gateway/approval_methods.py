"""The `plugin.approval.*` and `question.*` methods, which answer Codex's requests."""

from doctor.encoding import well_formed
from doctor.runtime.app_server.prompts import Answers
from doctor.runtime.chats.approvals import ALLOW, DENY, Approvals, Decision
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.wire.callers import APPROVALS, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import FLAG, OBJECT, Schema, text, texts

MAX_ANSWER = 64 * 1024


def add_approval_methods(methods: Methods, waiting: Approvals) -> None:
    @methods.add("plugin.approval.list", APPROVALS)
    async def approvals(caller: Caller, params: Json) -> Json:
        return {"approvals": waiting.pending(questions=False)}

    @methods.add("plugin.approval.resolve", APPROVALS, decision=text(), id=text())
    async def decide(caller: Caller, params: Json) -> Json:
        if params["decision"] not in (ALLOW, DENY):
            raise invalid(f"decision must be {ALLOW} or {DENY}.", "INVALID_PARAMS")
        decided = Decision({} if params["decision"] == ALLOW else None, caller.actor)
        waiting.resolve(params["id"], decided, questions=False)
        return {"ok": True}

    @methods.add("question.list", APPROVALS)
    async def questions(caller: Caller, params: Json) -> Json:
        return {"questions": waiting.pending(questions=True)}

    @methods.add("question.resolve", APPROVALS, answers=OBJECT, cancel=FLAG, id=text())
    async def answer(caller: Caller, params: Json) -> Json:
        answers = read_answers(params["answers"])
        if params["cancel"] == bool(answers):
            raise invalid("Give either answers or cancel.", "INVALID_PARAMS")
        waiting.resolve(params["id"], Decision(answers or None, caller.actor), questions=True)
        return {"status": "answered" if answers else "cancelled"}


def read_answers(response: Json) -> Answers:
    """Replaces lone surrogates, since Codex never replies to a message that holds one."""
    given = Schema(answers=OBJECT).read(response)["answers"]
    return {
        id: [well_formed(each) for each in answer or ()]
        for id, answer in Schema(**dict.fromkeys(given, texts(MAX_ANSWER))).read(given).items()
    }
