"""Find the session that a thread works for, and schedule callbacks in it from any thread."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import panel as pn
from panel.io.state import set_curdoc

from .job_queue import JobThread

Scheduler = Callable[[Callable[[], None], float], None]
# A result that is ready within the timeout is sent with the change that requested it, so nothing is dimmed.
EVENT_LOOP_TIMEOUT_SECONDS = 0.02
# Bokeh builds new pages on a small thread pool. A page waits longer, so that it usually arrives complete.
WORKER_TIMEOUT_SECONDS = 0.25
_JOB_DOCUMENT: ContextVar[Any] = ContextVar("document of the session that started this job", default=None)


def is_served() -> bool:
    return _get_served_document() is not None


def has_page() -> bool:
    """Return True on a served page or in a notebook, where partial results are visible; False in a script."""
    return is_served() or _get_running_loop() is not None


def is_disconnected() -> bool:
    """Return True if the current session has loaded and its browser tab has since closed."""
    session = getattr(getattr(pn.state.curdoc, "session_context", None), "session", None)
    return session is not None and pn.state.loaded and not session.connection_count


def get_blocking_timeout() -> float | None:
    """Return how many seconds this thread may block, or None if blocking it delays no other session."""
    if isinstance(threading.current_thread(), JobThread) or not is_served():
        return None
    return WORKER_TIMEOUT_SECONDS if _get_running_loop() is None else EVENT_LOOP_TIMEOUT_SECONDS


def bind_to_session[Value](function: Callable[[], Value]) -> Callable[[], Value]:
    """Wrap `function` so that, on a job's thread, it schedules its callbacks in the caller's session."""
    document = _get_served_document()

    def call_in_session() -> Value:
        with _JOB_DOCUMENT.set(document):
            return function()

    return call_in_session


def create_scheduler() -> Scheduler:
    """Return a thread-safe `schedule(callback, delay)` that runs `callback` where it may update the page.

    A script has no event loop, so there it does nothing, and `RunController.wait_for_result` delivers the
    result.
    """
    document = _get_served_document()
    if document is None:
        loop = _get_running_loop()
    else:  # a session's callbacks may run on worker threads, which have no loop
        loop = document.session_context.server_context.application_context.io_loop.asyncio_loop

    def dispatch_callback(callback: Callable[[], None]) -> None:
        if document is None:
            callback()
        elif document.session_context is not None:  # else the session has ended
            document.add_next_tick_callback(partial(call_when_loaded, callback))

    def call_when_loaded(callback: Callable[[], None]) -> None:
        with set_curdoc(document):
            pn.state.onload(callback)  # Panel drops changes that are made during the browser's first render

    def schedule_callback(callback: Callable[[], None], delay: float) -> None:
        if loop is not None and not loop.is_closed():
            loop.call_soon_threadsafe(loop.call_later, delay, dispatch_callback, callback)

    return schedule_callback


def _get_served_document() -> Any:
    document: Any = _JOB_DOCUMENT.get() or pn.state.curdoc
    return document if document is not None and document.session_context is not None else None


def _get_running_loop() -> asyncio.AbstractEventLoop | None:
    with suppress(RuntimeError):
        return asyncio.get_running_loop()
    return None
