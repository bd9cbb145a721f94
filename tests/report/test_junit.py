from xml.etree import ElementTree

from tests.support.reports import CONTROLS, SPELLED_CONTROLS, junit_cases


def test_each_file_is_a_test(fleet, run_doctor):
    output = run_doctor("preflight", fleet, "--format", "junit").stdout
    cases = {name.split("/")[1]: case for name, case in junit_cases(output).items()}
    assert {name: [child.tag for child in case] for name, case in cases.items()} == {
        "blocked": ["failure"],
        "broken": ["error"],
        "ready": [],
        "repairable": ["failure"],
        "template": ["skipped"],
        "warned": ["system-out"],
    }
    assert cases["blocked"][0].get("type") == "settings.unknown-key"
    assert cases["repairable"][0].get("message").startswith("repairable: ")
    suite = ElementTree.fromstring(output)[0]
    counts = [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == [6, 2, 1, 1]


def test_fail_on_decides_whether_a_warning_is_a_failure(fleet, run_doctor):
    run = run_doctor("validate", "fleet/warned", "--fail-on", "warning", "--format", "junit")
    assert [case[0].tag for case in junit_cases(run.stdout).values()] == ["failure"]


def test_names_and_keys_stay_text(awkward, run_doctor):
    run = run_doctor("preflight", awkward, "--format", "junit", env={"FORCE_COLOR": 1})
    (failure,) = junit_cases(run.stdout)[awkward.replace(CONTROLS, SPELLED_CONTROLS)]
    assert "[[ATTACHMENT|" not in failure.text
    text = run_doctor("preflight", awkward).stdout
    assert "[[ATTACHMENT|" in text
    assert text.startswith(failure.text.replace(r"\x7c", "|"))
