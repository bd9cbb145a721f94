import json

import pytest

from doctor.runtime.wire.raw_json import count_values, request_id


@pytest.mark.parametrize("text", [",[{:" * 9, '",' * 9, "\\" + "," * 9, "," * 9 + "\\"])
def test_marks_in_strings_do_not_count_and_hide_none_outside(text):
    assert count_values(json.dumps([text, text]).encode(), 5) <= 5
    assert count_values(json.dumps([text, *[1] * 5, text]).encode(), 5) > 5


def test_an_unclosed_string_is_read_once():
    assert count_values(b'"' + b'\\",' * 500_000, 5) <= 5


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ({"id": "7", "params": {"id": "inner"}}, "7"),
        ({"params": {"id": "inner", "x": "y" * 9000}, "id": "7"}, "7"),
        ({"params": {"id": "inner"}}, None),
        ({"id": 'a"b'}, None),
    ],
)
def test_the_id_is_the_requests_own_or_none(frame, expected):
    assert request_id(json.dumps(frame).encode()) == expected
