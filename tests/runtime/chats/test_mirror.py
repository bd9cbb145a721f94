import random

import pytest

from doctor.runtime.app_server.records import Turn
from doctor.runtime.chats.mirror import CUT, MAX_MESSAGE_BYTES, MAX_TOTAL_BYTES, Mirror, cut


def turn(*texts, status="completed", **fields):
    items = [{"type": "agentMessage", "text": text} for text in texts]
    return Turn.of({"id": "turn", "status": status, "items": items, **fields})


def mirrored(*oldest_first):
    mirror = Mirror()
    mirror.take(reversed(oldest_first))
    return [item["text"] for item in mirror.items if item.get("mirrored")]


def test_only_what_was_said_is_copied():
    attachments = [{"type": "image", "url": "data:..."}, {"type": "localImage", "path": "/a.png"}]
    items = [
        {"type": "userMessage", "content": [{"type": "text", "text": "look"}, *attachments]},
        {"type": "reasoning", "summary": ["thoughts"]},
        {"type": "commandExecution", "command": "ls", "aggregatedOutput": "files"},
        {"type": "plan", "text": "steps"},
        {"type": "agentMessage", "text": " "},
        {"type": "agentMessage", "text": "seen"},
    ]

    assert mirrored(turn(items=items)) == [
        "look\n[Image attachment]\n[Image attachment]",
        "steps",
        "seen",
    ]


@pytest.mark.parametrize(
    ("last", "copied"),
    [
        ({"status": "completed"}, True),
        ({"status": "failed"}, True),
        ({"status": "interrupted", "completedAt": 5}, True),
        ({"status": "interrupted", "completedAt": None}, False),
        ({"status": "inProgress"}, False),
    ],
)
def test_it_ends_with_the_last_finished_turn(last, copied):
    crashed = turn("crashed", status="interrupted")

    texts = mirrored(crashed, turn("done"), turn("last", **last))

    assert texts == ["crashed", "done", *(["last"] if copied else [])]


def test_the_newest_200_messages_are_kept():
    turns = [turn(f"{n}a", f"{n}b", f"{n}c") for n in range(100)]

    texts = mirrored(*turns)

    assert (len(texts), texts[0], texts[-1]) == (200, "33b", "99c")


def test_the_tail_has_no_gap_where_the_bytes_run_out():
    texts = mirrored(turn("small", *["語" * 30_000] * 9, "the newest"))

    assert len(texts) == 8 and texts[-1] == "the newest" and "small" not in texts
    assert sum(len(text.encode()) for text in texts) <= MAX_TOTAL_BYTES == 512 * 1024
    assert max(len(text.encode()) for text in texts) <= MAX_MESSAGE_BYTES == 64 * 1024


@pytest.mark.parametrize(
    ("count", "has_older", "is_told"), [(200, False, False), (200, True, True), (201, False, True)]
)
def test_older_turns_are_mentioned_only_if_there_are_any(count, has_older, is_told):
    mirror = Mirror()
    mirror.take((turn("text", id=f"{n}", startedAt=60) for n in range(count)), has_older=has_older)

    told = "Older turns were left out. This branch has the newest 200, from 1970-01-01 00:01 UTC on"
    assert mirror.items[-1]["text"].startswith(told) == is_told


def test_a_cut_never_splits_a_character():
    rng = random.Random(1)
    for _ in range(300):
        text, limit = "".join(rng.choices("aé語😀", k=50)), rng.randrange(len(CUT), 160)
        result = cut(text, limit)
        if len(text.encode()) <= limit:
            assert result == text
        else:
            assert result.endswith(CUT) and text.startswith(result.removesuffix(CUT))
            assert limit - 3 <= len(result.encode()) <= limit
