"""The prior density of a partition's K and atoms, with θ and τ² integrated out by the trapezoid rule.

The likelihood does not involve the prior, so a draw's weight is its prior density. With S = Σ(atom − μ)², and
V the factor of the partition's probability that depends on θ, that is

    p(v²) · ∏(1 − σ)₍ₙⱼ₋₁₎ · ∫ p(τ²) · τ^(−Kd) · exp(−S / 2τ²) · r(τ²)ᴷ · E[V(n, K, θ) | τ²] dτ².

With own spread, S = v²·Σ(X − μ)ᵀΣ⁻¹(X − μ). This module computes the integral.

The grids are uniform in log θ and log τ². They follow the posterior, which can lie far in a prior's tail.
"""

import math
from typing import NamedTuple

import numpy as np

from ..distributions import Gamma, InverseGamma, LogNormal, Normal, ThetaPrior, get_theta_mean
from ..exact.law import compute_log_count_factors
from ..model.middle import IntervalRegion
from ..model.prior import Prior
from ..model.structures import STRUCTURES

_TAIL_LOG_DENSITY = 12  # a grid ends where the log integrand is this far below its maximum
_STEP_SDS = 1.3  # grid step, in standard deviations of the narrowest integrand
_MAX_STEP = 0.6
_MAX_LOG_TAU2_TAIL = 100
_NEGLIGIBLE_THETA = 1e-6
_MIN_P0 = 1e-305
# Where μ is random, the nodes of p0 are uniform in √(−log p0), down to about 1e-20.
_P0_NODE_STEP = 0.08
_P0_NODE_COUNT = 86
_MAX_STRUCTURE_FACTOR = 1e100  # as in the sampler


class AtomStatistics(NamedTuple):
    """All that the prior of θ and τ² depends on, by draw or by cell of draws, in the user's units."""

    k: np.ndarray
    sum_of_squares: np.ndarray  # of the atoms about μ; in a regression, about their mean
    squared_offset: np.ndarray  # in a regression, (intercept + the atoms' mean − its prior mean)²; else 0
    mu: np.ndarray = np.empty(0)  # read only where it has a prior


