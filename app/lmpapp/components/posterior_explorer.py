"""The posterior under each structure, reweighted from one family of draws as the sliders move."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import panel as pn

from lmpcore.distributions import get_theta_mean
from lmpcore.model.structures import PAPER_STRUCTURES, TILTED
from lmpcore.validation import validate_choice

from ..export.analysis_report import describe_data
from ..figures.figure import Figure
from ..runtime.run_controller import RunController
from ..runtime.run_state import ResultState, RunState
from ..runtime.scheduling import create_scheduler, has_page, is_served
from ..settings.analysis import AnalysisSettings
from ..settings.base import Settings
from ..settings.explorer_settings import ExplorerSettings
from ..widgets.analysis_controls import AnalysisControls, Resolution
from ..widgets.controls import Controls
from ..widgets.layout import make_column, make_grid, make_sidebar_layout
from ..widgets.resources import STYLESHEETS, read_assets
from ..widgets.result_visibility import bind_result_views
from ..widgets.run_controls import make_error_text, make_status_text
from ..widgets.text import Text
from .base.recordable import Recordable
from .comparison.computation import MAX_AUTO_RUN_ROWS
from .exploration import FULL_RESAMPLE_SIZE, QUICK_RESAMPLE_SIZE, Exploration, ExplorerOutput
from .live_plot import LivePlot

PLOTS = ("clusters", "k", "map")
_MAP_AXES = ["inflation", "mass"]
_SETTLE_SECONDS = 0.4  # the slower work waits this long after a change, so as not to delay a moving slider
_LARGE_DATA_MESSAGE = (
    "With this many rows, sampling can take minutes. For a quick look, choose a random subsample under "
    "“Length of the run”."
)
_UPDATING_MESSAGE = "Updating. Dimmed plots are from the previous settings."


class PosteriorExplorer(Recordable):
    """Sliders that move the posterior: its clusters, its prediction, its law of K, and a map of mean K.

    Parameters
    ----------
    settings : AnalysisSettings, optional
        The data and their calibrated prior, to share with other views. By default made from `values`.
    sliders : ExplorerSettings, optional
        The departure from that prior. By default made from `values`.
    controls : sequence of str, optional
        The settings that get a control: "data", "inflation", "mass", "sigma", "middle", "noise", or others
        of `AnalysisSettings`. By default the view is the full page.
    plots : sequence of {"clusters", "k", "map"}
        The plots of each structure.
    **values
        Initial values of the sliders, and of `AnalysisSettings`.

    Examples
    --------
    >>> view = PosteriorExplorer(data="schools", inflation=100, controls=["mass"], plots=["k"])
    >>> view.wait_for_result()
    >>> view.plots["k-local-mass"].figure.title
    'The law of K'
    """

    state_budget = 30

    def __init__(
        self,
        settings: AnalysisSettings | None = None,
        sliders: ExplorerSettings | None = None,
        controls: Sequence[str] | None = None,
        plots: Sequence[str] = PLOTS,
        **values: Any,
    ) -> None:
        super().__init__()
        slider_names = ExplorerSettings.get_control_names()
        slider_values = {name: values.pop(name) for name in slider_names if name in values}
        self.sliders = sliders or ExplorerSettings(**slider_values)
        self.settings = settings or AnalysisSettings(**values)
        self.controls = AnalysisControls(self.settings)
        self.slider_controls = Controls(self.sliders)
        self.output: ExplorerOutput | None = None
        self.plots: dict[str, LivePlot] = {}  # by "<plot>-<structure>"
        self._plot_names = [validate_choice("Each of plots", name, PLOTS) for name in plots]
        self._is_full_page = controls is None
        self._control_names = ["data", *slider_names, "spread", "tilted"] if controls is None else controls
        self._exploration: Exploration | None = None
        self._is_visible = True
        self._unsettled_output: ExplorerOutput | None = None  # drawn from the quick resample
        self._data_credit = Text(kind="small")
        self._size_note = Text()

        self.controller = RunController(on_invalidate=self._handle_invalidation)
        self.map_controller = RunController()
        self._refinement_controller = RunController()
        self._rows = {structure: self._build_row(structure) for structure in (*PAPER_STRUCTURES, TILTED.name)}
        self._body = make_column(*self._rows.values())
        bind_result_views(self.controller, [self._body])
        # `settings.inflation` belongs to the other views.
        input_names = [name for name in self.settings.get_input_names() if name != "inflation"]
        self.settings.param.watch(self._discard_family, input_names)
        self.controller.watch_settings(self.sliders)
        self.sliders.param.watch(lambda _: self.controller.call_after_task(self._refit_axes), "released")
        self._discard_family()
        if has_page() and not is_served():  # a notebook can miss updates that precede a cell's first render
            self.wait_for_result()

    def wait_for_result(self) -> None:
        """Block until every plot shows the current settings. For scripts and tests."""
        self.controller.wait_for_result()
        self._refine_plots(self.output)
        self._refinement_controller.wait_for_result()
        self.map_controller.wait_for_result()

    def set_visible(self, visible: bool) -> None:
        """A hidden view stops its work, and computes nothing until it becomes visible."""
        if visible != self._is_visible:
            self._is_visible = visible
            self.controller.invalidate_result({"visible"})

    def get_settings_groups(self) -> list[Settings]:
        return [self.sliders]

    def get_recorded_controls(self) -> Sequence[str]:
        if self._is_full_page:
            return _MAP_AXES
        names = [name for name in self._control_names if name in self.sliders.param]
        return sorted(names, key=_MAP_AXES.__contains__)  # last, so that each map is computed once

    def show_state(self, values: Mapping[str, Any]) -> None:
        self.apply_values(values)
        self.wait_for_result()
        self._refit_axes()

    def build_layout(self) -> pn.viewable.Viewable:
        controls = [
            self.slider_controls[name] if name in self.sliders.param else self.controls[name]
            for name in self._control_names
        ]
        sections = self.controls.make_advanced_sections() if self._is_full_page else []
        errors = [make_error_text(self.controller), make_error_text(self.map_controller)]
        status = make_status_text(self.controller)
        status.object.stylesheets = [*STYLESHEETS, read_assets("analysis_status.css")]
        status.object.css_classes = ["message", "headline"]
        return make_sidebar_layout(
            [make_column(*controls), *sections, self._data_credit],
            [*errors, status, self._body, self._size_note],
        )

    def _build_row(self, structure: str) -> pn.Column:
        plots = {name: LivePlot(name=f"{name}-{structure}", height=210) for name in self._plot_names}
        self.plots |= {plot.plot_name: plot for plot in plots.values()}
        if "map" in plots:
            plots["map"].click_settings = _MAP_AXES
            plots["map"].settings = self.sliders
            bind_result_views(self.map_controller, [plots["map"]])
        return make_column(make_grid(*plots.values(), min_width=280, columns=3))  # a grid cannot be hidden

    def _discard_family(self, *events: Any) -> None:
        self._exploration = None
        self.controller.invalidate_result({event.name for event in events})

    def _handle_invalidation(self, changed_names: set[str]) -> None:
        self._unsettled_output = None
        self._refinement_controller.reset_state()
        if self._exploration is None or not changed_names.issubset(_MAP_AXES):
            self.map_controller.invalidate_result(changed_names)
        if self.controller.result_state is ResultState.STALE:
            self.controller.set_status(_UPDATING_MESSAGE)
        if self._is_visible:
            self._draw_current_settings()

    def _draw_current_settings(self) -> None:
        """Draw the current settings, after sampling if they are not covered."""
        exploration = self._exploration
        if exploration is None:
            self._data_credit.set_text()
            self._size_note.set_text()
            self.controller.run_task(self.controls.resolve_settings, self._start_exploration)
            return

        def draw_or_sample(output: ExplorerOutput | None) -> None:
            if output is not None:
                self._draw_quick_output(output)
                return
            work = partial(exploration.iterate_outputs, self.sliders.get_validated_values())
            self.controller.start_run(lambda: work, lambda output, _: self._draw_quick_output(output))

        self.controller.run_task(
            lambda: exploration.build_output(self.sliders.get_validated_values(), QUICK_RESAMPLE_SIZE),
            draw_or_sample,
            inline=exploration.is_small,
        )

    def _start_exploration(self, resolution: Resolution) -> None:
        analysis = resolution.analysis
        self.controls.show_resolution(resolution)
        name = "" if "data" in self._control_names else f"Data: {analysis.data.title}."
        self._data_credit.set_text(name, describe_data(analysis.data))
        if self._is_full_page and len(analysis.data.y) > MAX_AUTO_RUN_ROWS:
            self._size_note.set_text(_LARGE_DATA_MESSAGE)
        self.slider_controls["mass"].placeholder = f"{get_theta_mean(analysis.prior.theta):.3g}"
        self.slider_controls["sigma"].placeholder = f"{analysis.prior.sigma:g}"
        self.slider_controls["sigma"].visible = analysis.prior.dirichlet_concentration is None
        self.slider_controls["noise"].visible = analysis.prior.v2 is not None
        for plot in self.plots.values():
            plot.reset_axes()
        self._exploration = Exploration(analysis)
        self._draw_current_settings()

    def _draw_quick_output(self, output: ExplorerOutput) -> None:
        for structure, row in self._rows.items():
            if row.visible != (structure in output.estimates):
                row.visible = not row.visible
            if row.visible and "map" in self._plot_names:
                self.plots[f"map-{structure}"].marker = list(output.map_position)
        self._draw_output(output)
        self._unsettled_output = output
        create_scheduler()(partial(self._refine_plots, output), _SETTLE_SECONDS)

    def _draw_output(self, output: ExplorerOutput | None) -> None:
        if output is None:
            return
        self.output = output
        for name in output.figures.keys() & self.plots.keys():
            self.plots[name].draw_figure(output.figures[name])
        self.controller.set_status(output.summary)
        self.controller.mark_drawn()

    def _refine_plots(self, output: ExplorerOutput | None) -> None:
        """If `output` is still current, redraw it from the full resample, and update outdated maps."""
        exploration = self._exploration
        if exploration is None or output is None or output is not self._unsettled_output:
            return
        self._unsettled_output = None
        refine = partial(exploration.build_output, output.sliders, FULL_RESAMPLE_SIZE)
        self._refinement_controller.run_task(refine, self._draw_output)
        if "map" in self._plot_names and self.map_controller.state is RunState.OUTDATED:
            work = partial(exploration.iterate_maps, output.sliders, is_served() and exploration.is_small)
            self.map_controller.start_run(lambda: work, lambda maps, _: self._draw_maps(maps))

    def _draw_maps(self, maps: dict[str, Figure]) -> None:
        for structure, k_map in maps.items():
            self.plots[f"map-{structure}"].draw_figure(k_map)

    def _refit_axes(self) -> None:
        with pn.io.hold():
            for plot in self.plots.values():
                if plot.figure is not None:
                    plot.draw_figure(plot.figure, released=True)
