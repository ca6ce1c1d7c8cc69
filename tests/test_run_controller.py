"""The run controller's transitions, and its independence of the order in which callbacks arrive."""

import itertools
import threading

import param
import pytest
from fake_session import FakeSession

from lmpapp.runtime import run_controller, scheduling
from lmpapp.runtime.job_queue import Job, JobQueue
from lmpapp.runtime.result_cache import ResultCache
from lmpapp.runtime.run_controller import CANCELLED_MESSAGE, STALE_MESSAGE, RunController
from lmpapp.runtime.run_state import ResultState, RunState
from lmpapp.settings.base import Settings
from lmpcore import InputError


class ExampleSettings(Settings):
    data = param.String("galaxies")
    seed = param.Integer(0)
    color = param.String("blue")


class Harness:
    """A controller with its own queue, and work that is blocked until `release` is set."""

    def __init__(self, monkeypatch):
        self.session = FakeSession(monkeypatch)
        self.queue = JobQueue(slot_count=1, time_slice=3600)
        monkeypatch.setattr(run_controller, "RESULT_CACHE", ResultCache(queue=self.queue))
        self.settings = ExampleSettings()
        self.controller = RunController("Idle.")
        self.controller.watch_settings(self.settings, lambda: ["color"])
        self.release = threading.Event()
        self.results = []

    def run_work(self, check_cancelled):
        yield "partial"
        while not self.release.wait(0.005):
            check_cancelled()
        yield "final"

    def start_run(self, work=None):
        self.controller.start_run(lambda: work or self.run_work, lambda *result: self.results.append(result))

    def run_task(self):
        self.controller.run_task(self.release.wait, self.results.append)

    def enter_state(self, state):
        match state:
            case RunState.OUTDATED:
                self.settings.seed += 1
            case RunState.COMPUTING:
                self.run_task()
            case RunState.QUEUED:
                Job(self.run_work, queue=self.queue)
                self.start_run()
            case RunState.RUNNING:
                self.start_run()
                self.session.run_until(lambda: self.results)
            case RunState.FINISHED:
                self.start_run(lambda _: ["final"])
                self.controller.wait_for_result()
            case RunState.FAILED:
                self.controller.set_failure("Rejected.")
            case RunState.CANCELLED:
                self.start_run()
                self.controller.cancel_run()
        assert self.controller.state is state


@pytest.fixture
def harness(monkeypatch):
    harness = Harness(monkeypatch)
    yield harness
    harness.release.set()


@pytest.mark.parametrize("initial_state", RunState)
@pytest.mark.parametrize(
    ("operation", "expected_state"),
    [
        (lambda harness: harness.run_task(), RunState.COMPUTING),
        (lambda harness: harness.settings.param.update(seed=7), RunState.OUTDATED),
        (lambda harness: harness.controller.set_failure("Rejected."), RunState.FAILED),
        (lambda harness: harness.controller.reset_state(), RunState.IDLE),
    ],
    ids=["compute", "invalidate", "fail", "reset"],
)
def test_operation_replaces_the_request_in_every_state(harness, initial_state, operation, expected_state):
    harness.enter_state(initial_state)
    previous_job = harness.controller.job
    operation(harness)
    assert harness.controller.state is expected_state
    assert previous_job is None or previous_job.cancelled or previous_job.finished


@pytest.mark.parametrize("initial_state", RunState)
def test_start_reaches_finished_from_every_state(harness, initial_state):
    harness.enter_state(initial_state)
    harness.start_run()
    assert harness.controller.state.has_active_run
    harness.release.set()
    harness.session.run_until(lambda: harness.controller.state is RunState.FINISHED)
    assert harness.results[-1] == ("final", True)
    assert harness.controller.result_state is ResultState.CURRENT
    assert not harness.controller.error


@pytest.mark.parametrize("initial_state", RunState)
def test_cancel_affects_only_a_queued_or_running_run(harness, initial_state):
    harness.enter_state(initial_state)
    harness.controller.cancel_run("Stopped.")
    is_active = initial_state in (RunState.QUEUED, RunState.RUNNING)
    assert harness.controller.state is (RunState.CANCELLED if is_active else initial_state)
    assert (harness.controller.status.paragraphs == ("Stopped.",)) == is_active


