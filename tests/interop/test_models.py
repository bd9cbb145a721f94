"""Our repairs of models and runtimes, judged by real OpenClaw's own validation and routing."""

import json
import random
import re
import subprocess

import pytest

from doctor import api
from tests.support.cases import FIXTURES
from tests.support.model_configs import any_model_config
from tests.support.openclaw import LOOPBACK_ONLY, PACKAGE, SUPPORT, OpenClaw

pytestmark = pytest.mark.interop

CASES = {
    **{
        case["name"]: case["input"]
        for name in ("models", "upgrade")
        for case in json.loads((FIXTURES / "cases" / f"{name}.json").read_bytes())
        if case.get("kind", "codex") in ("codex", "route") and not case.get("stillRejectedAt")
    },
    **{f"random-{seed}": any_model_config(random.Random(seed)) for seed in range(100)},
}
# How each of OpenClaw's warnings begins, and our finding for it.
WARNINGS = {
    "- Legacy `codex/*`": "settings.not-repairable",
    "Legacy Codex provider routes": "settings.not-repairable",
    "- Codex runtime is selected": "plugin.runtime-off",
    "- Explicit native Codex model routes": "models.params-unsupported",
    "- Codex runtime uses native server-side compaction": "models.compaction-ignored",
}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """By case: what OpenClaw says of the input and of our result, and the ids that we reported."""
    openclaw = OpenClaw(tmp_path_factory.mktemp("openclaw"))
    configs, reported = [], []
    for name, config in CASES.items():
        path = tmp_path_factory.mktemp(name) / "openclaw.json"
        path.write_text(json.dumps(config))
        reported.append({each.check_id for each in api.migrate(path, fix=True).findings})
        configs += config, json.loads(path.read_bytes())
    script, package = SUPPORT / "openclaw_repairs.mjs", PACKAGE / "oc/node_modules/openclaw"
    output = subprocess.check_output(
        [LOOPBACK_ONLY, "node", script, package],
        input=json.dumps(configs).encode(),
        env=openclaw.variables,
    )
    said = json.loads(output)
    return dict(zip(CASES, zip(said[::2], said[1::2], reported, strict=True), strict=True))


def renamed(name):
    name = re.sub(r"^openai-codex/gpt-5.2$", "openai/gpt-5.5", name)
    return re.sub(r"^(openai-codex|codex|codex-cli)/", "openai/", name)


@pytest.mark.parametrize("name", CASES)
def test_openclaw_accepts_the_result_and_warns_only_of_what_we_reported(name, verdicts):
    _, after, reported = verdicts[name]
    assert after["rejectedAt"] == []
    for warning in after["warnings"]:
        (expected,) = (ours for start, ours in WARNINGS.items() if warning.startswith(start))
        assert expected in reported


@pytest.mark.parametrize("name", CASES)
def test_users_may_pick_the_same_models_and_each_runs_where_it_should(name, verdicts):
    before, after, reported = verdicts[name]
    for agent, ours in after["agents"].items():
        allowed = before["agents"][agent]["allowed"]
        assert set(map(renamed, ours["allowed"])) == set(map(renamed, allowed))
        # OpenClaw drops an agent's own runtime, so only without one is its result the measure.
        if not before["rejectedAt"] and "migration.route-changed" not in reported:
            theirs = before["repairedAgents"][agent]["onCodex"]
            assert ours["onCodex"] == {
                key: theirs.get(key, on) for key, on in ours["onCodex"].items()
            }


def test_an_agent_stays_on_the_runtime_that_openclaws_own_repair_drops(verdicts):
    before, after, _ = verdicts["harness-per-agent"]
    assert before["repairedAgents"]["plain"]["onCodex"] == {"openai/gpt-5.5": True}
    assert after["agents"]["plain"]["onCodex"] == {"openai/gpt-5.5": False}
    assert after["agents"]["main"]["onCodex"] == {"openai/gpt-5.5": True}
