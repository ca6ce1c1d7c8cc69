"""Normal clusters with their own covariance, in one or more dimensions (Escobar and West 1995).

Coordinates are measured from μ. Σ ~ InverseWishart(ν₀, ψ₀·I) and X | Σ ~ N(0, Σ / κ₀), where ν₀ = m + d − 1,
ψ₀ = (m − 2)·v² and κ₀ = v² / τ².
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ...mcmc.interfaces.likelihood import Likelihood, Units
from ...mcmc.mode_search import ModeSearch
from ...mcmc.model import Model
from ...mcmc.state import SIMD_WIDTH, InitialState, pad_for_simd
from ...mcmc.transition import StandardTransition, Transition
from ...mcmc.variance_prior import standardize_variance_prior
from ...model.observations import Observations
from ...model.prior import Prior
from ..heavy_atoms.measure import are_heavy_atoms_efficient
from . import allocation, densities, iteration  # noqa: F401 (they register their implementations)
from .initial_states import generate_initial_states
from .statistics import NormalInverseWishartData, Workspace
from .transition import HeavyAtomTransition

_LOG_V2_TOLERANCE = 0.2


class NormalInverseWishart(Likelihood):
    data: NormalInverseWishartData
    base_mean = 0.0
    trace_fields = ("v2",)
    move_names = ("v2", "split", "merge", "birth_death", "moment_matching")

    def __init__(self, observations: Observations, prior: Prior) -> None:
        d = observations.dimensions
        center = np.atleast_1d(prior.base_mean)
        if d > 1:
            self.units = Units(center, np.array(prior.scales or np.ones(d)), 1.0)
        else:
            self.units = Units(center, observations.residual_sds, float(observations.residual_sds[0] ** 2))
        self.relative_cost = d
        # A jump costs more than the rest of a draw, and with many rows it is seldom accepted.
        self.jump_probability = min(0.25, 250 / observations.n)
        self.guided_row_count = 3 * (d + 1)
        self._observations = observations
        self._points = (observations.columns.T - center) / self.units.scale

        sizes = np.arange(observations.n + 2)
        log_gammas = special.multigammaln((prior.spread_df + d - 1 + sizes) / 2, d)
        assert prior.v2 is not None
        self.data = NormalInverseWishartData(
            y=pad_for_simd(np.ascontiguousarray(self._points.T), 0),
            weights=pad_for_simd(np.ones(observations.n), 1),
            v2_prior=standardize_variance_prior(prior.v2, self.units.variance),
            df=prior.spread_df,
            rounding_variances=(np.array(prior.rounding or 0) / self.units.scale) ** 2 / 12,
            log_constants=log_gammas - log_gammas[0] - sizes * d / 2 * np.log(np.pi),
            mean_square=float(np.mean(self._points**2)),
        )

    def make_workspace(self) -> Workspace:
        n, d = self._points.shape
        return Workspace(
            means=np.zeros((n + 2, d)),
            scatters=np.zeros((n + 2, d, d)),
            whitening=np.zeros((n + 2, d, d)),
            whitened_means=np.zeros((n + 2, d)),
            log_determinants=np.zeros(n + 2),
            log_peak_densities=np.zeros(n + 2),
            segment_ends=np.zeros(n + 2, np.int64),
            deviations=np.zeros((d, n)),
            scores=np.zeros(n + SIMD_WIDTH),
            standardized_atoms=np.zeros(n * d),
            members=np.zeros(n + 1, np.uint32),
            sides=np.zeros(n, np.uint8),
        )

    def convert_trace(self, trace: np.ndarray) -> dict[str, np.ndarray]:
        return {"v2": trace["v2"] * self.units.variance}

    def generate_initial_states(self, search: ModeSearch) -> Iterator[InitialState]:
        return generate_initial_states(search, self.data, self._points, self._observations.pilot.labels)

    def summarize_mode(self, trace: np.ndarray) -> dict[str, float]:
        return {"log_v2": np.log(trace["v2"]).mean()}

    def compute_mode_statistics(self, trace: np.ndarray) -> list[tuple[np.ndarray, float]]:
        return [(np.log(trace["v2"]), _LOG_V2_TOLERANCE)]

    def draw_projection(self, parameters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Only an extreme fifth of the rows is cut. Pieces of thin clusters could merge across them."""
        projection = self._points @ rng.standard_normal(self._points.shape[1])
        return np.maximum(projection, np.quantile(projection, 0.8))

    def select_transition(self, model: Model, parameters: np.void) -> Transition:
        is_efficient = are_heavy_atoms_efficient(len(self._points), parameters["k"])
        return HeavyAtomTransition() if is_efficient else StandardTransition()
