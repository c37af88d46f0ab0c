"""Batches of policies, worked on side by side and given back in order."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from threading import Lock
from typing import Any

import pandas as pd
from joblib import cpu_count

from covermap.utils.errors import InputError
from covermap.utils.parallel import parallel_map

log = logging.getLogger(__name__)
MAX_BATCHES_AT_ONCE = 8  # bounds the memory on a machine with many cores


def _with_first_rows(batches: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, int]]:
    first_row = 0
    for batch in batches:
        if len(batch):
            yield batch, first_row
            first_row += len(batch)
    if not first_row:
        raise InputError("There are no policies here: the file has no rows.")


def map_batches[Result](
    work: Callable[[pd.DataFrame, int], Result], batches: Iterable[pd.DataFrame] | pd.DataFrame
) -> Iterator[Result]:
    """work(batch, its first row), a few batches at a time. One whole table is a batch too."""
    numbered = _with_first_rows([batches] if isinstance(batches, pd.DataFrame) else batches)
    while some := list(islice(numbered, min(cpu_count(), MAX_BATCHES_AT_ONCE))):
        if done := some[0][1]:
            log.info("%14s%s policies done", "", f"{done:,}")
        yield from parallel_map(lambda pair: work(*pair), some)


def unzip[First, Second](
    pairs: Iterator[tuple[First, Second]],
) -> tuple[Iterator[First], Iterator[Second]]:
    """Two streams from one pass, for any order of reading and any threads.

    What one stream has read ahead of the other waits in memory.
    """
    lock, waiting = Lock(), (deque[Any](), deque[Any]())

    def stream(side: int) -> Iterator[Any]:
        while True:
            with lock:
                if not waiting[side]:
                    if (pair := next(pairs, None)) is None:
                        return
                    for queue, item in zip(waiting, pair, strict=True):
                        queue.append(item)
                item = waiting[side].popleft()
            yield item

    return stream(0), stream(1)
