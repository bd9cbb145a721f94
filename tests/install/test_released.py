"""Programs written for the released version keep working, and what it stored still opens."""

import asyncio
import json
import shutil
import subprocess

import pytest

from tests.support.cases import copy_fixture, snapshot
from tests.support.codex import empty_home, free_port, scratch_environ, wait_for
from tests.support.codex_terminal import Terminal
from tests.support.fleet import add_sessions
from tests.support.gateway import COMMAND, Account, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.mock_provider import MockProvider
from tests.support.released import FOLDER, PROJECT, released_doctor

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]


def run(account, *arguments):
    command = [account.command, *arguments]
    return subprocess.run(
        command, env=account.variables, cwd=account.home, capture_output=True, text=True
    )


def answer(account, *arguments):
    result = run(account, *arguments, "--json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def shape(value, path=""):
    """The path and type of every value that is not null."""
    if isinstance(value, dict):
        return {each for key in value for each in shape(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {each for item in value for each in shape(item, f"{path}[]")}
    return set() if value is None else {f"{path}: {type(value).__name__}"}


def both_versions(home):
    return Account(home, command=released_doctor()), Account(home)


def test_every_command_flag_and_api_name_remains(tmp_path):
    def interface(command):
        script = [command.with_name("python"), "-P", PROJECT / "tests/support/interface.py"]
        return set(json.loads(subprocess.check_output(script, env=scratch_environ(tmp_path))))

    old = interface(released_doctor())
    assert "codex-doctor nodes approve --url value" in old
    assert old - interface(COMMAND) == set()


def test_its_fixtures_give_the_same_bytes(run_doctor, tmp_path):
    released_doctor()
    cases = list((FOLDER / "source/fixtures/migrate").iterdir())
    assert len(cases) > 30
    for case in cases:
        work = shutil.copytree(case / "before", tmp_path / case.name)
        patterns = ("openclaw.*", "values.yaml", "manifest.yaml")
        run_doctor("migrate", next(path for each in patterns for path in work.glob(each)))
        expected = case / "after" if (case / "after").exists() else case / "before"
        assert snapshot(work) == snapshot(expected), case.name


@pytest.mark.parametrize(
    "command", ["validate", "migrate --dry-run", "preflight", "explain", "--no-probes"]
)
def test_json_keeps_its_keys_and_exit_code(command, tmp_path):
    old, new = both_versions(tmp_path)
    copy_fixture("commented", tmp_path / ".openclaw")
    before, after = (run(each, *command.split(), "--json") for each in (old, new))
    assert after.returncode == before.returncode
    assert shape(json.loads(before.stdout)) - shape(json.loads(after.stdout)) == set()


def test_its_write_is_undone_and_its_bundle_verifies(tmp_path):
    old, new = both_versions(tmp_path)
    config = copy_fixture("include-nested", tmp_path / ".openclaw")
    original = snapshot(config.parent)
    assert answer(old, "migrate")["files"][0]["written"]
    assert run(new, "undo").returncode == 0
    assert snapshot(config.parent) == original

    bundle = answer(old, "bundle", "build")["files"][0]["source"]
    assert answer(new, "bundle", "verify", bundle)["ok"]


@pytest.mark.echo
def test_its_chats_token_and_pairings_open_and_its_client_and_node_still_work(tmp_path):
    old, new = both_versions(tmp_path / "hub")
    old_node, new_node = both_versions(tmp_path / "laptop")
    remote = listed(make_codex_home(old_node.codex_home, 3))
    old.configure(supervision={"enabled": True})

    def lists_the_node(account):
        return all(thread in run(account, "sessions").stdout for thread in remote[:1])

    async def state_of(gateway, key):
        async with gateway.operator() as client:
            history = await client.call("chat.history", {"sessionKey": key})
            return set(client.hello["features"]["methods"]), history["messages"]

    # A node keeps its token for one address.
    port = str(free_port())
    with MockProvider() as provider:
        empty_home(old.codex_home, provider.base_url)
        empty_home(old.home / ".openclaw/agents/main/agent/codex-home", provider.base_url)
        with old.serve("--port", port) as gateway:
            token, join = gateway.token, answer(old, "nodes", "token")["token"]
            with old_node.node(gateway.url, join):
                [request] = wait_for(lambda: answer(old, "nodes", "pending")["pending"])
                following = answer(old, "nodes", "approve", request["requestId"])["next"]
                answer(old, "nodes", "approve", following["requestId"])
                wait_for(lambda: lists_the_node(old))
                listings = {
                    words: answer(old, *words.split()) for words in ("sessions", "nodes list")
                }
            assert run(old, "chat", "new", "the first message").returncode == 0
            listings["chats"] = answer(old, "chats")
            key = listings["chats"]["sessions"][0]["key"]
            for message in ("FAIL", "/codex binding", '語 "quoted"\nand a second line'):
                run(old, "chat", key, message)
            methods, messages = asyncio.run(state_of(gateway, key))

        with new.serve("--port", port) as gateway:
            assert gateway.token == token
            methods_now, messages_now = asyncio.run(state_of(gateway, key))
            assert methods - methods_now == set()
            assert messages_now == messages and len(messages) == 7
            exported = [item.get("text") for item in answer(new, "transcript", key)["items"]]
            said = [message["content"][0]["text"] for message in messages]
            assert [*filter(None, exported)] == [*said[:3], messages[2]["errorMessage"], *said[3:]]
            for node in (old_node, new_node):
                with node.node(gateway.url):
                    wait_for(lambda: lists_the_node(new))
                    for words, listing in listings.items():
                        assert shape(listing) - shape(answer(new, *words.split())) == set()
                wait_for(lambda: not lists_the_node(new))
            for client in (old, new):
                assert "echo: go on" in run(client, "chat", key, "go on").stdout


def test_its_gateway_reads_our_node_and_takes_an_approval_from_our_terminal(tmp_path):
    old, new = both_versions(tmp_path / "hub")
    laptop = Account(tmp_path / "laptop")
    with MockProvider() as provider:
        local, remote = add_sessions(old, provider, 2)[0], add_sessions(laptop, provider, 3)[0]
        with old.serve() as gateway:
            with laptop.node(gateway.url, gateway.token, "--allow-control", "--attach"):
                [request] = wait_for(lambda: answer(new, "nodes", "pending")["pending"])
                following = answer(new, "nodes", "approve", request["requestId"])["next"]
                assert not answer(new, "nodes", "approve", following["requestId"])["next"]
                where = "--host", f"node:{request['nodeId']}"
                wait_for(lambda: remote in run(old, "sessions", *where).stdout)
                for client in (old, new):
                    assert request["nodeId"][:8] in run(client, "nodes", "list").stdout
                    assert answer(client, "transcript", remote, *where)["items"]
                for action in (("continue",), ("archive", "--confirm-no-other-runner")):
                    refusal = run(new, *action, remote, *where, "--json")
                    assert refusal.returncode == 1 and "READ_ONLY_HOST" in refusal.stdout

            key, work = answer(new, "continue", local)["sessionKey"], old.home / "work"
            with Terminal(str(COMMAND), new.variables, work, "chat", key) as terminal:
                for prompt, typed in (("the commands", "SHELL touch made"), ("[y/N]", "y")):
                    terminal.wait_for(prompt)
                    terminal.press(typed)
                    terminal.press("Enter")
                terminal.wait_for("done\n")
            assert (work / "made").exists()
