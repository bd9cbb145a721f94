"""We migrate as OpenClaw does, except where that would grant access or lose something."""

import copy
import json

import pytest

from doctor.config.plugins import POLICIES, TOOL_NAMES
from tests.support.cases import recorded


def expected(case):
    result = copy.deepcopy(case["openclaw"])
    match case["exception"]:
        case "X1":
            result["plugins"]["entries"]["codex"]["config"]["supervision"]["enabled"] = False
        case "X2":
            result["plugins"]["entries"]["codex"]["config"]["supervision"] = {"enabled": True}
        case "X3":
            result["tools"] = {key: list(TOOL_NAMES) for key in ("allow", "deny", "alsoAllow")}
            result["agents"]["list"][0]["tools"]["deny"] = list(TOOL_NAMES)
        case "X4":
            return case["input"]
        case "X5" if "entries" in result["plugins"]:
            entries = result["plugins"]["entries"]
            supervision = {"enabled": True, **entries.pop("codex-supervisor")["config"]}
            entries["codex"] = {"enabled": True, "config": {"supervision": supervision}}
        case "X6":
            for policy in POLICIES:
                del result["plugins"]["entries"]["codex"]["config"]["supervision"][policy]
        case "X5":
            return case["input"]
    return result


OWN_FINDINGS = {
    "X1": "migration.not-allowed",
    "X2": "migration.not-carried",
    "X3": "migration.tool-policy",
    "X4": "migration.bad-destination",
    "X6": "migration.other-endpoints",
}


@recorded("migration")
@pytest.mark.parametrize("indent", [2, None])
def test_result(case, indent, run_doctor, write_config):
    config = write_config(json.dumps(case["input"], indent=indent))

    run = run_doctor("migrate", config, "--json")

    canonical = json.JSONEncoder(sort_keys=True).encode
    assert canonical(json.loads(config.read_bytes())) == canonical(expected(case))
    own = {OWN_FINDINGS[case["exception"]]} if case["exception"] in OWN_FINDINGS else set()
    assert set(run.ids()) & set(OWN_FINDINGS.values()) == own
    assert run.exit_code == int(bool(run.ids("error")))
    assert not run_doctor("migrate", config, "--json").json["files"][0].get("written")
