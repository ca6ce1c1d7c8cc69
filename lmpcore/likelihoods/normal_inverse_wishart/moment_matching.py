"""Splits and merges of heavy atoms that keep their mass, mean and covariance, after Richardson and Green.

An atom with mean μ and covariance Σ splits into the fractions w and 1 − w of its mass, with the means
μ + (1 − w)·δ and μ − w·δ and the covariances C + (1 − w)·Δ and C − w·Δ, where C = Σ − w·(1 − w)·δδ′. Given w,
that map has a Jacobian of 1. In coordinates that whiten Σ, δ and Δ are proposed from normals around 0.
"""

import math
from typing import NamedTuple

import numpy as np

from ...jit import inline_kernel, shared_kernel
from ...mcmc.interfaces.likelihood_kernels import fill_log_density
from ...mcmc.metropolis import record_outcome
from ...mcmc.numerics import LOG_2PI
from ...mcmc.random_variates import draw_index, draw_other_index
from ...partition_priors.levy_intensity import compute_log_intensity
from ..heavy_atoms.measure import (
    MAX_ATOMS,
    Densities,
    MassPrior,
    Measure,
    accept_totals,
    convert_to_component,
    copy_values,
    sum_components,
    sum_log_densities,
)
from .parameters import fill_log_peak_density
from .statistics import (
    WishartModel,
    WishartState,
    get_degrees_of_freedom,
    get_prior_sample_size,
    get_prior_scale,
)

_PROPOSAL_COUNT = 60
_MERGES_PER_SPLIT = 3  # most pairs are too far apart to merge, and are rejected cheaply
_MIN_MASS = 10.0  # about that of the lighter part; births and deaths are better for less


class Moments(NamedTuple):
    """By heavy atom. The last entry is scratch space for δ and Δ."""

    means: np.ndarray
    covariances: np.ndarray
    factor: np.ndarray  # scratch: a Cholesky factor
    scores: np.ndarray  # scratch: a whitened matrix

    @classmethod
    def allocate_arrays(cls, d: int) -> Moments:
        return cls(np.zeros((MAX_ATOMS + 1, d)), np.zeros((MAX_ATOMS + 1, d, d)), *np.zeros((2, d, d)))


@shared_kernel
def store_moments(whitening: np.ndarray, whitened_mean: np.ndarray, moments: Moments, j: int) -> None:
    """Set the mean and covariance of atom `j` from a cluster's W and W·X."""
    factor = moments.factor
    _invert_triangular(whitening, factor)
    _multiply_vector(factor, whitened_mean, moments.means[j])
    for a in range(factor.shape[0]):
        for b in range(factor.shape[0]):
            moments.covariances[j, a, b] = 0.0
            for c in range(min(a, b) + 1):
                moments.covariances[j, a, b] += factor[a, c] * factor[b, c]


