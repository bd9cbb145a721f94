"""Finds Codex's shared daemon. We only ever connect to it: never start, stop or update it."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path

from doctor.config.settings import Connection, Rejection

SOCKET = "app-server-control/app-server-control.sock"
ATTACH_ADVICE = "Codex's daemon is running. Add --attach to sessions or serve to see its activity."


@dataclass(frozen=True)
class Attached(Connection):
    """A connection to the daemon. It equals no chat's, so chats never get its requests."""

    # The home that the server must report. A copied home still links to the original's daemon.
    expected_home: Path | None = None


def attached_to(connection: Connection) -> Attached:
    """The daemon of the connection's home, or the shared server that the settings name."""
    if connection.transport != "stdio":
        return Attached(**vars(connection))
    home, timeout = connection.codex_home, connection.request_timeout
    return Attached("unix", "user", home, request_timeout=timeout, expected_home=home)


def daemon_is_running(connection: Connection | Rejection) -> bool:
    """Whether a daemon of ours listens for the home of a stdio connection. Sends it nothing."""
    if isinstance(connection, Rejection) or connection.transport != "stdio":
        return False
    if connection.codex_home is None or not hasattr(socket, "AF_UNIX"):
        return False
    path = Path(os.path.realpath(connection.codex_home / SOCKET))
    try:
        # The link can outlast a daemon, and leads into a folder that anyone may write.
        if path.stat().st_uid != os.getuid():
            return False
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(0.1)
            probe.connect(str(path))
    except OSError:
        return False
    return True
