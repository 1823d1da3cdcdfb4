"""Slow work, done in a few lanes and only once. Its results are kept while there is room."""

import gc
import hashlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, Literal, TypeVar, cast

import numpy as np
import pyarrow as pa
from cachetools import LRUCache

from reporter.web.problems import RefusedError

T = TypeVar("T")
Lane = Literal["small", "large", "pdf"]
_WORKERS: dict[Lane, int] = {"small": 2, "large": 1, "pdf": 1}
_WAITING_IN_A_LANE = 20
MOST_WAITING = len(_WORKERS) * _WAITING_IN_A_LANE
_KEPT_BYTES = 160_000_000
_MOMENT = 0.1  # seconds


@dataclass
class _Job:
    future: Future[Any]
    waiting: int = 0


class Workshop:
    """Work waits only for its own lane, so neither a PDF nor a large run holds up the rest.

    `has_left` says whether the client of the calling thread has gone, so that its work need not start.
    """

    def __init__(self, room: int = _KEPT_BYTES, has_left: Callable[[], bool] = lambda: False) -> None:
        self._lanes = {lane: ThreadPoolExecutor(count, lane) for lane, count in _WORKERS.items()}
        self._places = {lane: threading.Semaphore(_WAITING_IN_A_LANE) for lane in _WORKERS}
        self._kept: LRUCache[bytes, tuple[Any, int]] = LRUCache(room, getsizeof=lambda kept: kept[1])
        self._under_way: dict[bytes, _Job] = {}
        self._lock, self._has_left = threading.Lock(), has_left

    def made(
        self, basis: object, lane: Lane, make: Callable[[], T], keep: Callable[[T], bool] = lambda _: True
    ) -> T:
        """`basis` is all that the result depends on, so a kept one is never out of date."""
        key = hashlib.sha256(ascii(basis).encode()).digest()
        with self._lock:
            if key in self._kept:
                return cast(T, self._kept[key][0])
        # A full lane may be full of clients that have left, who find that out within a moment.
        if self._has_left() or not self._places[lane].acquire(timeout=3 * _MOMENT):
            raise RefusedError("busy")
        try:
            return cast(T, self._awaited(key, lane, partial(self._make, key, make, keep)))
        finally:
            self._places[lane].release()

    def _awaited(self, key: bytes, lane: Lane, work: Callable[[], object]) -> object:
        with self._lock:
            if key not in self._under_way:
                self._under_way[key] = _Job(self._lanes[lane].submit(work))
            job = self._under_way[key]
            job.waiting += 1
        while not wait([job.future], _MOMENT).done:
            if self._has_left() or job.future.cancelled():
                with self._lock:
                    job.waiting -= 1
                    if not job.waiting and job.future.cancel():
                        del self._under_way[key]
                raise RefusedError("busy")
        return job.future.result()

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.shutdown(wait=False, cancel_futures=True)

    def _make(self, key: bytes, make: Callable[[], T], keep: Callable[[T], bool]) -> T:
        try:
            result = make()
            if keep(result) and (size := bytes_held(result)) <= self._kept.maxsize:
                with self._lock:
                    self._kept[key] = result, size
            return result
        finally:
            with self._lock:
                del self._under_way[key]
            pa.default_memory_pool().release_unused()


def bytes_held(root: object) -> int:
    """By all that it refers to, apart from code. An array holds the whole of the one that it is a view of."""
    seen, waiting, total = set(), [root], 0
    while waiting:
        each = waiting.pop()
        if id(each) in seen or isinstance(each, type | ModuleType | FunctionType):
            continue
        seen.add(id(each))
        total += sys.getsizeof(each)
        waiting += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
    return total
