"""Turns Codex's requests into prompts, and the operator's answers into replies. No I/O."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doctor.runtime.app_server import forms
from doctor.runtime.app_server.wire import Json, present

COMMAND = "item/commandExecution/requestApproval"
FILE_CHANGE = "item/fileChange/requestApproval"
PERMISSIONS = "item/permissions/requestApproval"
INPUT = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"

# Escaped as JSON, a prompt of this size still fits in a frame.
MAX_PROMPT_CHARACTERS = 1024 * 1024

Answers = Mapping[str, Sequence[str]]


class Prompt(NamedTuple):
    """An approval has `fields`, and a request for input has `questions`."""

    kind: str
    title: str
    description: str
    fields: Json | None = None
    questions: Sequence[Json] = ()

    def is_left_blank(self, answers: Answers) -> bool:
        """Whether a question would be used up for nothing. A form may have only optional fields."""
        said = (text.strip() for texts in answers.values() for text in texts)
        return self.kind == "input" and not any(said)


def prompt_of(method: str, params: Json, changes: Sequence[Json] = ()) -> Prompt | None:
    """The prompt for a request, or None if it cannot be shown in full and so approved."""
    about = {"cwd": params.get("cwd"), "reason": params.get("reason")}
    if method == COMMAND:
        extra = _access(params, "networkApprovalContext", "additionalPermissions")
        fields = present({**about, "command": params.get("command"), "detail": extra})
        description = params.get("command") or extra
        return Prompt("command", "Run a command", description, fields) if description else None
    if method == FILE_CHANGE and changes:
        shown = [shown_change(change) for change in changes]
        fields = present({**about, "changes": shown, "detail": _access(params, "grantRoot")})
        paths = ", ".join(change["path"] for change in shown)
        return Prompt("fileChange", "Change files", paths, fields)
    if method == PERMISSIONS and (extra := _access(params, "permissions")):
        fields = present({**about, "detail": extra})
        return Prompt("permissions", "Widen access for this turn", extra, fields)
    if method == INPUT and (questions := [_question(q) for q in params.get("questions") or ()]):
        return Prompt("input", "Answer a question", questions[0]["question"], None, questions)
    return _elicitation(params) if method == ELICITATION else None


def response_to(method: str, params: Json, answers: Answers | None) -> Json | None:
    """The reply, or None for an unknown method. `answers` is None to decline, empty to allow."""
    accepted = answers is not None
    if method in (COMMAND, FILE_CHANGE):
        return {"decision": "accept" if accepted else "decline"}
    if method == PERMISSIONS:
        return {"permissions": params["permissions"] if accepted else {}, "scope": "turn"}
    if method == INPUT:
        return {"answers": {id: {"answers": list(said)} for id, said in (answers or {}).items()}}
    if method == ELICITATION:
        content = None if answers is None else forms.content(params, answers)
        return {"action": "decline" if content is None else "accept", "content": content}
    return None


def _elicitation(params: Json) -> Prompt | None:
    title, message = f"A request from {params.get('serverName')}", str(params.get("message"))
    if params.get("mode") not in ("form", "url"):
        return None
    if questions := forms.questions(params):
        return Prompt("elicitation", title, message, None, questions)
    return Prompt(
        "elicitation", title, message, present({"detail": _access(params, "url", "_meta")})
    )


def _access(params: Json, *keys: str) -> str | None:
    asked = {key: params[key] for key in keys if params.get(key)}
    return json.dumps(asked, ensure_ascii=False) if asked else None


def shown_change(change: Json) -> Json:
    kind, diff = change.get("kind") or {}, str(change.get("diff", ""))
    # For a whole file Codex sends its text, not a diff.
    if sign := {"add": "+", "delete": "-"}.get(str(kind.get("type"))):
        diff = "".join(f"{sign}{line}\n" for line in diff.removesuffix("\n").split("\n"))
    fields = {"kind": kind.get("type"), "movePath": kind.get("move_path"), "diff": diff}
    return present({"path": str(change.get("path")), **fields})


def _question(question: Json) -> Json:
    options = question.get("options") or []
    return {
        "questionId": str(question.get("id")),
        "header": str(question.get("header", "")),
        "question": str(question.get("question", "")),
        "options": options,
        "isOther": bool(question.get("isOther")) or not options,
        "isSecret": bool(question.get("isSecret")),
    }
