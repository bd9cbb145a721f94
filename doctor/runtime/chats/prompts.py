"""Codex's requests as the operator sees them, and the operator's word as Codex takes it. No I/O."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doctor.runtime.app_server.wire import Json
from doctor.runtime.chats import forms
from doctor.runtime.chats.views import present

COMMAND = "item/commandExecution/requestApproval"
FILE_CHANGE = "item/fileChange/requestApproval"
PERMISSIONS = "item/permissions/requestApproval"
INPUT = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"

Answers = Mapping[str, Sequence[str]]


class Prompt(NamedTuple):
    """An approval has `fields`, and a request for input has `questions`."""

    kind: str
    title: str
    description: str
    fields: Json | None = None
    questions: Sequence[Json] = ()


def prompt_of(method: str, params: Json, changes: Sequence[Json] = ()) -> Prompt | None:
    """None for a request that we could not show in full, and so cannot have approved."""
    about = {"cwd": params.get("cwd"), "reason": params.get("reason")}
    if method == COMMAND:
        extra = _access(params, "networkApprovalContext", "additionalPermissions")
        fields = present({**about, "command": params.get("command"), "detail": extra})
        description = params.get("command") or extra
        return Prompt("command", "Run a command", description, fields) if description else None
    if method == FILE_CHANGE and changes:
        shown = [_change(change) for change in changes]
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
    """`answers` is None to decline, and empty for a plain yes. None for an unknown method."""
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


def _change(change: Json) -> Json:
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
