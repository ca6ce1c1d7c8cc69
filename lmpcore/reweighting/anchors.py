"""Short runs at anchor priors, with the statistics of each draw that reweighting needs."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..cancellation import CancellationCheck, skip_cancellation_check
from ..distributions import Gamma, InverseGamma, Normal, get_representative_variance, get_theta_mean
from ..mcmc.chain import Chain
from ..mcmc.mode_search import prepare_chains
from ..mcmc.rao_blackwell import ClusterPosteriors
from ..mcmc.sampler import Sampler
from ..mcmc.state import InitialState
from ..model.observations import Observations
from ..model.prior import Prior
from ..model.structures import LOCAL_MASS, TILTED
from ..posterior.assembly import build_sampler
from ..posterior.mixtures import draw_atom_scores
from ..posterior.run_options import RunOptions
from ..posterior.sampling import spawn_seeds
from ..posterior.summaries import compute_cluster_posteriors

POLL_INTERVAL_SECONDS = 0.05  # between cancellation checks, while a thread waits
_STUCK_BATCH_COUNT = 8
# Per chain. Batch means underestimate the error unless each batch holds many jumps between the modes.
_MULTIMODAL_DRAWS = 2000
_BROAD_THETA_FACTORS = (0.01, 0.15, 1, 3)
_BROAD_TAU2_FACTORS = (0.5, 50)


class AnchorRequest(NamedTuple):
    prior: Prior
    draws: int  # per chain
    seed: np.random.SeedSequence


class AnchorDraws(NamedTuple):
    """By draw, except for `cluster_sizes`, which has the K entries of each draw in turn."""

    trace: np.ndarray
    partitions: np.ndarray
    cluster_sizes: np.ndarray
    sum_of_squares: np.ndarray  # as in `AtomStatistics`
    offsets: np.ndarray  # in a regression, intercept + the atoms' mean − its prior mean; else 0


class Anchor(NamedTuple):
    request: AnchorRequest
    draws: AnchorDraws  # chain after chain
    budget: int  # the draws per chain that a direct fit of its prior may take

    @property
    def has_stuck_chain(self) -> bool:
        """Whether most of the variance of K, v² or a slope lies between batches of draws, not within."""
        trace = self.draws.trace
        names = {"k", "v2", "slope", "slopes"}.intersection(trace.dtype.names or ())
        for values in (column for name in names for column in trace[name].reshape(trace.size, -1).T):
            batch_means = [batch.mean() for batch in np.array_split(values, _STUCK_BATCH_COUNT)]
            if np.ptp(values) > 0 and np.var(batch_means) > values.var() / 2:
                return True
        return False


def list_broad_priors(prior: Prior, data: Observations) -> list[Prior]:
    """Return diffuse priors whose posteriors together overlap those of the usual variations of `prior`."""
    tau2 = get_representative_variance(prior.tau2)
    centered = replace(prior, tau2=tau2, middle=None, middle_prob=0.68)
    # The tilted prior can be improper, or nearly so, with groups whose likelihood is flat to one side.
    # It also needs a fixed μ.
    structure = LOCAL_MASS if data.boundary_group_count or isinstance(prior.mu, Normal) else TILTED
    return [
        replace(
            centered,
            structure=structure.name,
            theta=Gamma(2, theta_factor * get_theta_mean(prior.theta) / 2),
            tau2=InverseGamma(1, tau2_factor * tau2),
        )
        for theta_factor in _BROAD_THETA_FACTORS
        for tau2_factor in _BROAD_TAU2_FACTORS
    ]


def sample_anchors(
    data: Observations, requests: Sequence[AnchorRequest], options: RunOptions, executor: Executor | None
) -> list[Anchor]:
    """Return an anchor for each of `requests`. Without an `executor`, the chains run on a thread pool."""
    with ExitStack() as stack:
        check_in_task: CancellationCheck = skip_cancellation_check  # a task may be sent to another process
        if executor is None:
            executor, check_in_task = stack.enter_context(options.open_thread_pool())
        futures: list[Future] = []
        stack.callback(lambda: [future.cancel() for future in futures])

        def get_result[Result](future: Future[Result]) -> Result:
            options.check_cancelled()
            while not wait([future], POLL_INTERVAL_SECONDS).done:
                options.check_cancelled()
            return future.result()

        seeds = [spawn_seeds(request.seed, options.chains + 1) for request in requests]
        searches = [
            executor.submit(_search_modes, data, request.prior, options.chains, streams[0], check_in_task)
            for request, streams in zip(requests, seeds, strict=True)
        ]
        futures += searches
        runs = []
        for request, streams, search in zip(requests, seeds, searches, strict=True):
            sampler, starts = get_result(search)
            budget = options.compute_budget(data.rows.n, sampler)
            if len(sampler.mode_pilots) > 1:  # `budget` is `options.draws` if that was given
                request = request._replace(draws=max(request.draws, min(_MULTIMODAL_DRAWS, budget)))
            chains = [
                executor.submit(_run_chain, sampler, start, request, options.chains, seed, check_in_task)
                for start, seed in zip(starts, streams[1:], strict=True)
            ]
            futures += chains
            runs.append((request, chains, budget))
        return [
            Anchor(request, _concatenate_draws([get_result(chain) for chain in chains]), budget)
            for request, chains, budget in runs
        ]


def _concatenate_draws(parts: Sequence[AnchorDraws]) -> AnchorDraws:
    return AnchorDraws._make(map(np.concatenate, zip(*parts, strict=True)))


def _search_modes(
    data: Observations,
    prior: Prior,
    chain_count: int,
    seed: np.random.SeedSequence,
    check_cancelled: CancellationCheck,
) -> tuple[Sampler, list[InitialState]]:
    rng = np.random.Generator(np.random.SFC64(seed))
    return prepare_chains(build_sampler(data, prior), chain_count, rng, check_cancelled)


def _run_chain(
    sampler: Sampler,
    start: InitialState,
    request: AnchorRequest,
    chain_count: int,
    seed: np.random.SeedSequence,
    check_cancelled: CancellationCheck,
) -> AnchorDraws:
    """Run one chain, and draw the atoms, which it does not store, from their conditional distribution."""
    prior = request.prior
    rng = np.random.Generator(np.random.SFC64(seed))
    draws = Chain(sampler, start, rng, chain_count).add_draws(request.draws, check_cancelled, lambda *_: None)
    trace = draws.trace[draws.partition_indices]
    k = trace["k"]
    posteriors = compute_cluster_posteriors(sampler, draws)
    new_cluster_indices = np.cumsum(k + 1) - 1
    clusters = ClusterPosteriors._make(np.delete(field, new_cluster_indices, axis=0) for field in posteriors)
    starts = np.cumsum(k) - k
    offsets = np.zeros(k.size)
    if prior.spread == "own":
        squares = _draw_squared_distances(clusters, prior, rng) * sampler.convert_trace(trace)["v2"].repeat(k)
    else:
        sds = np.sqrt(clusters.mean_variance_ratios * clusters.scale_matrices[:, 0, 0])
        mu = sampler.convert_trace(trace)["mu"].repeat(k) if isinstance(prior.mu, Normal) else prior.mu
        atoms = clusters.means[:, 0] - mu + sds * draw_atom_scores(clusters, rng)[:, 0]
        if prior.coefficients:
            atom_means = np.add.reduceat(atoms, starts) / k
            atoms -= atom_means.repeat(k)
            offsets = atom_means - prior.coefficients[0].mean
        squares = atoms**2
    sizes = np.rint(clusters.dirichlet_parameters + prior.signed_discount).astype(np.intp)
    return AnchorDraws(trace, draws.partitions, sizes, np.add.reduceat(squares, starts), offsets)


def _draw_squared_distances(
    clusters: ClusterPosteriors, prior: Prior, rng: np.random.Generator
) -> np.ndarray:
    """Return a draw of (X − μ)′ Σ⁻¹ (X − μ) for each cluster, from its normal-inverse-Wishart posterior."""
    d = prior.dimensions
    sds = np.sqrt(np.diagonal(clusters.scale_matrices, axis1=1, axis2=2))
    correlations = clusters.scale_matrices / sds[:, :, None] / sds[:, None, :]
    scores = (clusters.means - np.asarray(prior.mu)) / sds
    distances = np.sum(scores * np.linalg.solve(correlations, scores[:, :, None])[:, :, 0], axis=1)
    distances *= rng.chisquare(clusters.dfs + d - 1) / clusters.dfs
    ratios = clusters.mean_variance_ratios
    return ratios * rng.noncentral_chisquare(d, np.maximum(distances, 0) / ratios)
