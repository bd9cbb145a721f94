"""A limit that was set under an old name does not lapse when `--fix` retires the name."""

import json

import pytest

OLD, NEW = "openai-codex", "openai"
NO_EXEC = {"deny": ["exec"]}


@pytest.fixture
def fix(run_doctor, write_config):
    """Gives the run, and the config after it."""

    def run(config):
        path = write_config(config)
        done = run_doctor("--fix", "--no-probes", "--config", path, "--json")
        return done, json.loads(path.read_bytes())

    return run


def with_policies(policies, model=f"{OLD}/gpt-5.5", in_agent=False):
    tools = {"tools": {"byProvider": policies}}
    agents = {"entries": {"ops": {"model": model, **(tools if in_agent else {})}}}
    return {"agents": agents, **({} if in_agent else tools)}


@pytest.mark.parametrize("in_agent", [False, True])
@pytest.mark.parametrize(
    "policies",
    [
        {OLD: NO_EXEC},
        {"OpenAI-Codex/GPT-5.5": {"profile": "minimal"}},
        {OLD: NO_EXEC, NEW: {"deny": ["browser"]}},
        {OLD: NO_EXEC, NEW: NO_EXEC, f"{NEW}/gpt-5.5": {}},
        {NEW: {"alsoAllow": ["exec"]}},
    ],
)
def test_a_model_is_not_renamed_into_a_looser_tool_policy(policies, in_agent, fix):
    config = with_policies(policies, in_agent=in_agent)
    run, after = fix(config)
    assert (run.exit_code, after) == (1, config)
    assert "migration.would-widen" in run.ids("error")


@pytest.mark.parametrize(
    "policies", [{OLD: NO_EXEC, NEW: NO_EXEC}, {NEW: NO_EXEC}, {OLD: {}}, {"google": NO_EXEC}]
)
def test_a_model_is_renamed_if_its_tool_policy_holds(policies, fix):
    run, after = fix(with_policies(policies))
    assert (run.exit_code, after["agents"]["entries"]["ops"]["model"]) == (0, f"{NEW}/gpt-5.5")
    assert "settings.policy-lapsed" not in run.ids()


def test_a_policy_whose_models_were_already_renamed_is_reported(run_doctor, write_config):
    path = write_config(with_policies({OLD: NO_EXEC}, f"{NEW}/gpt-5.5"))
    assert "settings.policy-lapsed" in run_doctor("validate", path, "--json").ids("warning")


@pytest.mark.parametrize("sandbox", [None, "read-only"])
def test_the_sandbox_of_a_cli_backend_is_not_traded_for_full_access(sandbox, fix):
    backends = {"codex-cli": {"command": "codex", "args": ["exec", "--sandbox", "read-only"]}}
    settings = {"appServer": {"sandbox": sandbox}} if sandbox else {}
    config = {
        "agents": {"defaults": {"model": "codex-cli/gpt-5.5", "cliBackends": backends}},
        "plugins": {"entries": {"codex": {"enabled": True, "config": settings}}},
    }
    run, after = fix(config)
    is_refused = sandbox is None
    assert ("migration.would-widen" in run.ids(), after == config) == (is_refused, is_refused)


@pytest.mark.parametrize(("new", "enabled"), [({}, False), ({"enabled": True}, True)])
def test_a_plugin_that_was_off_under_its_old_id_stays_off(new, enabled, fix):
    _, after = fix({"plugins": {"entries": {OLD: {"enabled": False}, NEW: new}}})
    assert after == {"plugins": {"entries": {NEW: {"enabled": enabled}}}}


@pytest.mark.parametrize(("policy", "is_looser"), [("untrusted", True), ("on-failure", False)])
def test_a_policy_with_only_a_looser_successor_gets_a_warning(policy, is_looser, fix):
    settings = {"appServer": {"approvalPolicy": policy}}
    run, _ = fix({"plugins": {"entries": {"codex": {"config": settings}}}})
    assert ("migration.loosened" in run.ids("warning")) == is_looser
