import json
import os
from pathlib import Path

import pyjson5
import pytest

from doctor.documents.json5 import parse_json5
from doctor.documents.source import SourceFile
from doctor.findings import CannotRun

# A checkout of the JSON5 project's json5-tests, which is not part of this repository.
SUITE = os.environ.get("JSON5_TESTS")


def parse(text):
    return parse_json5(SourceFile(Path("a.json"), text))


@pytest.mark.skipif(not SUITE, reason="JSON5_TESTS does not name a copy of json5-tests")
def test_the_public_suite():
    def files(*suffixes):
        return [
            path.read_bytes().decode() for path in Path(SUITE).rglob("*") if path.suffix in suffixes
        ]

    def canonical(value):
        return json.dumps(json.loads(json.dumps(value), parse_int=lambda n: float(n) + 0))

    valid, invalid = files(".json", ".json5"), files(".js", ".txt")
    assert len(valid) >= 82 and len(invalid) >= 30
    for text in valid:
        assert canonical(parse(text).root.value) == canonical(pyjson5.loads(text)), text
    for text in invalid:
        with pytest.raises(CannotRun):
            parse(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'"C:\\x"', "C:\\x"),
        (r"'\x41\u00e9\ud83d\ude00\0\v\q'", "Aé😀\0\vq"),
        ("'a\\\r\n  b\u2028'", "a  b\u2028"),
        ("[0x1F, -0X1, +.5, 5., 1e3, -Infinity]", [31, -1, 0.5, 5.0, 1000.0, float("-inf")]),
        ("9" * 5000, float("inf")),
        ("\ufeff{\xa0\\u0061b: 1, ñ$_: 2, null: 3,}\u3000", {"ab": 1, "ñ$_": 2, "null": 3}),
        ("// a\r[1 /* ] */, // b\u2028 2]", [1, 2]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_values(text, value):
    assert parse(text).root.value == value


def test_places_count_characters_from_after_the_bom():
    document = parse('\ufeff{"é😀": 1, b: 2,\r\n\tc: 3}')
    places = [document.file.locate(node.key_start) for node in document.root.children]
    assert [(place.line, place.column) for place in places] == [(1, 2), (1, 11), (2, 2)]
