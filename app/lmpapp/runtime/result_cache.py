"""Compute each result once for all sessions, whether its job is finished or still running.

A key holds everything that the final result depends on. Work on an uploaded table has the key None, and is
neither shared nor cached.
"""

import sys
import threading
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from zict import LRU

from lmpcore.cancellation import CancellationCheck
from lmpcore.posterior.fit_cache import FitCache
from lmpcore.posterior.progress import Progress

from .job_queue import JOB_QUEUE, Job, JobQueue, Subscriber, Work

CAPACITY_BYTES = 250_000_000
_LOCK_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class SharedWork:
    """`work` whose job and final result are shared under `key`. `work` may append to `progress`."""

    key: Hashable
    work: Work
    progress: deque[Progress] = field(default_factory=deque)

    def __call__(self, check_cancelled: CancellationCheck) -> Iterable[Any]:
        return self.work(check_cancelled)


class ResultCache:
    """The running jobs by key, and an LRU cache of up to `capacity` bytes of final results.

    `fits` finds the fits inside those results and inside the views, so that other runs can reuse them.
    """

    def __init__(self, capacity: int = CAPACITY_BYTES, queue: JobQueue = JOB_QUEUE) -> None:
        self.fits = FitCache()
        self._queue = queue
        self._lock = threading.RLock()
        self._results: LRU[Hashable, tuple[Any, int]] = LRU(capacity, {}, weight=lambda _, entry: entry[1])
        self._jobs: WeakValueDictionary[Hashable, Job] = WeakValueDictionary()
        self._key_locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def subscribe(self, work: Work, subscriber: Subscriber) -> Job:
        """Return a job for `work` that notifies `subscriber`: a finished, a running or a new one."""
        shared = work if isinstance(work, SharedWork) else SharedWork(None, work)
        if shared.key is None:
            return Job(shared, subscriber, self._queue, shared.progress)
        with self._lock:
            if (result := self.get_result(shared.key)) is not None:
                return Job.from_result(result, subscriber)
            job = self._jobs.get(shared.key)
            if job is None or not job.subscribe(subscriber):
                job = Job(partial(self.get_or_compute, shared), subscriber, self._queue, shared.progress)
                self._jobs[shared.key] = job
            return job

    def get_or_compute(self, work: SharedWork, check_cancelled: CancellationCheck) -> Iterator[Any]:
        """Yield the cached result of `work`, or else compute and yield all its results on this thread.

        If another thread is computing the same key, wait for it, and take over if it is cancelled. Jobs with
        different keys share a step in this way.
        """
        if work.key is None:
            yield from work(check_cancelled)
            return
        with self._lock:
            key_lock = self._key_locks.setdefault(work.key, threading.Lock())
        while not key_lock.acquire(timeout=_LOCK_POLL_SECONDS):
            check_cancelled()
        try:
            if (result := self.get_result(work.key)) is not None:
                yield result
                return
            for result in work(check_cancelled):
                yield result
            size = _estimate_size(result, {})  # outside the lock, which the server's thread also takes
            with self._lock:
                self._results[work.key] = (result, size)
        finally:
            key_lock.release()

    def get_result(self, key: Hashable) -> Any:
        """Return the final result for `key`, or None."""
        with self._lock:
            return self._results[key][0] if key in self._results else None

    def clear(self) -> None:
        with self._lock:
            self._results.clear()
            self._jobs.clear()
            self.fits.clear()


RESULT_CACHE = ResultCache()


def _estimate_size(value: Any, visited: dict[int, Any]) -> int:
    """Return the approximate bytes reachable from `value`, excluding the objects in `visited`."""
    if id(value) in visited:
        return 0
    visited[id(value)] = value
    children: Iterable[Any] = ()
    if isinstance(value, np.ndarray):
        children = [value.base]  # `getsizeof` of a view excludes its buffer
    elif isinstance(value, tuple | list):
        children = list(value)
    elif isinstance(value, dict):
        children = list(value.values())
    elif is_dataclass(value):
        children = list(getattr(value, "__dict__", {}).values())
    return sys.getsizeof(value) + sum(_estimate_size(child, visited) for child in children)
