import pytest

from doctor.runtime.catalog.hosts import Query
from doctor.runtime.catalog.paging import batch_of, matching
from doctor.runtime.catalog.rows import Row


@pytest.mark.parametrize(
    ("title", "search", "matches"),
    [
        ("U\u0308bersicht", "übersicht", True),
        ("Übersicht", "u\u0308bersicht", True),
        ("Übersicht", "ubersicht", True),
        ("İstanbul office", "istanbul", True),
        ("istanbul office", "İSTANBUL", True),
        ("Kap\u0131", "KAPI", True),
        ("Straße", "STRASSE", True),
        ("\uff21\uff30\uff29 keys", "api", True),
        ("Fix the billing export", "export  billing", True),
        ("Fix the billing export", "export\u3000billing", True),
        ("Fix the billing export", "billing import", False),
        ("バグ", "ハク", False),
        ("한글", "하", False),
        ("", " ", True),
    ],
)
def test_every_word_must_be_in_the_title_however_it_is_written(title, search, matches):
    entries = batch_of([Row("id", "idle", title)], None, None).entries

    assert [*matching(entries, Query(search=search))] == (entries if matches else [])
