"""The backend's check. Only servers of the tests' own are ever addressed."""

import json

import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_source
from doctor.documents.source import SourceFile
from doctor.onboarding.backend_choice import choose_backend
from doctor.onboarding.backend_failures import BackendFailed
from doctor.onboarding.backend_flags import BackendFlags
from tests.support.cases import snapshot
from tests.support.codex import free_port
from tests.support.mock_provider import MockProvider
from tests.support.model_api import KEY

# Each API's base URL as its documentation writes it, and the path that must be called.
APIS = {
    "openai-responses": ("/v1", "/v1/responses"),
    "openai-completions": ("/v1/", "/v1/chat/completions"),
    "anthropic-messages": ("", "/v1/messages"),
    "ollama": ("", "/v1/chat/completions"),
}


@pytest.fixture
def check(onboard, api):
    """The backend's findings, for an API named by flags."""

    def check(kind="openai-completions", *flags, key=KEY):
        address = ("--base-url", api.url + APIS[kind][0], "--api-key-env", "MY_KEY")
        run = onboard("--backend", kind, "--model", "tiny", *address, *flags, env={"MY_KEY": key})
        assert key not in run.output
        return failures(run)

    return check


def failures(run):
    found = [each for each in run.findings() if each["checkId"].startswith("backend.")]
    assert run.json["reason"] == ("backend-failed" if found else "not-confirmed")
    return [each["checkId"].removeprefix("backend.") for each in found]


def with_model(model, provider=None, **defaults):
    config = {"agents": {"defaults": {"model": model, **defaults}}}
    return config | ({"models": {"providers": provider}} if provider else {})


@pytest.mark.parametrize("kind", APIS)
def test_one_tiny_request_passes(api, check, kind):
    assert check(kind) == []
    ((path, _, body),) = api.requests
    assert (path, body["model"]) == (APIS[kind][1], "tiny")
    assert body.get("max_tokens", body.get("max_output_tokens")) == 16


@pytest.mark.parametrize("kind", APIS)
def test_a_wrong_key_a_rate_limit_and_silence_are_told_apart(api, check, kind):
    assert check(kind, key="wrong-marker") == ["unauthorized"]
    api.fault = 429
    assert check(kind) == ["rate-limited"]
    assert len(api.requests) == 2
    api.fault = "silence"
    assert check(kind, "--timeout", 100) == ["timeout"]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (404, "rejected"),
        (529, "rejected"),
        (302, "rejected"),
        (307, "rejected"),
        (b"HTTP/1.0 200 OK\r\n\r\n<html>", "bad-reply"),
        (b'HTTP/1.0 200 OK\r\n\r\n{"error": "no such model"}', "rejected"),
        (b'HTTP/1.0 200 OK\r\n\r\n{"choices": []}', "bad-reply"),
        (b"HTTP/1.0 200 OK\r\n\r\n" + b"[" * 2**21, "bad-reply"),
        (b"SSH-2.0\r\n", "bad-reply"),
        (b"", "unreachable"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_other_faults_are_neither_followed_nor_retried(api, check, fault, expected):
    api.fault = fault
    assert check() == [expected]
    assert len(api.requests) == 1


def test_a_reply_that_never_ends_meets_the_deadline(api, check):
    api.fault = "drip"
    assert check("ollama", "--timeout", 300) == ["timeout"]


def test_a_closed_port_a_bad_address_and_a_mangled_key_are_explained(api, check):
    assert check("ollama", "--base-url", f"http://127.0.0.1:{free_port()}") == ["unreachable"]
    assert check("ollama", "--base-url", api.url.removeprefix("http://")) == ["incomplete"]
    assert check(key="two\nlines") == check(key="\u201cquoted\u201d") == ["incomplete"]
    assert not api.requests


def test_a_reasoning_model_gets_its_own_name_for_the_limit(api, check):
    assert check("openai-completions", "--model", "reasoner") == []
    assert api.requests[-1].body["max_completion_tokens"] == 16


def test_a_vendors_key_does_not_follow_the_address_flag(api, onboard):
    flags = ("--backend", "openai-responses", "--model", "tiny", "--base-url", f"{api.url}/v1")
    assert failures(onboard(*flags, env={"OPENAI_API_KEY": KEY})) == ["unauthorized"]
    assert "authorization" not in api.requests[0].headers


def test_a_providers_key_and_headers_do_not_follow_the_address_flag(machine, api, onboard):
    provider = {"baseUrl": f"{api.url}/stored", "apiKey": KEY}
    provider["headers"] = {"Authorization": f"Bearer {KEY}", "X-Proxy-Key": KEY}
    machine.configure(with_model("proxy/tiny", {"proxy": provider}))
    assert failures(onboard("--base-url", f"{api.url}/v1")) == ["unauthorized"]
    (request,) = api.requests
    assert KEY not in str(dict(request.headers))


@pytest.mark.parametrize("value", ["Bearer ${MINE}", "Bearer hunter2", "team=a;pass=${MINE}"])
def test_a_header_that_the_backend_repeats_without_its_scheme_is_hidden(
    machine, api, onboard, value
):
    provider = {"baseUrl": f"{api.url}/v1", "headers": {"Authorization": value}}
    machine.configure(with_model("proxy/tiny", {"proxy": provider}))
    api.fault = b'HTTP/1.0 401 No\r\n\r\n{"error": {"message": "hunter2 has expired"}}'
    (finding,) = onboard(env={"MINE": "hunter2"}).findings("backend.unauthorized")
    assert finding["message"] == "The backend answered HTTP 401: *** has expired."


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (KEY, []),
        ("${MY_KEY}", []),
        ("MY_KEY", []),
        ({"source": "env", "provider": "default", "id": "MY_KEY"}, []),
        ("${UNSET}", ["unauthorized"]),
    ],
)
def test_the_backend_is_taken_from_the_config(machine, api, onboard, key, expected):
    provider = {"baseUrl": "${BASE}", "api": "anthropic-messages", "apiKey": key}
    provider["headers"] = {"X-Team": "blue"}
    machine.configure(with_model({"primary": "proxy/org/tiny"}, {"proxy": provider}))
    run = onboard(env={"MY_KEY": KEY, "BASE": f"{api.url}/v1"})
    assert failures(run) == expected
    seen = [(request.body["model"], request.headers["x-team"]) for request in api.requests]
    assert seen == ([] if expected else [("org/tiny", "blue")])
    assert KEY not in run.output and api.url not in run.output


