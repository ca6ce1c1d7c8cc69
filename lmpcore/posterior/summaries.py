"""One chain's Rao–Blackwellized estimates of co-clustering, latent means and predictions, in user units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..cancellation import CancellationCheck, skip_cancellation_check
from ..mcmc.chain import Draws
from ..mcmc.rao_blackwell import Accumulators, ClusterPosteriors, accumulate_summaries
from ..mcmc.sampler import Sampler
from ..mcmc.state import InitialState
from ..model.observations import Observations
from .predictive import Mixture

MAX_TRACKED_ROWS = 300  # in the default co-clustering matrix
_BLOCK_COST = 2_000_000  # between cancellation checks, in the units of `Sampler.estimate_draw_cost`
_NO_OUTPUTS = Accumulators(np.empty((0, 0)), np.empty(0, np.int64), np.empty((0, 0)), np.empty((0, 0)))


class ChainSummary(NamedTuple):
    coclustering: np.ndarray  # among the tracked rows
    latent_mean: np.ndarray
    predictives: list[Mixture]  # by coordinate


def select_tracked_rows(data: Observations) -> np.ndarray:
    """Return the increasing indices of all rows, or of `MAX_TRACKED_ROWS` at evenly spaced ranks."""
    count = min(data.n, MAX_TRACKED_ROWS)
    ranks = ((np.arange(count) + 0.5) * data.n / count).astype(int)
    return np.sort(np.argsort(data.residuals[0], kind="stable")[ranks])


def summarize_chain(
    sampler: Sampler,
    draws: Draws,
    tracked_rows: np.ndarray,
    check_cancelled: CancellationCheck = skip_cancellation_check,
) -> ChainSummary:
    """Return the estimates from the stored partitions of `draws`, with co-clustering for `tracked_rows`."""
    draw_count, row_count = draws.partitions.shape
    center, scale, _ = sampler.likelihood.units
    accumulators = _NO_OUTPUTS._replace(
        latent_sums=np.zeros((center.size, row_count)),
        tracked_rows=tracked_rows,
        coclustering_sums=np.zeros((tracked_rows.size, tracked_rows.size)),
    )
    marginals_by_block = [
        _make_marginal_predictives(posteriors, sampler.likelihood.predicts_atom)
        for posteriors in _accumulate_in_blocks(sampler, draws, accumulators, check_cancelled)
    ]
    coclustering = (accumulators.coclustering_sums + accumulators.coclustering_sums.T) / (2 * draw_count)
    np.fill_diagonal(coclustering, 1)
    latent_mean = center + scale * accumulators.latent_sums.T / draw_count
    predictives = [Mixture.concatenate(parts) for parts in zip(*marginals_by_block, strict=True)]
    return ChainSummary(coclustering, latent_mean if center.size > 1 else latent_mean[:, 0], predictives)


def compute_pointwise_log_likelihood(sampler: Sampler, draws: Draws) -> np.ndarray:
    """Return log p(y_i | the other rows, their labels and the parameters), as stored draws × rows."""
    accumulators = _NO_OUTPUTS._replace(log_likelihood=np.empty(draws.partitions.shape))
    for _ in _accumulate_in_blocks(sampler, draws, accumulators):
        pass
    return accumulators.log_likelihood - np.log(sampler.likelihood.units.scale).sum()


def compute_cluster_posteriors(sampler: Sampler, draws: Draws) -> ClusterPosteriors:
    """Return the posteriors of the clusters of every stored partition, in the user's units."""
    blocks = _accumulate_in_blocks(sampler, draws, _NO_OUTPUTS)
    return ClusterPosteriors._make(map(np.concatenate, zip(*blocks, strict=True)))


def _accumulate_in_blocks(
    sampler: Sampler,
    draws: Draws,
    accumulators: Accumulators,
    check_cancelled: CancellationCheck = skip_cancellation_check,
) -> Iterator[ClusterPosteriors]:
    """Add each block of `draws` to `accumulators`, and yield its cluster posteriors in the user's units."""
    draw_count, row_count = draws.partitions.shape
    center, scale, _ = sampler.likelihood.units
    block_size = 1 + _BLOCK_COST // sampler.estimate_draw_cost(row_count, int(draws.trace["k"].max()))
    state = sampler.make_state(InitialState(draws.trace[:1], np.zeros(row_count, np.uint32)))
    rng = draws.make_rng()
    for start in range(0, draw_count, block_size):
        check_cancelled()
        block = slice(start, start + block_size)
        trace = draws.trace[draws.partition_indices[block]]
        partitions = np.ascontiguousarray(draws.partitions[block], dtype=np.uint32)
        posteriors = ClusterPosteriors.allocate_arrays(int(trace["k"].sum()) + trace.size, center.size)
        block_accumulators = accumulators._replace(log_likelihood=accumulators.log_likelihood[block])
        accumulate_summaries(sampler.model, state, trace, partitions, posteriors, block_accumulators, rng)
        yield posteriors._replace(
            means=center + scale * posteriors.means,
            scale_matrices=posteriors.scale_matrices * np.outer(scale, scale),
        )


def _make_marginal_predictives(posteriors: ClusterPosteriors, predicts_atom: bool) -> list[Mixture]:
    ratios = posteriors.mean_variance_ratios if predicts_atom else 1 + posteriors.mean_variance_ratios
    scales = np.sqrt(ratios[:, None] * np.diagonal(posteriors.scale_matrices, axis1=1, axis2=2))
    return [
        Mixture(posteriors.weights, coordinate_means, coordinate_scales, posteriors.dfs)
        for coordinate_means, coordinate_scales in zip(posteriors.means.T, scales.T, strict=True)
    ]
