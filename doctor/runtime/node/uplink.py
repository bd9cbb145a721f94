"""A node's connection to its gateway: signing in, waiting for approval, and coming back.

Only a refusal that no retry can mend ends it. A wrong token that kept retrying would lock out
everyone who shares this machine's address.
"""

import asyncio
import logging
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path

from doctor import __version__
from doctor.findings import Code, Refusal, Severity
from doctor.report.terminal import printable
from doctor.runtime.catalog.hosts import Host
from doctor.runtime.node.commands import COMMANDS
from doctor.runtime.node.identity import DeviceToken, load_key
from doctor.runtime.node.invocations import MAX_RUNNING, Invocations
from doctor.runtime.wire.client import GatewayClient, connect
from doctor.runtime.wire.devices import device_id, signed
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import PROTOCOL, Event, Json
from doctor.runtime.wire.node_commands import CAPABILITY, INVOKE_EVENT

NODE_REFUSED = Code(
    "node.refused", Severity.ERROR, "The gateway refused this node, and retrying would not help."
)

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0
# Somebody is probably watching while a node awaits approval.
PAIRING_PAUSE = 2.0
# A connection that lasted this long was not one of a run of failures.
STEADY_AFTER = 30.0
# A signature expires when either machine sleeps in mid-handshake. The next one is fresh.
_PASSING = ("AUTH_RATE_LIMITED", "DEVICE_AUTH_SIGNATURE_EXPIRED")

log = logging.getLogger(__name__)


def pause_after(failures: int) -> float:
    """Doubles, and varies by half, so that a restarted gateway's nodes do not return as one."""
    return min(FIRST_PAUSE * 2.0 ** min(failures, 16), LONGEST_PAUSE) * random.uniform(0.5, 1)


class Uplink:
    def __init__(self, url: str, token: str | None, name: str, folder: Path) -> None:
        self._url = url
        self._shared_token = token
        self._name = name
        self._key = load_key(folder)
        self._stored = DeviceToken(folder, url)
        self._own_token = self._stored.read()
        self._said = ""
        self.node_id = device_id(self._key.public_key())

    async def keep(self, host: Callable[[], Host | None]) -> None:
        """Stay connected until cancelled."""
        failures = 0
        while True:
            began, least = time.monotonic(), 0.0
            try:
                await self._attend(host)
                failures = 0 if time.monotonic() - began > STEADY_AFTER else failures
                self._say("The connection to the gateway was lost. Reconnecting.")
            except (Unreachable, TimeoutError) as error:
                self._say(f"{str(error) or 'The gateway did not answer.'} Trying again.")
            except GatewayError as error:
                self._heed(error)
                least = error.retry_after or 0
                if _code(error) == "PAIRING_REQUIRED":
                    failures, least = 0, max(least, PAIRING_PAUSE)
            await asyncio.sleep(least + pause_after(failures))
            failures += 1

    async def _attend(self, host: Callable[[], Host | None]) -> None:
        # A request can arrive with the hello, before there is a client to answer it on.
        requests: asyncio.Queue[Json] = asyncio.Queue(8 * MAX_RUNNING)
        offering = host() is not None

        def on_event(event: Event) -> None:
            if event.name == INVOKE_EVENT and not requests.full():
                requests.put_nowait(event.payload)
            elif event.name == "node.pair.resolved" and event.payload.get("nodeId") == self.node_id:
                self._say(
                    f"The operator's decision on its commands: {event.payload.get('decision')}."
                )

        def greeting(challenge: Json) -> Json:
            return signed(self._connect(offering), self._key, challenge)

        async with connect(self._url, greeting, on_event) as client:
            self._remember_token(client)
            self._say("Connected.")
            invocations = Invocations(client, self.node_id, host)
            answering = asyncio.create_task(_answer_all(requests, invocations))
            try:
                await client.closed()
            finally:
                answering.cancel()
                invocations.cancel()

    def _connect(self, offering: bool) -> Json:
        auth = (
            {"deviceToken": self._own_token} if self._own_token else {"token": self._shared_token}
        )
        return {
            "minProtocol": PROTOCOL,
            "maxProtocol": PROTOCOL,
            "client": {
                "id": "node-host",
                "mode": "node",
                "version": __version__,
                "platform": sys.platform,
                "displayName": self._name,
            },
            "role": "node",
            "scopes": [],
            "caps": [CAPABILITY] if offering else [],
            "commands": [*COMMANDS] if offering else [],
            "auth": auth if any(auth.values()) else {},
        }

    def _remember_token(self, client: GatewayClient) -> None:
        match client.hello:
            case {"auth": {"deviceToken": str(token)}} if token:
                self._own_token = token
                self._stored.write(token)

    def _heed(self, error: GatewayError) -> None:
        """Say what a refusal means, or raise if it is final."""
        code = _code(error)
        if code == "PAIRING_REQUIRED":
            request = error.details.get("requestId")
            self._say(f"Waiting for approval. On the gateway: codex-doctor nodes approve {request}")
        elif error.code == "UNAVAILABLE" or code in _PASSING:
            self._say(f"{error.message.rstrip('.')}. Trying again.")
        elif code.startswith("AUTH_") and self._own_token and self._shared_token:
            self._own_token = None
            self._say("The gateway no longer knows this node. Asking to pair again.")
        else:
            hint = "Give a token with --token or CODEX_DOCTOR_TOKEN: see codex-doctor nodes token."
            message = f"The gateway refused this node ({code}): {error.message}"
            raise Refusal(
                NODE_REFUSED.at(None, message, hint if code.startswith("AUTH_") else None)
            )

    def _say(self, news: str) -> None:
        """A night without a gateway is one line of the log."""
        if news != self._said:
            self._said = news
            log.info("%s", printable(news[:500]))


async def _answer_all(requests: asyncio.Queue[Json], invocations: Invocations) -> None:
    while True:
        await invocations.start(await requests.get())


def _code(error: GatewayError) -> str:
    return str(error.details.get("code", error.code))
