"""The Lessons page: the notebooks themselves, run cell by cell, for a student who has only a browser."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

from lmpcore.errors import InputError

from ..components.questions import Prediction, Question, Task
from ..course.notebooks import NOTEBOOKS
from ..runtime.run_controller import RunController
from ..runtime.run_state import RunState
from ..runtime.scheduling import is_served
from ..settings.lesson_settings import LessonSettings
from ..widgets.layout import make_column, set_dimmed
from ..widgets.markdown_view import MarkdownView
from ..widgets.resources import STYLESHEETS
from ..widgets.run_controls import make_error_text
from ..widgets.text import Text
from .cell_views import iterate_cell_views
from .lesson_frame import MENU_HEIGHT, make_lesson_footer, make_lesson_header, make_lesson_menu

# Browsers paginate block layouts well, but not flex layouts.
_BLOCK_PRINT_STYLESHEETS = [
    *STYLESHEETS,
    "@media print { :host { display: block !important; margin: 0 !important; } }",
]


class LessonSegment(NamedTuple):
    views: list[Any]
    prediction: Prediction | None  # that ends the segment; None at the end of the lesson


class LessonsPage(pn.viewable.Viewer):
    """A lesson pauses at each prediction, so that the text below cannot reveal the answer.

    The cells of each segment run in the background, and their views are then appended to the page.
    """

    def __init__(self, settings: LessonSettings) -> None:
        super().__init__()
        self.settings = settings
        self.controller = RunController()
        self.body = make_column(stylesheets=_BLOCK_PRINT_STYLESHEETS)
        self.views: list[Any] = []
        self.pending_prediction: Prediction | None = None
        self._remaining_cells: Iterator[list[Any]] = iter(())
        settings.param.watch(self._open_lesson, "number")
        settings.param.watch(self._run_until_prediction, ["whole", "answers"])
        self._open_lesson()

    def __panel__(self) -> pn.viewable.Viewable:
        return make_column(
            make_lesson_menu(self.settings),
            make_lesson_header(self.settings, self._open_notebook, self.run_all),
            self.body,
            make_error_text(self.controller),
            styles={
                "width": "100%",
                "max-width": "1180px",
                "margin": "0 auto 30vh",
                "--sticky-top": MENU_HEIGHT,
            },
            stylesheets=_BLOCK_PRINT_STYLESHEETS,
        )

    def run_all(self) -> None:
        """Start every component that samples, so that a printed handout has its plots."""
        self.controller.call_after_task(self._start_components)

    def cancel_runs(self) -> None:
        """Cancel the queued and running runs of the lesson's components."""
        for component in self._find_controlled_components():
            component.controller.cancel_run(
                "Stopped when you left the lesson. Any plots below are unfinished."
            )

    def _start_components(self) -> None:
        for component in self._find_controlled_components():
            if hasattr(component, "start_run") and (self.settings.answers or not isinstance(component, Task)):
                component.start_run()

    def _find_controlled_components(self) -> list[Any]:
        """Return the views, and the components nested in them, that have a `RunController`."""
        containers = [view for view in self.views if not isinstance(view, Task)]  # a Task shares its own
        nested = [getattr(view, name, None) for view in containers for name in ("then", "picker")]
        return [component for component in (*self.views, *nested) if hasattr(component, "controller")]

    def _open_notebook(self, stem: str) -> None:
        """Open the lesson whose file name is `stem`, or restart it if it is already open."""
        if stem == NOTEBOOKS[self.settings.number].stem:
            self._open_lesson()
        for key, notebook in NOTEBOOKS.items():
            if notebook.stem == stem:
                self.settings.number = key

    def _open_lesson(self, *_: object) -> None:
        self.cancel_runs()
        self.views = []
        self._remaining_cells = _iterate_lesson_cells(self.settings.number)
        self._request_segment()
        set_dimmed(self.body, self.controller.state is RunState.COMPUTING and not self.views)

    def _run_until_prediction(self, *_: object) -> None:
        prediction = self.pending_prediction
        if prediction is not None and (
            prediction.box.answered or prediction.box.skipped or self.settings.whole
        ):
            self._request_segment()
        self._update_expansion()

    def _request_segment(self) -> None:
        self.pending_prediction = None
        run_segment = partial(_run_segment, self._remaining_cells, self.settings.whole)
        self.controller.run_task(run_segment, self._append_segment)

    def _append_segment(self, segment: LessonSegment) -> None:
        previous_segments = self.body.objects if self.views else []  # else the body holds another lesson
        self.views += segment.views
        self.pending_prediction = segment.prediction
        self._update_expansion()
        column = make_column(*segment.views, stylesheets=_BLOCK_PRINT_STYLESHEETS)
        if segment.prediction is None:
            column.append(make_lesson_footer(self.settings))
        self.body[:] = [*previous_segments, column]
        set_dimmed(self.body, False)
        if segment.prediction is not None:
            segment.prediction.box.param.watch(self._run_until_prediction, ["answered", "skipped"])
            self._run_until_prediction()  # `whole` may have been set while the cells ran

    def _update_expansion(self) -> None:
        whole = self.settings.whole
        for view in self.views:
            if isinstance(view, Question):
                view.set_expanded(whole, self.settings.answers)
            elif isinstance(view, MarkdownView):
                view.expanded = whole


def _iterate_lesson_cells(number: str) -> Iterator[list[Any]]:
    """Run the cells of lesson `number` lazily, and yield the views of each."""
    try:
        yield from (views for _, views in iterate_cell_views(NOTEBOOKS[number]))
    except InputError as error:  # the file was changed after the server started
        yield [Text(str(error), kind="error")]


def _run_segment(cells: Iterator[list[Any]], whole: bool) -> LessonSegment:
    """Advance `cells` up to the next prediction, or to the end if there is none or `whole` is True."""
    views: list[Any] = []
    # Without a document of its own, Panel would use that of whichever session the server is handling.
    with set_curdoc(Document() if is_served() else None):
        for cell_views in cells:
            views += cell_views
            if cell_views and isinstance(cell_views[-1], Prediction) and not whole:
                return LessonSegment(views, cell_views[-1])
    return LessonSegment(views, None)
