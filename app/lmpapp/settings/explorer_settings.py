"""The settings of the posterior explorer, and of the Sensitivity page that holds it."""

from dataclasses import replace
from typing import Any, NamedTuple

import lmpcore as lmp
from lmpcore.distributions import get_theta_mean, scale_theta_prior
from lmpcore.experiments.sweep import vary_prior

from .analysis import SweepSettings
from .base import VARIANCE_RANGE, Number, Settings, make_selector

# The ends of the sliders.
INFLATION_BOUNDS = (1, 10_000)
MASS_BOUNDS = (0.1, 5)
DISCOUNT_BOUNDS = (0, 0.6)
NOISE_BOUNDS = (0.1, 10)
_FACTOR_RANGE = (1e-3, 1e3)


class ExplorerSettings(Settings):
    """How the explorer's prior differs from the calibrated one. A number left at None is not changed."""

    inflation = Number(
        25.0, softbounds=INFLATION_BOUNDS, log=True, allowed_range=VARIANCE_RANGE, label="Inflation"
    )
    mass = Number(softbounds=MASS_BOUNDS, log=True, allowed_range=_FACTOR_RANGE, label="Mass M or θ (mean)")
    sigma = Number(softbounds=DISCOUNT_BOUNDS, step=0.01, allowed_range=(0, 0.99), label="Discount σ")
    middle = Number(
        1.0, softbounds=(0.25, 4), log=True, allowed_range=_FACTOR_RANGE, label="Middle's width, times"
    )
    noise = Number(
        1.0, softbounds=NOISE_BOUNDS, log=True, allowed_range=_FACTOR_RANGE, label="Noise prior, times"
    )

    def get_validated_values(self) -> SliderValues:
        for name in self.get_changed_values():
            self.validate_setting(name)
        return SliderValues(*(getattr(self, name) for name in SliderValues._fields))


class SliderValues(NamedTuple):
    """An immutable snapshot of `ExplorerSettings`."""

    inflation: float
    mass: float | None
    sigma: float | None
    middle: float
    noise: float

    def apply_to_prior(self, prior: lmp.Prior, data: lmp.Dataset) -> lmp.Prior:
        """Return the calibrated `prior` of `data` at these values. θ's prior keeps its shape."""
        if self.mass is not None:
            prior = replace(
                prior, theta=scale_theta_prior(prior.theta, self.mass / get_theta_mean(prior.theta))
            )
        if self.sigma is not None and prior.dirichlet_concentration is None:
            prior = replace(prior, sigma=self.sigma)
        if self.middle != 1:
            prior = vary_prior(prior, "middle", self.middle, data.observations)
        if self.noise != 1 and prior.v2 is not None:
            prior = vary_prior(prior, "noise", self.noise, data.observations)
        return prior.inflated(self.inflation)


class SensitivitySettings(Settings):
    """The view of the Sensitivity page. A link that has settings of `sweep` and no view opens the sweep."""

    view = make_selector("View", {"explorer": "Explorer", "sweep": "Sweep curves"})

    def __init__(self, sweep: SweepSettings) -> None:
        super().__init__()
        self.sweep = sweep

    def get_link_values(self) -> dict[str, Any]:
        implied_view = "sweep" if self.sweep.get_link_values() else "explorer"
        return {} if self.view == implied_view else {"view": self.view}