@inline_kernel
def propose_splits_and_merges(
    model: WishartModel,
    state: WishartState,
    prior: MassPrior,
    measure: Measure,
    moments: Moments,
    weights: np.ndarray,
    densities: Densities,
    rng: np.random.Generator,
) -> None:
    """Update `measure`, `moments` and `densities`. New atoms are built after the last one."""
    masses = measure.masses
    spare = state.parameters[0].k
    log_likelihood = sum_log_densities(weights, densities.totals)
    for _ in range(_PROPOSAL_COUNT):
        count = measure.scalars[0].atom_count
        is_split = rng.random() * (1 + _MERGES_PER_SPLIT) < 1
        merged_count = count if is_split else count - 1
        if not 0 < merged_count <= MAX_ATOMS - 2:
            continue
        if is_split:
            union, first, second = draw_index(count, rng), count, count + 1
        else:
            union, first = count, draw_index(count, rng)
            second = draw_other_index(first, count, rng)
            masses[union] = masses[first] + masses[second]
        logit_limit = math.log(masses[union] / _MIN_MASS)
        if is_split:
            masses[first] = masses[union] / (1 + math.exp(logit_limit * (2 * rng.random() - 1)))
            masses[second] = masses[union] - masses[first]
        is_reversible = abs(math.log(masses[first] / masses[second])) < logit_limit
        if not (is_reversible and min(masses[first], masses[second]) > prior.min_mass):
            continue

        fraction = masses[first] / masses[union]
        # About the largest differences that the rows cannot detect, times an auxiliary factor.
        sd = 1 / math.sqrt(1 + fraction * (1 - fraction) * math.sqrt(masses[union]))
        sd *= math.exp(1.5 * rng.random() - 0.3)
        log_proposal = _match_moments(moments, (union, first, second), fraction, sd, is_split, rng)
        if math.isnan(log_proposal):
            continue
        log_proposal -= math.log(2 * logit_limit * fraction * (1 - fraction))
        log_split_ratio = math.log(masses[union] * _MERGES_PER_SPLIT / (merged_count + 1)) - log_proposal
        for j in (union, first, second):
            log_density = _load_atom(model, state, moments, j, spare)
            log_density += compute_log_intensity(prior.intensity, masses[j])
            log_split_ratio += -log_density if j == union else log_density
            if j >= count and not math.isnan(log_split_ratio):
                fill_log_density(model, state, spare, 0, densities.components[j])
                convert_to_component(masses[j], densities.components[j])
        if math.isnan(log_split_ratio):
            continue

        removed = (union, union) if is_split else (first, second)
        sum_components(densities.components, count + 1 + is_split, removed, densities.scratch)
        proposed_log_likelihood = sum_log_densities(weights, densities.scratch)
        log_ratio = proposed_log_likelihood - log_likelihood
        log_ratio += log_split_ratio if is_split else -log_split_ratio
        accepted = accept_totals(log_ratio, weights, densities, rng)
        if record_outcome(state.move_counters[0].moment_matching, accepted):
            log_likelihood = proposed_log_likelihood
            _move_atom(masses, moments, densities.components, count + is_split, removed[0])
            if not is_split:
                _move_atom(masses, moments, densities.components, count - 1, second)
            measure.scalars[0].atom_count = merged_count + is_split


@shared_kernel
def _match_moments(
    moments: Moments,
    atoms: tuple[int, int, int],
    fraction: float,
    sd: float,
    is_split: bool,
    rng: np.random.Generator,
) -> float:
    """Fill the two parts' moments if `is_split`, and otherwise their union's. `atoms` has the union first.

    Return the log density of the proposal of δ and Δ, or NaN if they are beyond its truncation.
    """
    union, first, second = atoms
    means, covariances, factor, scores = moments
    gap, difference = means[MAX_ATOMS], covariances[MAX_ATOMS]
    d = gap.size
    if is_split:
        _fill_cholesky_factor(covariances[union], factor)
        for a in range(d):
            gap[a] = sd * rng.standard_normal()
            for b in range(a + 1):
                scores[a, b] = scores[b, a] = sd * math.sqrt(1 + (a == b)) * rng.standard_normal()
        _multiply_vector(factor, gap, gap)
        _transform_matrix(factor, scores, difference)
    else:
        for a in range(d):
            gap[a] = means[first, a] - means[second, a]
            for b in range(d):
                difference[a, b] = covariances[first, a, b] - covariances[second, a, b]
    for a in range(d):
        if is_split:
            means[second, a] = means[union, a] - fraction * gap[a]
            means[first, a] = means[second, a] + gap[a]
        else:
            means[union, a] = means[second, a] + fraction * gap[a]
        for b in range(d):
            excess = fraction * (difference[a, b] + (1 - fraction) * gap[a] * gap[b])
            if is_split:
                covariances[second, a, b] = covariances[union, a, b] - excess
                covariances[first, a, b] = covariances[second, a, b] + difference[a, b]
            else:
                covariances[union, a, b] = covariances[second, a, b] + excess

    log_determinant = _fill_cholesky_factor(covariances[union], scores)
    _invert_triangular(scores, factor)
    _multiply_vector(factor, gap, gap)
    _transform_matrix(factor, difference, scores)
    square_sum = 0.0
    for a in range(d):
        square_sum += (gap[a] / sd) ** 2
        for b in range(d):
            square_sum += (scores[a, b] / sd) ** 2 / 2
    entry_count = d * (d + 3) / 2
    if square_sum > 2 * entry_count + 4:
        return math.nan
    log_normalizer = entry_count * (LOG_2PI + 2 * math.log(sd)) + d * math.log(2) + (d + 2) * log_determinant
    return -(square_sum + log_normalizer) / 2


