"""Runs a job that writes nothing on every core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 16
# In a worker: the job. It arrives by fork, with its schemas loaded, and so need not be pickled.
_job: Callable[[Any], Any]


def map_on_cores(job: Callable[[T], R], items: Sequence[T], cores: int) -> Iterator[R]:
    """The results, in order."""
    # The first runs here, so that the workers inherit all that it imports.
    yield job(items[0])
    workers = min(cores, len(items) // _CHUNK)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (job,))
    try:
        yield from pool.map(_run, items[1:], chunksize=_CHUNK)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _run(item: Any) -> Any:
    return _job(item)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
