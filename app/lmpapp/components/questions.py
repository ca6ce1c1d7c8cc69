"""The questions of a lesson: predictions, numeric exercises and open tasks.

Each is serialized to JSON. The browser renders it (question_box.js), grades it (grading.js) and stores the
answer (answer_storage.js) without the server.
"""

import hashlib
import inspect
import json
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import panel as pn

from lmpcore.errors import InputError

from ..recording.recorder import Part, Recorder
from ..runtime.run_controller import RunController
from ..widgets.layout import make_column
from ..widgets.markdown_view import render_markdown
from ..widgets.question_box import QuestionBox
from ..widgets.run_controls import RunControls
from . import notebook
from .base.recordable import RUN_DIAL, ButtonAction, Recordable

_RUN_LABEL = "Run the solution"


class Question(Recordable):
    """A subclass implements `to_dict`. It may have a component `then`, shown below the question."""

    then: Any = None

    def __init__(self) -> None:
        super().__init__()
        self.box = QuestionBox()
        self._expanded = False
        self._view = make_column(self.box)
        self.box.param.watch(lambda *_: self._update_follow_up(), ["answered", "opened", "reveal"])

    def to_dict(self) -> dict[str, Any]:
        """Return the data for question_box.js. Their hash may be a storage key, so the format is fixed."""
        raise NotImplementedError

    def get_follow_up(self) -> Any:
        """Return `then` if it should be visible now, else None."""
        return None

    def set_context(self, resolve_url: Callable[[str], str] = str, **context: Any) -> None:
        """Send the question to its box, with its Markdown as HTML, in which `resolve_url` rewrites each URL.

        `context` holds the `lesson` and `key` that identify the answer.
        """
        question = self.to_dict()
        for name in question.keys() & {"because", "working"}:
            question[name] = render_markdown(inspect.cleandoc(question[name]), resolve_url)
        for mistake in question.get("mistakes", []):
            mistake["hint"] = render_markdown(mistake["hint"], resolve_url, inline=True)
        self.box.question = json.dumps(question | context)

    def set_expanded(self, expanded: bool, answers: bool) -> None:
        """If `expanded`, show the follow-up, with the solution if `answers` and else as a blank worksheet."""
        self._expanded = expanded
        self.box.param.update(reveal=expanded and answers, blank=expanded and not answers)
        self._update_follow_up()

    def build_layout(self) -> pn.viewable.Viewable:
        if not self.box.question:  # nested in a layout, so no cell id identifies it
            self.set_context(lesson="other questions", key=self._compute_hash())
        return self._view

    def record_with(self, recorder: Recorder) -> Part:
        self.build_layout()  # sets a default context
        follow_up = None if self.then is None else recorder.record_view(self.then)
        part = recorder.record_static(self.box)
        return part | {"follow_up": follow_up, "is_prediction": isinstance(self, Prediction)}

    def _ipython_display_(self) -> None:
        context = notebook.get_question_context(default_key=self._compute_hash())
        self.set_context(**context)
        notebook.display_question(self._view, self.box, context["key"])

    def _compute_hash(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict()).encode()).hexdigest()[:12]

    def _update_follow_up(self) -> None:
        follow_up = self.get_follow_up()
        items = [] if follow_up is None else [follow_up]
        if len(self._view) != 1 + len(items):
            self._view[1:] = items


class Prediction(Question):
    """A multiple-choice question. On the Lessons page, the lesson pauses until it is answered.

    Parameters
    ----------
    options : sequence of str
        The choices, as plain text.
    right : str
        The correct choice, one of `options`.
    because : str
        The explanation, in Markdown, shown after the student has chosen.
    then : component, optional
        Shown after the student has chosen.

    Examples
    --------
    >>> Prediction(["More", "Fewer"], right="Fewer", because="The local mass falls.").right
    'Fewer'
    """

    def __init__(self, options: Sequence[str], right: str, because: str, then: Any = None) -> None:
        super().__init__()
        if right not in options:
            raise InputError(f"right must be one of options {list(options)!r}; got {right!r}.")
        self.options = options
        self.right = right
        self.because = because
        self.then = then

    def to_dict(self) -> dict[str, Any]:
        options = [str(option) for option in self.options]
        return {"kind": "prediction", "options": options, "right": str(self.right), "because": self.because}

    def get_follow_up(self) -> Any:
        return self.then if self.box.answered or self._expanded else None


