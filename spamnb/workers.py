"""Hands batches of work to joblib, once there is enough work to repay starting it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

BATCH = 128
BATCHES_BEFORE_WORKERS = 24


def map_batches(function: Callable[[list[T]], R], items: Iterable[T]) -> Iterator[R]:
    """Call `function` on consecutive batches of `items`, and yield its results in order."""
    remaining = iter(items)
    batches = iter(lambda: list(islice(remaining, BATCH)), [])
    yield from map(function, islice(batches, BATCHES_BEFORE_WORKERS))
    if following := next(batches, None):
        from joblib import Parallel, delayed

        work = (delayed(function)(batch) for batch in chain([following], batches))
        yield from Parallel(n_jobs=-1, return_as="generator")(work)
