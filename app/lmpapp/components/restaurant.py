"""Exhibits of the Chinese restaurant process, stick-breaking, and two exact prior curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import panel as pn

import lmpcore as lmp
from lmpcore.textbook.random_measure import draw_measure, simulate_crp
from lmpcore.textbook.representative_seeds import select_crp_seed, select_measure_seed

from ..figures import crp
from ..figures.crp_trajectory import serialize_trajectory
from ..figures.figure import Figure
from ..figures.prior_curves import plot_conditional_pmf
from ..settings.exhibit_settings import (
    MAX_CUSTOMERS,
    GivingWaySettings,
    RestaurantSettings,
    StickRemainderSettings,
    SticksSettings,
    TableCountSettings,
    UrnSettings,
)
from ..widgets.controls import make_button
from ..widgets.crp_animation import CRPAnimation
from ..widgets.layout import make_row, make_toolbar_layout
from .base.recordable import ButtonAction
from .exhibit import Exhibit


class Restaurant(Exhibit):
    """An animated draw of the Chinese restaurant process.

    The first draw has a typical number of tables. A slider reuses the draw's random numbers.

    Parameters
    ----------
    controls : sequence of {"mass", "sigma", "customers"}
        The settings that get a slider.
    **values
        Initial values of the settings `mass`, `sigma`, `customers` and `seed`.

    Examples
    --------
    >>> list(Restaurant(controls=["sigma", "mass"], customers=40).dials())
    ['sigma', 'mass', 'seed']
    """

    def __init__(self, controls: Sequence[str] = ("mass", "customers"), **values: Any) -> None:
        self.animation = CRPAnimation(show_slider="customers" in controls)
        self._base_seed: int | None = None
        server_controls = [name for name in controls if name != "customers"]
        super().__init__(RestaurantSettings(**values), [], server_controls)
        if "sigma" in controls:
            self.controls["mass"].title = "Strength θ"  # the Pitman–Yor name of M

    def get_result_views(self) -> list[Any]:
        return [self.animation]

    def figures(self, settings: RestaurantSettings) -> dict[str, Figure]:
        if self._base_seed is None:
            self._base_seed = select_crp_seed(MAX_CUSTOMERS, settings.mass, settings.sigma)
        rng = np.random.default_rng(self._base_seed + int(settings.seed))
        trajectory = simulate_crp(MAX_CUSTOMERS, settings.mass, settings.sigma, rng)
        self.animation.param.update(
            trajectory=serialize_trajectory(trajectory), customer_count=int(settings.customers)
        )
        return {}

    def get_button_actions(self) -> dict[str, ButtonAction]:
        return {"Another realisation": ButtonAction("seed", range(5))}

    def build_layout(self) -> pn.viewable.Viewable:
        sliders = [self.controls[name] for name in self._control_names]
        for slider in sliders:
            slider.styles = {"flex": "1 1 12em", "max-width": "24em"}
        button = _make_next_seed_button("Another realisation", self.settings)
        return make_toolbar_layout([*sliders, button], [self.error_message, self.animation])


class TableCount(Exhibit):
    """The exact distribution of the number of tables under a Dirichlet process.

    Parameters
    ----------
    **values
        Initial values of the settings `mass` and `n`.

    Examples
    --------
    >>> TableCount(n=50).with_stops(n=[10, 200]).dials()["n"]
    [10, 50, 200]
    """

    cache_key = ()

    def __init__(self, **values: Any) -> None:
        super().__init__(TableCountSettings(**values), ["table-count"])

    def figures(self, settings: TableCountSettings) -> dict[str, Figure]:
        return {"table-count": crp.plot_table_count(int(settings.n), settings.mass)}


class Sticks(Exhibit):
    """A stick-breaking draw of the random measure G. The first draw is a typical one.

    Parameters
    ----------
    middle : bool
        If True, show G over the middle, with a slider for the base variance. Otherwise show G beside its
        stick, with a slider for the mass.
    **values
        Initial values of the settings `mass`, `variance` and `seed`.

    Examples
    --------
    >>> list(Sticks(middle=True, mass=10).dials())
    ['variance', 'seed']
    """

    def __init__(self, middle: bool = False, **values: Any) -> None:
        self._shows_middle = middle
        self._base_seed: int | None = None
        plots = ["measure"] if middle else ["stick", "measure"]
        controls = ["variance"] if middle else ["mass"]
        super().__init__(SticksSettings(**values), plots, controls)

    def figures(self, settings: SticksSettings) -> dict[str, Figure]:
        if self._base_seed is None:
            self._base_seed = select_measure_seed(settings.mass)
        rng = np.random.default_rng(self._base_seed + int(settings.seed))
        atoms, weights = draw_measure(settings.mass, settings.variance, rng)
        base = lmp.BaseMeasure(settings.variance)
        return {
            "stick": crp.plot_stick_breaking(weights, settings.mass),
            "measure": crp.plot_random_measure(atoms, weights, base, self._shows_middle),
        }

    def get_button_actions(self) -> dict[str, ButtonAction]:
        return {"Draw another G": ButtonAction("seed", range(8))}

    def build_sidebar(self) -> list[Any]:
        return [*super().build_sidebar(), make_row(_make_next_seed_button("Draw another G", self.settings))]


class StickRemainder(Exhibit):
    """The expected weight beyond the first m atoms of a Pitman–Yor process with strength 1.

    Parameters
    ----------
    **values
        The initial value of the setting `sigma`.

    Examples
    --------
    >>> list(StickRemainder(sigma=0.25).dials())
    ['sigma']
    """

    cache_key = ()
    state_budget = 10

    def __init__(self, **values: Any) -> None:
        super().__init__(StickRemainderSettings(**values), ["stick-remainder"])

    def figures(self, settings: StickRemainderSettings) -> dict[str, Figure]:
        return {"stick-remainder": crp.plot_stick_remainder(1.0, settings.sigma)}


class LevellingOff(Exhibit):
    """E(K | middle) against n under a Pitman–Yor process.

    Parameters
    ----------
    urn : bool
        If True, compare the curve with that of sequential conditioning. Otherwise show its limit.
    **values
        Initial values of the settings `sigma`, `theta` and `p0`.

    Examples
    --------
    >>> list(LevellingOff(urn=True).plots)
    ['urn']
    """

    def __init__(self, urn: bool = False, **values: Any) -> None:
        self._shows_urn = urn
        self.cache_key = (urn,)
        super().__init__(UrnSettings(**values), ["urn" if urn else "levelling"])

    def figures(self, settings: UrnSettings) -> dict[str, Figure]:
        figure = crp.plot_expected_clusters_growth(
            settings.theta, settings.sigma, settings.p0, self._shows_urn
        )
        return dict.fromkeys(self.plots, figure)


class GivingWay(Exhibit):
    """The distribution of K under a gamma M*: conditional on the middle, and averaged over M*'s prior.

    Parameters
    ----------
    n : int
        The number of observations.
    local_mass : float
        The prior mean of M*.
    **values
        Initial values of the settings `p0` and `shape`.

    Examples
    --------
    >>> list(GivingWay(n=50).dials())
    ['p0', 'shape']
    """

    def __init__(self, n: int = 30, local_mass: float = 0.7, **values: Any) -> None:
        self._n = n
        self._local_mass = local_mass
        self.cache_key = (n, local_mass)
        super().__init__(GivingWaySettings(**values), ["giving-way"])

    def figures(self, settings: GivingWaySettings) -> dict[str, Figure]:
        mass = lmp.Gamma(settings.shape, self._local_mass / settings.shape)
        return {"giving-way": plot_conditional_pmf(self._n, mass, 1.0, settings.p0)}


def _make_next_seed_button(label: str, settings: RestaurantSettings | SticksSettings) -> pn.widgets.Button:
    return make_button(label, lambda: settings.param.update(seed=settings.seed + 1))
