"""Whether this machine's own settings let it offer its sessions."""

from collections.abc import Callable
from typing import NamedTuple

from doctor.config.settings import Connection, Rejection, Settings
from doctor.findings import DoctorError


class NotOffered(NamedTuple):
    reason: str


Offer = Connection | NotOffered


def offer_of(settings: Settings) -> Offer:
    """The user's own home over stdio, or nothing. That home never stands in for another."""
    connection = settings.supervision
    if not settings.catalog:
        return NotOffered("The session catalog is switched off in this machine's config.")
    if isinstance(connection, Rejection):
        return NotOffered(f"The Codex connection is not usable: {connection.reason}.")
    if connection.transport != "stdio":
        return NotOffered(f"A node needs appServer.transport stdio, not {connection.transport}.")
    if connection.home_scope != "user":
        return NotOffered("A node needs appServer.homeScope user, not agent.")
    return connection


def present_offer(settings: Callable[[], Settings]) -> Offer:
    try:
        return offer_of(settings())
    except DoctorError as error:
        return NotOffered(f"{error.finding.location}: {error.finding.message}")
