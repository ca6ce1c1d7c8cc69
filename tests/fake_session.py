"""A stand-in for a served session, in which the test decides when scheduled callbacks run."""

import threading
from queue import SimpleQueue

from browser_driver import TIMEOUT_SECONDS

from lmpapp.runtime import scheduling
from lmpapp.runtime.run_controller import RunController


class FakeSession:
    """Makes the current thread the server's thread. No task is delivered within the blocking timeout."""

    def __init__(self, monkeypatch):
        self.callbacks = SimpleQueue()
        self.timers = []  # callbacks that were scheduled with a delay
        server_thread = threading.current_thread()
        monkeypatch.setattr(scheduling, "create_scheduler", lambda: self._schedule_callback)
        monkeypatch.setattr(
            scheduling,
            "get_blocking_timeout",
            lambda: 0 if threading.current_thread() is server_thread else None,
        )
        compute = RunController.run_task

        def compute_after_timeout(controller, task, *handlers, inline=False):
            if inline or threading.current_thread() is not server_thread:
                compute(controller, task, *handlers, inline=inline)
                return
            timed_out = threading.Event()
            compute(controller, lambda: timed_out.wait() and task(), *handlers)
            timed_out.set()

        monkeypatch.setattr(RunController, "run_task", compute_after_timeout)

    def get_callback(self):
        return self.callbacks.get(timeout=TIMEOUT_SECONDS)

    def run_until(self, condition):
        while not condition():
            self.get_callback()()

    def fire_timers(self):
        timers = self.timers
        self.timers = []
        for callback in timers:
            callback()

    def _schedule_callback(self, callback, delay):
        if delay:
            self.timers.append(callback)
        else:
            self.callbacks.put(callback)