def test_heartbeat_follows_admission_and_preemption(harness):
    harness.enter_state(RunState.QUEUED)
    assert harness.controller.status.paragraphs == ("Waiting: you are number 1 in the queue.",)
    first_job = harness.queue.jobs[0]
    first_job.cancel()
    first_job.wait_for_result()
    harness.session.fire_timers()
    assert harness.controller.state is RunState.RUNNING
    with harness.queue.lock:
        Job(harness.run_work, queue=harness.queue)
        harness.controller.job.admitted_at -= 2 * harness.queue.time_slice
        harness.queue.preempt_if_due(harness.controller.job)
    harness.session.fire_timers()
    assert harness.controller.state is RunState.QUEUED


def test_heartbeat_cancels_the_run_of_a_closed_tab(harness, monkeypatch):
    harness.enter_state(RunState.RUNNING)
    job = harness.controller.job
    monkeypatch.setattr(scheduling, "is_disconnected", lambda: True)
    harness.session.fire_timers()
    assert job.cancelled
    assert harness.controller.status.paragraphs == (CANCELLED_MESSAGE,)
    assert harness.controller.result_state is ResultState.STALE


def test_result_state_follows_the_kind_of_change(harness):
    harness.enter_state(RunState.FINISHED)
    controller = harness.controller
    harness.settings.color = "red"
    assert controller.result_state is ResultState.CURRENT
    harness.settings.seed = 1
    assert (controller.result_state, controller.status.paragraphs) == (ResultState.STALE, (STALE_MESSAGE,))
    harness.settings.data = "acidity"
    harness.settings.seed = 2
    assert (controller.result_state, controller.status.paragraphs) == (ResultState.ABSENT, ("Idle.",))


def test_ignored_setting_clears_a_failure(harness):
    harness.enter_state(RunState.FAILED)
    harness.settings.color = "red"
    assert (harness.controller.state, harness.controller.error) == (RunState.OUTDATED, "")


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_only_the_last_run_is_delivered_whatever_the_callback_order(harness, order):
    callbacks = []
    for name in ("replaced", "last"):
        gate = threading.Event()
        harness.start_run(lambda _, name=name, gate=gate: gate.wait() and [name])
        gate.set()
        callbacks += [harness.session.get_callback() for _ in range(2)]  # the result, and the end
    for index in order:
        callbacks[index]()
    harness.session.fire_timers()
    assert harness.results == [("last", True)]
    assert harness.controller.state is RunState.FINISHED


def test_replaced_tasks_are_not_delivered_and_waiting_ones_never_run(harness):
    controller = harness.controller
    started = threading.Event()
    executed = []
    controller.run_task(lambda: (started.set(), harness.release.wait()), harness.results.append)
    started.wait()
    for number in (2, 3):
        controller.run_task(lambda number=number: executed.append(number) or number, harness.results.append)
    controller.call_after_task(lambda: harness.results.append("deferred"))
    harness.release.set()
    harness.session.run_until(lambda: controller.state is RunState.IDLE)
    assert executed == [3]
    assert harness.results == [3, "deferred"]


def raise_input_error(*_):
    raise InputError("Rejected.")


@pytest.mark.parametrize(
    "submit",
    [
        lambda controller, on_error: controller.run_task(raise_input_error, print, on_error),
        lambda controller, on_error: controller.run_task(int, raise_input_error, on_error),
        lambda controller, on_error: controller.start_run(raise_input_error, print, on_error),
        lambda controller, on_error: controller.start_run(lambda: raise_input_error, print, on_error),
        lambda controller, on_error: controller.start_run(lambda: lambda _: [1], raise_input_error, on_error),
    ],
    ids=["task", "task's handler", "work factory", "work", "work's handler"],
)
def test_exception_at_any_stage_fails_the_request_once(harness, submit):
    errors = []
    submit(harness.controller, errors.append)
    harness.controller.wait_for_result()
    assert errors == ["Rejected."]
    assert (harness.controller.state, harness.controller.error) == (RunState.FAILED, "Rejected.")
    assert harness.controller.result_state is ResultState.ABSENT


def test_watchers_do_not_see_the_stale_state_of_an_immediate_redraw():
    def request_redraw(_):
        controller.run_task(int, lambda _: controller.mark_drawn())

    controller = RunController(on_invalidate=request_redraw)
    controller.mark_drawn()
    observed = set()
    controller.param.watch(lambda _: observed.add(controller.result_state), "result_state")
    controller.invalidate_result({"seed"})
    assert observed == {ResultState.CURRENT}
