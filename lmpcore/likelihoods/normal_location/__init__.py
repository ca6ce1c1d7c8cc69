"""Normal noise around each atom, with one unknown variance or known errors, and at most one covariate.

y_i ~ N(intercept + slope·x_i + atom, v² / weight_i). Known standard errors are weights with a fixed v².
Otherwise every weight is 1.
"""

from collections.abc import Iterator

import numpy as np

from ...distributions import Normal
from ...mcmc.interfaces.likelihood import Likelihood, Units
from ...mcmc.mode_search import ModeSearch
from ...mcmc.model import Model
from ...mcmc.state import InitialState, pad_for_simd
from ...mcmc.transition import StandardTransition, Transition
from ...mcmc.variance_prior import standardize_variance_prior
from ...model.observations import Observations
from ...model.prior import Prior
from . import allocation, densities, iteration, split_merge  # noqa: F401 (they register implementations)
from .binned.transition import BinnedTransition, is_binning_efficient
from .initial_states import generate_grid_states, make_partition_state
from .statistics import CoefficientPrior, NormalLocationData, Workspace

# With many rows v² drifts so slowly that two pilot chains in the same mode do not overlap.
_LOG_V2_TOLERANCE = 0.2


class NormalLocation(Likelihood):
    data: NormalLocationData
    trace_fields = ("v2", "intercept", "slope")
    move_names = ("v2", "split", "merge", "hmc", "birth_death", "surrogate")

    def __init__(self, observations: Observations, prior: Prior) -> None:
        y, x, se = observations.y, observations.x, observations.se
        center = float(np.median(y))
        scale = max(float(y.std()), 0 if se is None else float(np.median(se)))
        self.units = Units(np.array([center]), np.array([scale]), scale**2)
        self.predicts_atom = se is not None
        self._observations = observations
        self._slope_unit = 1.0 if x is None else scale / float(x.std())

        # In a regression the intercept absorbs the offset of μ from the center, and the atoms have mean 0.
        self._base_offset = float(np.squeeze(prior.base_mean)) - center
        self.base_mean = self._base_offset / scale if x is None else 0.0
        intercept, slope = prior.coefficients or (Normal(0, 1), Normal(0, 1))
        v2_prior = prior.v2 if se is None else float(np.median(se**2))
        assert v2_prior is not None
        self.data = NormalLocationData(
            y=(y - center) / scale,
            x=np.empty(0) if x is None else (x - x.mean()) / x.std(),
            weights=pad_for_simd(np.ones(y.size) if se is None else np.median(se**2) / se**2, 1),
            is_weighted=se is not None,
            v2_prior=standardize_variance_prior(v2_prior, scale**2),
            intercept_prior=CoefficientPrior(
                (intercept.mean + self._base_offset) / scale, scale**2 / intercept.var
            ),
            slope_prior=CoefficientPrior(slope.mean / self._slope_unit, self._slope_unit**2 / slope.var),
        )

    def make_workspace(self) -> Workspace:
        return Workspace._make(np.zeros((len(Workspace._fields), self.data.y.size + 1)))

    def convert_trace(self, trace: np.ndarray) -> dict[str, np.ndarray]:
        draws = {}
        if not self.data.is_weighted:
            draws["v2"] = trace["v2"] * self.units.variance
        if self.data.x.size:
            draws["intercept"] = self.units.scale * trace["intercept"] - self._base_offset
            draws["slope"] = trace["slope"] * self._slope_unit
        return draws

    def generate_initial_states(self, search: ModeSearch) -> Iterator[InitialState]:
        observations = self._observations
        residual_sd = float(np.std(observations.residuals[0]) / self.units.scale[0])
        yield from generate_grid_states(search, self.data, observations.slope / self._slope_unit, residual_sd)
        pilot = observations.pilot
        if pilot.cluster_count > 1:  # the grid's states include a single cluster
            yield make_partition_state(search, self.data, pilot.labels, pilot.slope / self._slope_unit)

    def summarize_mode(self, trace: np.ndarray) -> dict[str, float]:
        return {
            "log_v2": np.log(trace["v2"]).mean(),
            "intercept": trace["intercept"].mean(),
            "slope": trace["slope"].mean(),
            "slope_sd": self._compute_slope_sd(trace),
        }

    def compute_mode_statistics(self, trace: np.ndarray) -> list[tuple[np.ndarray, float]]:
        return [(trace["slope"], 1e-9), (np.log(trace["v2"]), _LOG_V2_TOLERANCE)]

    def compute_log_mode_volume(self, trace: np.ndarray) -> float:
        return float(np.log(self._compute_slope_sd(trace)))

    def draw_projection(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.data.subtract_slope(parameters["slope"][0])

    def select_transition(self, model: Model, parameters: np.void) -> Transition:
        return BinnedTransition() if is_binning_efficient(self.data, parameters) else StandardTransition()

    def _compute_slope_sd(self, trace: np.ndarray) -> float:
        return max(trace["slope"].std(), 1e-150) if self.data.x.size else 1.0
