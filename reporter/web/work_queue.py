"""Slow work, done by a few threads and only once. Its results are cached while there is room."""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar, cast

import numpy as np
import pyarrow as pa
from cachetools import LRUCache

from reporter.web.problems import RefusedError

T = TypeVar("T")
Pool = Literal["small", "large", "pdf"]
_WORKERS: dict[Pool, int] = {"small": 2, "large": 1, "pdf": 1}
_WAITING_FOR_A_POOL = 20
MOST_WAITING = len(_WORKERS) * _WAITING_FOR_A_POOL
_CACHED_BYTES = 160_000_000
_POLLING_SECONDS = 0.1


@dataclass
class _Job:
    future: Future[Any]
    waiting: int = 0


class WorkQueue:
    """Pools of threads, and a cache of their results. Neither a PDF nor a large run holds up the rest.

    `has_left` says whether the client of the calling thread has gone, so that its work need not start.
    """

    def __init__(self, room: int = _CACHED_BYTES, has_left: Callable[[], bool] = lambda: False) -> None:
        self._pools = {pool: ThreadPoolExecutor(count, pool) for pool, count in _WORKERS.items()}
        self._places = {pool: threading.Semaphore(_WAITING_FOR_A_POOL) for pool in _WORKERS}
        self._cache: LRUCache[bytes, tuple[Any, int]] = LRUCache(room, getsizeof=lambda cached: cached[1])
        self._under_way: dict[bytes, _Job] = {}
        self._lock, self._has_left = threading.Lock(), has_left

    def result(
        self, basis: object, pool: Pool, make: Callable[[], T], keep: Callable[[T], bool] = lambda _: True
    ) -> T:
        """What `make` gives. `basis` is all that this depends on, so a cached result is never out of date."""
        key = hashlib.sha256(ascii(basis).encode()).digest()
        with self._lock:
            if key in self._cache:
                return cast(T, self._cache[key][0])
        # A full pool may be full of clients that have left, who find that out at their next poll.
        if self._has_left() or not self._places[pool].acquire(timeout=3 * _POLLING_SECONDS):
            raise RefusedError("busy")
        try:
            return cast(T, self._awaited(key, pool, partial(self._make, key, make, keep)))
        finally:
            self._places[pool].release()

    def _awaited(self, key: bytes, pool: Pool, work: Callable[[], object]) -> object:
        with self._lock:
            if key not in self._under_way:
                self._under_way[key] = _Job(self._pools[pool].submit(work))
            job = self._under_way[key]
            job.waiting += 1
        while not wait([job.future], _POLLING_SECONDS).done:
            if self._has_left() or job.future.cancelled():
                with self._lock:
                    job.waiting -= 1
                    if not job.waiting and job.future.cancel():
                        del self._under_way[key]
                raise RefusedError("busy")
        return job.future.result()

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)

    def _make(self, key: bytes, make: Callable[[], T], keep: Callable[[T], bool]) -> T:
        try:
            result = make()
            if keep(result) and (size := bytes_held(result)) <= self._cache.maxsize:
                with self._lock:
                    self._cache[key] = result, size
            return result
        finally:
            with self._lock:
                del self._under_way[key]
            pa.default_memory_pool().release_unused()


def bytes_held(result: object) -> int:
    """The size of a result with all its parts, each counted once."""
    seen, waiting, total = set(), [result], 0
    while waiting:
        if id(part := waiting.pop()) not in seen:
            seen.add(id(part))
            total += sys.getsizeof(part)
            waiting += _parts_of(part)
    return total


def _parts_of(value: object) -> Iterable[object]:
    """What a collection or one of our own objects holds.

    An array holds all of the one that it is a view of.
    """
    match value:
        case np.ndarray():
            return [value.base]
        case dict():
            return [*value, *value.values()]
        case list() | tuple() | set() | frozenset():
            return value
    return getattr(value, "__dict__", {}).values() if type(value).__module__.startswith("reporter.") else ()