def test_a_caller_that_has_checked_causes_no_request(api, check):
    assert check("ollama", "--backend-verified") == []
    assert not api.requests


def test_codex_runs_one_turn_and_keeps_no_trace_of_it(machine, onboard):
    with MockProvider() as provider:
        home = machine.add_codex_home(provider.base_url)
        before = snapshot(home)
        assert failures(onboard("--backend", "codex", "--model", "tiny")) == []
    assert [request["model"] for request in provider.requests] == ["tiny"]
    offered = {tool.get("name") for tool in provider.requests[0]["tools"]}
    assert not offered & {"exec_command", "apply_patch", "view_image"}
    assert snapshot(home)["config.toml"] == before["config.toml"]
    assert not list(home.rglob("rollout-*"))


@pytest.mark.parametrize(
    ("fault", "flags", "expected"),
    [
        (401, (), "unauthorized"),
        (429, (), "rate-limited"),
        ("silence", ("--timeout", 1000), "timeout"),
    ],
)
def test_codex_reports_its_providers_faults(machine, api, onboard, fault, flags, expected):
    api.fault = fault
    machine.add_codex_home(f"{api.url}/v1")
    assert failures(onboard(*flags)) == [expected]


def test_a_key_that_codexs_provider_repeats_is_hidden(machine, api, onboard):
    toml = machine.add_codex_home(f"{api.url}/v1") / "config.toml"
    toml.write_text(toml.read_text().replace("wire_api", 'env_key="MY_KEY"\nwire_api'))
    (finding,) = onboard(env={"MY_KEY": "hunter2"}).findings("backend.unauthorized")
    assert "provided: ***" in finding["message"]


def test_a_codex_without_a_login_makes_no_request(machine, api, onboard):
    toml = machine.add_codex_home(f"{api.url}/v1") / "config.toml"
    toml.write_text(toml.read_text().replace("wire_api", "requires_openai_auth=true\nwire_api"))
    assert "codex login" in onboard().findings("backend.unauthorized")[0]["fixHint"]
    assert not api.requests


def choose(config, tmp_path, flags=None, **variables):
    """The choice alone, which contacts nothing."""
    environment = Environment({"HOME": str(tmp_path), **variables}, tmp_path)
    source = SourceFile(tmp_path / "openclaw.json", json.dumps(config))
    return choose_backend(load_source(source, environment).configs[0], flags or BackendFlags())


OWN = {"own": {"baseUrl": "http://own.invalid/v1", "models": [{"id": "b", "api": "ollama"}]}}
ON_CODEX = {"openai/a": {"agentRuntime": {"id": "codex"}}}
AGENTS = {"agents": {"list": [{"id": "x"}, {"id": "y", "default": True, "model": "own/a"}]}}


@pytest.mark.parametrize(
    ("config", "has_keys", "expected"),
    [
        ({}, True, ("codex", None, "", None)),
        (with_model("openai/a"), False, ("codex", "a", "", None)),
        (with_model("openai/a", models=ON_CODEX), True, ("codex", "a", "", None)),
        (with_model("openai/a"), True, ("openai-responses", "a", "https://api.openai.com/v1", "o")),
        (
            with_model("anthropic/a"),
            True,
            ("anthropic-messages", "a", "https://api.anthropic.com", "a"),
        ),
        (with_model("ollama/a:8b"), True, ("ollama", "a:8b", "http://127.0.0.1:11434", None)),
        (with_model("own/b", OWN), True, ("ollama", "b", "http://own.invalid/v1", None)),
        (
            with_model("Fast", OWN, models={"own/a": {"alias": "fast"}}),
            True,
            ("openai-completions", "a", "http://own.invalid/v1", None),
        ),
        (
            with_model("ollama/b", OWN) | AGENTS,
            True,
            ("openai-completions", "a", "http://own.invalid/v1", None),
        ),
    ],
)
def test_the_choice(tmp_path, config, has_keys, expected):
    keys = {"OPENAI_API_KEY": "o", "ANTHROPIC_API_KEY": "a"} if has_keys else {}
    backend = choose(config, tmp_path, **keys)
    assert (backend.kind, backend.model, backend.base_url, backend.key) == expected


@pytest.mark.parametrize(
    ("config", "flags", "words"),
    [
        (with_model("google/a"), None, "no baseUrl"),
        (with_model("a"), None, "provider/model"),
        (
            with_model("own/a", {"own": {**OWN["own"], "api": "google-vertex"}}),
            None,
            "cannot check",
        ),
        (with_model("anthropic/a"), None, "ANTHROPIC_API_KEY"),
        ({}, BackendFlags("ollama"), "needs --model"),
        ({}, BackendFlags("ollama", "a", api_key_env="sk-pasted"), "does not name a variable"),
        ({}, BackendFlags(base_url="http://own.invalid"), "no model"),
    ],
)
def test_what_cannot_be_checked_says_why(tmp_path, config, flags, words):
    with pytest.raises(BackendFailed, match=words):
        choose(config, tmp_path, flags)
