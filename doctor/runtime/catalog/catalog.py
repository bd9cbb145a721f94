"""The sessions of every host, in the gateway protocol's shapes."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping, Sequence

from doctor.config.settings import Settings
from doctor.runtime.catalog.archiving import CONFIRMATION
from doctor.runtime.catalog.eligibility import refusal_to
from doctor.runtime.catalog.errors import READ_ONLY_HINT, CatalogError
from doctor.runtime.catalog.hosts import Host, HostInfo, Page, Query
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.catalog.rows import Json, Row
from doctor.runtime.catalog.transcripts import Transcripts

log = logging.getLogger(__name__)


class Catalog:
    """Serves the sessions of `hosts`, which is called for each request, so hosts may change."""

    def __init__(self, settings: Callable[[], Settings], hosts: Callable[[], Sequence[Host]]):
        self._settings = settings
        self._hosts = hosts
        self._transcripts = Transcripts()

    @property
    def enabled(self) -> bool:
        return self._settings().catalog

    def host(self, host_id: str) -> Host:
        for host in self.present_hosts():
            if host.info.id == host_id:
                return host
        raise CatalogError("UNKNOWN_HOST", "There is no such host.")

    async def sessions(
        self,
        query: Query,
        host_ids: Collection[str] | None,
        cursors: Mapping[str, str],
        on_host: Callable[[Json], None],
    ) -> list[Json]:
        """Ask the hosts all at once. `on_host` gets each as it finishes; the result has all."""

        async def ask(host: Host) -> Json:
            listing = await self._listing(host, query._replace(cursor=cursors.get(host.info.id)))
            on_host(listing)
            return listing

        hosts = [h for h in self.present_hosts() if host_ids is None or h.info.id in host_ids]
        return await asyncio.gather(*map(ask, hosts))

    async def read(self, host_id: str, thread_id: str, limit: int, cursor: str | None) -> Json:
        host = self.host(host_id)
        page = await self._transcripts.read(host, thread_id, limit, cursor)
        where = {"hostId": host_id, "label": host.info.label, "threadId": thread_id}
        return where | {"items": page.items} | _cursor(page.next_cursor)

    async def archive(
        self,
        host_id: str,
        thread_id: str,
        *,
        confirmed: bool,
        last_check: Callable[[], None] = lambda: None,
    ) -> None:
        host = self.host(host_id)
        if not isinstance(host, LocalHost):
            raise CatalogError(
                "READ_ONLY_HOST",
                "Sessions on that host cannot be archived from here.",
                READ_ONLY_HINT,
            )
        if not confirmed:
            raise CatalogError("CONFIRMATION_REQUIRED", CONFIRMATION)
        await host.archive(thread_id, last_check)

    def local_host(self, host_id: str) -> LocalHost:
        if isinstance(host := self.host(host_id), LocalHost):
            return host
        message = "Sessions on that host can only be listed and read from here."
        raise CatalogError("READ_ONLY_HOST", message, READ_ONLY_HINT)

    def present_hosts(self) -> Sequence[Host]:
        if not self.enabled:
            raise CatalogError(
                "CATALOG_DISABLED",
                "The session catalog is switched off.",
                "Run codex-doctor explain to see which setting does that.",
            )
        return self._hosts()

    async def _listing(self, host: Host, query: Query) -> Json:
        info = host.info
        where: Json = {"hostId": info.id, "label": info.label, "kind": info.kind}
        where |= {"nodeId": info.node_id} if info.node_id else {}
        where |= {"control": True} if info.node_id and info.can_continue else {}
        try:
            page = await host_page(host, query._replace(for_client=True))
        except CatalogError as error:
            hint = {"hint": error.hint} if error.hint else {}
            failure = {"code": error.reason, "message": error.message, **hint}
            reason = error.reason
            connected = reason != "NODE_OFFLINE" if info.node_id else reason == "INVALID_CURSOR"
            return where | {"connected": connected, "sessions": [], "error": failure}
        sessions = page.encoded or describe_page(info, page, query)
        if daemon := host.describe_daemon() if isinstance(host, LocalHost) else page.daemon:
            where = where | {"daemon": daemon}
        return where | {"connected": True, "sessions": sessions} | _cursor(page.next_cursor)


def describe_page(host: HostInfo, page: Page, query: Query) -> list[Json]:
    return [describe_session(host, row) for row in page.rows if query.admits(row)]


def describe_session(host: HostInfo, row: Row) -> Json:
    session = row.to_json()
    session["canContinue"] = host.can_continue and not refusal_to("continue", row)
    session["canArchive"] = host.can_archive and not refusal_to("archive", row)
    return session | {"sessionKey": row.chat_key} if row.chat_key else session


async def host_page(host: Host, query: Query) -> Page:
    """Whatever goes wrong with a host is that host's failure alone."""
    try:
        async with asyncio.timeout(host.info.deadline):
            return await host.sessions(query)
    except CatalogError:
        raise
    except TimeoutError:
        raise CatalogError("HOST_TIMEOUT", "The host did not answer in time.") from None
    except Exception as error:
        log.exception("Listing %s failed", host.info.id)
        raise CatalogError("HOST_FAILED", "The host's sessions could not be listed.") from error


def _cursor(cursor: str | None) -> Json:
    return {"nextCursor": cursor} if cursor else {}
