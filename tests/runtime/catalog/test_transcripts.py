import json

import pytest

from doctor.runtime.app_server.records import Item, Turn
from doctor.runtime.catalog import cursors
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID, MAX_PAGE_BYTES, HostInfo, Turns
from doctor.runtime.catalog.items import MAX_TEXT_BYTES, transcript_item
from doctor.runtime.catalog.large_turns import LEFT_OUT
from doctor.runtime.catalog.transcripts import Transcripts
from tests.support.codex import make_settings, run_turn, start_thread, stdio


async def read_all(read, limit):
    items, cursor = [], None
    while True:
        page = await read(limit, cursor)
        assert 0 < len(page["items"]) <= limit
        items += page["items"]
        if not (cursor := page.get("nextCursor")):
            return items


class OneTurn:
    info = HostInfo("host", "Host", "node", False, 1)

    def __init__(self, texts):
        items = [{"id": str(n), "type": "agentMessage", "text": t} for n, t in enumerate(texts)]
        self.window = Turns([{"id": "turn", "items": items}], None, "back")
        self.reads = 0

    async def turns(self, thread_id, limit, cursor):
        self.reads += 1
        return self.window


async def test_pages_of_any_size_give_every_item_once_newest_first(fill_home, open_catalog):
    thread = fill_home(1, long_turns=45)[0]
    catalogs = [open_catalog()]
    await catalogs[0].read(LOCAL_HOST_ID, thread.id, 1, None)
    catalogs.append(open_catalog())

    def in_one_process(limit, cursor):
        return catalogs[0].read(LOCAL_HOST_ID, thread.id, limit, cursor)

    def in_another_each_time(limit, cursor):
        catalogs.reverse()
        return in_one_process(limit, cursor)

    items = await read_all(in_one_process, 50)

    asked = [item["text"].splitlines()[0] for item in items if item["type"] == "userMessage"]
    assert asked == [*(f"Follow-up question {n}" for n in range(44, 0, -1)), thread.preview]
    assert await read_all(in_another_each_time, 7) == items


@pytest.mark.echo
async def test_a_cursor_stays_right_while_the_thread_grows(codex, codex_home, open_catalog):
    thread_id = await start_thread(codex)
    await run_turn(codex, thread_id, "one")
    settings = make_settings(stdio(codex_home))
    first = await open_catalog(settings).read(LOCAL_HOST_ID, thread_id, 1, None)

    await run_turn(codex, thread_id, "two")
    second = await open_catalog(settings).read(LOCAL_HOST_ID, thread_id, 5, first["nextCursor"])

    assert [item["text"] for item in first["items"] + second["items"]] == ["echo: one", "one"]


async def test_what_the_catalog_does_not_list_cannot_be_read(fill_home, open_catalog):
    threads = fill_home(30, long_turns=2)
    catalog = open_catalog()
    native_junk = cursors.pack("turns", "junk", 20, None, 0)

    for thread_id, cursor, reason in [
        (next(t.id for t in threads if t.archived and t.source != "exec"), None, "NOT_FOUND"),
        (next(t.id for t in threads if t.source == "exec" and not t.archived), None, "NOT_FOUND"),
        ("019a0000-0000-7000-8000-000000000000", None, "NOT_FOUND"),
        ("../../config.toml", None, "INVALID_THREAD_ID"),
        (threads[0].id, "junk", "INVALID_CURSOR"),
        (threads[0].id, native_junk, "INVALID_CURSOR"),
        (threads[0].id, cursors.pack("turns", None, 5000, "turn", 1), "INVALID_CURSOR"),
    ]:
        with pytest.raises(CatalogError) as refusal:
            await catalog.read(LOCAL_HOST_ID, thread_id, 5, cursor)
        assert refusal.value.reason == reason


async def test_a_turn_over_20_mib_that_codex_cannot_page_gives_way_to_a_notice(
    home, fill_home, open_catalog
):
    thread = fill_home(1, long_turns=2)[0]
    rollout = home / thread.path
    huge = '"message":"' + "x" * MAX_PAGE_BYTES + "Answer 0."
    rollout.write_text(rollout.read_text().replace('"message":"Answer 0.', huge, 1))
    catalog = open_catalog()

    newest = await catalog.read(LOCAL_HOST_ID, thread.id, 3, None)
    older = await catalog.read(LOCAL_HOST_ID, thread.id, 1, newest["nextCursor"])

    assert newest["items"][0]["text"].startswith("Answer 1.")
    assert [item["raw"] for item in older["items"]] == [LEFT_OUT]


async def test_a_page_ends_before_it_outgrows_the_link():
    page = await Transcripts().read(OneTurn(["é" * 1_000_000] * 4), "t", 50, None)

    assert page.next_cursor
    assert MAX_PAGE_BYTES / 2 < len(json.dumps(page.items)) <= MAX_PAGE_BYTES


async def test_a_turn_of_many_pages_is_fetched_once():
    host, transcripts = OneTurn(["text"] * 500), Transcripts()

    async def read(limit, cursor):
        page = await transcripts.read(host, "t", limit, cursor)
        return {"items": page.items, "nextCursor": page.next_cursor}

    assert [item["id"] for item in await read_all(read, 50)] == [*map(str, range(499, -1, -1))]
    assert host.reads == 1


@pytest.mark.parametrize(
    ("raw", "type", "text"),
    [
        ({"type": "commandExecution", "command": "ls"}, "toolCall", "ls"),
        ({"type": "commandExecution", "command": "ls", "aggregatedOutput": "a"}, "toolResult", "a"),
        ({"type": "fileChange", "changes": [{"path": "a", "diff": "+x"}]}, "toolResult", "+x"),
        ({"type": "reasoning", "summary": ["Hm."]}, "reasoning", "Hm."),
        (
            {"type": "userMessage", "content": [{"type": "image", "url": "data:"}, 3]},
            "userMessage",
            "[Image attachment]",
        ),
        ({"type": "somethingNew", "text": ["?"]}, "other", None),
    ],
)
def test_items_take_the_protocols_types_and_their_turns_time(raw, type, text):
    item = transcript_item(Item.of(raw), Turn.of({"id": "turn", "startedAt": 86400}))

    assert (item["type"], item.get("text")) == (type, text)
    assert item["timestamp"] == "1970-01-02T00:00:00Z"


def test_long_text_is_cut_between_characters_and_says_so():
    item = transcript_item(
        Item.of({"type": "agentMessage", "text": "日" * MAX_TEXT_BYTES}), Turn.of({"id": "turn"})
    )

    assert (item["text"], item["truncated"]) == ("日" * (MAX_TEXT_BYTES // 3), True)
