"""Lists the sessions of each host."""

import os
from collections.abc import Callable

from doctor.runtime.client.catalog import fill_page, list_hosts
from doctor.runtime.client.link import Link
from doctor.runtime.wire.frames import Json


def filters_of(search: str | None, status: str | None, cwd: str | None) -> Json:
    folder = cwd and os.path.abspath(os.path.expanduser(cwd))  # noqa: PTH100, PTH111
    given = {"search": search, "status": status, "cwd": folder}
    return {key: value for key, value in given.items() if value}


async def list_sessions(
    link: Link,
    limit: int,
    filters: Json,
    host: str | None,
    cursor: str | None,
    on_progress: Callable[[str], None],
) -> list[Json]:
    """The hosts, each with a page of sessions."""
    on_progress("Waiting for hosts. Codex's first start indexes every session")
    hosts = await list_hosts(link, limit, filters, host, cursor)
    on_progress("Looking through older sessions")
    return [await fill_page(link, each, limit, filters) for each in hosts]