class PriorDensity:
    """The density of `prior` at each entry of `cells`, for `row_count` rows, up to a constant factor."""

    def __init__(self, prior: Prior, row_count: int, cells: AtomStatistics) -> None:
        max_k = int(cells.k.max())
        self._k_indices = cells.k - 1
        self._tau2, log_tau2_weights = _make_tau2_grid(prior, row_count, cells)
        p0, self._p0_positions = _make_p0_nodes(prior, self._tau2, cells)
        strength_factors, self._cluster_factors = (
            np.minimum(factors, _MAX_STRUCTURE_FACTOR)
            for factors in prior.compute_structure_factors(row_count, p0)
        )
        if np.ptp(strength_factors) == 0:
            strength_factors = strength_factors[:1]
        base_thetas, log_theta_weights = _make_theta_grid(prior.theta, strength_factors, row_count, max_k)
        self._thetas = np.outer(strength_factors, base_thetas)

        # K × p0 × θ, and then K × p0.
        log_terms = compute_log_count_factors(row_count, prior.signed_discount, max_k, self._thetas)
        log_terms += log_theta_weights
        log_count_factors, self._theta_masses = integrate_last_axis(log_terms)

        k = np.arange(1, max_k + 1)[:, None]
        log_count_factors = log_count_factors + k * np.log(self._cluster_factors)

        # K × τ², and then cell × τ².
        degrees = k - 1 if prior.coefficients else k * prior.dimensions
        log_terms = log_tau2_weights - degrees / 2 * np.log(self._tau2)
        if self._p0_positions is None:
            log_terms = (log_terms + log_count_factors)[self._k_indices]
        else:
            flat_positions = self._p0_positions + p0.size * self._k_indices[:, None]
            log_terms = log_terms[self._k_indices]
            log_terms += np.interp(
                flat_positions, np.arange(log_count_factors.size), log_count_factors.ravel()
            )
        log_terms -= np.outer(cells.sum_of_squares, 0.5 / self._tau2)
        if prior.coefficients:  # the intercept is integrated out too, since it is confounded with the atoms
            variances = self._tau2 / k + prior.coefficients[0].var
            log_terms -= 0.5 * np.log(k * variances)[self._k_indices]
            log_terms -= 0.5 * cells.squared_offset[:, None] / variances[self._k_indices]
        self.log_densities, self._tau2_masses = integrate_last_axis(log_terms)

    def draw_hyperparameters(
        self, cell_indices: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return τ², θ and the cluster factor, drawn from their conditional distribution in each cell."""
        tau2_indices = _draw_indices(self._tau2_masses[cell_indices], rng)
        p0_indices = tau2_indices
        if self._p0_positions is not None:
            p0_indices = np.rint(self._p0_positions[cell_indices, tau2_indices]).astype(np.intp)
        rows = np.minimum(p0_indices, len(self._thetas) - 1)
        theta_indices = _draw_indices(self._theta_masses[self._k_indices[cell_indices], rows], rng)
        return (
            self._tau2[tau2_indices],
            self._thetas[rows, theta_indices],
            self._cluster_factors[p0_indices],
        )


def integrate_last_axis(log_terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log sums of exp(`log_terms`), and the terms over their maxima. Overwrites `log_terms`."""
    maxima = log_terms.max(axis=-1, keepdims=True)
    log_terms -= maxima
    # The lower bound avoids subnormal numbers, which are slow.
    terms = np.exp(np.maximum(log_terms, -300, out=log_terms), out=log_terms)
    return maxima[..., 0] + np.log(terms.sum(axis=-1)), terms


def _draw_indices(masses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cumulative = masses.cumsum(axis=1)
    return (cumulative < rng.random((len(masses), 1)) * cumulative[:, -1:]).sum(axis=1)


def _make_p0_nodes(
    prior: Prior, tau2: np.ndarray, cells: AtomStatistics
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the nodes of p0, and the fractional index among them of each cell at each of `tau2`.

    With a fixed μ there is one node for each of `tau2`, and the indices are None.
    """
    region = prior.region
    if not (isinstance(prior.mu, Normal) and isinstance(region, IntervalRegion)):
        return np.maximum(region.compute_probability(tau2), _MIN_P0), None
    p0 = np.clip(region.compute_shifted_probability(tau2, cells.mu[:, None]), _MIN_P0, 1)
    positions = np.minimum(np.sqrt(-np.log(p0)) / _P0_NODE_STEP, _P0_NODE_COUNT - 1)
    return np.exp(-((_P0_NODE_STEP * np.arange(math.ceil(positions.max()) + 1)) ** 2)), positions


def _make_tau2_grid(prior: Prior, row_count: int, cells: AtomStatistics) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of τ², and their log weights under its prior."""
    if not isinstance(prior.tau2, InverseGamma):
        return np.array([prior.tau2]), np.zeros(1)
    shape = prior.tau2.shape
    scale = prior.tau2.scale
    # The EPPF can cancel the atoms' factor τ^(−Kd). Where θ grows with τ², it can add one for each
    # cluster that θ leads to expect.
    count = cells.k.max() + _estimate_excess_clusters(prior, scale / shape, row_count)
    max_shape = shape + count * prior.dimensions / 2
    max_sum_of_squares = np.max(cells.sum_of_squares + cells.k * cells.squared_offset)
    low = math.log(scale / max_shape) - _get_light_tail_length(max_shape)
    high = math.log((scale + max_sum_of_squares / 2) / shape)
    high += min(_get_heavy_tail_length(shape), _MAX_LOG_TAU2_TAIL)
    log_tau2 = _make_grid(low, high, max_shape)
    log_weights = -shape * (log_tau2 - low) - scale * np.exp(-log_tau2)
    return np.exp(log_tau2), log_weights


def _estimate_excess_clusters(prior: Prior, tau2: float, row_count: int) -> float:
    """Return a bound on −d log E(EPPF) / d log θ at `tau2`, or 0 if θ does not depend on τ²."""
    rescaling = STRUCTURES[prior.structure].strength_factor(prior, row_count)
    if not rescaling.mass_table.size:
        return 0.0
    p0 = np.maximum(prior.region.compute_probability(tau2), _MIN_P0)
    theta = prior.theta
    strength = 1 + min(float(rescaling.evaluate(p0)), _MAX_STRUCTURE_FACTOR) * get_theta_mean(theta)
    expected_k = strength * math.log1p(row_count / strength)
    return min(expected_k, theta.shape) if isinstance(theta, Gamma) else expected_k


def _make_theta_grid(
    theta: ThetaPrior, factors: np.ndarray, row_count: int, max_k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of θ before it is multiplied by one of `factors`, and their log prior weights."""
    max_decay_rate = factors.max() * (1 + math.log(row_count))  # of the EPPF, in θ
    if isinstance(theta, Gamma):
        shape = theta.shape
        lowest_mode = max(shape / (1 + theta.scale * max_decay_rate), shape - row_count)
        negligible = _NEGLIGIBLE_THETA * min(shape, 1) / max(theta.scale * factors.max(), 1)
        low = max(math.log(lowest_mode) - _get_heavy_tail_length(shape), math.log(negligible))
        high = math.log(shape + max_k) + _get_light_tail_length(shape + max_k)
        log_u = _make_grid(low, high, shape + max_k)
        log_weights = shape * log_u - np.exp(log_u)
        # The first node stands for all below it, whose weights are a geometric series.
        log_weights[0] -= math.log(-math.expm1(-shape * (log_u[1] - log_u[0])))
        return theta.scale * np.exp(log_u), log_weights
    if isinstance(theta, LogNormal):
        variance = theta.log_sd**2
        tail = math.sqrt(2 * _TAIL_LOG_DENSITY * variance)
        smallest_median = theta.median * factors.min(initial=1, where=factors > 0)
        low = -min(row_count * variance, math.log1p(theta.median * max_decay_rate * variance))
        high = min(max_k * variance, math.log1p(row_count**2 * max(variance, 1) / smallest_median))
        log_u = _make_grid(low - tail, high + tail, 1 / variance + max_k)
        return theta.median * np.exp(log_u), -0.5 * log_u**2 / variance
    return np.array([theta]), np.zeros(1)


def _make_grid(low: float, high: float, max_precision: float) -> np.ndarray:
    step = min(_STEP_SDS / math.sqrt(max_precision), _MAX_STEP)
    return low + step * np.arange(math.ceil((high - low) / step) + 1)


def _get_light_tail_length(shape: float) -> float:
    """Return the length of the upper tail of the log of a Gamma(`shape`) variable, from its mode."""
    return math.log1p(_get_heavy_tail_length(shape))


def _get_heavy_tail_length(shape: float) -> float:
    """Return the length of the lower tail of the log of a Gamma(`shape`) variable, from its mode."""
    return _TAIL_LOG_DENSITY / shape + math.sqrt(2 * _TAIL_LOG_DENSITY / shape)
