"""The owner of a run's state. Views call its methods and render its parameters."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import panel as pn
import param

from ..settings.base import Settings
from . import scheduling
from .compilation import COMPILING_MESSAGE, is_compiling
from .error_reporting import report_error
from .job_queue import Job, JobQueue, Subscriber, Work
from .result_cache import RESULT_CACHE
from .run_state import TRANSITIONS, ResultState, RunEvent, RunState

ErrorHandler = Callable[[str], object]
HEARTBEAT_SECONDS = 0.7  # between updates of the queue position and checks for a closed tab
SAMPLING_MESSAGE = "Sampling…"
CANCELLED_MESSAGE = "Cancelled. Dimmed plots are from an unfinished or earlier run, and give no verdict."
STALE_MESSAGE = "The settings have changed, so these plots are out of date. Run it again."
_DATA_SETTINGS = {"data", "upload"}  # these select the data set


class Status(NamedTuple):
    paragraphs: tuple[str, ...] = ()
    progress: float | None = None


def _ignore_error(message: str) -> None:
    pass


class RunController(param.Parameterized):
    """Runs one computation at a time for a view. A new request replaces the previous one.

    `run_task` runs a short task, and `start_run` submits a run to the server's queue. Results of a replaced
    request are discarded, whenever they arrive. Watchers are notified once per operation, after it, so they
    never see an intermediate state.

    `idle_message` is the status while there is no result, and `running_message` until the first result.
    `on_invalidate` is called with the names of changed settings, after the previous request has been stopped.
    """

    state = param.ClassSelector(class_=RunState, default=RunState.IDLE)
    result_state = param.ClassSelector(class_=ResultState, default=ResultState.ABSENT)
    status = param.ClassSelector(class_=Status, default=Status())
    error = param.String()

    def __init__(
        self,
        idle_message: str = "",
        running_message: str = SAMPLING_MESSAGE,
        on_invalidate: Callable[[set[str]], object] = lambda names: None,
    ) -> None:
        super().__init__(status=Status((idle_message,)))
        self.job: Job | None = None  # of the current request
        self._idle_message = idle_message
        self._running_message = running_message
        self._on_invalidate = on_invalidate
        self._subscriber: Subscriber = lambda: None
        self._deliver: Callable[[], None] = lambda: None
        self._delivered_result: Any = None
        self._deferred_actions: list[Callable[[], None]] = []
        # One slot serializes this controller's tasks, and a task that is replaced while it waits never runs.
        self._task_queue = JobQueue(slot_count=1, time_slice=math.inf)

    @property
    def has_progress(self) -> bool:
        """Whether the run reports its own progress, which the heartbeat then shows as the status."""
        return self.job is not None and bool(self.job.progress)

    def watch_settings(
        self,
        settings: Settings,
        get_ignored: Callable[[], Collection[str]] = tuple,
        exclude: Collection[str] = (),
    ) -> None:
        """Invalidate the result when an input of `settings` changes, unless its name is in `exclude`.

        The names from `get_ignored` count only after a failure, which one of them may have caused.
        """

        def handle_change(*events: param.parameterized.Event) -> None:
            names = {event.name for event in events}
            if self.state is not RunState.FAILED:
                names.difference_update(get_ignored())
            if names:
                self.invalidate_result(names)

        watched_names = [name for name in settings.get_input_names() if name not in exclude]
        settings.param.watch(handle_change, watched_names)

    def invalidate_result(self, names: set[str]) -> None:
        """Stop the current request, and mark the result stale, or absent if `names` selects other data."""
        with self._batch_updates():
            self._replace_request(RunEvent.INVALIDATE)
            if names & _DATA_SETTINGS or self.result_state is ResultState.ABSENT:
                self.result_state = ResultState.ABSENT
                self.set_status(self._idle_message)
            else:
                self.result_state = ResultState.STALE
                self.set_status(STALE_MESSAGE)
            self._on_invalidate(names)
            if self.state is RunState.OUTDATED:
                self.error = ""

    def run_task[Value](
        self,
        task: Callable[[], Value],
        on_result: Callable[[Value], object],
        on_error: ErrorHandler = _ignore_error,
        inline: bool = False,
    ) -> None:
        """Call `on_result(task())`. If either raises, fail and call `on_error` with the message.

        On a server, `task` runs on its own thread and must not update the page, unless `inline` is True.
        """
        timeout = None if inline else scheduling.get_blocking_timeout()
        with self._batch_updates():
            self._replace_request(RunEvent.COMPUTE)
            if timeout is None:
                self._complete_task(lambda: on_result(task()), on_error)
                return

            def deliver_result() -> None:
                job = self.job
                if self._deliver is deliver_result and job is not None and job.finished:
                    self._complete_task(lambda: on_result(job.result), on_error, job.error)

            self._deliver = deliver_result
            self._subscriber = partial(scheduling.create_scheduler(), deliver_result, 0)
            bound_task = scheduling.bind_to_session(task)
            self.job = Job(lambda _: [bound_task()], self._subscriber, self._task_queue)
            self.job.wait_for_result(timeout)
            deliver_result()

    def call_after_task(self, action: Callable[[], None]) -> None:
        """Call `action` once the pending task is delivered, or now if there is none."""
        if self.state is RunState.COMPUTING:
            self._deferred_actions.append(action)
        else:
            action()

    def start_run(
        self,
        create_work: Callable[[], Work],
        on_result: Callable[[Any, bool], object],
        on_error: ErrorHandler = _ignore_error,
    ) -> None:
        """Submit `create_work()`, and call `on_result(result, finished)` with its most recent results."""
        schedule = scheduling.create_scheduler()

        def deliver_result() -> None:
            if self._deliver is deliver_result and self.job is not None:
                self._deliver_run(self.job, on_result, on_error)

        with self._batch_updates():
            self._replace_request(RunEvent.SUBMIT)
            self.error = ""
            self._deliver = deliver_result
            self._subscriber = partial(schedule, deliver_result, 0)
            try:
                self.job = RESULT_CACHE.subscribe(create_work(), self._subscriber)
            except Exception as error:
                self._fail_request(report_error(error), on_error)
                return
            if self.job.finished:
                deliver_result()
            else:
                self._run_heartbeat(self.job, schedule)

    def wait_for_result(self) -> None:
        """Block until the current job has finished, and deliver its result. For scripts and tests."""
        while self.job is not None and (self.state.has_active_run or self.state is RunState.COMPUTING):
            self.job.wait_for_result()
            self._deliver()

    def cancel_run(self, message: str = CANCELLED_MESSAGE) -> None:
        """Cancel a queued or running run, and show `message`. In any other state, do nothing."""
        with self._batch_updates():
            if self._replace_request(RunEvent.CANCEL):
                self.set_status(message)

    def reset_state(self) -> None:
        """Stop the current request, and clear the status and the error."""
        with self._batch_updates():
            self._replace_request(RunEvent.RESET)
            self.error = ""
            self.set_status()

    def set_failure(self, message: str) -> None:
        """Stop the current request, and show `message` as the error."""
        with self._batch_updates():
            self._replace_request(RunEvent.FAIL)
            self.error = message
            self.set_status()

    def mark_drawn(self, finished: bool = True) -> None:
        """Record that the view now shows a final or a partial result for the current settings."""
        self.result_state = ResultState.CURRENT if finished else ResultState.PARTIAL

    def set_status(self, *paragraphs: str, progress: float | None = None) -> None:
        self.status = Status(paragraphs, progress)

    @contextmanager
    def _batch_updates(self) -> Iterator[None]:
        with pn.io.hold(), param.parameterized.batch_call_watchers(self):
            yield

    def _apply_event(self, event: RunEvent) -> bool:
        """Make the transition for `event`. Return False if the current state has none."""
        next_state = TRANSITIONS[event].get(self.state)
        if next_state is not None:
            self.state = next_state
        return next_state is not None

    def _replace_request(self, event: RunEvent) -> bool:
        """Apply `event`, and if that is a transition, detach from the current job."""
        if not self._apply_event(event):
            return False
        if self.job is not None:
            self.job.unsubscribe(self._subscriber)
        self._detach_job()
        self._deferred_actions = []
        if self.result_state is ResultState.PARTIAL:
            self.result_state = ResultState.STALE
        return True

    def _detach_job(self) -> None:
        self.job = None
        self._deliver = lambda: None
        self._delivered_result = None

    def _fail_request(self, message: str, on_error: ErrorHandler) -> None:
        self.set_failure(message)
        on_error(message)

    def _complete_task(
        self, show_result: Callable[[], object], on_error: ErrorHandler, message: str = ""
    ) -> None:
        """Call `show_result`, unless the task failed with `message`; then call the deferred actions."""
        actions = self._deferred_actions
        self._deferred_actions = []
        with self._batch_updates():
            self._detach_job()
            self._apply_event(RunEvent.COMPLETE)
            self.error = ""
            if not message:
                try:
                    show_result()
                except Exception as error:
                    message = report_error(error)
            if message:
                self._fail_request(message, on_error)
            for action in actions:
                action()

    def _deliver_run(
        self, job: Job, on_result: Callable[[Any, bool], object], on_error: ErrorHandler
    ) -> None:
        finished = job.finished  # read before the result: a finished job's result is final
        result = job.result
        if not self.state.has_active_run:
            return
        with self._batch_updates():
            if job.error:
                self._fail_request(job.error, on_error)
                return
            self._apply_event(RunEvent.COMPLETE if finished else RunEvent.ADMIT)
            if result is None or (result is self._delivered_result and not finished):
                return
            self._delivered_result = result
            previous_state = self.result_state
            self.mark_drawn(finished)  # first, since `on_result` may make the next request
            try:
                on_result(result, finished)
            except Exception as error:
                if previous_state is ResultState.ABSENT:
                    self.result_state = ResultState.ABSENT
                else:
                    self.result_state = ResultState.STALE
                self._fail_request(report_error(error), on_error)

    def _run_heartbeat(self, job: Job, schedule: scheduling.Scheduler) -> None:
        if job is not self.job or job.finished:
            return
        if scheduling.is_disconnected():
            self.cancel_run()
            return
        position = job.position
        with self._batch_updates():
            self._apply_event(RunEvent.PREEMPT if position else RunEvent.ADMIT)
            if position:
                self.set_status(f"Waiting: you are number {position} in the queue.", progress=0)
            elif job.progress:
                self.set_status(str(job.progress[-1]), progress=job.progress[-1].share)
            elif self._delivered_result is None:
                self.set_status(COMPILING_MESSAGE if is_compiling() else self._running_message, progress=0)
        schedule(partial(self._run_heartbeat, job, schedule), HEARTBEAT_SECONDS)
