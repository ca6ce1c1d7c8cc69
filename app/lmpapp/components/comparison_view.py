"""The Compare view: each prior structure fitted to one data set, calibrated and inflated."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lmpcore.experiments.comparison import STAGES
from lmpcore.model.structures import STRUCTURES
from lmpcore.posterior.diagnostics import MIN_ESS

from ..figures.coclustering import CHANGE, describe_coclustering_figures
from ..figures.figure import Figure
from ..runtime.job_queue import Work
from ..runtime.run_controller import RunController
from ..settings.analysis import AnalysisSettings, CompareSettings
from ..settings.resolved_analysis import Analysis
from ..widgets.cluster_animation import ClusterAnimationView
from ..widgets.controls import make_button
from ..widgets.disclosure import make_disclosure
from ..widgets.layout import make_column, make_grid, make_row
from ..widgets.plane_picker import AXIS_SETTINGS, PlanePicker
from ..widgets.result_visibility import bind_downloads
from ..widgets.text import Text, make_heading
from .base.analysis_view import AnalysisView
from .comparison.computation import (
    MAX_AUTO_RUN_ROWS,
    ComparisonOutput,
    OutputOptions,
    build_preview_figures,
    create_comparison_work,
    project_output,
)
from .comparison.details import ComparisonDetails
from .live_plot import LivePlot

_MAIN_PLOTS = ("data", "forest", "coefficients", "clustering")
_COUNT_PLOTS = tuple(f"k-{structure}" for structure in STRUCTURES)
_MAP_PLOTS = tuple(f"pairs-{structure}-{stage}" for structure in STRUCTURES for stage in (*STAGES, CHANGE))
_INFERENCE_PLOTS = ("estimation", "prediction", "replicates")
# A comparison shows those that apply to its model and structures.
PLOTS = ("clusters", *_MAIN_PLOTS, *_COUNT_PLOTS, "partitions", *_MAP_PLOTS, *_INFERENCE_PLOTS)
_PLOT_HEIGHTS = {
    "data": 280,
    "coefficients": 280,
    "clustering": 280,
    "forest": 420,
    "pairs": 235,
    "partitions": 190,
}
_DEFAULT_PLOT_HEIGHT = 205
_SUGGESTION = "Then try the galaxies, and drag “Inflation” to the right: watch their clusters merge."


class ComparisonView(AnalysisView):
    """The Compare page, or a part of it.

    Parameters
    ----------
    settings : AnalysisSettings, optional
        Settings to share with other views. By default they are created from `values`.
    state : CompareSettings, optional
        The plotted plane, and whether to start at once.
    controls : sequence of str, optional
        Names of the settings that get a control. By default the view is the full page, with its tables and
        downloads.
    plots : sequence of str
        Names from `PLOTS`.
    **values
        Initial values of `AnalysisSettings`.

    Examples
    --------
    >>> view = ComparisonView(data="galaxies", controls=["inflation"], plots=["data", "clustering"])
    >>> list(view.plots)
    ['data', 'clustering']
    """

    question = "Does a vague prior change the clusters?"
    button_label = "Compare"
    idle_message = (
        "Press Compare to fit each prior structure twice: calibrated to the data, and then made vague."
    )
    has_galaxies_button = True

    def __init__(
        self,
        settings: AnalysisSettings | None = None,
        state: CompareSettings | None = None,
        controls: Sequence[str] | None = None,
        plots: Sequence[str] = PLOTS,
        **values: Any,
    ) -> None:
        state = state or CompareSettings()
        super().__init__(settings or AnalysisSettings(**values), state, controls)
        self.plots = {
            name: LivePlot(name=name, height=_PLOT_HEIGHTS.get(name.split("-")[0], _DEFAULT_PLOT_HEIGHT))
            for name in plots
            if name != "clusters"
        }
        self.animation_view = ClusterAnimationView() if "clusters" in plots else None
        self.plane_picker = PlanePicker(state, self._redraw_plane)
        self.details = ComparisonDetails() if self.is_full_page else None
        self.output: ComparisonOutput | None = None
        self._previewed_analysis: Analysis | None = None  # set while the data are shown without fits
        self._last_coloring: tuple[Analysis, np.ndarray] | None = None  # of the last final animation
        self._redraw_controller = RunController()  # redraws do not interrupt the run
        self._note = Text()
        self._note.styles = {"flex": "1 1 20em"}
        self._galaxies_button = make_button(
            "Show the galaxies", lambda: self.settings.param.update(data="galaxies")
        )
        self._note_row = make_row(self._note)
        self._note_row.visible = False
        self._map_caption = Text()
        self._lower_section = make_column(*self._build_lower_section())
        self.body[:] = [self.summary_view, *self._build_upper_section(), self._lower_section]
        if self.is_full_page and self.has_galaxies_button:
            self._note_row.append(self._galaxies_button)
        if self.details is not None:
            bind_downloads(self.controller, self.details.downloads)
        self.request_initial_view()

    def get_ignored_settings(self) -> Collection[str]:
        return AXIS_SETTINGS

    def should_rerun(self, changed_names: set[str]) -> bool:
        data = self.settings.get_dataset_or_none()
        is_small = data is None or len(data.y) <= MAX_AUTO_RUN_ROWS
        return is_small and (self.view_settings.run or "inflation" in changed_names)

    def handle_invalidation(self, changed_names: set[str]) -> None:
        self._redraw_controller.reset_state()
        super().handle_invalidation(changed_names)

    def create_work(self, analysis: Analysis) -> Work:
        self.plane_picker.set_labels(analysis.data.y_labels)
        options = OutputOptions(
            include_tables=self.details is not None,
            include_animation=self.animation_view is not None or "partitions" in self.plots,
            include_data_plot=bool(self._select_plots(["data", "forest", "replicates"])),
            axes=self.plane_picker.axes,
        )
        return create_comparison_work(analysis, options, self._get_label_probabilities(analysis))

    def draw_preview(self, analysis: Analysis) -> None:
        self._previewed_analysis = analysis
        self._lower_section.visible = False
        self.summary_view.show_summary(None)
        self.plane_picker.set_labels(analysis.data.y_labels)
        for plot in self.plots.values():
            plot.reset_axes()
        self.controller.set_status(self.idle_message, _SUGGESTION if self.is_full_page else "")
        self._redraw_plane()

    def draw_output(self, output: ComparisonOutput, finished: bool) -> None:
        self.output = output
        self._previewed_analysis = None
        self._redraw_controller.reset_state()
        if output.is_final:
            self._lower_section.visible = True  # not earlier: it would delay the first run's previews
            if output.animation is not None:
                self._last_coloring = (output.analysis, output.animation.label_probabilities)
        self._draw_figures(project_output(output, self.plane_picker.axes), released=finished)
        self._map_caption.set_text(describe_coclustering_figures(output.result))
        if self.details is not None:
            self.details.show_result(output.analysis, output.result, output.tables, finished)
        if finished:
            self.show_summary(output.summary)
            return
        self.summary_view.show_summary(output.summary)
        if not self.controller.has_progress:
            message = f"Sampling: the smallest effective sample size is {output.min_ess:,.0f} so far."
            if output.min_ess < MIN_ESS:
                message += f" A verdict needs {MIN_ESS:,}."
            self.controller.set_status(message, progress=min(1, output.min_ess / MIN_ESS))

    def _select_plots(self, names: Collection[str]) -> list[LivePlot]:
        return [plot for name, plot in self.plots.items() if name in names]

    def _build_upper_section(self) -> list[Any]:
        items: list[Any] = []
        if self.animation_view is not None or self._select_plots(["data", *_INFERENCE_PLOTS]):
            items.append(self.plane_picker)
        if self.animation_view is not None:
            items += [self.animation_view, self._note_row]
        if main_plots := self._select_plots(_MAIN_PLOTS):
            items.append(make_grid(*main_plots))
        if count_plots := self._select_plots(_COUNT_PLOTS):
            items.append(make_grid(*count_plots, min_width=280, columns=3))
        return items

    def _build_lower_section(self) -> list[Any]:
        items: list[Any] = []
        if "partitions" in self.plots:
            items += [make_heading("Who clusters together"), self.plots["partitions"]]
        if self.details is not None:
            items += [self.details.membership_table, make_heading("Estimates and predictions")]
        if inference_plots := self._select_plots(_INFERENCE_PLOTS):
            items.append(make_grid(*inference_plots))
        if map_plots := self._select_plots(_MAP_PLOTS):
            columns = 3 if any(name.endswith(CHANGE) for name in self.plots) else 4
            # Of four, a phone shows a structure's two fits in one row, and a printed sheet shows all.
            grid = make_grid(*map_plots, min_width=600 // columns, columns=columns)
            maps = [self._map_caption, grid]
            items += [make_disclosure("Every pair", *maps)] if self.is_full_page else maps
        if self.details is not None:
            items.append(self.details)
        return items

    def _get_label_probabilities(self, analysis: Analysis) -> np.ndarray | None:
        """Return the last colouring if only the inflation changed: the calibrated fits determine it."""
        if self._last_coloring is None:
            return None
        last_analysis, label_probabilities = self._last_coloring
        same_fits = vars(replace(last_analysis, inflation=analysis.inflation)) == vars(analysis)
        return label_probabilities if same_fits else None

    def _redraw_plane(self) -> None:
        """Draw the preview or the last output in the selected plane."""
        axes = self.plane_picker.axes
        if self._previewed_analysis is not None:
            build_figures = partial(build_preview_figures, self._previewed_analysis, axes)
            self._redraw_controller.run_task(
                build_figures, self._draw_preview_figures, self.controller.set_failure
            )
        elif self.output is not None:
            project = partial(project_output, self.output, axes)
            self._redraw_controller.run_task(project, self._draw_figures, self.controller.set_failure)

    def _draw_preview_figures(self, figures: dict[str, Figure]) -> None:
        self._draw_animation(None)
        self._draw_plots(figures)
        self.controller.mark_drawn()

    def _draw_figures(self, output: ComparisonOutput, released: bool = False) -> None:
        self._draw_animation(output)
        self._draw_plots(output.figures, released)

    def _draw_animation(self, output: ComparisonOutput | None) -> None:
        if self.animation_view is None:
            return
        if output is None or output.animation is None:
            self.animation_view.visible = False
            self._note_row.visible = False
            return
        self.animation_view.param.update(animation=output.animation_json, inflation=output.result.inflation)
        self.animation_view.visible = True
        if output.is_final:  # previews keep the previous note, so that the layout does not shift
            suggest_galaxies = self.settings.data != "galaxies"
            note = output.animation.note
            self._note.set_text(f"{note} The galaxies have plenty." if suggest_galaxies else note)
            self._note_row.visible = bool(note)
            self._galaxies_button.visible = suggest_galaxies

    def _draw_plots(self, figures: dict[str, Figure], released: bool = False) -> None:
        """Draw `figures`, and hide the other plots."""
        names = set(figures)
        if not self._lower_section.visible:
            names -= {*_MAP_PLOTS, *_INFERENCE_PLOTS}
        if "forest" in self.plots and figures.get("forest") is figures["data"]:
            names.remove("data")
        for name, plot in self.plots.items():
            plot.visible = name in names
            if name in names:
                plot.draw_figure(figures[name], released)
