"""Our commands against OpenClaw's Gateway, and its commands against ours."""

import json

import pytest

from tests.support.gateway import listed
from tests.support.make_codex_home import make_codex_home

# Whichever test comes first also waits for OpenClaw to install its plugin and start.
pytestmark = [pytest.mark.interop, pytest.mark.timeout(1800)]


def local_rows(listing):
    [host] = [host for host in listing["hosts"] if host["hostId"] == "gateway:local"]
    return {row["threadId"]: row for row in host["sessions"]}


def test_our_sessions_and_transcript_against_its_gateway(peer, account):
    long = peer.threads[0]

    rows = local_rows(account.json("sessions", *peer.link))
    table = account.run("sessions", "--search", "very long", *peer.link).stdout
    items = account.json("transcript", long.id, "--all", *peer.link)["items"]

    # The other tests archive the last.
    assert [*rows][:10] == listed(peer.threads)[:10]
    assert (long.id in table, "activity unknown" in table, [*rows][1] in table) == (
        True,
        True,
        False,
    )
    answers = [item["text"].split(".")[0] for item in items if item["type"] == "agentMessage"]
    assert answers == [f"Answer {number}" for number in range(long.turns)]


def test_our_continue_against_its_gateway(peer, account):
    thread = listed(peer.threads)[-2]

    key = account.json("continue", thread, *peer.link)["sessionKey"]

    assert account.json("continue", thread, *peer.link)["sessionKey"] == key
    assert local_rows(account.json("sessions", *peer.link))[thread]["sessionKey"] == key


def test_our_archive_against_its_gateway(peer, peer_installation, account):
    thread, (_, codex_home) = listed(peer.threads)[-1], peer_installation

    assert account.json("archive", thread, "--confirm-no-other-runner", *peer.link)

    assert list((codex_home / "archived_sessions").glob(f"*{thread}*"))
    assert thread not in local_rows(account.json("sessions", *peer.link))
    assert account.run("archive", thread, "--confirm-no-other-runner", *peer.link).exit_code == 1


def test_its_sessions_continue_and_archive_against_our_gateway(
    peer_installation, account, provider
):
    openclaw, _ = peer_installation
    openclaw.install_plugin()
    threads = make_codex_home(account.codex_home, 9, 3, long_turns=0, base_url=provider.base_url)
    continued, archived, *_ = listed(threads)
    account.configure(supervision={"enabled": True})

    with account.serve() as gateway:

        def theirs(*arguments):
            link = ("--url", gateway.url, "--token", gateway.token)
            result = openclaw.run("codex", *arguments, "--json", *link)
            assert result.returncode == 0, result.stdout + result.stderr
            return json.loads(result.stdout)

        assert [*local_rows(theirs("sessions"))] == listed(threads)
        key = theirs("continue", continued)["sessionKey"]
        theirs("archive", archived, "--confirm-no-other-runner")
        rows = local_rows(account.json("sessions"))

    assert rows[continued]["sessionKey"] == key
    assert archived not in rows
    assert list((account.codex_home / "archived_sessions").glob(f"*{archived}*"))
