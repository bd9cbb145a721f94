import gzip
import os
import random
import tarfile

import pytest

from doctor.findings import CannotRun, Refusal
from doctor.packages import archive as packages
from doctor.packages.archive import read_package
from tests.support.packages import member, official_files, tar, write_archive, write_folder

FILES = official_files()


def refusal(path):
    with pytest.raises(Refusal) as raised:
        read_package(path)
    return raised.value.finding.code.id, raised.value.finding.message


@pytest.mark.parametrize("top", ["package/", "", "./", "./codex-1.0/"])
def test_an_archive_reads_the_same_whatever_its_top_folder(top, tmp_path):
    folder = member(top or ".", type=tarfile.DIRTYPE)
    assert read_package(write_archive(tmp_path / "a.tgz", tar(FILES, folder, top=top))) == FILES


def test_a_folder_reads_the_same_without_what_installing_adds(tmp_path):
    litter = {"node_modules/ws/index.js": b"", "dist/__pycache__/a.pyc": b"", ".DS_Store": b""}
    folder = write_folder(tmp_path / "package", FILES | litter)
    (folder / "node_modules/openclaw").symlink_to(tmp_path)
    assert read_package(folder) == read_package(tmp_path) == FILES


@pytest.mark.parametrize(
    ("name", "fields", "code"),
    [
        ("package/../../evil.js", {}, "package.escapes"),
        ("/tmp/evil.js", {}, "package.escapes"),
        ("package/..\\evil.js", {}, "package.escapes"),
        ("package/C:evil.js", {}, "package.escapes"),
        ("other/dist/index.js", {}, "package.escapes"),
        ("package/dist/index.js", {}, "package.escapes"),
        ("../up", {"type": tarfile.DIRTYPE}, "package.escapes"),
        ("package/soft", {"type": tarfile.SYMTYPE, "linkname": "dist"}, "package.link"),
        ("package/hard", {"type": tarfile.LNKTYPE, "linkname": "package/x"}, "package.link"),
        ("package/pipe", {"type": tarfile.FIFOTYPE}, "package.link"),
        ("package/huge", {"size": packages.MAX_BYTES}, "package.too-large"),
        ("package/short", {"size": 5000}, "package.truncated"),
    ],
)
def test_an_unsafe_entry_is_refused_by_name(name, fields, code, tmp_path):
    found, message = refusal(write_archive(tmp_path / "a.tgz", tar(FILES, member(name, **fields))))
    assert (found, name in message) == (code, True)


def test_an_archive_cut_anywhere_is_refused(tmp_path):
    plain, path = tar(FILES), tmp_path / "a.tgz"
    whole = gzip.compress(plain)
    cut_first = [gzip.compress(plain[:end]) for end in range(0, len(plain) - 512, 256)]
    for data in [*(whole[:end] for end in range(len(whole))), *cut_first]:
        path.write_bytes(data)
        assert refusal(path)[0] == "package.truncated"


def test_a_damaged_archive_is_refused_or_reads_the_same(tmp_path):
    whole, path, dice = gzip.compress(tar(FILES)), tmp_path / "a.tgz", random.Random(1)
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + dice.randbytes(1) + whole[position + 1 :])
        try:
            assert read_package(path) == FILES
        except Refusal as error:
            assert error.finding.code.id.startswith("package.")


def test_files_hidden_behind_the_end_of_an_archive_are_refused(tmp_path):
    path = write_archive(tmp_path / "a.tgz", tar(FILES) + tar({"evil.js": b""}))
    assert refusal(path)[0] == "package.truncated"


def test_oversized_headers_are_refused_unread(tmp_path):
    header = member("package/x", type=tarfile.XHDTYPE, size=2**32)
    assert refusal(write_archive(tmp_path / "a.tgz", tar(FILES, header)))[0] == "package.too-large"


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "MAX_ENTRIES", 4)
    for path in (
        write_archive(tmp_path / "a.tgz", tar(FILES)),
        write_folder(tmp_path / "f", FILES),
    ):
        code, message = refusal(path)
        assert (code, "limit of 4 files" in message) == ("package.too-large", True)


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda path: path.symlink_to(".."), "package.link"),
        (os.mkfifo, "package.link"),
        (
            lambda path: (path.touch(), os.truncate(path, packages.MAX_BYTES + 1)),
            "package.too-large",
        ),
    ],
)
def test_a_folder_is_held_to_the_same_rules(make, code, tmp_path):
    make(write_folder(tmp_path, FILES) / "dist/odd")
    found, message = refusal(tmp_path)
    assert (found, "dist/odd" in message) == (code, True)


def test_a_missing_path_or_a_pipe_cannot_be_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "absent"):
        with pytest.raises(CannotRun):
            read_package(tmp_path / name)
