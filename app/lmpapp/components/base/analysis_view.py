"""The base class of the Compare, Check and sweep views: settings beside the result of a queued run."""

from collections.abc import Collection, Mapping, Sequence
from html import escape
from typing import Any

import panel as pn

from ...export.analysis_report import describe_data
from ...export.summary import Summary
from ...runtime.job_queue import Work
from ...runtime.run_controller import RunController
from ...runtime.run_state import ResultState, RunState
from ...settings.analysis import AnalysisSettings, RunSettings, SweepSettings
from ...settings.base import Settings
from ...settings.resolved_analysis import Analysis
from ...widgets.analysis_controls import AnalysisControls, Resolution
from ...widgets.controls import Controls
from ...widgets.layout import make_column, make_sidebar_layout
from ...widgets.resources import read_assets
from ...widgets.result_visibility import bind_result_views
from ...widgets.run_controls import RunControls
from ...widgets.summary_view import SummaryView
from ...widgets.text import Html, Text
from .recordable import RUN_DIAL, ButtonAction, Recordable

_STATUS_CSS = read_assets("analysis_status.css")


class AnalysisView(Recordable):
    """A subclass fills `body`, defines `create_work` and `draw_output`, and calls `request_initial_view`.

    `view_settings` are those that the view does not share with other pages. Their `run` flag records in the
    link that a run was requested. With `controls=None` the view is a full page.
    """

    state_budget = 5
    settings: AnalysisSettings
    question: str  # the heading of a full page
    button_label: str
    idle_message: str
    main_controls: tuple[str, ...] = (
        "data",
        "spread",
        "process",
        "sigma",
        "dirichlet_concentration",
        "inflation",
        "tilted",
    )

    def __init__(
        self,
        settings: AnalysisSettings,
        view_settings: RunSettings | SweepSettings,
        controls: Sequence[str] | None,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.view_settings = view_settings
        self.is_full_page = controls is None
        self.controls = AnalysisControls(settings, self._get_default_analysis)
        self.summary_view = SummaryView()
        self._heading = Html()
        self.summary_view.param.watch(self._update_heading, "visible")
        self._update_heading()
        self.body = make_column()
        self._control_names = self.main_controls if controls is None else controls
        self._data_credit = Text(kind="small")
        self._implied_local_mass = Text()
        self._is_visible = True

        self.controller = RunController(self.idle_message, on_invalidate=self.handle_invalidation)
        self.controller.watch_settings(settings, self.get_ignored_settings)
        self.controller.watch_settings(view_settings, self.get_ignored_settings, exclude=["run"])
        self.controller.param.watch(self._clear_run_flag_if_cancelled, "state")
        self.run_controls = RunControls(self.controller, self.button_label, self.start_run)
        status = self.run_controls.status.object
        status.stylesheets = [*status.stylesheets, _STATUS_CSS]
        self.controller.param.watch(self._style_status, "state")
        bind_result_views(self.controller, [self.body])

    def create_work(self, analysis: Analysis) -> Work:
        """Return the work for the job queue. It must not refer to the view: other sessions may share it."""
        raise NotImplementedError

    def draw_output(self, output: Any, finished: bool) -> None:
        raise NotImplementedError

    def draw_preview(self, analysis: Analysis) -> None:
        """Draw what needs no sampling."""

    def should_rerun(self, changed_names: set[str]) -> bool:
        """Return True if a change of these settings starts a run automatically."""
        return False

    def get_ignored_settings(self) -> Collection[str]:
        """Return the names of the settings on which the result does not depend."""
        return ()

    def add_default_structures(self, analysis: Analysis) -> Analysis:
        """Return `analysis` with the structures that a full page includes by default."""
        return analysis.with_tilted_if_supported()

    def show_summary(self, summary: Summary) -> None:
        """Show the headline of a finished run as the status, and its table in `summary_view`."""
        self.summary_view.show_summary(summary)
        self.controller.set_status(summary.headline)

    def request_initial_view(self) -> None:
        self._request_preview()
        if self.view_settings.run:
            pn.state.onload(self.start_run)

    def start_run(self) -> None:
        """Start a run for the current settings."""
        self.view_settings.run = True
        self.controller.run_task(self.controls.resolve_settings, self._submit_run, self._show_rejection)

    def set_visible(self, visible: bool) -> None:
        """A hidden view computes nothing for changed settings until it becomes visible."""
        self._is_visible = visible
        self._refresh_if_outdated()

    def handle_invalidation(self, changed_names: set[str]) -> None:
        may_run = self._is_visible or self.view_settings.run
        self.view_settings.run = may_run and self.should_rerun(changed_names)
        self._refresh_if_outdated()

    def get_settings_groups(self) -> list[Settings]:
        return [self.settings, self.view_settings]

    def get_recorded_controls(self) -> Sequence[str]:
        names = ["inflation"] if self.is_full_page else self._control_names
        return [name for name in names if name not in self.get_ignored_settings()]

    def get_button_actions(self) -> dict[str, ButtonAction]:
        return {self.button_label: ButtonAction(RUN_DIAL, [0])}

    def show_state(self, values: Mapping[str, Any]) -> None:
        self.apply_values(values)
        if self.controller.job is None:  # else the change started a run, or nothing changed
            self.start_run()
        self.controller.wait_for_result()

    def build_layout(self) -> pn.viewable.Viewable:
        view_controls = Controls(self.view_settings)
        main_controls = [
            view_controls[name] if name in self.view_settings.param else self.controls[name]
            for name in self._control_names
        ]
        sections = self.controls.make_advanced_sections() if self.is_full_page else []
        return make_sidebar_layout(
            [make_column(*main_controls), self.run_controls.buttons, *sections, self._data_credit],
            [
                self._heading,
                self.run_controls.error,
                self.controls.likelihood_buttons,
                self.run_controls.status,
                self._implied_local_mass,
                self.body,
            ],
        )

    def _refresh_if_outdated(self) -> None:
        if not self._is_visible or self.controller.state is not RunState.OUTDATED:
            return
        if self.view_settings.run:
            self.start_run()
        else:
            self._request_preview()

    def _request_preview(self) -> None:
        def show_preview(resolution: Resolution) -> None:
            self._show_resolution(resolution)
            self.draw_preview(resolution.analysis)

        self.controller.run_task(self.controls.resolve_settings, show_preview, self._show_rejection)

    def _submit_run(self, resolution: Resolution) -> None:
        self._show_resolution(resolution)
        if self.controller.result_state is ResultState.ABSENT:
            self.draw_preview(resolution.analysis)
        self.controller.start_run(lambda: self.create_work(resolution.analysis), self.draw_output)

    def _update_heading(self, *_: object) -> None:
        """The question is a heading until there is a result, whose headline then takes over."""
        if self.is_full_page:
            template = '<p class="small">{}</p>' if self.summary_view.visible else "<h2>{}</h2>"
            self._heading.set_html(f'<div class="opening">{template.format(escape(self.question))}</div>')

    def _style_status(self, _: object) -> None:
        is_finished = self.controller.state is RunState.FINISHED
        self.run_controls.status.object.css_classes = ["message", "headline"] if is_finished else ["message"]

    def _clear_run_flag_if_cancelled(self, _: object) -> None:
        if self.controller.state is RunState.CANCELLED:
            self.view_settings.run = False

    def _get_default_analysis(self, analysis: Analysis) -> Analysis:
        # An embedded view gets no extra structure: a lesson's text describes the curves that it requested.
        return self.add_default_structures(analysis) if self.is_full_page else analysis

    def _show_resolution(self, resolution: Resolution) -> None:
        self.controls.show_resolution(resolution)
        self._data_credit.set_text(describe_data(resolution.analysis.data))  # which may be a subsample
        self._implied_local_mass.set_text(resolution.analysis.implied_local_mass)

    def _show_rejection(self, _: str) -> None:
        data = self.settings.get_dataset_or_none()
        self.controls.show_rejection()
        self._data_credit.set_text(describe_data(data) if data else "")
        self._implied_local_mass.set_text()
