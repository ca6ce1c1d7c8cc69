"""The base class of components whose plots are recomputed at every change of a control."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import panel as pn
from zict import LRU

from ..figures.figure import Figure
from ..runtime.run_controller import RunController
from ..settings.base import Settings
from ..widgets.controls import Controls
from ..widgets.layout import make_grid, make_sidebar_layout
from ..widgets.result_visibility import bind_result_views
from ..widgets.run_controls import make_error_text
from .base.recordable import Recordable
from .live_plot import LivePlot, warm_plot_cache

_FIGURE_CACHE_BYTES = 100_000_000
_LAYER_OVERHEAD_BYTES = 1000


def _estimate_size(_: Hashable, figures: dict[str, Figure]) -> int:
    """Return the approximate bytes of `figures`, with the JSON that `LivePlot` keeps for each."""
    layers = (layer for figure in figures.values() for layer in figure.layers)
    return sum(_LAYER_OVERHEAD_BYTES + 20 * (np.size(layer.x) + np.size(layer.y)) for layer in layers)


# For all sessions, since a class visits the same slider positions. LRU has its own lock.
FIGURE_CACHE: LRU[Hashable, dict[str, Figure]] = LRU(_FIGURE_CACHE_BYTES, {}, weight=_estimate_size)


class Exhibit(Recordable):
    """Controls beside plots that update immediately. A subclass implements `figures`.

    Sessions share the figures of equal settings unless `cache_key` is None. It must hold every input of
    `figures` other than `settings` and `plots`.

    Parameters
    ----------
    settings : Settings
        The parameters from which the controls are generated.
    plots : sequence of str
        The keys of `figures` to show.
    controls : sequence of str, optional
        The settings that get a control. By default, all of them.

    Examples
    --------
    >>> from lmpapp.components.paradox import TwoValues
    >>> exhibit = TwoValues()
    >>> isinstance(exhibit, Exhibit), list(exhibit.plots)
    (True, ['two-values'])
    """

    cache_key: tuple[Hashable, ...] | None = None

    def __init__(
        self, settings: Settings, plots: Sequence[str], controls: Sequence[str] | None = None
    ) -> None:
        super().__init__()
        self.settings = settings
        self.controls = self.make_controls()
        self.plots = {name: LivePlot(name=name) for name in plots}
        self._control_names = settings.get_control_names() if controls is None else controls
        self.controller = RunController(on_invalidate=self.redraw_plots)
        self.controller.watch_settings(settings, self.get_ignored_settings)
        self.error_message = make_error_text(self.controller)
        bind_result_views(self.controller, self.get_result_views())
        settings.param.watch(
            lambda event: self.controller.call_after_task(partial(self._refit_axes, event)),
            ["released", "preset_applied"],
        )
        self.redraw_plots()

    def figures(self, settings: Any) -> dict[str, Figure]:
        """Return the figures for `settings`, by plot name. Raise InputError if `settings` is invalid."""
        raise NotImplementedError

    def make_controls(self) -> Controls:
        return Controls(self.settings)

    def get_result_views(self) -> list[Any]:
        """Return the views that are dimmed or hidden while they belong to other settings."""
        return list(self.plots.values())

    def get_ignored_settings(self) -> Collection[str]:
        """Return the names of the settings on which the figures do not depend."""
        return ()

    def build_sidebar(self) -> list[Any]:
        return [self.controls.make_column(self._control_names)]

    def build_layout(self) -> pn.viewable.Viewable:
        content = [self.error_message, make_grid(*self.plots.values())]
        return make_sidebar_layout(self.build_sidebar(), content)

    def get_recorded_controls(self) -> Sequence[str]:
        return self._control_names

    def show_state(self, values: Mapping[str, Any]) -> None:
        self.apply_values(values)
        self.settings.param.trigger("released")

    def redraw_plots(self, changed: Collection[str] = ()) -> None:
        """Recompute the figures after a change of the settings named in `changed`."""
        if self.needs_worker_thread(changed):
            self.controller.run_task(self.compute_result, self._show_result, self.handle_error)
        else:
            self.controller.run_task(self._compute_figures, self._show_result, self.handle_error, inline=True)

    def needs_worker_thread(self, changed: Collection[str]) -> bool:
        """Return True to run `compute_result` on a worker thread, where it must not modify the page."""
        return False

    def compute_result(self) -> Any:
        return warm_plot_cache(self._compute_figures())

    def draw_result(self, result: Any) -> None:
        """Update the plots from the value of `compute_result`."""
        for name, plot in self.plots.items():
            plot.draw_figure(result[name])

    def handle_error(self, message: str) -> None:
        """Update the view after the controller has failed with `message`, which it shows itself."""

    def _compute_figures(self) -> dict[str, Figure]:
        self.controls.validate_settings()
        if self.cache_key is None:
            return self.figures(self.settings)
        values = self.settings.get_changed_values()
        key = (type(self), self.cache_key, tuple(self.plots), tuple(values.items()))
        if (figures := FIGURE_CACHE.get(key)) is None:
            # From a copy, since the settings can change while a worker thread reads them.
            figures = FIGURE_CACHE[key] = self.figures(type(self.settings)(**values))
        return figures

    def _show_result(self, result: Any) -> None:
        self.draw_result(result)
        self.controller.mark_drawn()

    def _refit_axes(self, event: Any) -> None:
        with pn.io.hold():
            for plot in self.plots.values():
                if plot.figure is None:
                    continue
                if event.name == "preset_applied":
                    plot.reset_axes()
                plot.draw_figure(plot.figure, released=True)
