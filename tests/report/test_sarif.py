import os
from urllib.parse import unquote, unquote_to_bytes

from doctor.report.terminal import printable
from tests.support.cases import LEGACY_ON, copy_fixture
from tests.support.reports import sarif_run, shown


def place(result):
    return result["locations"][0]["physicalLocation"]


def test_results_carry_the_findings_places_and_rules(fleet, run_doctor):
    report = run_doctor("preflight", fleet, "--json").json
    run = sarif_run(run_doctor("preflight", fleet, "--format", "sarif").stdout)
    for finding, result in zip(report["findings"], run["results"], strict=True):
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == finding["checkId"]
        assert result["level"] == finding["severity"].replace("info", "note")
        assert place(result) == {
            "artifactLocation": {"uri": finding["source"]},
            "region": {
                "startLine": finding.get("line", 1),
                "startColumn": finding.get("column", 1),
            },
        }
    assert run["properties"]["files"] == report["files"]


def test_a_finding_in_a_part_points_at_the_part(run_doctor, tmp_path):
    config = copy_fixture("include-section", tmp_path)
    result = sarif_run(run_doctor("validate", config, "--format", "sarif").stdout)["results"][0]
    part = tmp_path / place(result)["artifactLocation"]["uri"]
    assert part != config
    assert (
        "codex-supervisor" in part.read_text().split("\n")[place(result)["region"]["startLine"] - 1]
    )


def test_only_a_run_that_checked_everything_is_successful(fleet, run_doctor):
    def invocation(*arguments):
        run = run_doctor("preflight", *arguments, "--format", "sarif")
        (found,) = sarif_run(run.stdout)["invocations"]
        return found["executionSuccessful"], found["exitCode"]

    assert invocation("fleet/blocked") == (True, 1)
    assert invocation("fleet/repairable") == (True, 3)
    assert invocation(fleet) == (False, 2)
    assert invocation("fleet/ready", "--target", "gone.tgz") == (False, 2)


def test_names_and_keys_stay_text(awkward, run_doctor):
    (finding,) = run_doctor("validate", awkward, "--json").findings("settings.unknown-key")
    run = run_doctor(
        "validate", awkward, "--show-secrets", "--only", "settings.unknown-key", "--format", "sarif"
    )
    (result,) = sarif_run(run.stdout)["results"]
    assert "{0} [c](1)" in finding["message"]
    assert shown(result["message"]).startswith(printable(finding["message"]))
    uri = place(result)["artifactLocation"]["uri"]
    assert unquote(uri) == awkward and not set(uri) & set(":#? ")


def test_a_name_that_is_not_utf8_keeps_its_bytes(run_doctor, write_config):
    config = write_config(LEGACY_ON, os.fsdecode(b"\xff.json"))
    result = sarif_run(run_doctor("validate", config, "--format", "sarif").stdout)["results"][0]
    assert unquote_to_bytes(place(result)["artifactLocation"]["uri"]) == b"\xff.json"


def test_a_file_outside_the_checkout_has_an_absolute_uri(run_doctor, write_config, shell):
    config = write_config(LEGACY_ON)
    run = run_doctor("validate", config, "--format", "sarif", env={"GITHUB_WORKSPACE": shell})
    assert place(sarif_run(run.stdout)["results"][0])["artifactLocation"]["uri"] == config.as_uri()
