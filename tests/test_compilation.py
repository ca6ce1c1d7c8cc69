"""The app and the command line say when they compile, and only then."""

import subprocess
import sys

import numba
import pytest

import lmpcore as lmp
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.runtime.compilation import COMPILING_MESSAGE, announce_compilation, is_compiling


def test_compilation_is_announced_once_and_visible_while_it_lasts():
    messages = []
    with announce_compilation(lambda message: messages.append((message, is_compiling()))):
        kernel = numba.njit(lambda value: value + 1)
        assert not messages
        assert (kernel(1), kernel(1.5)) == (2, 2.5)
    assert messages == [(COMPILING_MESSAGE, True)]
    assert not is_compiling()


def test_compiled_model_is_not_announced():
    lmp.compare([0, 1, 3], draws=8)
    messages = []
    with announce_compilation(messages.append):
        lmp.compare([0, 2, 3, 7], draws=8)
    assert not messages


# Prints each file from which the main thread takes numba's lock, after the server's first warm-up step.
LOCK_SCRIPT = """
import threading, traceback
from numba.core import event
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.course.notebooks import NOTEBOOKS
from lmpapp.pages.lessons_page import LessonsPage
from lmpapp.runtime.warm_up import load_prior_kernels
from lmpapp.settings.lesson_settings import LessonSettings

class LockListener(event.Listener):
    def on_start(self, _):
        if threading.current_thread() is threading.main_thread():
            print(*(frame.filename for frame in traceback.extract_stack() if "numba" not in frame.filename))

    def on_end(self, _):
        pass

load_prior_kernels()
event.register("numba:compiler_lock", LockListener())
for process in ("dirichlet", "pitman-yor"):
    assert PriorExplorer(process=process, tilted=True).plots["law"].figure
for number in NOTEBOOKS:
    assert LessonsPage(LessonSettings(number=number)).views
"""


@pytest.mark.slow
def test_first_page_and_start_of_each_lesson_need_no_compiler_lock_after_the_prior_kernels():
    result = subprocess.run([sys.executable, "-c", LOCK_SCRIPT], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


def test_prior_slider_leaves_the_servers_thread_during_a_compilation():
    view = PriorExplorer(controls=["mass"], plots=["middle"])
    answers = [view.needs_worker_thread(["mass"])]
    with announce_compilation(lambda _: answers.append(view.needs_worker_thread(["mass"]))):
        numba.njit(lambda value: value + 1)(1)
    assert answers == [False, True]
