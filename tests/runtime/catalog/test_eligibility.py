import pytest

from doctor.runtime.catalog.eligibility import refusal_to
from doctor.runtime.catalog.rows import Row


@pytest.mark.parametrize(
    ("session", "child", "to_continue", "to_archive"),
    [
        (Row("t", "idle"), Row("c", "notLoaded"), None, None),
        (Row("t", "active"), Row("c", "idle"), "ACTIVE", "ACTIVE"),
        (Row("t", "active", chat_key="chat"), Row("c", "idle"), None, "ACTIVE"),
        (Row("t", "error"), Row("c", "idle"), "ERRORED", "ERRORED"),
        (Row("t", "idle"), Row("c", "active"), None, "ACTIVE"),
        (Row("t", "idle"), Row("c", "idle", hold="BOUND"), None, "BOUND"),
        (Row("t", "notLoaded", hold="BRANCH_PENDING"), Row("c", "idle"), None, "BRANCH_PENDING"),
    ],
)
def test_status_and_chats_decide_what_may_be_done(session, child, to_continue, to_archive):
    refusals = [refusal_to(action, session, [child]) for action in ("continue", "archive")]
    assert [each and each.reason for each in refusals] == [to_continue, to_archive]
