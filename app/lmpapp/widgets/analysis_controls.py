"""The controls for `AnalysisSettings`, shared by the Compare, Sensitivity and Your data pages."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import panel as pn

import lmpcore as lmp
from lmpcore.errors import CountDataError
from lmpcore.model.links import LINKS
from lmpcore.model.structures import PAPER_STRUCTURES, TILTED

from ..settings.analysis import (
    CLUSTER_COUNT_SETTINGS,
    GAMMA_SETTINGS,
    OWN_DATA,
    REGRESSION_SETTINGS,
    AnalysisSettings,
)
from ..settings.resolved_analysis import Analysis
from .controls import Checkbox, Controls, NumberControl, make_button
from .layout import make_column, make_row
from .resources import STYLESHEETS
from .text import Text

_USUAL_PRIOR_SETTINGS = (*GAMMA_SETTINGS, "theta", "tau2")
_PRIOR_SETTINGS = (
    "recipe", "keep_outliers", "middle_prob", "middle_low", "middle_high", "middle_radius", "known_noise",
    "v2_shape", "v2_scale", "spread_df", "mu", "mu_var", "tau2_shape", "tau2_scale", *REGRESSION_SETTINGS,
)  # fmt: skip
_RUN_SETTINGS = ("subsample", "draws", "chains", "seed")
_CONSTANT_PLACEHOLDERS = {
    "known_noise": "unknown",
    "draws": "as needed",
    "theta": "not fixed",
    "tau2": "not fixed",
    "mu_var": "μ is fixed",
    "subsample": "all rows",
}


class Resolution(NamedTuple):
    """Validated settings, and what the controls show for those that were left automatic."""

    analysis: Analysis
    tilted_by_default: bool
    placeholders: dict[str, str]


class AnalysisControls(Controls):
    """An empty box shows the value that calibration chose as its placeholder.

    `add_default_structures` adds the tilted prior to an analysis on pages that include it by default.
    """

    settings: AnalysisSettings

    def __init__(
        self,
        settings: AnalysisSettings,
        add_default_structures: Callable[[Analysis], Analysis] = lambda analysis: analysis,
    ) -> None:
        names = settings.get_control_names()
        super().__init__(settings, {name: partial(self._has_effect, name) for name in names})
        self._placeholders: dict[str, str] = {}
        self._add_default_structures = add_default_structures
        self._tilted_by_default = False
        self._suggested_likelihoods: tuple[str, ...] = ()
        self.likelihood_buttons = make_row()
        self.likelihood_buttons.visible = False

    def __missing__(self, name: str) -> Any:
        if name == "tilted":
            return self.setdefault(name, self._make_tilted_checkbox())
        widget = super().__missing__(name)
        if name in self._placeholders:
            widget.placeholder = self._placeholders[name]
        return widget

    def make_advanced_sections(self, include_cluster_count: bool = True) -> list[Any]:
        """Return the collapsible sections below the main controls."""
        sections = [
            self.make_collapsible("Your usual prior", _USUAL_PRIOR_SETTINGS, self._build_usual_prior_section),
            self.make_collapsible("Every choice of the prior", _PRIOR_SETTINGS, self._build_prior_section),
            self.make_collapsible("Length of the run", _RUN_SETTINGS),
        ]
        if include_cluster_count:
            # Registered as a control, so that it is hidden together with its boxes.
            self["expected"] = self.make_collapsible("Expected clusters", CLUSTER_COUNT_SETTINGS)
            self.visibility_rules["expected"] = self.visibility_rules["clusters"]
            self.update_visibility()
            sections.insert(0, self["expected"])
        return sections

    def resolve_settings(self) -> Resolution:
        """Validate the settings and calibrate the prior. This can be slow, and does not update the page."""
        self._suggested_likelihoods = ()
        try:
            analysis = self.settings.build_analysis()
        except CountDataError as error:
            self._suggested_likelihoods = error.likelihoods if self.settings.data == OWN_DATA else ()
            raise
        default_analysis = self._add_default_structures(replace(analysis, structures=PAPER_STRUCTURES))
        return Resolution(
            analysis=default_analysis if self.settings.tilted is None else analysis,
            tilted_by_default=TILTED.name in default_analysis.structures,
            placeholders=_format_placeholders(analysis.prior, analysis.mixture_row_count),
        )

    def show_resolution(self, resolution: Resolution) -> None:
        self._tilted_by_default = resolution.tilted_by_default
        self._set_placeholders(resolution.placeholders)
        self._update_tilted_checkbox()
        self.likelihood_buttons.visible = False

    def show_rejection(self) -> None:
        """Clear the placeholders of earlier settings, and offer any likelihood that would fit the data."""
        self._set_placeholders({})
        self.likelihood_buttons[:] = [
            make_button(f"Use the {LINKS[name].title} likelihood", partial(self._select_likelihood, name))
            for name in self._suggested_likelihoods
        ]
        self.likelihood_buttons.visible = bool(self._suggested_likelihoods)

    def _select_likelihood(self, likelihood: str) -> None:
        self.settings.param.update(likelihood=likelihood, spread="common", recipe="auto")

    def _set_placeholders(self, placeholders: dict[str, str]) -> None:
        self._placeholders = placeholders
        for name, widget in self.items():
            if isinstance(widget, NumberControl):
                widget.placeholder = placeholders.get(name, "")

    def _build_prior_section(self) -> pn.Column:
        hint = Text("An empty box is filled in from the data, with the value shown in grey.", kind="small")
        reset_button = make_button("Back to automatic", self._reset_prior_settings)
        return make_column(hint, self.make_column(_PRIOR_SETTINGS), reset_button)

    def _build_usual_prior_section(self) -> pn.Column:
        hint = Text(
            "Give M a gamma prior, or fix M and τ² to see the local mass that they imply.", kind="small"
        )
        return make_column(hint, self.make_column(_USUAL_PRIOR_SETTINGS))

    def _reset_prior_settings(self) -> None:
        self.settings.param.update({name: AnalysisSettings.param[name].default for name in _PRIOR_SETTINGS})

    def _has_effect(self, name: str) -> bool:
        # A rejected spread="own" stays visible, so that the user can undo it.
        if name == "spread" and self.settings.spread == "common":
            return self.settings.can_choose_spread()
        return name not in self.settings.find_inapplicable_settings()

    def _make_tilted_checkbox(self) -> Checkbox:
        """The checkbox shows the effective value. The setting is None unless that overrides the default."""
        checkbox = Checkbox(
            title=self.settings.param.tilted.label,
            value=self._is_tilted_included(),
            tags=["tilted"],
            margin=0,
            stylesheets=STYLESHEETS,
        )

        def update_setting(event: Any) -> None:
            if event.new != self._is_tilted_included():
                with pn.io.hold():
                    self.settings.tilted = None if event.new == self._tilted_by_default else event.new

        checkbox.param.watch(update_setting, "value")
        self.settings.param.watch(self._update_tilted_checkbox, "tilted")
        return checkbox

    def _is_tilted_included(self) -> bool:
        return self._tilted_by_default if self.settings.tilted is None else self.settings.tilted

    def _update_tilted_checkbox(self, *_: object) -> None:
        if "tilted" in self:
            self["tilted"].value = self._is_tilted_included()


def _format_placeholders(prior: lmp.Prior, row_count: int) -> dict[str, str]:
    """Return the text, by setting name, of the values that calibration chose for `prior`."""
    values: dict[str, Any] = {"spread_df": prior.spread_df}
    if prior.dimensions > 1:
        values["middle_radius"] = prior.middle
    else:
        values |= {"mu": prior.base_mean, "middle_low": prior.interval[0], "middle_high": prior.interval[1]}
    prefixes = ("theta", "tau2", "v2", "intercept", "slope")
    distributions = (prior.theta, prior.tau2, prior.v2, *prior.coefficients)
    for prefix, distribution in zip(prefixes, distributions, strict=False):
        values |= {f"{prefix}_{name}": value for name, value in getattr(distribution, "__dict__", {}).items()}
    if len(prior.coefficients) > 2:  # each slope has its own default
        values = {name: value for name, value in values.items() if name != "slope_var"}
    mean, variance = lmp.count_moments(prior.compute_count_pmf(row_count))
    rounded_values = {"clusters": mean, "give_or_take": variance**0.5, "middle_prob": prior.middle_prob}
    return (
        {name: f"{value:.5g}".replace("e+0", "e") for name, value in values.items()}
        | {name: f"{value:.3g}" for name, value in rounded_values.items()}
        | _CONSTANT_PLACEHOLDERS
    )
