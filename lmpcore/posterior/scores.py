"""The leave-one-out score of a fit.

The draws, weighted by 1 / p(y_i | the rest of the draw), represent a fit without row i. Those weights
degenerate for a row that moves τ², v² or the partition far from where the other rows put them. Such a row is
shifted toward the others along a path, with a short run at each step, until its weights are usable. Bridge
sampling (Meng and Wong 1996) gives the ratio of its densities at consecutive steps.

A refit without the row cannot replace this: its density comes from a tail that the refit never visits.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import special

from ..cancellation import skip_cancellation_check
from ..mcmc.chain import Chain, Draws
from ..mcmc.sampler import Sampler
from ..mcmc.state import InitialState
from .summaries import compute_pointwise_log_likelihood

_MIN_RELATIVE_ESS = 0.1  # of usable importance weights
_DRAWS_PER_STEP = 200
_MAX_LOG_RATIO_SD = 2.0  # of the row's log density ratio between consecutive steps
_MAX_BRIDGE_SD = 10.0  # beyond this, the draws of the two steps do not overlap
_MAX_LEVERAGE = 0.9
_MAX_STEPS = 200  # for a whole fit
_MAX_ROW_DRAWS = 10_000_000  # rows × draws, for a whole fit


class Score(NamedTuple):
    """A leave-one-out score: the sum over rows of log p(y_i | the other rows). Higher is better.

    Attributes
    ----------
    elpd, se : float
        The score, and its standard error as ArviZ computes it.
    pointwise : ndarray
        Each row's term; NaN for a row outside the mixture.
    unsure : ndarray of bool
        The rows whose terms could not be estimated reliably, and are likely too high.
    """

    elpd: float
    se: float
    pointwise: np.ndarray
    unsure: np.ndarray

    @classmethod
    def from_pointwise(cls, pointwise: np.ndarray, unsure: np.ndarray) -> Score:
        terms = pointwise[~np.isnan(pointwise)]
        return cls(float(terms.sum()), float(terms.std(ddof=1) * terms.size**0.5), pointwise, unsure)

    def minus(self, other: Score) -> Score:
        """Return the lead over `other`, a fit of the same rows, with the standard error of the difference."""
        return Score.from_pointwise(self.pointwise - other.pointwise, self.unsure | other.unsure)


def compute_importance_score(log_likelihood: np.ndarray) -> Score:
    """Return the score from importance sampling alone. `log_likelihood` is draws × groups."""
    pointwise, relative_ess = _estimate_by_importance_sampling(log_likelihood)
    return Score.from_pointwise(pointwise, relative_ess < _MIN_RELATIVE_ESS)


def compute_loo_score(
    sampler: Sampler,
    chain: Draws,
    log_likelihood: np.ndarray,
    detrended_columns: np.ndarray,
    x: np.ndarray | None,
) -> Score:
    """`log_likelihood` is draws × rows. `detrended_columns` is y as d × n, less any line."""
    pointwise, relative_ess = _estimate_by_importance_sampling(log_likelihood)
    step_cost = _DRAWS_PER_STEP * pointwise.size * sampler.likelihood.relative_cost
    remaining_steps = min(_MAX_STEPS, _MAX_ROW_DRAWS // step_cost)
    rng = np.random.default_rng(np.frombuffer(chain.trace[-8:].tobytes(), np.uint32))
    draws = chain.thin_partitions(_DRAWS_PER_STEP)
    for row in np.argsort(relative_ess)[: np.count_nonzero(relative_ess < _MIN_RELATIVE_ESS)]:
        if x is not None and (x[row] - x.mean()) ** 2 > _MAX_LEVERAGE * x.size * x.var():
            continue  # the row can set the slope by itself, which no shift of its y removes
        offset = detrended_columns[:, pointwise.argmax()] - detrended_columns[:, row]
        estimates = _iterate_bridge_estimates(
            sampler, draws, int(row), offset / sampler.likelihood.units.scale, rng
        )
        for estimate in islice(estimates, remaining_steps):
            pointwise[row], relative_ess[row] = estimate
            remaining_steps -= 1
    return Score.from_pointwise(pointwise, relative_ess < _MIN_RELATIVE_ESS)


def _estimate_by_importance_sampling(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's term, and the effective sample size of its weights over the number of draws."""
    minimum = log_likelihood.min(axis=0)
    weights = np.exp(minimum - log_likelihood)
    mean = weights.mean(axis=0)
    return minimum - np.log(mean), mean**2 / np.mean(weights**2, axis=0)


def _iterate_bridge_estimates(
    sampler: Sampler, draws: Draws, row: int, offset: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[float, float]]:
    """Yield `row`'s term and relative ESS after each step along `offset`, which ends at a typical row.

    It stops, leaving the row unsure, at a step that cannot be bridged.
    """

    def compute_log_density(sampler: Sampler, draws: Draws) -> np.ndarray:
        return compute_pointwise_log_likelihood(sampler, draws)[:, row]

    log_density = compute_log_density(sampler, draws)
    total_log_ratio = 0.0
    relative_ess = 0.0
    while relative_ess < 3 * _MIN_RELATIVE_ESS:  # so few draws overestimate the ESS
        for fraction in 0.5 ** np.arange(1, 8):
            shifted = sampler.shift_row(row, fraction * offset)
            forward = compute_log_density(shifted, draws) - log_density
            if forward.std() <= _MAX_LOG_RATIO_SD:
                break
        start = InitialState(draws.trace[draws.partition_indices[-1:]], draws.partitions[-1])
        draws = Chain(shifted, start, rng).add_draws(
            _DRAWS_PER_STEP, skip_cancellation_check, lambda *_: None
        )
        log_density = compute_log_density(shifted, draws)
        backward = compute_log_density(sampler, draws) - log_density
        if max(forward.std(), backward.std()) > _MAX_BRIDGE_SD:
            return
        total_log_ratio += _compute_log_mean(forward / 2) - _compute_log_mean(backward / 2)
        term, relative_ess = map(float, _estimate_by_importance_sampling(log_density))
        yield term - total_log_ratio, relative_ess
        if forward.std() < 0.01:  # the row has arrived, so its position is not what makes it influential
            return
        sampler = shifted
        offset = (1 - fraction) * offset


def _compute_log_mean(log_values: np.ndarray) -> float:
    return float(special.logsumexp(log_values) - np.log(log_values.size))
