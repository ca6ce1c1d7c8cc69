"""Admission, preemption, cancellation and failure of jobs."""

import itertools
import threading

import pytest
from browser_driver import wait_until

from lmpapp.runtime.job_queue import Job, JobQueue
from lmpcore import InputError


def make_blocked_work(release):
    def run_work(check_cancelled):
        while not release.wait(0.005):
            check_cancelled()
        yield "done"

    return run_work


def test_jobs_wait_in_order_and_report_their_position():
    queue = JobQueue(slot_count=1, time_slice=3600)
    releases = [threading.Event() for _ in range(3)]
    jobs = [Job(make_blocked_work(release), queue=queue) for release in releases]
    assert [job.position for job in jobs] == [0, 1, 2]
    releases[0].set()
    assert jobs[0].wait_for_result() == "done"
    assert [job.position for job in jobs] == [0, 0, 1]
    for job in jobs:
        job.cancel()
        job.wait_for_result()
    assert [job.result for job in jobs] == ["done", None, None]
    assert queue.jobs == []


def test_long_job_is_preempted_by_a_waiting_one_and_then_resumes():
    queue = JobQueue(slot_count=1, time_slice=0.01)
    release = threading.Event()
    long_job = Job(make_blocked_work(release), queue=queue)
    assert Job(lambda _: ["quick"], queue=queue).wait_for_result() == "quick"
    assert not long_job.finished
    release.set()
    assert long_job.wait_for_result() == "done"


def test_full_queue_rejects_a_job():
    queue = JobQueue(slot_count=1, max_length=2, time_slice=0.01)
    jobs = [Job(make_blocked_work(threading.Event()), queue=queue) for _ in range(2)]
    with pytest.raises(InputError, match="queue is full"):
        Job(lambda _: [], queue=queue)
    for job in jobs:
        job.cancel()


def test_cancellation_keeps_the_last_result():
    job = Job(lambda _: itertools.count(1), queue=JobQueue(slot_count=1))
    wait_until(lambda: job.result)
    job.cancel()
    assert job.wait_for_result() >= 1
    assert job.finished
    assert job.error == ""


def test_work_without_cancellation_checks_keeps_its_slot_until_it_returns():
    """A lesson's solution is such work."""
    queue = JobQueue(slot_count=1)
    started = threading.Event()
    release = threading.Event()
    solution = Job(lambda _: [started.set(), release.wait()], queue=queue)
    started.wait()
    waiting_job = Job(lambda _: ["next"], queue=queue)
    solution.cancel()
    position = waiting_job.position
    release.set()
    assert position == 1
    assert waiting_job.wait_for_result() == "next"


def test_cancelled_job_keeps_its_slot_during_cleanup():
    queue = JobQueue(slot_count=1, time_slice=3600)
    cleanup_started = threading.Event()
    release = threading.Event()

    def run_work(_):
        try:
            yield from itertools.count(1)
        finally:  # where a sampler joins its threads
            cleanup_started.set()
            release.wait()

    job = Job(run_work, queue=queue)
    wait_until(lambda: job.result)
    waiting_job = Job(lambda _: ["next"], queue=queue)
    job.cancel()
    cleanup_started.wait()
    position = waiting_job.position
    release.set()
    assert position == 1
    assert waiting_job.wait_for_result() == "next"


def test_job_cancelled_while_waiting_is_dequeued_and_never_starts():
    queue = JobQueue(slot_count=1, time_slice=3600)
    release = threading.Event()
    calls = []
    Job(make_blocked_work(release), queue=queue)
    second_job = Job(calls.append, queue=queue)
    third_job = Job(lambda _: ["third"], queue=queue)
    second_job.cancel()
    assert third_job.position == 1
    second_job.wait_for_result()
    release.set()
    assert third_job.wait_for_result() == "third"
    assert calls == []


@pytest.mark.parametrize(
    ("error", "expected_message", "expected_log"),
    [
        (InputError("σ is 1"), "σ is 1", []),
        (MemoryError(), "more memory", []),
        (ValueError("could not broadcast"), "a fault in the program", [ValueError]),
        (KeyError(3), "a fault in the program", [KeyError]),
    ],
)
def test_failure_affects_only_its_job_and_internal_errors_are_logged(
    error, expected_message, expected_log, caplog
):
    def raise_error(_):
        raise error

    queue = JobQueue(slot_count=1)
    failed_job = Job(raise_error, queue=queue)
    assert Job(lambda _: ["fine"], queue=queue).wait_for_result() == "fine"
    failed_job.wait_for_result()
    assert expected_message in failed_job.error
    assert [record.exc_info[0] for record in caplog.records] == expected_log
