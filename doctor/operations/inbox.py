"""Lists the approvals and questions that wait for a person, and answers one."""

from collections.abc import Callable, Sequence

from doctor.findings import Refusal
from doctor.operations.arguments import BAD_ARGUMENTS
from doctor.runtime.client.catalog import records
from doctor.runtime.client.link import Link
from doctor.runtime.wire.frames import Json

SCOPES = ("operator.write", "operator.approvals")
# In place of an answer: read it from standard input.
FROM_INPUT = "-"


async def read_inbox(link: Link, host: str | None) -> Json:
    reply = await link.call("sessions.inbox", {"hostId": host})
    records(reply, "requests", "requestId")
    records(reply, "hosts", "hostId")
    return reply


async def answer_request(
    link: Link, request_id: str, words: Sequence[str], host: str | None, read: Callable[[Json], str]
) -> Json:
    """Answer one request.

    `words` is a decision, or one answer for each question. `read` asks for one that is `-`.
    """
    waiting = (await read_inbox(link, host))["requests"]
    request: Json = next((each for each in waiting if each["requestId"] == request_id), {})
    where = {"requestId": request_id, "hostId": request.get("hostId", host)}
    questions: Sequence[Json] = request.get("questions") or ()
    is_option = len(questions) == 1 and words[0] in _labels(questions[0])
    if len(words) == 1 and not is_option and words[0].lower() in ("allow", "decline"):
        return await link.call("sessions.answer", where | {"decision": words[0].lower()})
    if not request:
        # The gateway words the refusal. No later request can have this id.
        return await link.call("sessions.answer", where | {"answers": {"": list(words)}})
    if not questions:
        raise Refusal(
            BAD_ARGUMENTS.at(None, "That request is an approval.", "Answer allow or decline.")
        )
    if len(questions) == 1:
        words = [" ".join(words)]
    if len(words) != len(questions):
        message = f"That request has {len(questions)} questions."
        raise Refusal(BAD_ARGUMENTS.at(None, message, "Give one quoted answer for each, in order."))
    answers = {
        question["questionId"]: _chosen(question, read(question) if word == FROM_INPUT else word)
        for question, word in zip(questions, words, strict=True)
    }
    return await link.call("sessions.answer", where | {"answers": answers})


def _labels(question: Json) -> list[str]:
    return [str(option.get("label")) for option in question.get("options") or ()]


def _chosen(question: Json, word: str) -> list[str]:
    """An option by its label in any case, or else the text as it was typed."""
    labels = _labels(question)
    same = (label for label in labels if label.casefold() == word.strip().casefold())
    return [word if word in labels else next(same, word)] if word.strip() else []
