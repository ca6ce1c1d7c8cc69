"""The base class of components that run the sampler at the click of a button."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import count
from typing import Any

import panel as pn

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.posterior.run_options import RunOptions
from lmpcore.posterior.sampling import get_last_result, iterate_fits, spawn_seeds

from ...export.analysis_report import describe_data
from ...figures.figure import Figure
from ...runtime.job_queue import Work
from ...runtime.result_cache import SharedWork
from ...runtime.run_controller import RunController
from ...settings.base import Settings
from ...widgets.controls import Controls
from ...widgets.layout import make_grid, make_sidebar_layout
from ...widgets.result_visibility import bind_result_views
from ...widgets.run_controls import RunControls
from ...widgets.text import Text
from ..live_plot import LivePlot, warm_plot_cache
from .recordable import RUN_DIAL, ButtonAction, Recordable

ExperimentResult = tuple[str, dict[str, Figure]]  # a status message, and the figures by plot name
_RUN_LABEL = "Run the sampler"


class Experiment(Recordable):
    """A subclass implements `build_work`, whose results hold a figure for each name in `plots`.

    Each click uses the next seed, which shows the Monte Carlo variation. Sessions share a run unless
    `cache_key` is None. It must hold every input of the run other than `settings` and the seed.
    """

    cache_key: tuple[Hashable, ...] | None = None
    state_budget = 8
    recorded_run_count = 2

    def __init__(self, settings: Settings, plots: Sequence[str], note: str = "") -> None:
        super().__init__()
        self.settings = settings
        self.plots = {name: LivePlot(name=name) for name in plots}
        self.controller = RunController(idle_message=f"Press “{_RUN_LABEL}”.")
        self.controller.watch_settings(settings)
        self.run_controls = RunControls(self.controller, _RUN_LABEL, self.start_run)
        bind_result_views(self.controller, list(self.plots.values()))
        self._seeds = count()
        self._note = Text(note, kind="small")
        settings.param.watch(lambda _: self.start_run(), "released")

    def build_work(self, seed: int) -> Work:
        """Return a generator function that yields `ExperimentResult`s for `seed`."""
        raise NotImplementedError

    def start_run(self) -> None:
        seed = next(self._seeds)
        changed_values = tuple(self.settings.get_changed_values().items())
        key = None if self.cache_key is None else (type(self), self.cache_key, changed_values, seed)
        self.controller.start_run(
            lambda: SharedWork(key, _add_cache_warming(self.build_work(seed))), self._show_result
        )

    def get_recorded_controls(self) -> Sequence[str]:
        return self.settings.get_control_names()

    def get_button_actions(self) -> dict[str, ButtonAction]:
        return {_RUN_LABEL: ButtonAction(RUN_DIAL, range(self.recorded_run_count))}

    def show_state(self, values: Mapping[str, Any]) -> None:
        self.apply_values(values)
        self._seeds = count(values[RUN_DIAL])
        self.start_run()
        self.controller.wait_for_result()

    def build_layout(self) -> pn.viewable.Viewable:
        controls = Controls(self.settings).make_column(self.settings.get_control_names())
        return make_sidebar_layout(
            [controls, self.run_controls.buttons, self._note],
            [self.run_controls.error, self.run_controls.status, make_grid(*self.plots.values())],
        )

    def _show_result(self, result: ExperimentResult, finished: bool) -> None:
        message, figures = result
        self.controller.set_status(message)
        for name, plot in self.plots.items():
            plot.draw_figure(figures[name], released=True)


class DatasetExperiment(Experiment):
    """An experiment on the bundled data set `data`, without controls. A subclass also sets `plot_names`."""

    plot_names: tuple[str, ...]

    def __init__(self, data: str) -> None:
        self.data = lmp.load_dataset(data)
        self.cache_key = (data,)
        super().__init__(Settings(), self.plot_names, describe_data(self.data))


def fit_priors(
    data: lmp.Dataset, priors: Sequence[lmp.Prior], seed: int, check_cancelled: CancellationCheck
) -> list[lmp.Fit]:
    """Return one fit of `data` for each of `priors`, with independent seeds spawned from `seed`."""
    options = RunOptions(check_cancelled=check_cancelled)
    return get_last_result(iterate_fits(data.observations, priors, spawn_seeds(seed, len(priors)), options))


def describe_convergence(fits: Sequence[lmp.Fit]) -> str:
    """Return a sentence that reports the first convergence failure among `fits`, or that there is none."""
    shortfall = next((fit.shortfall for fit in fits if fit.shortfall), "")
    return f"Not converged: {shortfall}." if shortfall else "Converged, by R-hat and ESS."


def _add_cache_warming(work: Work) -> Work:
    return lambda check_cancelled: (
        (message, warm_plot_cache(figures)) for message, figures in work(check_cancelled)
    )
