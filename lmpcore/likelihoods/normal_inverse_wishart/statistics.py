"""The data as kernels receive them, their sufficient statistics, and the conjugate algebra.

A cluster of `size` rows with mean ȳ and scatter matrix S has the posterior ν = ν₀ + size, κ = κ₀ + size,
mean ȳ·size / κ, and Ψ = ψ₀·I + S + ȳȳ′·κ₀·size / κ. Each rounded row adds its rounding variance to the
diagonal of Ψ, which keeps a cluster from collapsing onto tied values.
"""

import math
from typing import NamedTuple

import numpy as np

from ...jit import inline_kernel
from ...mcmc.interfaces.base_measure import get_base_variance
from ...mcmc.model import Model
from ...mcmc.state import State
from ...mcmc.variance_prior import InverseGammaPrior


class NormalInverseWishartData(NamedTuple):
    y: np.ndarray  # d × n, padded
    weights: np.ndarray  # all 1
    v2_prior: InverseGammaPrior
    df: float  # m
    rounding_variances: np.ndarray  # step² / 12, by coordinate
    log_constants: np.ndarray  # by size: log Γ_d(ν / 2) − log Γ_d(ν₀ / 2) − ½·size·d·log π
    mean_square: float  # of the entries of y


class Workspace(NamedTuple):
    """By cluster, with two spare entries, unless stated. Only the lower triangle of a matrix is used."""

    means: np.ndarray
    scatters: np.ndarray
    whitening: np.ndarray  # W, where W′W is Σ⁻¹ once Σ is drawn, and Ψ⁻¹ otherwise
    whitened_means: np.ndarray  # W·X, or W × the posterior mean of X
    log_determinants: np.ndarray  # log |Ψ|
    log_peak_densities: np.ndarray
    segment_ends: np.ndarray  # in `members` and `deviations`
    deviations: np.ndarray  # d × n, sorted by cluster: each row less its cluster's mean
    scores: np.ndarray  # by row: one coordinate of W·(y − X)
    standardized_atoms: np.ndarray  # k·d values v·W·X, each of which is N(0, τ²) a priori
    members: np.ndarray  # n + 1 row indices, sorted by cluster or in the order of a split's allocation
    sides: np.ndarray  # by entry of `members`: its side of a split, 0 or 1


type WishartModel = Model[NormalInverseWishartData]
type WishartState = State[Workspace]


@inline_kernel
def get_prior_scale(model: WishartModel, state: WishartState) -> float:
    """Return ψ₀."""
    return float((model.likelihood.df - 2) * state.parameters[0].v2)


@inline_kernel
def get_prior_sample_size(model: WishartModel, state: WishartState) -> float:
    """Return κ₀."""
    return float(state.parameters[0].v2 / get_base_variance(model.base_measure, state.parameters[0]))


@inline_kernel
def get_degrees_of_freedom(data: NormalInverseWishartData, size: int) -> float:
    """Return ν for a cluster of `size` rows."""
    return data.df + data.y.shape[0] - 1 + size


@inline_kernel
def compute_sufficient_statistics(data: NormalInverseWishartData, state: WishartState) -> None:
    """Fill each cluster's mean and scatter matrix, with zeros for a new cluster."""
    workspace = state.workspace
    labels = state.labels
    ends = workspace.segment_ends
    k = state.parameters[0].k
    # After a counting sort by cluster, the sums run over contiguous memory and vectorize.
    ends[0] = 0
    for cluster in range(k):
        ends[cluster + 1] = ends[cluster] + state.sizes[cluster]
    for row in range(labels.size):
        workspace.members[ends[labels[row]]] = row
        ends[labels[row]] += 1
    for a in range(data.y.shape[0]):
        values = data.y[a]
        deviations = workspace.deviations[a]
        for i in range(labels.size):
            deviations[i] = values[workspace.members[i]]
    for cluster in range(k):
        _summarize_segment(workspace, cluster, ends[cluster] - state.sizes[cluster], ends[cluster])
    clear_statistics(workspace, k)


@inline_kernel
def _summarize_segment(workspace: Workspace, cluster: int, start: int, stop: int) -> None:
    for a in range(workspace.deviations.shape[0]):
        deviations = workspace.deviations[a, start:stop]
        total = 0.0
        for i in range(deviations.size):
            total += deviations[i]
        mean = total / deviations.size
        workspace.means[cluster, a] = mean
        for i in range(deviations.size):
            deviations[i] -= mean
        for b in range(a + 1):
            other_deviations = workspace.deviations[b, start:stop]
            total = 0.0
            for i in range(deviations.size):
                total += deviations[i] * other_deviations[i]
            workspace.scatters[cluster, a, b] = total


@inline_kernel
def clear_statistics(workspace: Workspace, cluster: int) -> None:
    for a in range(workspace.means.shape[1]):
        workspace.means[cluster, a] = 0.0
        for b in range(a + 1):
            workspace.scatters[cluster, a, b] = 0.0


