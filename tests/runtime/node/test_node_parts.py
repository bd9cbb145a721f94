import json
import shutil
import socket
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from doctor.findings import CannotRun
from doctor.runtime.app_server.records import Thread
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import MAX_PAGE_BYTES, Page, Turns
from doctor.runtime.catalog.rows import row_of
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.node.commands import reading_commands, run_command
from doctor.runtime.node.identity import DeviceToken, load_key, node_name
from doctor.runtime.node.uplink import LONGEST_PAUSE, pause_after
from doctor.runtime.wire.devices import device_id
from doctor.runtime.wire.node_commands import CONTROL_CHATS, LIST_THREADS, LIST_TURNS

VERSION_1 = Path(__file__).parents[3] / "fixtures/nodes/version-1"


async def result_of(command, page):
    async def answer(*arguments):
        return page

    host = SimpleNamespace(sessions=answer, turns=answer)
    request = {"command": command, "paramsJSON": '{"agentId": "main", "threadId": "t"}'}
    return json.loads(await run_command(reading_commands(host), request))


async def test_rows_are_fitted_to_the_gateways_limits():
    wordy = {
        "id": "t",
        "name": "🦀" * 400,
        "cwd": "/" * 5000,
        "gitInfo": {"branch": "b" * 600},
        "modelProvider": None,
        "status": {"type": "active", "activeFlags": ["f" * 200] * 20},
    }

    result = await result_of(
        LIST_THREADS, Page([row_of(Thread.of(wordy)), row_of(Thread.of({"id": "x" * 257}))])
    )

    fitted = {"name": "🦀" * 250, "cwd": "/" * 4096, "gitBranch": "b" * 500, "archived": False}
    flags = {"status": "active", "activeFlags": ["f" * 128] * 16}
    assert result == {"sessions": [{"threadId": "t", **fitted, **flags}]}


@pytest.mark.parametrize(
    ("letter", "count"),
    [("x", MAX_PAGE_BYTES), ("ü", MAX_PAGE_BYTES // 4)],
    ids=["over 20 MiB", "over a frame once escaped"],
)
async def test_a_page_that_is_too_large_never_leaves_the_node(letter, count):
    def page(size):
        return Turns([{"id": "turn", "items": [{"text": letter * size}]}])

    with pytest.raises(CatalogError) as refusal:
        await result_of(LIST_TURNS, page(count))

    assert refusal.value.reason == "PAGE_TOO_LARGE"
    assert (await result_of(LIST_TURNS, page(count // 2)))["data"]


def test_pauses_grow_to_a_limit_and_vary():
    early, later, late = ([pause_after(failures) for _ in range(20)] for failures in (0, 2, 10**6))

    assert max(early) < min(later) and max(later) < min(late)
    assert max(late) <= LONGEST_PAUSE and len(set(late)) == 20


def test_the_key_is_made_once_and_kept_private(tmp_path):
    first, path = load_key(tmp_path), tmp_path / "node-identity.json"

    assert load_key(tmp_path).public_key() == first.public_key()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o644)
    with pytest.raises(CannotRun, match="Other users"):
        load_key(tmp_path)


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"version": 2}', "newer"), ('{"version": 1, "privateKey": "AA"}', "damaged")],
)
def test_a_newer_or_damaged_key_is_refused_and_kept(tmp_path, text, words):
    (path := tmp_path / "node-identity.json").write_text(text)

    with pytest.raises(CannotRun, match=words):
        load_key(tmp_path)
    assert path.read_text() == text


def test_state_of_version_1_opens(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "state")
    (folder / "node-identity.json").chmod(0o600)

    laptop, waiting = Pairings(folder).current().values()

    assert laptop.node.id == device_id(load_key(folder).public_key())
    assert laptop.token == DeviceToken(folder, "wss://hub.example:18878/").read()
    assert DeviceToken(folder, "wss://other.example:18878").read() is None
    assert (laptop.usable, laptop.request) == ({LIST_THREADS, LIST_TURNS}, None)
    assert (waiting.usable, waiting.request.at) == (set(), 1798217036905)


def test_pairings_of_version_1_are_rewritten_whole_and_grant_no_control(tmp_path):
    path = Path(shutil.copy(VERSION_1 / "gateway-pairings.json", tmp_path))
    fields = json.loads(path.read_text())
    for key in ("commands", "approved"):
        fields["nodes"][0][key].append(CONTROL_CHATS)
    path.write_text(json.dumps(fields))

    with Pairings(tmp_path).changing() as before:
        pass

    assert json.loads(path.read_text())["version"] == 2
    assert Pairings(tmp_path).current() == before.nodes
    laptop, _ = before.nodes.values()
    assert (laptop.usable, laptop.asking) == ({LIST_THREADS, LIST_TURNS}, {CONTROL_CHATS})


def test_state_of_version_2_opens(tmp_path):
    folder = shutil.copytree(VERSION_1.with_name("version-2"), tmp_path / "state")

    laptop, _ = Pairings(folder).current().values()

    assert (laptop.rejected, laptop.request) == ({CONTROL_CHATS}, None)
    assert [each.address for each in Pairings(folder).rejected().values()] == ["192.168.1.9"]
    assert node_name(folder, None) == "Laptop"


def test_a_name_outlasts_a_restart_until_another_is_given(tmp_path):
    names = [node_name(tmp_path, given) for given in (None, "Build box", None, "Other", None)]

    assert names == [socket.gethostname()[:64], "Build box", "Build box", "Other", "Other"]
