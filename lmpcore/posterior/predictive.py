"""The posterior predictive distribution of one coordinate: a mixture of many normals or Student-t's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from scipy import special

from ..jit import compile_kernel
from ..mcmc.numerics import fast_exp, fast_log

_MIN_GRID_SIZE = 100
_MAX_UNIFORM_GRID_SIZE = 3200
_MAX_UNTRUNCATED_POINTS = 300  # with more points, each normal is evaluated only near its mean
_TRUNCATION_SDS = 9
_MIN_APPROXIMATED_DF = 5
_MAX_T_SCORE = 1e100  # prevents overflow


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture of Student-t's with `dfs` degrees of freedom, or of normals if those are all infinite."""

    weights: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    dfs: np.ndarray

    @classmethod
    def concatenate(cls, parts: Sequence[Mixture]) -> Mixture:
        """Return the mixture of all the components of `parts`, with the weights normalized."""
        weights = np.concatenate([part.weights for part in parts])
        return cls(
            weights=weights / weights.sum(),
            means=np.concatenate([part.means for part in parts]),
            scales=np.concatenate([part.scales for part in parts]),
            dfs=np.concatenate([part.dfs for part in parts]),
        )

    def add_noise(self, sd: float) -> Mixture:
        """Return this mixture of normals convolved with N(0, `sd`²)."""
        return replace(self, scales=np.hypot(self.scales, sd)) if sd else self

    def compute_density(self, points: np.ndarray) -> np.ndarray:
        """Return the density at `points`, which must be in increasing order."""
        points = np.array(points, dtype=float)
        bounds = np.tile([0, points.size], (self.weights.size, 1))
        if np.isinf(self.dfs[0]) and points.size > _MAX_UNTRUNCATED_POINTS:
            radii = np.outer(self.scales, [-_TRUNCATION_SDS, _TRUNCATION_SDS])
            bounds = np.searchsorted(points, self.means[:, None] + radii)
        density = np.zeros(points.size)
        _add_densities(self.weights, self.means, self.scales, self.dfs, bounds, points, density)
        return density

    def compute_cdf(self, point: float) -> float:
        scores = (point - self.means) / self.scales
        probabilities = special.ndtr(scores) if np.isinf(self.dfs[0]) else compute_t_cdf(self.dfs, scores)
        return float(np.sum(self.weights * probabilities))

    def compute_quantile(self, level: float) -> float:
        """Return the quantile at `level`: solve on a subsample of components, and correct with all."""
        subsample = self._subsample_components(200)
        typical_scale = float(np.median(subsample.scales))
        adjusted_level = level
        for _ in range(6):
            point = subsample._invert_cdf(adjusted_level, typical_scale)
            error = level - self.compute_cdf(point)
            if abs(error) < 2e-3 * min(level, 1 - level):
                return point
            adjusted_level = float(
                np.clip(adjusted_level + error, adjusted_level / 2, (1 + adjusted_level) / 2)
            )
        return self._invert_cdf(level, typical_scale)

    def compute_central_interval(self, probability: float) -> tuple[float, float]:
        return self.compute_quantile((1 - probability) / 2), self.compute_quantile((1 + probability) / 2)

    def make_grid(self, low: float, high: float) -> np.ndarray:
        """Return increasing points from `low` to `high` that resolve even narrow peaks of the density."""
        subsample = self._subsample_components(400)
        uniform_size = 4 * (high - low) / np.quantile(subsample.scales, 0.1)
        if uniform_size < _MAX_UNIFORM_GRID_SIZE:
            return np.linspace(low, high, max(_MIN_GRID_SIZE, int(uniform_size)))
        peak_points = subsample.means[:, None] + subsample.scales[:, None] * np.linspace(-5, 5, 21)
        return np.union1d(np.linspace(low, high, _MIN_GRID_SIZE), peak_points.clip(low, high))

    def _invert_cdf(self, level: float, typical_scale: float) -> float:
        # The components' quantiles bracket the mixture's.
        quantiles = self.means + self.scales * special.stdtrit(np.minimum(self.dfs, 1e9), level)
        low = quantiles.min() - typical_scale - 1e-12 * abs(quantiles.min())
        high = quantiles.max() + typical_scale + 1e-12 * abs(quantiles.max())
        root = scipy.optimize.brentq(
            lambda point: self.compute_cdf(point) - level, low, high, xtol=1e-4 * typical_scale, maxiter=2000
        )
        return float(root)

    def _subsample_components(self, count: int) -> Mixture:
        """Return `count` equally weighted components, by systematic sampling in the order of their means."""
        order, cumulative_weights = self._order_and_cumulative_weights
        chosen = order[np.searchsorted(cumulative_weights, (np.arange(count) + 0.5) / count)]
        return Mixture(np.full(count, 1 / count), self.means[chosen], self.scales[chosen], self.dfs[chosen])

    @cached_property
    def _order_and_cumulative_weights(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.means)
        return order, self.weights[order].cumsum()


def compute_t_cdf(dfs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the distribution function of Student's t with `dfs` degrees of freedom at `scores`, within 2e-7.

    Hill's asymptotic series (ACM Algorithm 395) maps a score to a normal one, which is much faster than the
    incomplete beta function.

    Examples
    --------
    >>> compute_t_cdf(np.array([1.0, 10.0]), np.array([1.0, 2.228])).round(3).tolist()
    [0.75, 0.975]
    """
    square = (dfs - 0.5) * np.log1p(np.minimum(np.abs(scores), _MAX_T_SCORE) ** 2 / dfs)
    divisor = 48 * (dfs - 0.5) ** 2
    remainder = np.polyval([0.4, 3.3, 24, 85.5], square) / (divisor + 100 + 0.8 * square**2)
    normal_scores = np.sqrt(square) * (1 + (square + 3 - remainder) / divisor)
    probabilities = special.ndtr(np.copysign(normal_scores, scores))
    is_exact = dfs < _MIN_APPROXIMATED_DF
    probabilities[is_exact] = special.stdtr(dfs[is_exact], scores[is_exact])
    return probabilities


@compile_kernel
def _add_densities(
    weights: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
    dfs: np.ndarray,
    bounds: np.ndarray,
    points: np.ndarray,
    density: np.ndarray,
) -> None:
    """Add the weighted density of each component j to `density`, at points[bounds[j, 0] : bounds[j, 1]]."""
    for j in range(weights.size):
        mean = means[j]
        df = dfs[j]
        inverse_scale = 1 / scales[j]
        near_points = points[bounds[j, 0] : bounds[j, 1]]
        near_density = density[bounds[j, 0] : bounds[j, 1]]
        if df < math.inf:
            inverse_scale /= math.sqrt(df)
            gamma_ratio = math.exp(math.lgamma((df + 1) / 2) - math.lgamma(df / 2))
            peak = weights[j] * gamma_ratio * inverse_scale / math.sqrt(math.pi)
            for i in range(near_points.size):
                log_base = fast_log(1 + ((near_points[i] - mean) * inverse_scale) ** 2)
                near_density[i] += peak * fast_exp(-(df + 1) / 2 * log_base)
        else:
            peak = weights[j] * inverse_scale / math.sqrt(2 * math.pi)
            for i in range(near_points.size):
                near_density[i] += peak * fast_exp(-0.5 * ((near_points[i] - mean) * inverse_scale) ** 2)
