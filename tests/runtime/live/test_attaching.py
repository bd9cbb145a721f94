"""Finding the daemon, and what is said where there is none or it cannot be used."""

import asyncio
import json
import sys

import pytest

from doctor.runtime.app_server.daemon import SOCKET
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.prefixes import complete, is_prefix
from tests.support import faulty_server
from tests.support.gateway import Account, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.nodes import simulated_node

IDS = ["01a2c034-1cea-7791-987f-8604f1e5ca9a", "01a2c034-2fff-7791-987f-8604f1e5ca9a"]


@pytest.mark.parametrize("given", ["01a2c034-1", "01A2C0341", " 01a2c034-1cea- "])
def test_a_prefix_is_taken_as_people_type_it(given):
    assert is_prefix(given)
    assert complete(given, IDS * 2) == IDS[0]


@pytest.mark.parametrize(("given", "reason"), [("01a2c034", "AMBIGUOUS"), ("ff", "NOT_FOUND")])
def test_a_prefix_must_name_one_session(given, reason):
    with pytest.raises(CatalogError) as caught:
        complete(given, IDS)
    assert caught.value.reason == reason


def test_without_a_daemon_none_is_started_and_the_stored_sessions_take_prefixes(tmp_path):
    account = Account(tmp_path)
    thread, *_ = listed(make_codex_home(account.codex_home, 3, long_turns=1))
    prefix = thread[:13]

    assert "daemon is not running" in account.run("inbox").stdout
    assert account.json("sessions", "--attach")["hosts"][0]["daemon"]["state"] == "absent"
    assert "with --attach" in account.run("sessions", "--status", "waiting").stdout
    assert account.run("stop", prefix).exit_code == 1
    assert "No archived session" in account.run("unarchive", prefix).stderr
    assert "status is known only" in account.run("sessions", "--status", "waiting").stdout
    assert account.json("archive", prefix, "--confirm-no-other-runner")["threadId"] == thread
    assert "No listed session" in account.run("transcript", prefix).stderr
    assert account.json("unarchive", prefix)["threadId"] == thread
    assert account.json("transcript", prefix)["threadId"] == thread
    assert account.json("continue", prefix)["sessionKey"]
    assert not (account.codex_home / SOCKET).exists()


def test_a_copied_home_does_not_reach_the_daemon_of_the_original(tmp_path, daemon):
    account = Account(tmp_path)
    (account.codex_home / SOCKET).parent.mkdir(parents=True)
    (account.codex_home / SOCKET).symlink_to((daemon.codex_home / SOCKET).resolve())

    (host,) = account.json("inbox")["hosts"]

    assert "another Codex home" in host["daemon"]["notice"]


def test_a_codex_that_lacks_a_method_is_told_which_version_is_needed(tmp_path):
    account = Account(tmp_path)
    arguments = ["-IS", faulty_server.__file__, "0.150.0"]
    account.configure(appServer={"command": sys.executable, "args": arguments})

    result = account.run("search", "anything", "--json")

    (finding,) = json.loads(result.stdout)["findings"]
    assert result.exit_code == 1
    assert finding["message"] == "Codex 0.150.0 is too old for this: 0.169.0 or later is needed."


async def test_beside_an_unattached_gateway_each_node_is_listed_once(tmp_path):
    account = Account(tmp_path)
    account.configure(appServer={"command": str(tmp_path / "absent")})
    with account.serve() as gateway:
        async with simulated_node(gateway):
            reply = await asyncio.to_thread(account.json, "sessions", "--attach")

    _, node = reply["hosts"]
    assert node["connected"]


def test_an_inbox_that_looked_at_no_host_says_so(tmp_path):
    config = tmp_path / "off.json"
    config.write_text("{plugins: {entries: {codex: {config: {sessionCatalog: {enabled: false}}}}}}")
    run = Account(tmp_path).run("inbox", "--config", str(config))
    assert "No host's sessions were looked at" in run.stdout