@inline_kernel
def add_to_statistics(y: np.ndarray, workspace: Workspace, cluster: int, size: int, row: int) -> None:
    """Add `row` to the mean and scatter matrix of `cluster`, which has `size` rows, by Welford's update."""
    old_fraction = size / (size + 1)
    for a in range(y.shape[0] - 1, -1, -1):  # descending, so that each mean is read before it changes
        deviation = y[a, row] - workspace.means[cluster, a]
        for b in range(a + 1):
            workspace.scatters[cluster, a, b] += (
                old_fraction * deviation * (y[b, row] - workspace.means[cluster, b])
            )
        workspace.means[cluster, a] += (1 - old_fraction) * deviation


@inline_kernel
def compute_scale_entry(
    model: WishartModel, state: WishartState, cluster: int, size: int, rounded_count: int, a: int, b: int
) -> float:
    """Return Ψ[a, b] for b ≤ a, with the rounding variance of `rounded_count` rows."""
    workspace = state.workspace
    prior_size = get_prior_sample_size(model, state)
    entry = workspace.scatters[cluster, a, b]
    entry += (
        prior_size * size / (prior_size + size) * workspace.means[cluster, a] * workspace.means[cluster, b]
    )
    if a == b:
        entry += get_prior_scale(model, state) + rounded_count * model.likelihood.rounding_variances[a]
    return float(entry)


@inline_kernel
def factorize_scale_matrix(
    model: WishartModel, state: WishartState, cluster: int, size: int, rounded_count: int
) -> float:
    """Write the inverse of Ψ's Cholesky factor to `whitening[cluster]`, and return log |Ψ|."""
    factor = state.workspace.whitening[cluster]
    min_pivot = get_prior_scale(model, state)  # a smaller one is a floating-point error
    relative_determinant = 1.0
    for a in range(factor.shape[0]):
        for b in range(a + 1):
            remainder = compute_scale_entry(model, state, cluster, size, rounded_count, a, b)
            for c in range(b):
                remainder -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = remainder * factor[b, b]
            else:  # the diagonal is stored inverted
                pivot = max(remainder, min_pivot)
                factor[a, a] = 1 / math.sqrt(pivot)
                relative_determinant *= pivot / min_pivot
    for a in range(factor.shape[0]):
        for b in range(a):
            total = 0.0
            for c in range(b, a):
                total += factor[a, c] * factor[c, b]
            factor[a, b] = -total * factor[a, a]
    return math.log(relative_determinant) + factor.shape[0] * math.log(min_pivot)


@inline_kernel
def compute_log_marginal_likelihood(
    model: WishartModel, state: WishartState, cluster: int, size: int
) -> float:
    """Return the joint log density of the members of `cluster`, with X and Σ integrated out."""
    data = model.likelihood
    d = data.y.shape[0]
    prior_term = get_degrees_of_freedom(data, 0) * d * math.log(get_prior_scale(model, state))
    posterior_term = get_degrees_of_freedom(data, size) * factorize_scale_matrix(
        model, state, cluster, size, size
    )
    mean_term = d * math.log1p(size / get_prior_sample_size(model, state))
    return float(data.log_constants[size] + (prior_term - posterior_term - mean_term) / 2)


@inline_kernel
def fill_whitened_mean(model: WishartModel, state: WishartState, cluster: int, size: int) -> None:
    """Set `whitened_means[cluster]` to W × the posterior mean of X."""
    workspace = state.workspace
    shrinkage = size / (get_prior_sample_size(model, state) + size)
    for a in range(workspace.means.shape[1]):
        total = 0.0
        for b in range(a + 1):
            total += workspace.whitening[cluster, a, b] * shrinkage * workspace.means[cluster, b]
        workspace.whitened_means[cluster, a] = total


@inline_kernel
def compute_squared_distance(y: np.ndarray, workspace: Workspace, cluster: int, row: int) -> float:
    """Return the squared Mahalanobis distance |W·y − whitened mean|² of `row` from `cluster`."""
    total = 0.0
    for a in range(y.shape[0]):
        score = -workspace.whitened_means[cluster, a]
        for b in range(a + 1):
            score += workspace.whitening[cluster, a, b] * y[b, row]
        total += score**2
    return total


@inline_kernel
def fill_squared_distances(
    y: np.ndarray, workspace: Workspace, cluster: int, start: int, out: np.ndarray
) -> None:
    """Fill `out` with `compute_squared_distance` of the rows from `start` on, in loops that vectorize."""
    scores = workspace.scores[: out.size]
    for a in range(y.shape[0]):
        last_values = y[a, start:]
        diagonal = workspace.whitening[cluster, a, a]
        mean = workspace.whitened_means[cluster, a]
        if a == 0:
            for i in range(out.size):
                out[i] = (diagonal * last_values[i] - mean) ** 2
            continue
        first_values = y[0, start:]
        first_entry = workspace.whitening[cluster, a, 0]
        for i in range(out.size):
            scores[i] = first_entry * first_values[i] - mean
        for b in range(1, a):
            values = y[b, start:]
            entry = workspace.whitening[cluster, a, b]
            for i in range(out.size):
                scores[i] += entry * values[i]
        for i in range(out.size):
            out[i] += (scores[i] + diagonal * last_values[i]) ** 2
