"""Browser passes: credentials that replace the gateway's token, expire and can be revoked.

Links end up in logs and in browsers' histories, so they carry a pass and never the token. A pass is
random, and good only while the file lists it, so a lost or damaged file lets nobody in. The file
holds digests keyed with the token: it gives no pass away, and under a new token it matches none.
Commands change it while a gateway runs, so it is read again whenever it has changed.
"""

import asyncio
import hmac
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from doctor.encoding import encode
from doctor.findings import DoctorError
from doctor.runtime.state_files import damaged, locked, read_state, stamp, write_state

VERSION = 1
LINK_SECONDS = 15 * 60
BROWSER_SECONDS = 24 * 60 * 60
MAX_PASSES = 1000
POLL_SECONDS = 1

_FILE = "gateway-passes.json"
_PREFIX = "v2."


class _Entry(NamedTuple):
    expires: int
    once: bool


class Passes:
    def __init__(self, folder: Path, token: str, clock: Callable[[], float] = time.time) -> None:
        self._path = folder / _FILE
        self._key = encode(token, exact=True)
        self._clock = clock
        self._seen: tuple[int, ...] | None = None
        self._entries: dict[str, _Entry] = {}
        # What to call when a pass has ended, and that pass.
        self._watchers: dict[Callable[[], None], str] = {}

    def link(self, gateway_url: str) -> str:
        """An address that signs in once. The pass is in the fragment, which no server is sent."""
        with self._changing() as entries:
            secret = self._add(entries, _new_secret(), once=True)
        return f"http{gateway_url.removeprefix('ws')}/#pass={secret}"

    def issue(self) -> str:
        """A new pass for a browser."""
        with self._changing() as entries:
            return self._add(entries, _new_secret())

    def redeem(self, presented: str) -> str | None:
        """The browser's pass that this is, or that this link is now spent on. None if neither."""
        if not presented.startswith(_PREFIX) or (entry := self._find(presented)) is None:
            return None
        return self._exchange(presented, _new_secret()) if entry.once else presented

    def renew(self, secret: str) -> str | None:
        """The same pass with its full time again, or None if it has ended."""
        return self._exchange(secret, secret)

    def end(self, secret: str) -> None:
        with self._changing() as entries:
            entries.pop(self._digest(secret), None)
        self._tell_watchers()

    def is_live(self, secret: str) -> bool:
        try:
            return self._find(secret) is not None
        except DoctorError:
            return False

    @contextmanager
    def watching(self, secret: str, on_end: Callable[[], None]) -> Iterator[None]:
        self._watchers[on_end] = secret
        try:
            yield
        finally:
            self._watchers.pop(on_end, None)

    async def follow(self) -> None:
        """Tell the watchers of passes that expire, or that another process ends."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._tell_watchers()

    def _tell_watchers(self) -> None:
        for on_end, secret in tuple(self._watchers.items()):
            if not self.is_live(secret):
                del self._watchers[on_end]
                on_end()

    def _exchange(self, old: str, new: str) -> str | None:
        with self._changing() as entries:
            return self._add(entries, new) if entries.pop(self._digest(old), None) else None

    def _add(self, entries: dict[str, _Entry], secret: str, *, once: bool = False) -> str:
        expires = int(self._clock()) + (LINK_SECONDS if once else BROWSER_SECONDS)
        entries[self._digest(secret)] = _Entry(expires, once)
        return secret

    def _find(self, secret: str) -> _Entry | None:
        if (present := stamp(self._path)) != self._seen:
            self._entries, self._seen = _read(self._path), present
        entry = self._entries.get(self._digest(secret))
        return entry if entry and entry.expires > self._clock() else None

    def _digest(self, secret: str) -> str:
        return hmac.digest(self._key, encode(secret, exact=True), "sha256").hex()

    @contextmanager
    def _changing(self) -> Iterator[dict[str, _Entry]]:
        with locked(self._path, VERSION, {"passes": []}):
            now = self._clock()
            entries = {key: each for key, each in _read(self._path).items() if each.expires > now}
            yield entries
            records = [{"digest": key, **each._asdict()} for key, each in entries.items()]
            write_state(self._path, VERSION, {"passes": records[-MAX_PASSES:]})
            self._seen = None


def end_all_passes(folder: Path) -> None:
    """Whatever token they were made under, and whatever state the file is in."""
    with locked(folder / _FILE, VERSION, {"passes": []}):
        write_state(folder / _FILE, VERSION, {"passes": []})


def _new_secret() -> str:
    return _PREFIX + secrets.token_urlsafe(32)


def _read(path: Path) -> dict[str, _Entry]:
    records = (read_state(path, VERSION) or {"passes": []}).get("passes")
    if not isinstance(records, list):
        raise damaged(path)
    entries = {}
    for record in records:
        match record:
            case {"digest": str(digest), "expires": int(expires), "once": bool(once)}:
                entries[digest] = _Entry(expires, once)
            case _:
                raise damaged(path)
    return entries