@inline_kernel
def _load_atom(model: WishartModel, state: WishartState, moments: Moments, j: int, cluster: int) -> float:
    """Give `cluster` the parameters of atom `j`. Return their log prior density, or NaN if Σ is invalid."""
    whitening = state.workspace.whitening[cluster]
    whitened_mean = state.workspace.whitened_means[cluster]
    log_determinant = _fill_cholesky_factor(moments.covariances[j], moments.factor)
    _invert_triangular(moments.factor, whitening)
    _multiply_vector(whitening, moments.means[j], whitened_mean)
    fill_log_peak_density(model, state, cluster)

    d = whitened_mean.size
    df = get_degrees_of_freedom(model.likelihood, 0)
    prior_scale = get_prior_scale(model, state)
    prior_size = get_prior_sample_size(model, state)
    log_density = d * (df * math.log(prior_scale / 2) + math.log(prior_size) - LOG_2PI) / 2
    log_density -= (df + d + 2) * log_determinant / 2 + d * (d - 1) / 4 * math.log(math.pi)
    for a in range(d):
        log_density -= math.lgamma((df - a) / 2) + prior_size * whitened_mean[a] ** 2 / 2
        for b in range(a + 1):
            log_density -= prior_scale * whitening[a, b] ** 2 / 2
    return float(log_density)


@shared_kernel
def _move_atom(
    masses: np.ndarray, moments: Moments, components: np.ndarray, source: int, target: int
) -> None:
    masses[target] = masses[source]
    copy_values(components[source], components[target])
    copy_values(moments.means[source], moments.means[target])
    for a in range(moments.means.shape[1]):
        copy_values(moments.covariances[source, a], moments.covariances[target, a])


@shared_kernel
def _fill_cholesky_factor(matrix: np.ndarray, out: np.ndarray) -> float:
    """Fill the lower triangle of `out` with the Cholesky factor. Return log |matrix|, or else NaN."""
    log_determinant = 0.0
    for a in range(matrix.shape[0]):
        for b in range(a + 1):
            remainder = matrix[a, b]
            for c in range(b):
                remainder -= out[a, c] * out[b, c]
            out[a, b] = remainder / out[b, b] if b < a else np.sqrt(remainder)
        log_determinant += 2 * np.log(out[a, a])
    return log_determinant


@shared_kernel
def _invert_triangular(lower: np.ndarray, out: np.ndarray) -> None:
    for a in range(lower.shape[0]):
        out[a, a] = 1 / lower[a, a]
        for b in range(a):
            total = 0.0
            for c in range(b, a):
                total += lower[a, c] * out[c, b]
            out[a, b] = -total * out[a, a]


@shared_kernel
def _multiply_vector(lower: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`, which may be `vector`, with the product of the lower triangle of `lower` and `vector`."""
    for a in range(vector.size - 1, -1, -1):
        total = 0.0
        for b in range(a + 1):
            total += lower[a, b] * vector[b]
        out[a] = total


@shared_kernel
def _transform_matrix(lower: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with L·`matrix`·L′, where L is the lower triangle of `lower`."""
    for a in range(lower.shape[0]):
        for b in range(lower.shape[0]):
            total = 0.0
            for c in range(a + 1):
                for e in range(b + 1):
                    total += lower[a, c] * matrix[c, e] * lower[b, e]
            out[a, b] = total
