"""Rao–Blackwellized posterior summaries from stored partitions.

Given a partition, the cluster parameters are integrated out, and so is each row's label in turn. Averaging
those conditional probabilities has less Monte Carlo error than counting draws.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import compile_kernel, dispatch_by_field, inline_kernel
from .interfaces.likelihood_kernels import (
    compute_member_log_predictive,
    fill_cluster_posteriors,
    fill_log_predictive,
    prepare_summaries,
)
from .interfaces.partition_prior import (
    compute_cluster_weight,
    compute_new_cluster_weight,
    compute_predictive_weights,
)
from .model import Model
from .numerics import fast_exp, fast_log
from .state import State, copy_labels, count_cluster_sizes

_BLOCK_SIZE = 256  # rows that are processed together


class ClusterPosteriors(NamedTuple):
    """For each draw in turn, an entry for each of its clusters and then one for a new cluster.

    The atom is Student-t with location `means`, scale matrix `mean_variance_ratios` × `scale_matrices` and
    `dfs` degrees of freedom, which are infinite for a normal. A new member has the same distribution with the
    scale matrix (1 + `mean_variance_ratios`) × `scale_matrices`.
    """

    weights: np.ndarray  # the probability that a new row joins; under the tilted prior they do not sum to 1
    dirichlet_parameters: np.ndarray  # of the posterior of a draw's mixture weights
    means: np.ndarray
    scale_matrices: np.ndarray
    mean_variance_ratios: np.ndarray
    dfs: np.ndarray
    # Where only the atom's mean and variance are those above: an exact draw, in sds from the mean. Else NaN.
    atom_scores: np.ndarray

    @classmethod
    def allocate_arrays(cls, count: int, dimensions: int) -> ClusterPosteriors:
        return cls(
            weights=np.empty(count),
            dirichlet_parameters=np.empty(count),
            means=np.empty((count, dimensions)),
            scale_matrices=np.empty((count, dimensions, dimensions)),
            mean_variance_ratios=np.empty(count),
            dfs=np.empty(count),
            atom_scores=np.full(count, np.nan),
        )


class Accumulators(NamedTuple):
    """The outputs of `accumulate_summaries`. An empty array is skipped."""

    latent_sums: np.ndarray  # d × n: the sum over draws of E(X_i)
    tracked_rows: np.ndarray  # input: increasing row indices
    coclustering_sums: np.ndarray  # the sum over draws of P(X_i = X_j), for the tracked rows
    log_likelihood: np.ndarray  # draws × n: log p(y_i | the other rows and their labels)


@compile_kernel
def accumulate_summaries(
    model: Model,
    state: State,
    trace: np.ndarray,
    partitions: np.ndarray,
    posteriors: ClusterPosteriors,
    accumulators: Accumulators,
    rng: np.random.Generator,
) -> None:
    """Fill `posteriors` for the draws in `trace` and `partitions`, and add those draws to `accumulators`."""
    row_count = state.labels.size
    tracked_rows = accumulators.tracked_rows
    slot_count = 0
    for draw in range(trace.size):
        slot_count = max(slot_count, trace[draw].k + 1)
    probabilities = np.empty((slot_count, _BLOCK_SIZE))
    tracked_probabilities = np.empty((slot_count, tracked_rows.size))
    maxima = np.empty(_BLOCK_SIZE)
    sums = np.empty(_BLOCK_SIZE)
    # The draw's first entry in `posteriors`. A literal 0 would make numba compile its callees twice.
    first = int(np.int64(0))
    for draw in range(trace.size):
        k = trace[draw].k
        state.parameters[0] = trace[draw]
        copy_labels(partitions[draw], state.labels)
        count_cluster_sizes(state)
        prepare_summaries(model, state, accumulators.log_likelihood.size > 0, rng)
        fill_cluster_posteriors(model, state, posteriors, first)
        existing_weight = _fill_prior_weights(model, state, posteriors, first)

        tracked_start = 0
        for start in range(0, row_count, _BLOCK_SIZE):
            width = min(_BLOCK_SIZE, row_count - start)
            _fill_log_weights(model, state, posteriors, first, start, width, probabilities)
            _apply_softmax(probabilities, k + 1, maxima[:width], sums[:width])
            add_latent_means(
                model, state, posteriors, first, start, width, probabilities, accumulators.latent_sums
            )
            if accumulators.log_likelihood.size:
                for i in range(width):
                    total_weight = _compute_total_weight(model, state, existing_weight, start + i)
                    accumulators.log_likelihood[draw, start + i] = maxima[i] + math.log(
                        sums[i] / total_weight
                    )
            tracked_stop = tracked_start
            while tracked_stop < tracked_rows.size and tracked_rows[tracked_stop] < start + width:
                tracked_stop += 1
            for cluster in range(k + 1):
                for i in range(tracked_start, tracked_stop):
                    tracked_probabilities[cluster, i] = probabilities[cluster, tracked_rows[i] - start]
            tracked_start = tracked_stop

        for other in range(tracked_rows.size):
            pair_sums = accumulators.coclustering_sums[other]
            pair_probabilities = tracked_probabilities[state.labels[tracked_rows[other]]]
            for i in range(tracked_rows.size):
                pair_sums[i] += pair_probabilities[i]
        first += k + 1


@inline_kernel
def _fill_prior_weights(model: Model, state: State, posteriors: ClusterPosteriors, first: int) -> float:
    """Fill one draw's `weights` and `dirichlet_parameters`. Return the existing clusters' total weight."""
    prior = model.partition_prior
    parameters = state.parameters[0]
    weights = posteriors.dirichlet_parameters[first:]
    existing_weight = 0.0
    for cluster in range(parameters.k):
        weights[cluster] = compute_cluster_weight(prior, state.sizes[cluster])
        existing_weight += weights[cluster]
    weights[parameters.k], normalizer = compute_predictive_weights(prior, parameters, state.labels.size)
    for cluster in range(parameters.k + 1):
        posteriors.weights[first + cluster] = weights[cluster] / normalizer
    return existing_weight


@inline_kernel
def _compute_total_weight(model: Model, state: State, existing_weight: float, row: int) -> float:
    """Return the sum of the prior weights of all assignments of `row`, given the other rows' labels."""
    prior = model.partition_prior
    parameters = state.parameters[0]
    size = state.sizes[state.labels[row]]
    total = existing_weight - compute_cluster_weight(prior, size)
    if size == 1:
        return total + compute_new_cluster_weight(prior, parameters, parameters.k - 1)
    total += compute_cluster_weight(prior, size - 1)
    return total + compute_new_cluster_weight(prior, parameters, parameters.k)


