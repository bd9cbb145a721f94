from doctor.report.text import ONLY_CODEX
from tests.support.cases import LEGACY_ON, with_settings
from tests.support.reports import CONTROLS, SPELLED_CONTROLS, annotations


def test_an_annotation_names_place_check_and_next_step(run_doctor, write_config):
    write_config("{ plugins: { entries: {\n codex: { config: { supervison: {} } } } } }")
    assert run_doctor("validate", "openclaw.json", "--format", "github").stdout == (
        "::error file=openclaw.json,line=2,col=21,title=settings.unknown-key::openclaw.json:2:21: "
        "plugins.entries.codex.config.supervison is not a setting. OpenClaw rejects the config."
        "%0Ahint: Did you mean supervision?\n"
        "1 file checked: 1 error. " + ONLY_CODEX + "\n"
    )


def test_the_verdict_and_the_diff_are_one_notice(run_doctor, write_config):
    run = run_doctor("preflight", write_config(LEGACY_ON), "--format", "github")
    command, properties, message = annotations(run.stdout)[-1]
    assert (command, properties) == ("notice", {"file": "openclaw.json", "title": "repairable"})
    assert "ready once repaired" in message and "\n+{ plugins" in message


def test_files_are_named_from_the_top_of_the_checkout(run_doctor, write_config, tmp_path):
    write_config(LEGACY_ON)

    def file(name, workspace):
        options = {"env": {"GITHUB_WORKSPACE": workspace}, "stdin": LEGACY_ON.encode()}
        run = run_doctor("validate", name, "--format", "github", **options)
        return annotations(run.stdout)[0][1].get("file")

    assert file("openclaw.json", tmp_path.parent) == f"{tmp_path.name}/openclaw.json"
    assert file("home/../openclaw.json", tmp_path) == "openclaw.json"
    assert file("openclaw.json", tmp_path / "home") == str(tmp_path / "openclaw.json")
    assert file("-", tmp_path) is None


def test_names_and_keys_stay_text(awkward, run_doctor):
    findings = run_doctor("preflight", awkward, "--json").findings()
    found = annotations(run_doctor("preflight", awkward, "--format", "github").stdout)
    assert len(found) == len(findings) + 1
    file = awkward.replace(CONTROLS, "\r\n" + SPELLED_CONTROLS.removeprefix(r"\r\n"))
    assert {properties["file"] for _, properties, _ in found} == {file}
    for _, _, message in found:
        assert message.startswith(awkward.replace(CONTROLS, SPELLED_CONTROLS))


def test_the_annotations_say_where_github_will_leave_something_out(run_doctor, write_config):
    config = write_config(with_settings({f"typo{number}": 1 for number in range(12)}))
    found = annotations(run_doctor("validate", config, "--format", "github").stdout)
    assert ["no further errors" in message for _, _, message in found].index(True) == 9
    assert len(found) == 12

    endpoints = [{"id": f"box-{n}", "transport": "stdio-proxy"} for n in range(40)]
    entries = {"codex-supervisor": {"enabled": True, "config": {"endpoints": endpoints}}}
    config = write_config({"plugins": {"entries": entries}})
    notice = annotations(run_doctor("preflight", config, "--format", "github").stdout)[-1][2]
    assert len(notice) > 4096 and "cuts this short" in notice[:4096]
