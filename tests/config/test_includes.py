import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_file
from doctor.findings import CannotRun


@pytest.fixture
def read(shell, write_config, tmp_path):
    def load(root, **files):
        for name, content in files.items():
            write_config(content, "state/" + name.replace("_", "/"))
        path = write_config(root, "state/openclaw.json")
        return load_file(path, Environment.current()).configs[0].root

    return load


def failure(read, *args, **files):
    with pytest.raises(CannotRun) as raised:
        read(*args, **files)
    return raised.value.finding


def test_objects_merge_arrays_add_up_and_siblings_come_last(read):
    root = read(
        "{ x: {s: 3, l: [3]}, $include: ['a', 'b'] }",
        a="{ x: {s: 1, l: [1], onlyA: 1}, y: {k: 1}, z: 1 }",
        b="{ x: {s: 2, l: [2]}, y: null, z: {k: 2} }",
    )
    assert root.value == {"x": {"s": 3, "l": [1, 2, 3], "onlyA": 1}, "y": None, "z": {"k": 2}}


def test_each_value_knows_the_file_and_line_that_decide_it(read):
    root = read("{ $include: ['a', 'b'] }", a="{ l: [1],\n s: 1 }", b="{\n\n s: 2, l: [2] }")
    places = [setting.location for setting in (root / "s", root / "l" / 0, root / "l" / 1)]
    assert [(p.source[-1], p.line, p.column, p.path) for p in places] == [
        ("b", 3, 2, "s"),
        ("a", 1, 7, "l.0"),
        ("b", 3, 12, "l.1"),
    ]


def test_paths_are_relative_to_the_including_file_and_any_value_can_be_included(read):
    root = read("{ l: [{ $include: 'sub/a' }] }", sub_a="{ $include: '../b' }", b="'text'")
    assert root.value == {"l": ["text"]}


def test_a_repeated_key_replaces_and_does_not_merge(read):
    assert read("{ a: {x: 1}, a: {y: 2} }").value == {"a": {"y": 2}}


@pytest.mark.parametrize(
    ("root", "files", "cause"),
    [
        ("{$include: 'a'}", {"a": "{$include: 'b'}", "b": "{$include: 'a'}"}, "cycle: a -> b -> a"),
        ("{$include: 'openclaw.json'}", {}, "cycle"),
        ("{$include: 'gone'}", {}, "no such file"),
        ("{$include: 1}", {}, "a path or a list"),
        ("{$include: [['a']]}", {}, "a path or a list"),
        ("{$include: '../a'}", {}, "outside"),
        ("{$include: '\\0'}", {}, "no file name"),
        (f"{{$include: '{'a' * 4096}'}}", {}, "4096"),
        ("{x: {$include: 'a', y: 1}}", {"a": "[]"}, "to be an object"),
        ("{$include: 'a'}", {"a": "{}" + " " * 2 * 1024 * 1024}, "2 MiB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_include_names_its_cause(root, files, cause, read):
    assert cause in failure(read, root, **files).message


def test_ten_levels_are_the_limit(read):
    chain = {f"f{n}": f"{{$include: 'f{n + 1}'}}" for n in range(1, 11)}
    assert read("{$include: 'f2'}", **chain, f11="{a: 1}").value == {"a": 1}
    assert "limit of 10" in failure(read, "{$include: 'f1'}").message


def test_includes_that_multiply_are_refused(read):
    bomb = {f"f{n}": {"$include": [f"f{n + 1}"] * 10} for n in range(9)}
    assert failure(read, "{$include: 'f0'}", **bomb, f9="{}").code.id == "file.limit"


def test_a_link_out_of_the_folder_needs_an_include_root(read, write_config, tmp_path, monkeypatch):
    outside = write_config("{a: 1}", "elsewhere/part")
    (tmp_path / "state").mkdir()
    (tmp_path / "state/link").symlink_to(outside)
    assert "outside" in failure(read, "{$include: 'link'}").message
    monkeypatch.setenv("OPENCLAW_INCLUDE_ROOTS", str(outside.parent))
    assert read("{$include: 'link'}").value == {"a": 1}
