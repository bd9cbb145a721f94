"""The hosts on this machine, kept in step with the settings."""

import hashlib
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from doctor.config.settings import Connection, Rejection, Settings
from doctor.runtime.app_server.pool import Pool, home_connection
from doctor.runtime.catalog.claims import Claims
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID
from doctor.runtime.catalog.index import Pace
from doctor.runtime.catalog.local import LocalHost

_LABEL = "Local Codex"


class Home(NamedTuple):
    host_id: str
    label: str
    connection: Connection | Rejection


class LocalHosts:
    """Gives the present hosts when called: `gateway:local` first, none if the catalog is off."""

    def __init__(
        self,
        settings: Callable[[], Settings],
        pool: Pool,
        pace: Pace | None,
        claims: Claims | None = None,
        *,
        attach: bool = False,
    ) -> None:
        self._settings = settings
        self._pool = pool
        self._pace = pace
        self._claims = claims
        self._attach = attach
        self.on_open: Callable[[LocalHost], None] = lambda host: None
        self._seen: Settings | None = None
        self._hosts: dict[Home, LocalHost] = {}

    def __call__(self) -> list[LocalHost]:
        settings = self._settings()
        if settings is not self._seen:
            old = self._hosts
            homes = local_homes(settings) if settings.catalog else ()
            self._hosts = {h: old.pop(h) if h in old else self._open(h) for h in homes}
            self._seen = settings
            for host in old.values():
                host.close()
        return list(self._hosts.values())

    def close(self) -> None:
        for host in self._hosts.values():
            host.close()
        self._hosts, self._seen = {}, None

    def _open(self, home: Home) -> LocalHost:
        host = LocalHost(*home, self._pool, self._pace, self._claims, attach=self._attach)
        self.on_open(host)
        return host


def local_homes(settings: Settings) -> Iterator[Home]:
    main = settings.supervision
    yield Home(LOCAL_HOST_ID, _LABEL, main)
    main_home = main.codex_home if isinstance(main, Connection) else None
    seen = {os.path.realpath(main_home)} if main_home else set()
    for home in settings.catalog_homes:
        if (path := os.path.realpath(home.path)) not in seen:
            seen.add(path)
            # A digest keeps the id stable without showing the path.
            digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
            label = f"{_LABEL} · {home.label or home.path.name}"
            yield Home(f"{LOCAL_HOST_ID}:{digest}", label, home_connection(settings, home))
