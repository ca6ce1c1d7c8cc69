"""Updates of each cluster's atom and covariance, and of v², given the labels."""

import math

import numpy as np

from ...jit import inline_kernel
from ...mcmc.interfaces.base_measure import get_base_variance
from ...mcmc.metropolis import accept_proposal, record_outcome
from ...mcmc.numerics import LOG_2PI
from ...mcmc.variance_prior import InverseGammaPrior, compute_log_variance_density
from .statistics import (
    WishartModel,
    WishartState,
    factorize_scale_matrix,
    fill_whitened_mean,
    get_degrees_of_freedom,
    get_prior_sample_size,
)

_V2_STEP_COUNT = 3


@inline_kernel
def draw_cluster_parameters(
    model: WishartModel, state: WishartState, cluster: int, size: int, rng: np.random.Generator
) -> None:
    """Draw Σ and X of `cluster` from its sufficient statistics.

    Σ⁻¹ is Wishart, so W = A·L⁻¹, where L is Ψ's Cholesky factor and A is Bartlett's triangular matrix.
    """
    data = model.likelihood
    workspace = state.workspace
    whitening = workspace.whitening[cluster]
    d = data.y.shape[0]
    factorize_scale_matrix(model, state, cluster, size, size)
    for a in range(d - 1, -1, -1):  # descending, since a row of the product reads the rows above it
        diagonal = math.sqrt(2 * rng.standard_gamma((get_degrees_of_freedom(data, size) - (d - 1 - a)) / 2))
        for b in range(a + 1):
            whitening[a, b] *= diagonal
        for c in range(a):
            entry = rng.standard_normal()
            for b in range(c + 1):
                whitening[a, b] += entry * whitening[c, b]

    fill_whitened_mean(model, state, cluster, size)
    mean_sd = 1 / math.sqrt(get_prior_sample_size(model, state) + size)
    for a in range(d):
        workspace.whitened_means[cluster, a] += mean_sd * rng.standard_normal()
    fill_log_peak_density(model, state, cluster)


@inline_kernel
def fill_log_peak_density(model: WishartModel, state: WishartState, cluster: int) -> None:
    """Compute it from `whitening`. A factor v^d keeps the density in floating-point range."""
    data = model.likelihood
    workspace = state.workspace
    whitening = workspace.whitening[cluster]
    d = data.y.shape[0]
    determinant = 1.0
    rounding_penalty = 0.0
    for a in range(d):
        determinant *= whitening[a, a] * math.sqrt(state.parameters[0].v2)
        for b in range(a + 1):
            rounding_penalty += whitening[a, b] ** 2 * data.rounding_variances[b]
    workspace.log_peak_densities[cluster] = math.log(determinant) - (d * LOG_2PI + rounding_penalty) / 2


@inline_kernel
def update_noise_variance(model: WishartModel, state: WishartState, rng: np.random.Generator) -> None:
    """Make random-walk Metropolis steps on log v², whose likelihood is (v²)^power × exp(−rate·v²)."""
    data = model.likelihood
    parameters = state.parameters[0]
    workspace = state.workspace
    d = data.y.shape[0]
    precision_trace = 0.0  # Σ⁻¹'s, summed over clusters
    atom_square_sum = 0.0  # X′Σ⁻¹X, likewise
    for cluster in range(parameters.k):
        for a in range(d):
            atom_square_sum += workspace.whitened_means[cluster, a] ** 2
            for b in range(a + 1):
                precision_trace += workspace.whitening[cluster, a, b] ** 2
    base_variance = get_base_variance(model.base_measure, parameters)
    rate = ((data.df - 2) * precision_trace + atom_square_sum / base_variance) / 2
    power = parameters.k * d * get_degrees_of_freedom(data, 1) / 2

    initial_v2 = parameters.v2
    for _ in range(_V2_STEP_COUNT):
        proposal = parameters.v2 * math.exp(
            2.4 * rng.standard_normal() / math.sqrt(power + data.v2_prior.shape)
        )
        log_ratio = _compute_log_conditional(data.v2_prior, power, rate, proposal)
        log_ratio -= _compute_log_conditional(data.v2_prior, power, rate, parameters.v2)
        if record_outcome(state.move_counters[0].v2, accept_proposal(log_ratio, rng)):
            parameters.v2 = proposal
    for cluster in range(parameters.k):  # update their factor v^d
        workspace.log_peak_densities[cluster] += d / 2 * math.log(parameters.v2 / initial_v2)


@inline_kernel
def _compute_log_conditional(prior: InverseGammaPrior, power: float, rate: float, v2: float) -> float:
    return compute_log_variance_density(prior, v2) + power * math.log(v2) - rate * v2
