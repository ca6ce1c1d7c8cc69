"""Background jobs, and the queue that shares the CPU among all sessions of a server."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from lmpcore.cancellation import CancellationCheck
from lmpcore.cpu import get_usable_cpu_count
from lmpcore.errors import InputError
from lmpcore.posterior.progress import Progress

from .error_reporting import report_error

Subscriber = Callable[[], None]
Work = Callable[[CancellationCheck], Iterable[Any]]
MAX_QUEUE_LENGTH = 200
TIME_SLICE_SECONDS = 2.0
# Only this many subscribers are notified of partial results: drawing them all would delay the final result.
MAX_PREVIEW_SUBSCRIBERS = 8


class JobCancelled(Exception):
    """Raised inside a cancelled job's work, at its next cancellation check."""


class JobQueue:
    """A round-robin scheduler that runs the first `slot_count` jobs.

    While other jobs wait, a job that has run for `time_slice` seconds is preempted at its next cancellation
    check and moves to the back.
    """

    def __init__(
        self, slot_count: int, max_length: int = MAX_QUEUE_LENGTH, time_slice: float = TIME_SLICE_SECONDS
    ) -> None:
        self.slot_count = slot_count
        self.max_length = max_length
        self.time_slice = time_slice
        self.jobs: list[Job] = []
        self.lock = threading.RLock()

    @property
    def has_waiting_jobs(self) -> bool:
        return len(self.jobs) > self.slot_count

    def get_position(self, job: Job) -> int:
        """Return 1 if `job` starts next, 2 if it starts after that, and 0 if it is running or finished."""
        with self.lock:
            return max(0, self.jobs.index(job) - self.slot_count + 1) if job in self.jobs else 0

    def enqueue_job(self, job: Job) -> None:
        with self.lock:
            if len(self.jobs) >= self.max_length:
                raise InputError(f"The queue is full, with {self.max_length} runs. Try again in a minute.")
            self.jobs.append(job)
            self._admit_jobs()

    def dequeue_job(self, job: Job) -> None:
        with self.lock:
            if job in self.jobs:
                self.jobs.remove(job)
                self._admit_jobs()

    def dequeue_if_waiting(self, job: Job) -> None:
        """Dequeue and wake a waiting `job`. A running one keeps its slot, since it still uses the CPU."""
        with self.lock:
            if not job.admitted.is_set():
                self.dequeue_job(job)
                job.admitted.set()

    def cancel_all(self) -> None:
        """Cancel every job. A server calls this at shutdown, since Python joins the samplers' threads."""
        with self.lock:
            for job in self.jobs[::-1]:
                job.cancel()

    def preempt_if_due(self, job: Job) -> None:
        with self.lock:
            is_running = job in self.jobs and job.admitted.is_set() and not job.cancelled
            if is_running and self.has_waiting_jobs and time.monotonic() - job.admitted_at > self.time_slice:
                job.admitted.clear()
                self.dequeue_job(job)
                self.enqueue_job(job)

    def _admit_jobs(self) -> None:
        for job in self.jobs[: self.slot_count]:
            if not job.admitted.is_set():
                job.admitted_at = time.monotonic()
                job.admitted.set()


# Each sampler run has one thread per core, so two concurrent jobs saturate the CPU.
JOB_QUEUE = JobQueue(slot_count=max(2, get_usable_cpu_count() // 4))


class JobThread(threading.Thread):
    """The thread of one job. Unlike the server's threads, it may block for any length of time."""


class Job:
    """A handle on one background computation: wait for it, inspect it or cancel it.

    `work` yields successively better results, and calls its cancellation check often, from any thread. It
    may append to `progress`, which all subscribers share. `subscriber` is called on the job's thread after
    each result and at the end.
    """

    def __init__(
        self,
        work: Work | None,
        subscriber: Subscriber = lambda: None,
        queue: JobQueue = JOB_QUEUE,
        progress: deque[Progress] | None = None,
    ) -> None:
        self.result: Any = None  # the most recent one
        self.error = ""
        self.progress = deque() if progress is None else progress
        self.cancelled = False
        self.finished = False
        self.admitted = threading.Event()
        self.admitted_at = 0.0
        self._queue = queue
        self._subscribers = [subscriber]
        self._finished_event = threading.Event()
        if work is not None:
            queue.enqueue_job(self)
            JobThread(target=self._run_work, args=[work], daemon=True).start()

    @classmethod
    def from_result(cls, result: Any, subscriber: Subscriber) -> Job:
        """Return a finished job that holds `result`."""
        job = cls(None, subscriber)
        job.result = result
        job._mark_finished()
        return job

    @property
    def position(self) -> int:
        return self._queue.get_position(self)

    def subscribe(self, subscriber: Subscriber) -> bool:
        """Notify `subscriber` of future results. Return False if the job is cancelled or finished."""
        with self._queue.lock:
            if self.cancelled or self.finished:
                return False
            self._subscribers.append(subscriber)
            return True

    def unsubscribe(self, subscriber: Subscriber) -> None:
        """Remove `subscriber`, and cancel the job if it was the last one."""
        with self._queue.lock:
            if subscriber in self._subscribers:
                self._subscribers.remove(subscriber)
                if not self._subscribers:
                    self.cancel()

    def cancel(self) -> None:
        """Stop the work at its next cancellation check, or at its end if it makes none."""
        self.cancelled = True
        self._queue.dequeue_if_waiting(self)

    def wait_for_result(self, timeout: float | None = None) -> Any:
        """Block until the job finishes or `timeout` seconds pass, and return the most recent result."""
        self._finished_event.wait(timeout)
        return self.result

    def _check_cancelled(self) -> None:
        self._queue.preempt_if_due(self)
        self.admitted.wait()
        if self.cancelled:
            raise JobCancelled

    def _run_work(self, work: Work) -> None:
        try:
            self._check_cancelled()
            for result in work(self._check_cancelled):
                self.result = result
                for subscriber in self._subscribers[:MAX_PREVIEW_SUBSCRIBERS]:
                    subscriber()
                self._check_cancelled()
        except JobCancelled:
            pass
        except Exception as error:
            self.error = report_error(error)
        finally:
            self._queue.dequeue_job(self)
            self._mark_finished()

    def _mark_finished(self) -> None:
        with self._queue.lock:
            self.finished = True
            subscribers = self._subscribers
            self._subscribers = []
        self._finished_event.set()
        for subscriber in subscribers:
            subscriber()
