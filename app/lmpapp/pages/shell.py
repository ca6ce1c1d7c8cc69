"""One browser session: its settings, their query string, and its lazily built pages."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn

from ..components.base.analysis_view import AnalysisView
from ..components.check_view import CheckView
from ..components.comparison_view import ComparisonView
from ..course.glossary import GLOSSARY
from ..runtime.panel_patches import BATCH_LAYOUT_SCRIPT
from ..settings.analysis import AnalysisSettings, CompareSettings, RunSettings, SweepSettings
from ..settings.base import Settings, make_selector
from ..settings.explorer_settings import ExplorerSettings, SensitivitySettings
from ..settings.lesson_settings import LessonSettings
from ..settings.paper_settings import PaperSettings
from ..settings.prior_settings import PriorSettings
from ..settings.query_string import apply_query, encode_query
from ..widgets.address_bar import AddressBar
from ..widgets.controls import make_button, make_control
from ..widgets.layout import make_column
from ..widgets.resources import read_assets
from ..widgets.text import Text
from .lessons_page import LessonsPage
from .own_data import OwnDataPage
from .paper_page import PaperPage
from .prior_page import PriorPage
from .sensitivity_page import SensitivityPage

# Bokeh emits this harmless warning at the first click on a button that was added after the page loaded.
warnings.filterwarnings("ignore", "reference already known")

PAGES = {
    "prior": "Prior",
    "compare": "Compare",
    "sensitivity": "Sensitivity",
    "data": "Your data",
    "check": "Check",
    "paper": "Paper",
    "lessons": "Lessons",
}
_LESSON_STYLES = {"--text": "var(--lesson-text)", "--unit": "var(--lesson-unit)"}


class Navigation(Settings):
    page = make_selector("Page", PAGES)


class Shell:
    def __init__(self, query: dict[str, str]) -> None:
        self.navigation = Navigation()
        self.prior = PriorSettings()
        self.fit = AnalysisSettings()
        self.compare = CompareSettings()
        self.explorer = ExplorerSettings()
        self.sweep = SweepSettings()
        self.check = RunSettings()
        self.sensitivity = SensitivitySettings(self.sweep)
        self.paper = PaperSettings()
        self.lessons = LessonSettings()
        self._groups: dict[str, Settings] = {  # by their prefix in the query string
            "": self.navigation,
            "prior.": self.prior,
            "fit.": self.fit,
            "compare.": self.compare,
            "sensitivity.": self.sensitivity,
            "explorer.": self.explorer,
            "sweep.": self.sweep,
            "check.": self.check,
            "paper.": self.paper,
            "lessons.": self.lessons,
        }
        if any(key.startswith("sweep.") for key in query):
            self.sensitivity.view = "sweep"  # unless the link names a view
        errors = apply_query(self._groups, query)
        self.address = AddressBar(encode_query(self._groups), self._handle_history_navigation)
        self._location = self.navigation.page, self.lessons.number
        self.pages: dict[str, Any] = {}
        self._containers: dict[str, pn.Column] = {}
        self.content = make_column(self.address)
        if errors:
            notice = make_column(Text(*errors, kind="error"))
            notice.append(make_button("Dismiss", lambda: self.content.remove(notice)))
            self.content.append(notice)
        for group in self._groups.values():
            group.param.watch(self._update_address, group.get_input_names())
        self.navigation.param.watch(self._open_page, "page")
        self._open_page()

    def build_template(self) -> pn.Template:
        template = pn.Template(Path(__file__).with_name("shell.html").read_text("utf-8"))
        template.add_variable("tokens", read_assets("tokens.css"))
        template.add_variable("glossary", GLOSSARY)
        template.add_variable("batch_layout_script", BATCH_LAYOUT_SCRIPT)
        placeholder = make_column()
        tabs = make_control(self.navigation, "page", max_buttons=len(PAGES))
        tabs.css_classes = ["tabs"]
        template.add_panel("navigation", tabs)
        template.add_panel(
            "content", placeholder
        )  # while it is empty: `add_panel` takes a slow repr of its contents
        placeholder.append(self.content)
        return template

    def close_session(self, _: object) -> None:
        for page in self.pages.values():
            if isinstance(page, SensitivityPage):
                page.stop_runs()
            elif hasattr(page, "controller"):
                page.controller.reset_state()
        self._cancel_lesson_runs()

    def _cancel_lesson_runs(self) -> None:
        if "lessons" in self.pages:
            self.pages["lessons"].cancel_runs()

    def _update_address(self, *_: object) -> None:
        location = (self.navigation.page, self.lessons.number)
        if location != self._location:
            self._location = location
            self.address.history_length += 1
        self.address.query = encode_query(self._groups)

    def _handle_history_navigation(self, query: dict[str, str]) -> None:
        """Restore the page and the lesson in `query`, without a new history entry. Other settings stay."""
        navigation = Navigation()
        lessons = LessonSettings()
        apply_query({"": navigation, "lessons.": lessons}, query)
        with pn.io.hold():
            if navigation.page == "lessons":
                self._location = self.navigation.page, lessons.number
                self.lessons.number = lessons.number
            self._location = navigation.page, self.lessons.number
            self.navigation.page = navigation.page

    def _open_page(self, *_: object) -> None:
        name = self.navigation.page
        if name not in self.pages:
            self.pages[name] = self._build_page(name)
            self._containers[name] = make_column(
                self.pages[name], styles=_LESSON_STYLES if name == "lessons" else {}
            )
            self.content.append(self._containers[name])
        for other_name, container in self._containers.items():
            container.visible = other_name == name
            if isinstance(page := self.pages[other_name], AnalysisView | SensitivityPage):
                page.set_visible(other_name == name)
        if name != "lessons":
            self._cancel_lesson_runs()

    def _start_lessons(self) -> None:
        with pn.io.hold():
            self.lessons.number = LessonSettings.number
            self.navigation.page = "lessons"

    def _build_page(self, name: str) -> Any:
        def make_start_action(page: str) -> Callable[[], None]:
            def open_and_start() -> None:
                if page == "sensitivity":
                    self.sensitivity.view = "sweep"
                self.navigation.page = page
                self.pages[page].start_run()

            return open_and_start

        actions = {
            "Check the prior": make_start_action("check"),
            "Compare the structures": make_start_action("compare"),
            "Sweep": make_start_action("sensitivity"),
        }
        builders: dict[str, Callable[[], Any]] = {
            "prior": lambda: PriorPage(self.prior, self._start_lessons),
            "compare": lambda: ComparisonView(self.fit, self.compare),
            "sensitivity": lambda: SensitivityPage(self.sensitivity, self.fit, self.explorer),
            "data": lambda: OwnDataPage(self.fit, actions),
            "check": lambda: CheckView(self.fit, self.check),
            "paper": lambda: PaperPage(self.paper),
            "lessons": lambda: LessonsPage(self.lessons),
        }
        return builders[name]()
