"""A node's connection to its gateway: signing in, waiting for approval, and coming back.

Only a refusal that no retry can mend ends it. A wrong token that kept retrying would lock out
everyone who shares this machine's address.
"""

import asyncio
import logging
import random
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

from doctor import __version__
from doctor.findings import Code, Refusal, Severity
from doctor.report.terminal import printable
from doctor.runtime.node.commands import Commands, Offering
from doctor.runtime.node.events import EventSender
from doctor.runtime.node.identity import DeviceToken, load_key
from doctor.runtime.node.invocations import MAX_RUNNING, Invocations
from doctor.runtime.wire.client import GatewayClient, connect
from doctor.runtime.wire.devices import device_id, signed
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import PROTOCOL, Event, Json
from doctor.runtime.wire.node_commands import CAPABILITY, EXTENSION, INVOKE_EVENT, REVOKED_EVENT

NODE_REFUSED = Code("node.refused", Severity.ERROR, "The gateway refused this node for good.")

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30.0
# A message may be waiting for a node that offers control, so it notices and returns sooner.
CONTROL_HEARTBEAT = 16.0
CONTROL_DOUBLINGS = 2
# Somebody is probably watching while a node awaits approval.
PAIRING_PAUSE = 2.0
# A connection that lasted this long was not one of a run of failures.
STEADY_AFTER = 30.0
# A signature expires when either machine sleeps in mid-handshake. The next one is fresh.
_PASSING = ("AUTH_RATE_LIMITED", "DEVICE_AUTH_SIGNATURE_EXPIRED")
_ONLY_READS = " This gateway cannot control a node, so it only lists and reads."

log = logging.getLogger(__name__)


def pause_after(failures: int) -> float:
    """The pause before reconnecting. It doubles, with jitter so that nodes do not return as one."""
    return min(FIRST_PAUSE * 2.0 ** min(failures, 16), LONGEST_PAUSE) * random.uniform(0.5, 1)


class Uplink:
    def __init__(self, url: str, token: str | None, name: str, folder: Path) -> None:
        self.url = url
        self._shared_token = token
        self._name = name
        self._key = load_key(folder)
        self._stored = DeviceToken(folder, url)
        self._own_token = self._stored.read()
        self._said = ""
        self.node_id = device_id(self._key.public_key())

    async def keep(self, offering: Offering | None) -> None:
        """Stay connected until cancelled."""
        failures = 0
        while True:
            began, least = time.monotonic(), 0.0
            try:
                await self._run(offering)
                failures = 0 if time.monotonic() - began > STEADY_AFTER else failures
                self._say("The connection to the gateway was lost. Reconnecting.")
            except (Unreachable, TimeoutError) as error:
                self._say(f"{str(error) or 'The gateway did not answer.'} Trying again.")
            except GatewayError as error:
                if _is_unpaired(error) and offering and offering.control:
                    offering.control.cancel_queued()
                self._handle_refusal(error)
                least = error.retry_after or 0
                if _code(error) in ("PAIRING_REQUIRED", "PAIRING_REJECTED"):
                    failures, least = 0, max(least, PAIRING_PAUSE)
            if offering and offering.control:
                failures = min(failures, CONTROL_DOUBLINGS)
            await asyncio.sleep(least + pause_after(failures))
            failures += 1

    async def _run(self, offering: Offering | None) -> None:
        # A request can arrive with the hello, before there is a client to answer it on.
        requests: asyncio.Queue[Json] = asyncio.Queue(8 * MAX_RUNNING)
        extended = False
        heartbeat = CONTROL_HEARTBEAT if offering and offering.control else None

        def on_event(event: Event) -> None:
            if event.name == INVOKE_EVENT and not requests.full():
                requests.put_nowait(event.payload)
            elif event.name == REVOKED_EVENT and offering and offering.control:
                offering.control.release()
                offering.control.cancel_queued()
            elif event.name == "node.pair.resolved" and event.payload.get("nodeId") == self.node_id:
                decision = event.payload.get("decision")
                self._say(f"The operator's decision on its commands: {decision}.")
                if decision == "rejected" and offering and offering.control:
                    offering.control.release()

        def greeting(challenge: Json) -> Json:
            nonlocal extended
            extended = EXTENSION in challenge
            commands = offering.names(extended=extended) if offering else []
            return signed(self._connect(commands, extended), self._key, challenge)

        async with connect(self.url, greeting, on_event, heartbeat=heartbeat) as client:
            self._remember_token(client)
            only_reads = offering and offering.control and not extended
            self._say("Connected." + _ONLY_READS * bool(only_reads))
            await self._answer(client, requests, offering, extended=extended)

    async def _answer(
        self,
        client: GatewayClient,
        requests: asyncio.Queue[Json],
        offering: Offering | None,
        *,
        extended: bool,
    ) -> None:
        """Answer the gateway's invocations until the connection ends."""
        with ExitStack() as stack:
            events = stack.enter_context(closing(EventSender(client, self.node_id)))
            commands: Commands = {}
            if offering:
                commands = stack.enter_context(offering.commands(events if extended else None))
                # A gateway waits only seconds for a list, and Codex's first start takes longer.
                offering.host.warm()
            # Each call asks again, so a withdrawal holds from the moment that the file is saved.
            invocations = Invocations(
                client, self.node_id, lambda: commands if offering and offering.stands() else {}
            )
            stack.callback(invocations.cancel)
            work = _answer_all(requests, invocations), client.closed(), events.failed.wait()
            tasks = [asyncio.create_task(each) for each in work]
            for task in tasks:
                stack.callback(task.cancel)
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)

    def _connect(self, commands: list[str], extended: bool) -> Json:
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
            "caps": [CAPABILITY] * bool(commands) + [EXTENSION] * extended,
            "commands": commands,
            "auth": auth if any(auth.values()) else {},
        }

    def _remember_token(self, client: GatewayClient) -> None:
        match client.hello:
            case {"auth": {"deviceToken": str(token)}} if token:
                self._own_token = token
                self._stored.write(token)

    def _handle_refusal(self, error: GatewayError) -> None:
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


def _is_unpaired(error: GatewayError) -> bool:
    return _code(error).startswith(("AUTH_", "PAIRING_")) and _code(error) not in _PASSING


def _code(error: GatewayError) -> str:
    return str(error.details.get("code", error.code))
