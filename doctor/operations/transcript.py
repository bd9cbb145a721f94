"""Reads the transcript of a session or a chat."""

from collections.abc import Callable

from doctor.runtime.client.catalog import chat_pages, transcript_pages, with_whole_id
from doctor.runtime.client.link import Link
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.frames import Json

TOO_LARGE = "Older items are missing: the turn before these is larger than 20 MiB."


def is_chat_key(name: str) -> bool:
    return name == "main" or name.startswith("agent:")


async def read_transcript(
    link: Link,
    where: Json,
    limit: int | None,
    cursor: str | None,
    on_progress: Callable[[str], None],
) -> Json:
    """The latest `limit` items before the cursor, or all of them, oldest first."""
    if is_chat_key(where["threadId"]):
        pages = chat_pages(link, where["threadId"], limit, cursor)
    else:
        pages = transcript_pages(link, await with_whole_id(link, where), limit, cursor)
    items: list[Json] = []
    try:
        async for page in pages:
            items += page["items"]
            on_progress(f"Read {len(items):,} items")
    except GatewayError as error:
        # An older node or gateway cannot get past such a turn, so what came after it is shown.
        if not items or error.details.get("reason") != "PAGE_TOO_LARGE":
            raise
        page |= {"error": {"code": "PAGE_TOO_LARGE", "message": TOO_LARGE}}
    return page | {"items": items[::-1]}
