import asyncio
import json
import socket
import stat

import pytest

from doctor.findings import CannotRun
from doctor.runtime.gateway.discovery import running_gateways, stored_token, token_path
from doctor.runtime.gateway.runtime import SETTINGS_POLL_SECONDS
from doctor.runtime.wire.errors import GatewayError
from tests.support.codex import eventually, is_running
from tests.support.gateway import COMMAND, Account, hosts_of, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.wire_tap import WireTap


@pytest.fixture
def account(tmp_path):
    return Account(tmp_path)


def ids(host):
    return [row["threadId"] for row in host["sessions"]]


def test_commands_use_the_running_gateway_which_stops_cleanly(account, tmp_path):
    threads = listed(make_codex_home(account.codex_home, 5, long_turns=0))
    others = listed(make_codex_home(tmp_path / "other", 5, seed=1, long_turns=0))
    tap = WireTap(tmp_path / "tap")
    account.configure(appServer={"command": tap.command})
    stranger = Account(tmp_path / "stranger")

    with account.serve() as gateway:
        assert gateway.url.startswith("ws://127.0.0.1:")
        assert ids(account.json("sessions")["hosts"][0]) == threads
        assert stranger.json("sessions", "--url", gateway.url, "--token", gateway.token)["hosts"]
        refused = stranger.run("sessions", "--url", gateway.url)
        assert (refused.exit_code, "--token" in refused.stderr) == (1, True)
        assert len(tap.pids) == 1

        elsewhere = Account(tmp_path, codex_home=tmp_path / "other")
        assert ids(elsewhere.json("sessions")["hosts"][0]) == others

        state = account.environment.doctor_dir
        assert {stat.S_IMODE(path.stat().st_mode) for path in state.glob("gateway-*")} == {0o600}
        assert stat.S_IMODE(state.stat().st_mode) == 0o700

    assert gateway.process.returncode == 0
    assert not any(map(is_running, tap.pids))
    assert stored_token(account.environment) == gateway.token
    assert (tmp_path / "serve.log").read_text() == ""


async def test_config_changes_apply_while_running_and_a_crash_leaves_no_trap(account, tmp_path):
    threads = listed(make_codex_home(account.codex_home, 5, long_turns=0))
    account.configure(sessionCatalog={"enabled": False})

    with account.serve(token="given") as gateway:
        async with gateway.operator() as client:
            with pytest.raises(GatewayError, match="switched off"):
                await hosts_of(client)

            account.configure(sessionCatalog={"enabled": "yes"})
            with pytest.raises(GatewayError, match="settings are invalid") as refusal:
                await hosts_of(client)
            assert str(tmp_path) not in json.dumps(refusal.value.to_json())
            await eventually(lambda: "openclaw.json" in (tmp_path / "serve.log").read_text())

            account.configure()
            assert ids((await hosts_of(client))[0]) == threads
        assert [each.token for each in running_gateways(account.environment)] == ["given"]
        gateway.process.kill()

    assert not list(running_gateways(account.environment))
    assert not token_path(account.environment).exists()


async def test_codex_runs_only_once_asked_for_and_until_the_plugin_is_off(account, tmp_path):
    tap = WireTap(tmp_path / "tap")
    account.configure(appServer={"command": tap.command})
    config = json.loads(account.config.read_text())
    config["plugins"]["entries"]["codex"]["enabled"] = False

    with account.serve() as gateway:
        async with gateway.operator() as client:
            await client.call("node.list", {})
            await asyncio.sleep(1.5 * SETTINGS_POLL_SECONDS)
            assert (tap.pids, account.codex_home.exists()) == ([], False)

            make_codex_home(account.codex_home, 1, long_turns=0)
            assert (await hosts_of(client))[0]["connected"]
            [codex] = tap.pids
            account.config.write_text(json.dumps(config))

            await eventually(lambda: not is_running(codex))
            assert tap.pids == [codex]


async def test_a_port_in_use_is_a_plain_failure(account):
    account.configure(sessionCatalog={"enabled": False})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = ("serve", "--port", str(taken.getsockname()[1]))
        process = await asyncio.create_subprocess_exec(
            COMMAND, *arguments, env=account.variables, stderr=asyncio.subprocess.PIPE
        )
        _, errors = await process.communicate()

    assert (process.returncode, b"another --port" in errors) == (2, True)


def test_a_blank_token_or_invalid_settings_stop_the_start(account):
    assert account.run("serve", "--port", 0, "--token", "").exit_code == 2

    account.configure(sessionCatalog={"enabled": "yes"})
    result = account.run("serve", "--port", 0)

    assert (result.exit_code, "sessionCatalog.enabled" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"version": 2, "token": "t"}', "newer"), ('{"version": 1}', "damaged"), ("", "damaged")],
)
def test_a_token_file_that_is_newer_or_damaged_is_refused_and_kept(account, text, words):
    stored_token(account.environment)
    token_path(account.environment).write_text(text)

    with pytest.raises(CannotRun, match=words):
        stored_token(account.environment)
    assert token_path(account.environment).read_text() == text