@inline_kernel
def _fill_log_weights(
    model: Model,
    state: State,
    posteriors: ClusterPosteriors,
    first: int,
    start: int,
    width: int,
    out: np.ndarray,
) -> None:
    """Set out[cluster, i] to the log weight of assigning row `start` + i, given the other rows' labels."""
    prior = model.partition_prior
    parameters = state.parameters[0]
    k = parameters.k
    for cluster in range(k + 1):
        log_weights = out[cluster, :width]
        fill_log_predictive(model, state, posteriors, first, cluster, start, log_weights)
        log_prior = math.log(compute_cluster_weight(prior, state.sizes[cluster])) if cluster < k else 0.0
        for i in range(width):
            log_weights[i] += log_prior

    log_new_weight = math.log(compute_new_cluster_weight(prior, parameters, k))
    for i in range(width):
        cluster = state.labels[start + i]
        if state.sizes[cluster] > 1:
            out[cluster, i] = compute_member_log_predictive(model, state, posteriors, first, start + i)
            out[cluster, i] += fast_log(compute_cluster_weight(prior, state.sizes[cluster] - 1))
            out[k, i] += log_new_weight
        else:
            out[cluster, i] = -math.inf
            out[k, i] += math.log(compute_new_cluster_weight(prior, parameters, k - 1))


@inline_kernel
def _apply_softmax(weights: np.ndarray, slot_count: int, maxima: np.ndarray, sums: np.ndarray) -> None:
    """Turn each column of log `weights` into probabilities. Its total weight was `sums` × exp(`maxima`)."""
    for i in range(maxima.size):
        maxima[i] = -math.inf
        sums[i] = 0.0
    for cluster in range(slot_count):
        for i in range(maxima.size):
            maxima[i] = max(maxima[i], weights[cluster, i])
    for cluster in range(slot_count):
        for i in range(maxima.size):
            weights[cluster, i] = fast_exp(weights[cluster, i] - maxima[i])
            sums[i] += weights[cluster, i]
    for cluster in range(slot_count):
        for i in range(maxima.size):
            weights[cluster, i] /= sums[i]


@dispatch_by_field("likelihood", has_default=True)
def add_latent_means(
    model: Model,
    state: State,
    posteriors: ClusterPosteriors,
    first: int,
    start: int,
    width: int,
    probabilities: np.ndarray,
    latent_sums: np.ndarray,
) -> None:
    """Add E(X) of `width` rows from `start` on to `latent_sums`, given their assignment `probabilities`."""
    labels = state.labels[start:]
    weights = model.likelihood.weights[start:]
    for coordinate in range(latent_sums.shape[0]):
        values = state.values[coordinate, start:]
        sums = latent_sums[coordinate, start:]
        for cluster in range(state.parameters[0].k + 1):
            mean = posteriors.means[first + cluster, coordinate]
            ratio = posteriors.mean_variance_ratios[first + cluster]
            for i in range(width):
                # The posterior mean of the atom already conditions on the cluster's own members.
                gain = 0.0 if labels[i] == cluster else ratio * weights[i] / (1 + ratio * weights[i])
                sums[i] += probabilities[cluster, i] * (mean + gain * (values[i] - mean))
