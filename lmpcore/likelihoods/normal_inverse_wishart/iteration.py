"""One iteration of the sampler."""

import math

import numpy as np

from ...jit import inline_kernel, register_implementation
from ...mcmc.gibbs import update_assignments
from ...mcmc.interfaces import likelihood_kernels as interface
from ...mcmc.interfaces.base_measure import update_base_measure
from ...mcmc.interfaces.partition_prior import update_partition_prior
from .parameters import draw_cluster_parameters, update_noise_variance
from .split_merge import propose_split_or_merge
from .statistics import NormalInverseWishartData, WishartModel, WishartState, compute_sufficient_statistics

# With fewer values (rows × coordinates), Gibbs scans create and remove clusters about as fast for their cost.
_MIN_VALUES_FOR_TWO_PROPOSALS = 200


@register_implementation(interface.run_iteration, NormalInverseWishartData)
def _run_iteration(
    model: WishartModel, state: WishartState, is_first: bool, rng: np.random.Generator
) -> None:
    value_count = state.labels.size * model.likelihood.y.shape[0]
    proposal_count = 1 if value_count < _MIN_VALUES_FOR_TWO_PROPOSALS else 2
    is_outdated = True
    for step in range(proposal_count + 1):  # one loop, so that the statistics are inlined only once
        if is_outdated:
            compute_sufficient_statistics(model.likelihood, state)
        is_outdated = step < proposal_count and propose_split_or_merge(model, state, rng)
    update_parameters(model, state, rng)
    update_assignments(model, state, rng)


@inline_kernel
def update_parameters(model: WishartModel, state: WishartState, rng: np.random.Generator) -> None:
    """Update everything but the labels. The sufficient statistics must be current."""
    for cluster in range(state.parameters[0].k):
        draw_cluster_parameters(model, state, cluster, state.sizes[cluster], rng)
    if model.likelihood.v2_prior.shape:
        update_noise_variance(model, state, rng)
    atom_count = _fill_standardized_atoms(state)
    update_base_measure(model, state, state.workspace.standardized_atoms[:atom_count], rng)
    update_partition_prior(model, state, rng)


@inline_kernel
def _fill_standardized_atoms(state: WishartState) -> int:
    """Fill `workspace.standardized_atoms`, and return the number of entries."""
    workspace = state.workspace
    k = state.parameters[0].k
    d = workspace.means.shape[1]
    noise_sd = math.sqrt(state.parameters[0].v2)
    for cluster in range(k):
        for a in range(d):
            workspace.standardized_atoms[cluster * d + a] = noise_sd * workspace.whitened_means[cluster, a]
    return k * d
