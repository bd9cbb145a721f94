import json

import pytest

from doctor.config.settings import SecretRef
from doctor.runtime.app_server.errors import SecretUnavailable
from doctor.runtime.app_server.secrets import resolve
from tests.support.codex import make_settings

SECRET = "hunter2"
REPLY = json.dumps({"protocolVersion": 1, "values": {"key": SECRET}})


@pytest.fixture
def read(tmp_path):
    async def read(source, id, *, alias="vault", defaults=None, **provider):
        secrets = {
            "providers": {"vault": {"source": source, **provider}},
            "defaults": defaults or {},
        }
        variables = {"HOME": str(tmp_path), "KEY": SECRET, "BLANK": " ", "OTHER": "other"}
        settings = make_settings(None, secrets=secrets, variables=variables)
        return await resolve(SecretRef(source, alias, id), settings)

    return read


@pytest.fixture
def write(tmp_path):
    def write(content, mode=0o600):
        path = tmp_path / "source"
        path.write_text(content)
        path.chmod(mode)
        return path

    return write


async def refused(attempt, reason):
    with pytest.raises(SecretUnavailable, match=reason) as caught:
        await attempt
    assert SECRET not in str(caught.value) + caught.value.detail
    assert "/" not in str(caught.value)


async def test_env_follows_aliases_and_allowlists(read):
    assert await read("env", "KEY", alias="default") == SECRET
    assert await read("env", "KEY", alias="mine", defaults={"env": "mine"}) == SECRET
    assert await read("env", "KEY", allowlist=["KEY"]) == SECRET
    await refused(read("env", "KEY", alias="default", defaults={"env": "mine"}), "no such provider")
    await refused(read("env", "KEY", allowlist=[]), "allowlist")
    await refused(read("env", "KEY", allowlist="MY_KEY"), "allowlist")
    await refused(read("env", "BLANK"), "missing, empty")


async def test_the_store_is_refused_with_the_alternatives(read):
    await refused(read("store", "KEY"), "use env, file or exec")


async def test_a_file_is_read_by_pointer_or_whole(read, write):
    write(json.dumps({"a/b": [{"~1": SECRET}]}))
    assert await read("file", "/a~1b/0/~01", path="~/source") == SECRET
    await refused(read("file", "/a~1b", path="~/source"), "not text")
    await refused(read("file", "/absent/deeper", path="~/source"), "missing")

    write(SECRET + "\n")
    assert await read("file", "value", path="~/source", mode="singleValue") == SECRET
    await refused(read("file", "/key", path="~/source", mode="singleValue"), "only the id")
    await refused(read("file", "/key", path="~/source"), "JSON object")


async def test_a_file_must_be_private_plain_and_small(read, write, tmp_path):
    def attempt(path="~/source", **provider):
        return read("file", "value", path=path, mode="singleValue", **provider)

    await refused(attempt(), "no such file")
    await refused(attempt(path=7), "malformed")
    write(SECRET, 0o640)
    await refused(attempt(), "not private")
    source = write(SECRET)
    await refused(attempt(maxBytes=3), "maxBytes")
    (tmp_path / "soft").symlink_to(source)
    await refused(attempt("~/soft"), "a link")
    (tmp_path / "hard").hardlink_to(source)
    await refused(attempt(), "hard links")


async def test_a_command_gets_the_request_and_only_the_variables_named(read, write, tmp_path):
    command = write(
        f"#!/bin/sh\ncat > asked; echo $1 $KEY $SET $OTHER > saw; echo '{REPLY}'", 0o700
    )
    provider = {"args": ["first"], "passEnv": ["KEY"], "env": {"SET": "set"}}

    assert await read("exec", "key", command=str(command), **provider) == SECRET
    asked = json.loads((tmp_path / "asked").read_text())
    assert asked == {"protocolVersion": 1, "provider": "vault", "ids": ["key"]}
    assert (tmp_path / "saw").read_text() == f"first {SECRET} set\n"


@pytest.mark.parametrize("value", [SECRET, "12345"])
async def test_plain_output_counts_when_json_is_not_required(read, write, value):
    command = write(f"#!/bin/sh\necho {value}", 0o700)
    assert await read("exec", "key", command=str(command), jsonOnly=False) == value


@pytest.mark.parametrize(
    ("script", "provider", "reason"),
    [
        (f"echo {SECRET}", {}, "JSON object"),
        (f"echo '{REPLY}'; exit 4", {}, "status 4"),
        ("echo {}", {}, "protocol version"),
        (f"""echo '{REPLY[:-1]}, "errors": {{"key": "{SECRET}"}}}}'""", {}, "reported an error"),
        ("sleep 30", {"timeoutMs": 50}, "too long"),
        ("sleep 30", {"noOutputTimeoutMs": 50, "timeoutMs": 600_000}, "too long"),
        ("yes", {}, "maxOutputBytes"),
    ],
)
async def test_a_failing_command_is_refused(read, write, script, provider, reason):
    command = write(f"#!/bin/sh\n{script}", 0o700)
    await refused(read("exec", "key", command=str(command), **provider), reason)


async def test_an_untrusted_command_is_never_run(read, write, tmp_path):
    command = write("#!/bin/sh\ntouch ran", 0o700)
    (tmp_path / "link").symlink_to(command)
    await refused(read("exec", "key", command="source"), "absolute")
    await refused(read("exec", "key", command="~/link"), "a link")
    await refused(read("exec", "key", command="~/source", trustedDirs=["~/sou"]), "trustedDirs")
    await refused(read("exec", "key", pluginIntegration={}), "only OpenClaw")
    command.chmod(0o770)
    await refused(read("exec", "key", command="~/source"), "others can change")

    assert not (tmp_path / "ran").exists()
