"""The five tools' names and parameters, which agents written for `codex-supervisor` rely on."""

from dataclasses import dataclass
from typing import Any, Literal

from doctor.runtime.app_server.wire import Json
from doctor.runtime.tools.errors import BAD_CALL, ToolRefusal

Policy = Literal["allowRawTranscripts", "allowWriteControls"]

DEFAULT_STORED_SESSIONS = 200
# Codex's own limit on a turn's input.
MAX_TEXT_CHARACTERS = 2**20


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    # A JSON Schema.
    parameters: Json
    policy: Policy | None = None


def _object(*required: str, **properties: Json) -> Json:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": list(required)} if required else schema


def _string(description: str, **rules: Any) -> Json:
    return {"type": "string", "description": description, **rules}


_TARGET = {
    "thread_id": _string("A threadId from codex_sessions_list."),
    "endpoint_id": _string("Where to look. By default, every endpoint is asked."),
}

PROBE = ToolSpec(
    "codex_endpoint_probe",
    "List the configured Codex endpoints and say which of them answer.",
    _object(),
)
LIST = ToolSpec(
    "codex_sessions_list",
    "List the Codex sessions that each endpoint has loaded, and optionally the stored ones. "
    "Status notLoaded means that activity is unknown: another program may be running the session.",
    _object(
        include_stored={"type": "boolean", "description": "Add stored sessions, newest first."},
        max_stored_sessions={
            "type": "integer",
            "minimum": 1,
            "maximum": 1000,
            "description": f"Stored sessions per endpoint. Default {DEFAULT_STORED_SESSIONS}.",
        },
    ),
)
READ = ToolSpec(
    "codex_session_read",
    "Read a Codex session's details, and optionally its transcript, without disturbing it.",
    _object(
        "thread_id",
        **_TARGET,
        include_turns={"type": "boolean", "description": "Add the newest turns, oldest first."},
    ),
    "allowRawTranscripts",
)
SEND = ToolSpec(
    "codex_session_send",
    "Add a message to the turn that a Codex session is running. Never starts a turn.",
    _object(
        "thread_id",
        "text",
        **_TARGET,
        text=_string("The message.", maxLength=MAX_TEXT_CHARACTERS),
        mode=_string(
            "auto and steer both steer. start is refused.", enum=["auto", "start", "steer"]
        ),
    ),
    "allowWriteControls",
)
INTERRUPT = ToolSpec(
    "codex_session_interrupt",
    "Stop the turn that a Codex session is running.",
    _object("thread_id", **_TARGET, turn_id=_string("Interrupt only if this turn is running.")),
    "allowWriteControls",
)
TOOLS = (PROBE, LIST, READ, SEND, INTERRUPT)

# The validator's own messages quote the value, which can be a megabyte of text.
_RULES = {
    "type": "must be of type {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "maxLength": "must be at most {} characters long",
    "enum": "must be one of {}",
}


def find_tool(name: str) -> ToolSpec:
    for spec in TOOLS:
        if spec.name == name:
            return spec
    names = ", ".join(spec.name for spec in TOOLS)
    raise ToolRefusal(BAD_CALL, "There is no such tool.", f"The tools are {names}.")


def read_arguments(spec: ToolSpec, arguments: object) -> Json:
    """Valid arguments. Blank text counts as left out, since models often fill every field."""
    from jsonschema import Draft202012Validator  # Slow to import, and most runs call no tool.

    if not isinstance(arguments, dict):
        raise ToolRefusal(BAD_CALL, "The arguments must be an object.")
    properties = spec.parameters["properties"]
    if arguments.keys() - properties.keys():
        accepted = f"only {', '.join(properties)}" if properties else "no parameters"
        raise ToolRefusal(BAD_CALL, f"{spec.name} takes {accepted}.")
    given = {
        name: value
        for name, value in arguments.items()
        if not (isinstance(value, str) and not value.strip())
    }
    for name in spec.parameters.get("required", ()):
        if name not in given:
            raise ToolRefusal(BAD_CALL, f"{name} is required, and cannot be blank.")
    for error in Draft202012Validator(spec.parameters).iter_errors(given):
        rule = _RULES[str(error.validator)].format(error.validator_value)
        raise ToolRefusal(BAD_CALL, f"{error.path[0]} {rule}.")
    return given
