"""Detects a document's formatting conventions, such as its quotes and indentation."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

# How far to look for examples of a convention, and how many of them decide it.
SAMPLE = 2000
ENOUGH = 25


def most_common(observed: Iterable[T], default: T) -> T:
    counts = Counter(islice(observed, ENOUGH))
    return max(counts, key=counts.__getitem__, default=default)
