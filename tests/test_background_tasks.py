"""Slow work stays off the threads that serve other sessions: tasks, lesson cells, downloads, collection."""

import asyncio
import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest
from browser_driver import TIMEOUT_SECONDS
from fake_session import FakeSession

from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.elicitation import Elicitation
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.course.cell_runner import run_cells
from lmpapp.pages.lessons_page import LessonsPage
from lmpapp.runtime import garbage_collection, scheduling
from lmpapp.runtime.job_queue import Job
from lmpapp.runtime.run_controller import RunController
from lmpapp.runtime.run_state import ResultState, RunState
from lmpapp.settings.analysis import AnalysisSettings
from lmpapp.settings.lesson_settings import LessonSettings
from lmpapp.widgets.data_import.data_picker import READING_MESSAGE, DataPicker
from lmpapp.widgets.downloads import make_download_button


def test_task_runs_inline_without_a_server_even_in_a_notebook():
    async def run_cell():
        threads = []
        RunController().run_task(threading.current_thread, threads.append)
        return threads == [threading.current_thread()]

    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, run_cell()).result()


def test_server_threads_block_only_briefly_and_job_threads_freely(monkeypatch):
    async def get_timeout_on_event_loop():
        return scheduling.get_blocking_timeout()

    monkeypatch.setattr(scheduling, "is_served", lambda: True)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(scheduling.get_blocking_timeout).result() == scheduling.WORKER_TIMEOUT_SECONDS
        timeout = pool.submit(asyncio.run, get_timeout_on_event_loop()).result()
        assert timeout == scheduling.EVENT_LOOP_TIMEOUT_SECONDS
    assert Job(lambda _: [[scheduling.get_blocking_timeout()]]).wait_for_result() == [None]


def test_concurrent_downloads_leave_the_default_thread_pool_free():
    """Bokeh runs every session's callbacks on that pool, which has six threads on two cores."""
    release = threading.Event()
    button = make_download_button("Report", "report.html", lambda: release.wait() and b"report")

    async def run_server():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(6))
        downloads = [asyncio.create_task(button.callback()) for _ in range(6)]
        await asyncio.sleep(0)  # lets each download submit its work
        try:
            page = await asyncio.wait_for(asyncio.to_thread(lambda: "page"), TIMEOUT_SECONDS)
        finally:
            release.set()
        return page, [file.read() for file in await asyncio.gather(*downloads)]

    with ThreadPoolExecutor() as pool:  # a browser test may have left an event loop on this thread
        assert pool.submit(asyncio.run, run_server()).result() == ("page", [b"report"] * 6)


@pytest.mark.parametrize(("view_class", "name"), [(PriorExplorer, "theta"), (Elicitation, "clusters")])
def test_slow_exhibit_is_dimmed_until_it_draws_or_rejects_the_last_settings(monkeypatch, view_class, name):
    expected = view_class(**{name: 7}, process="pitman-yor")
    view = view_class(process="pitman-yor")
    session = FakeSession(monkeypatch)
    for value, process in ((5, "dirichlet"), (7, "pitman-yor")):
        view.settings.param.update({name: value}, process=process)
        assert view.controller.result_state is ResultState.STALE
    session.run_until(lambda: view.controller.result_state is ResultState.CURRENT)
    for plot_name, plot in view.plots.items():
        assert plot.figure.caption == expected.plots[plot_name].figure.caption
    setattr(view.settings, name, -1)
    session.run_until(lambda: "-1" in view.error_message.object.text)
    assert view.controller.result_state is ResultState.STALE


def test_comparison_started_during_a_preview_uses_the_new_data_and_can_change_plane(monkeypatch):
    view = ComparisonView(draws=8, plots=["data"])
    session = FakeSession(monkeypatch)
    view.settings.data = "penguins-all"
    assert view.controller.result_state is ResultState.ABSENT
    view.start_run()
    session.run_until(lambda: view.controller.state is RunState.FINISHED)
    data = view.output.analysis.data
    assert data.name == "penguins-all"
    view.plane_picker.menus[1].value = 3
    session.run_until(lambda: view.plots["data"].figure.y_label == data.y_labels[3])


def test_previous_columns_are_unavailable_while_new_ones_are_selected(monkeypatch):
    picker = DataPicker(AnalysisSettings())
    picker.load_file("t.csv", b"a,b\n1,10\n2,30\n4,70\n")
    picker.controller.wait_for_result()
    session = FakeSession(monkeypatch)
    picker.columns.responses[0].value = 0
    assert picker.settings.upload == READING_MESSAGE
    session.run_until(picker.settings.get_dataset_or_none)
    assert picker.settings.get_dataset_or_none().y.tolist() == [1, 2, 4]


def test_lesson_that_is_left_while_it_opens_never_appears(monkeypatch):
    expected = LessonsPage(LessonSettings(number="3", whole=True))
    session = FakeSession(monkeypatch)
    page = LessonsPage(LessonSettings(number="2"))
    page.settings.number = "3"
    page.settings.whole = True
    session.run_until(lambda: len(page.views) >= len(expected.views))
    assert page.views[0].html == expected.views[0].html
    assert [type(view) for view in page.views] == [type(view) for view in expected.views]


def test_concurrent_cells_keep_their_own_working_directory_and_stdout(tmp_path, capsys):
    source = """
import os, threading, time
other = threading.Thread(target=print, args=["elsewhere"]); other.start(); other.join()
time.sleep(0.05)
print(os.path.basename(os.getcwd()))"""
    notebooks = [tmp_path / name / "1.ipynb" for name in "ab"]
    original_directory = Path.cwd()
    for path in notebooks:
        path.parent.mkdir()
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), path)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda path: next(run_cells(path)).outputs, notebooks)) == [["a\n"], ["b\n"]]
    assert Path.cwd() == original_directory
    assert capsys.readouterr().out.count("elsewhere") == 2


def test_every_js_component_is_defined_before_the_first_page_is_sent():
    code = """
import importlib, pkgutil, panel, lmpapp.pages.session, param
before = param.descendents(panel.custom.JSComponent)
for module in pkgutil.walk_packages(lmpapp.__path__, "lmpapp."):
    if module.name.startswith(("lmpapp.components.", "lmpapp.widgets.")):
        importlib.import_module(module.name)
assert not (late := set(param.descendents(panel.custom.JSComponent)) - set(before)), late"""
    subprocess.run([sys.executable, "-c", code], check=True)


class Session:
    def __init__(self):
        self.reference_cycle = self


@pytest.mark.parametrize("trigger", ["no sessions", "memory growth"])
def test_closed_session_is_collected_only_by_a_full_collection(trigger, monkeypatch):
    sessions = [Session(), Session()]
    closed_session = weakref.ref(sessions[0])
    collector = garbage_collection.GarbageCollector(lambda: len(sessions))
    try:
        collector.collect_garbage()
        del sessions[0]
        collector.collect_garbage()
        gc.collect()  # as Panel does
        assert closed_session() is not None
        if trigger == "no sessions":
            sessions.clear()
        else:
            monkeypatch.setattr(collector, "_baseline_rss", -2 * garbage_collection.MIN_GROWTH_BYTES)
        collector.collect_garbage()
        assert closed_session() is None
    finally:
        gc.unfreeze()
