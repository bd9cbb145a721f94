import base64
import hashlib
import json

import pytest

from doctor.packages.archive import read_package
from tests.support.cases import FIXTURES
from tests.support.packages import edited, member, official_files, tar, write_archive, write_folder

SAMPLE = FIXTURES / "bundle/v1"
MANIFEST, INDEX = "openclaw.plugin.json", "bundle.json"
SCHEMA = "doctor/schemas/supervision.schema.json"


@pytest.fixture(params=["archive", "folder"])
def verify(request, run_doctor, tmp_path):
    def run(files):
        files = {name: data for name, data in files.items() if data is not None}
        if request.param == "folder":
            path = write_folder(tmp_path / "plugin", files)
        else:
            path = write_archive(tmp_path / "plugin.tgz", tar(files))
        return run_doctor("bundle", "verify", path, "--json")

    return run


def changed(files, name, change):
    return files | {name: edited(files[name], change) if callable(change) else change}


def rehashed(files):
    hashes = {n: hashlib.sha256(d).hexdigest() for n, d in files.items() if d and n != INDEX}
    return changed(files, INDEX, lambda index: index.update(files=hashes))


def assert_fails(run, check_id, words):
    (finding,) = run.findings(severity="error")
    assert (run.exit_code, finding["checkId"]) == (1, check_id)
    assert words in finding["message"]


def test_a_bundle_of_the_first_format_still_verifies(verify):
    run = verify(read_package(SAMPLE))
    assert (run.exit_code, run.ids()) == (0, [])


@pytest.mark.parametrize(
    ("name", "change", "check_id", "words"),
    [
        ("doctor/__main__.py", b"print(1)\n", "bundle.changed-file", "doctor/__main__.py"),
        ("doctor/__main__.py", None, "bundle.missing-file", "doctor/__main__.py"),
        ("doctor/more.py", b"", "bundle.extra-file", "doctor/more.py"),
        (INDEX, None, "bundle.manifest", "bundle.json is missing"),
        (INDEX, b"[", "bundle.manifest", "not valid JSON"),
        (INDEX, lambda i: i.update(formatVersion=2), "bundle.manifest", "newer"),
        (INDEX, lambda i: i.update(files=[]), "bundle.manifest", "lacks"),
        (INDEX, lambda i: i["tools"].pop(), "bundle.tools", "codex_session_interrupt is missing"),
        (INDEX, lambda i: i["tools"].append("codex_run"), "bundle.tools", "codex_run is one too"),
    ],
)
def test_a_difference_from_the_index_is_named(name, change, check_id, words, verify):
    assert_fails(verify(changed(read_package(SAMPLE), name, change)), check_id, words)


@pytest.mark.parametrize(
    ("name", "change", "check_id", "words"),
    [
        (MANIFEST, lambda m: m.update(id="codex"), "bundle.manifest", "id"),
        (MANIFEST, lambda m: m.update(doctorContract=1), "bundle.manifest", "never calls"),
        (MANIFEST, lambda m: m.pop("configSchema"), "bundle.manifest", "configSchema"),
        ("package.json", lambda p: p.update(version="9"), "bundle.manifest", "one version"),
        ("package.json", lambda p: p.update(openclaw=[]), "bundle.manifest", "extensions"),
        ("doctor-contract-api.js", None, "bundle.missing-file", "doctor-contract-api.js"),
        (SCHEMA, b'{"type": 1}', "bundle.schema", SCHEMA),
        (SCHEMA, b'{"$schema": []}', "bundle.schema", SCHEMA),
        (SCHEMA, None, "bundle.schema", "supervision.schema.json, which is not there"),
    ],
)
def test_matching_hashes_do_not_excuse_a_fault(name, change, check_id, words, verify):
    assert_fails(verify(rehashed(changed(read_package(SAMPLE), name, change))), check_id, words)


def test_none_of_its_code_is_run(verify, tmp_path):
    code = f'__version__ = "0.1.0"\nopen({str(tmp_path / "ran")!r}, "w")\n'.encode()
    assert verify(rehashed(read_package(SAMPLE) | {"doctor/__init__.py": code})).exit_code == 0
    assert not (tmp_path / "ran").exists()


def test_the_official_plugin_passes_and_says_what_was_not_checked(run_doctor, tmp_path):
    path = write_archive(tmp_path / "codex.tgz", tar(official_files()))
    run = run_doctor("bundle", "verify", path)
    assert run.exit_code == 0
    assert base64.b64encode(hashlib.sha512(path.read_bytes()).digest()).decode() in run.stdout
    assert run.stdout.endswith("2099.1.1 shows no fault; not checked: hashes, codex.\n")


@pytest.mark.parametrize(
    ("name", "change", "check_id", "words"),
    [
        ("dist/index.js", None, "bundle.missing-file", "dist/index.js"),
        ("dist/.setup/a.mjs", None, "bundle.missing-file", "a.mjs is missing, and dist/index.js"),
        ("dist/late.js", None, "bundle.missing-file", "dist/late.js"),
        (MANIFEST, None, "bundle.manifest", MANIFEST),
        (MANIFEST, lambda m: m.update(id="slack"), "bundle.manifest", "id"),
        (MANIFEST, lambda m: m["contracts"]["tools"].pop(), "bundle.tools", "interrupt"),
        (MANIFEST, lambda m: m["configSchema"].pop("$defs"), "bundle.schema", "#/$defs/flag"),
        ("package.json", lambda p: p.pop("dependencies"), "bundle.manifest", "@openai/codex"),
    ],
)
def test_a_fault_in_the_official_plugin_is_named(name, change, check_id, words, verify):
    assert_fails(verify(changed(official_files(), name, change)), check_id, words)


def test_an_installed_official_plugin_is_held_to_its_pinned_codex(run_doctor, tmp_path):
    plugin = write_folder(tmp_path / "extensions/codex", official_files())
    hoisted = {"node_modules/@openai/codex/package.json": json.dumps({"version": "0.1.0"}).encode()}
    write_folder(tmp_path, hoisted)
    (finding,) = run_doctor("bundle", "verify", plugin, "--json").findings(severity="error")
    assert "resolves to 0.1.0" in finding["message"]


def test_another_package_is_not_judged(verify):
    run = verify({"package.json": b'{"name": "left-pad"}'})
    assert (run.exit_code, run.ids()) == (2, ["bundle.unknown-package"])


def test_a_refused_name_stays_text(run_doctor, tmp_path):
    path = write_archive(tmp_path / "a.tgz", tar({}, member("../\x1b[2J\udcff")))
    run = run_doctor("bundle", "verify", path)
    assert (run.exit_code, "../\\x1b[2J\\udcff escapes" in run.stderr) == (1, True)
