"""Tells a gateway of each change of status in an attached daemon. This needs no control."""

from contextlib import suppress

from doctor.runtime.catalog.attachment import Change
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.live.hosts import status_events
from doctor.runtime.node.events import EventSender


class StatusReports:
    def __init__(self, host: LocalHost, events: EventSender) -> None:
        self._host = host
        self._events = events
        self._listeners = host.daemon.listeners if host.daemon else []

    def start(self) -> None:
        """Called with each list, so nothing is sent to a gateway that may not list."""
        if self._report not in self._listeners:
            self._listeners.append(self._report)

    def close(self) -> None:
        with suppress(ValueError):
            self._listeners.remove(self._report)

    def _report(self, change: Change) -> None:
        for name, payload in status_events(self._host, change):
            self._events.send(name, payload)
