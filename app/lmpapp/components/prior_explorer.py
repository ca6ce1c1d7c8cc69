"""The exact prior curves, with their controls."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import panel as pn

from ..figures.figure import Figure
from ..figures.prior_curves import conceal_answer, get_prior_plotters
from ..runtime.compilation import is_compiling
from ..settings.base import Number
from ..settings.prior_settings import PriorSettings
from ..widgets.controls import Controls, make_button, make_control
from ..widgets.layout import make_column, make_grid, make_row, make_toolbar_layout
from ..widgets.text import Text
from .exhibit import Exhibit

PLOTS = ("middle", "mean", "distance", "law")
_RESET_LABEL = "Reset"
_MIDDLE_ENDS = ("middle_low", "middle_high")
_FIGURE_NAMES = {"dirichlet": "Figure 1", "pitman-yor": "Figure 2"}  # in the paper, by process


class PriorExplorer(Exhibit):
    """The Prior page, or a subset of its controls and plots.

    Parameters
    ----------
    settings : PriorSettings, optional
        Settings shared with other components. By default, new ones are made from `values`.
    controls : sequence of str, optional
        The settings that get a control. By default all do, in the layout of the Prior page.
    plots : sequence of {"middle", "mean", "distance", "law"}
        The plots to show.
    **values
        Initial values of the settings, by their names in links.

    Examples
    --------
    >>> view = PriorExplorer(controls=["wide_variance"], plots=["mean"])
    >>> "the baseline expects 5.11 clusters" in view.plots["mean"].figure.caption
    True
    """

    cache_key = ()
    # The CSS `flex` of the controls in the toolbar and above it. The others are in a collapsible section.
    toolbar_flex: ClassVar = {
        "wide_variance": "2 1 15em",
        "mass": "1 1 12.5em",
        "sigma": "1 1 9.5em",
        "theta": "1 1 9.5em",
        "poisson_mean": "1 1 9.5em",
        "dirichlet_concentration": "1 1 9.5em",
        "middle_low": "1 1 min(12.5em, 45%)",
        "middle_high": "1 1 min(12.5em, 45%)",
    }
    header_flex: ClassVar = {"process": "0 1 auto", "hide_answer": "0 0 9.2em"}

    def __init__(
        self,
        settings: PriorSettings | None = None,
        controls: Sequence[str] | None = None,
        plots: Sequence[str] = PLOTS,
        **values: Any,
    ) -> None:
        self._is_full_page = controls is None
        self._figure_note = Text(kind="small")
        super().__init__(settings or PriorSettings(**values), plots, controls)

    def figures(self, settings: PriorSettings) -> dict[str, Figure]:
        widening = settings.build_widening()
        widening.curves  # noqa: B018 - validates θ and σ, even if no shown plot uses them
        builders = get_prior_plotters(int(settings.n_shown), settings.tilted)
        figures = {name: builders[name](widening) for name in self.plots}
        if settings.hide_answer:
            return {name: conceal_answer(name, figure) for name, figure in figures.items()}
        return figures

    def draw_result(self, result: Any) -> None:
        super().draw_result(result)
        if self._is_full_page:
            self._figure_note.set_text(_describe_figure(self.settings))
            self._update_handles()

    def needs_worker_thread(self, changed: Collection[str]) -> bool:
        """A numeric change only updates data. Any other change may require new Bokeh models.

        During a compilation, a kernel's first call would block the server's thread until that has ended.
        """
        return is_compiling() or not all(isinstance(PriorSettings.param[name], Number) for name in changed)

    def make_controls(self) -> Controls:
        settings = self.settings
        visibility_rules = {
            "mass": lambda: settings.process == "dirichlet",
            **dict.fromkeys(("sigma", "theta"), lambda: settings.process == "pitman-yor"),
            **dict.fromkeys(
                ("poisson_mean", "dirichlet_concentration"), lambda: settings.process == "finite-mixture"
            ),
            **dict.fromkeys(("second_low", "second_high"), lambda: settings.union),
        }
        return Controls(settings, visibility_rules)

    def get_recorded_controls(self) -> Sequence[str]:
        if self._is_full_page:
            return ["process", *self.toolbar_flex]
        return super().get_recorded_controls()

    def get_button_presets(self) -> dict[str, dict[str, float]]:
        defaults = {name: PriorSettings.param[name].default for name in self.toolbar_flex}
        return {_RESET_LABEL: defaults} if self._is_full_page else {}

    def build_layout(self) -> pn.viewable.Viewable:
        if not self._is_full_page:
            return super().build_layout()
        toolbar = [self.controls[name] for name in self.toolbar_flex]
        header = self._build_header()
        for name, flex in (self.header_flex | self.toolbar_flex).items():
            self.controls[name].styles = {"flex": flex, "align-self": "center"}
        shown_names = self.header_flex.keys() | self.toolbar_flex.keys()
        other_names = [name for name in self.settings.get_control_names() if name not in shown_names]
        toolbar.append(
            self.controls.make_collapsible(
                "More settings",
                other_names,
                lambda: make_grid(*(self.controls[name] for name in other_names), min_width=220, columns=5),
            )
        )
        plots = list(self.plots.values())
        plots[0].css_classes = ["first-plot"]
        first_row = make_grid(*plots[:3], min_width=300, columns=3)
        first_row.css_classes = [*first_row.css_classes, "first-screen"]
        body = make_toolbar_layout(toolbar, [self.error_message, first_row, *plots[3:]])
        return make_column(header, body)

    def _build_header(self) -> pn.Row:
        """Return the choice of the process, by the paper's figure, and the controls of a class's vote."""
        selector = make_control(self.settings, "process", max_buttons=len(PriorSettings.param.process.names))
        selector.sizing_mode = None
        selector.options = [
            (f"{_FIGURE_NAMES[process]}: {label}" if process in _FIGURE_NAMES else label, process)
            for label, process in selector.options
        ]
        self.controls["process"] = selector
        self._figure_note.object.styles = {"flex": "1 1 7em", "align-self": "center"}
        return make_row(selector, self._figure_note, *self.build_header_actions())

    def build_header_actions(self) -> list[Any]:
        return [self.controls["hide_answer"], make_button(_RESET_LABEL, self._reset_settings)]

    def _reset_settings(self) -> None:
        self.settings.apply_preset(process=self.settings.process, hide_answer=self.settings.hide_answer)

    def _update_handles(self) -> None:
        """Give a handle to each end of the middle whose slider is shown."""
        if plot := self.plots.get("middle"):
            plot.settings = self.settings
            plot.interval = [getattr(self.settings, name) for name in _MIDDLE_ENDS]
            plot.interval_settings = [
                name if name in self.toolbar_flex and self.controls[name].visible else ""
                for name in _MIDDLE_ENDS
            ]


def _describe_figure(settings: PriorSettings) -> str:
    """Return how the plots for `settings` relate to the paper's figures."""
    if settings.process not in _FIGURE_NAMES:
        return "1 + Poisson(θ) components, with Dirichlet(a) weights. Not in the paper."
    if settings.get_changed_values().keys() - {"process", "hide_answer", "n_shown"}:
        return "With your settings."
    if settings.process == "dirichlet":
        return "As in the paper."
    return "The paper states no σ or θ, so these are ours."