class Exercise(Question):
    """A question whose answer is one number.

    Parameters
    ----------
    solution : callable
        Returns the answer. Its source code is shown in the worked solution.
    working : str
        The explanation in the worked solution, in Markdown.
    mistakes : mapping of str to float, optional
        Maps each hint, in Markdown, to the wrong answer that triggers it.
    exact : bool, optional
        Whether to grade exactly, or with a tolerance of 1%. By default, grading is exact for an integer
        and for a fraction with a denominator of up to 1,000. Except for an exact integer, a decimal that is
        correctly rounded to two or more significant figures is also right.

    Examples
    --------
    >>> Exercise(lambda: 2 / (8 + 2), "Divide M by n + M.", mistakes={"Add M to n.": 2 / 8}).answer
    0.2
    """

    def __init__(
        self,
        solution: Callable[[], float],
        working: str,
        mistakes: Mapping[str, float] | None = None,
        exact: bool | None = None,
    ) -> None:
        super().__init__()
        self.solution = solution
        self.working = working
        self.mistakes = mistakes or {}
        self.exact = exact

    @cached_property
    def answer(self) -> float:
        answer = float(self.solution())
        if not math.isfinite(answer):
            raise InputError(f"solution must return a finite number; got {answer}.")
        return answer

    def to_dict(self) -> dict[str, Any]:
        fraction = Fraction(self.answer).limit_denominator(1000)
        is_fraction = math.isclose(fraction, self.answer, rel_tol=1e-12)
        answer = float(fraction) if is_fraction else self.answer
        return {
            "kind": "exercise",
            "answer": answer,
            "exact": is_fraction if self.exact is None else self.exact,
            "shown": f"{answer:.0f}" if answer.is_integer() or abs(answer) >= 1000 else f"{answer:.4g}",
            "mistakes": [{"hint": hint, "value": float(value)} for hint, value in self.mistakes.items()],
            "working": self.working,
            "code": _get_source(self.solution),
        }


class SolutionView(Recordable):
    """A button that runs `solve` in the background, and the text that `solve` returns."""

    def __init__(self, solve: Callable[[], str]) -> None:
        super().__init__()
        self._solve = solve
        self.controller = RunController(running_message="Working…")
        self.run_controls = RunControls(self.controller, _RUN_LABEL, self.start_run)

    def start_run(self) -> None:
        self.controller.start_run(
            lambda: lambda _: [self._solve()], lambda text, _: self.controller.set_status(text)
        )

    def get_button_actions(self) -> dict[str, ButtonAction]:
        return {_RUN_LABEL: ButtonAction(RUN_DIAL, [0])}

    def show_state(self, values: Mapping[str, Any]) -> None:
        if self.controller.job is None:
            self.start_run()
        self.controller.wait_for_result()

    def build_layout(self) -> pn.viewable.Viewable:
        return make_column(
            self.run_controls.buttons, self.run_controls.error, self.run_controls.status, max_width=760
        )


class Task(Question):
    """An open question, answered in words and not graded.

    Parameters
    ----------
    solution : callable
        Returns its findings as text. It runs only on request, so it may sample.
    working : str
        The explanation in the worked solution, in Markdown.

    Examples
    --------
    >>> Task(lambda: f"It is {2**8} times as large.", "Each coordinate doubles it.").solution()
    'It is 256 times as large.'
    """

    def __init__(self, solution: Callable[[], str], working: str) -> None:
        super().__init__()
        self.solution = solution
        self.working = working
        self.then = SolutionView(solution)
        self.controller = self.then.controller

    def start_run(self) -> None:
        self.then.start_run()

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "task", "working": self.working, "code": _get_source(self.solution)}

    def get_follow_up(self) -> Any:
        return self.then if self.box.opened or self.box.reveal else None


def _get_source(function: Callable[[], object]) -> str:
    try:
        return textwrap.dedent(inspect.getsource(function))
    except OSError, TypeError:  # defined at an interactive prompt, or not in Python
        return ""
