import pytest

from doctor.runtime.app_server.prompts import (
    COMMAND,
    ELICITATION,
    FILE_CHANGE,
    PERMISSIONS,
    prompt_of,
    response_to,
)
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.binding import advance
from doctor.runtime.chats.retention import Limits, expired
from doctor.runtime.store.records import Binding, Chat

DAY = 86_400_000
STEPS = ("commit", "run", "vanish", "attach", "detach")


def test_a_locked_binding_has_one_path():
    def next_state(state, step):
        try:
            binding = advance(Binding(state, True, "home"), step, "home", "thread")
        except CatalogError:
            return None
        assert (binding.locked, binding.home) == (True, "home")
        return binding.state

    states = ("pending", "committed", "active")
    moves = {(a, step, b) for a in states for step in STEPS if (b := next_state(a, step))}

    assert moves == {
        ("pending", "commit", "committed"),
        ("committed", "vanish", "pending"),
        ("committed", "run", "active"),
        ("active", "run", "active"),
    }
    with pytest.raises(CatalogError):
        advance(Binding("pending", True, "home"), "commit", "another home", "thread")


@pytest.mark.parametrize(
    "limits", [Limits(idle_days=2), Limits(chats=1), Limits(bytes=15)], ids=("age", "count", "size")
)
def test_retention_spares_locked_chats(limits):
    def chat(key, days_idle):
        return Chat(key, "", updated_at=-days_idle * DAY, binding=Binding(locked="locked" in key))

    chats = [chat("locked", 0), chat("recent", 1), chat("old", 3), chat("locked and old", 900)]
    sizes = {each.key: 10**10 if each.binding.locked else 10 for each in chats}

    assert [each.key for each in expired(chats, sizes, limits, 0)] == ["old"]


def test_wider_access_is_shown_and_lasts_one_turn():
    wanted = {"permissions": {"network": {"enabled": True}}}
    command = {"command": "make", "additionalPermissions": wanted["permissions"]}

    assert "network" in prompt_of(COMMAND, command).fields["detail"]
    assert "network" in prompt_of(PERMISSIONS, wanted).description
    assert response_to(PERMISSIONS, wanted, {}) == {**wanted, "scope": "turn"}
    assert response_to(PERMISSIONS, wanted, None) == {"permissions": {}, "scope": "turn"}


def test_what_cannot_be_shown_cannot_be_approved():
    assert prompt_of(COMMAND, {}) is prompt_of(FILE_CHANGE, {}) is prompt_of("new", {}) is None
    assert prompt_of(ELICITATION, {"mode": "openai/userVerification"}) is None
    assert response_to("new", {}, {}) is None


@pytest.mark.parametrize(
    ("answers", "content"),
    [
        ({"copies": ["2"], "colour": ["true"]}, {"copies": 2, "colour": True}),
        ({"copies": ["0"]}, None),
        ({"copies": ["two"]}, None),
        ({"colour": ["true"]}, None),
        (None, None),
    ],
)
def test_a_form_is_accepted_only_with_answers_that_fit(answers, content):
    fields = {"copies": {"type": "integer", "minimum": 1}, "colour": {"type": "boolean"}}
    form = {"mode": "form", "requestedSchema": {"properties": fields, "required": ["copies"]}}

    assert [each["questionId"] for each in prompt_of(ELICITATION, form).questions] == [*fields]
    action = "accept" if content else "decline"
    assert response_to(ELICITATION, form, answers) == {"action": action, "content": content}
