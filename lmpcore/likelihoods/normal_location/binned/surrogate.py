"""The surrogate transition (Liu 2001, §9.4.3): draw the heavy atoms, update them on the nodes, and relabel.

The inner chain is reversible for the nodes' posterior, so its final state is accepted with the ratio of the
rows' likelihood to the nodes'.
"""

import math
from typing import NamedTuple

import numpy as np

from ....jit import inline_kernel
from ....mcmc.buffers import allocate_isolated
from ....mcmc.interfaces.base_measure import get_base_mean, get_base_variance
from ....mcmc.metropolis import accept_proposal, record_outcome
from ....mcmc.state import drop_empty_clusters
from ....mcmc.variance_prior import InverseGammaPrior
from ...heavy_atoms.birth_death import propose_births_and_deaths
from ...heavy_atoms.labels import NO_CLUSTER, Membership, assign_heavy_rows, draw_heavy_masses
from ...heavy_atoms.measure import Densities, MassPrior, Measure, copy_measure, draw_mass_prior
from ..statistics import LocationModel, LocationState
from .correction import SortedRows, compute_row_log_likelihood, sort_rows
from .hmc import HmcWorkspace, run_hmc_step
from .quadrature import MAX_NODES, MOMENT_TABLE_SHAPE, WeightedPoints, fill_nodes, slice_points
from .target import SurrogateTarget, compute_log_likelihood, fill_prior_predictive

_LOG_WIDTH_SCALE = 0.25  # of the Laplace distribution of the log bin width
_BIRTH_DEATH_PROPOSALS = 30  # between trajectories


class SurrogateWorkspace(NamedTuple):
    bin_width: float  # the median, in noise sds
    initial: Measure
    final: Measure
    membership: Membership
    sorted_rows: SortedRows
    hmc: HmcWorkspace
    densities: Densities
    nodes: WeightedPoints
    moments: np.ndarray

    @classmethod
    def allocate_arrays(cls, row_count: int, bin_width: float) -> SurrogateWorkspace:
        return cls(
            bin_width=bin_width,
            initial=Measure.allocate_arrays(),
            final=Measure.allocate_arrays(),
            membership=Membership.allocate_arrays(row_count),
            sorted_rows=SortedRows.allocate_arrays(row_count),
            hmc=HmcWorkspace.allocate_arrays(),
            densities=Densities.allocate_arrays(MAX_NODES),
            nodes=WeightedPoints._make(allocate_isolated(MAX_NODES) for _ in WeightedPoints._fields),
            moments=np.empty(MOMENT_TABLE_SHAPE),
        )


@inline_kernel
def run_surrogate_transition(
    model: LocationModel, state: LocationState, workspace: SurrogateWorkspace, rng: np.random.Generator
) -> None:
    """Update the heavy atoms, their rows' labels and v².

    Each early return depends only on quantities that the move leaves unchanged, so it preserves the target.
    """
    parameters = state.parameters[0]
    counters = state.move_counters[0]
    row_count = state.labels.size
    mass_prior = draw_mass_prior(model, state, rng)
    if not draw_heavy_masses(state, mass_prior, workspace.initial, workspace.membership, rng):
        record_outcome(counters.surrogate, False)
        return

    # The bin width scales with v. It is an auxiliary variable, so the reverse move can use the same bins.
    log_width_offset = _LOG_WIDTH_SCALE * (rng.standard_exponential() - rng.standard_exponential())
    bin_width = workspace.bin_width * math.sqrt(parameters.v2) * math.exp(log_width_offset)
    rows = WeightedPoints(
        state.values[0, :row_count], workspace.membership.is_heavy_row, model.likelihood.weights[:row_count]
    )
    node_count = fill_nodes(rows, bin_width, workspace.moments, workspace.nodes)
    if not node_count:
        record_outcome(counters.surrogate, False)
        return
    target = _make_target(model, state, rows, slice_points(workspace.nodes, 0, node_count), mass_prior)
    _fill_initial_atoms(state, target, workspace, rng)

    final = workspace.final
    densities = workspace.densities
    copy_measure(workspace.initial, final)
    trajectory_count = 2 + int(math.sqrt(row_count) / 40)  # about the cost of the passes over the rows
    for step in range(2 * trajectory_count + 1):  # a palindromic sequence, which is reversible
        if step % 2:
            record_outcome(counters.hmc, run_hmc_step(target, final, workspace.hmc, densities, rng))
        else:
            compute_log_likelihood(final, target.nodes, densities)
            fill_prior_predictive(target, final.scalars[0].v2, densities.prior_predictive)
            propose_births_and_deaths(
                target,
                final,
                target.nodes.weights,
                densities,
                _BIRTH_DEATH_PROPOSALS,
                counters.birth_death,
                rng,
            )

    sort_rows(rows, bin_width, workspace.sorted_rows)
    log_ratio = 0.0
    for is_final in (False, True):  # a loop, so that the likelihoods are inlined only once
        measure = final if is_final else workspace.initial
        labels = state.proposed_labels[: row_count if is_final else 0]
        log_correction = compute_row_log_likelihood(workspace.sorted_rows, measure, densities, labels, rng)
        log_correction -= compute_log_likelihood(measure, target.nodes, densities)
        log_ratio += log_correction if is_final else -log_correction
    reverse_offset = log_width_offset - math.log(final.scalars[0].v2 / parameters.v2) / 2
    log_ratio += (abs(log_width_offset) - abs(reverse_offset)) / _LOG_WIDTH_SCALE
    if record_outcome(counters.surrogate, accept_proposal(log_ratio, rng)):
        _apply_final_measure(model, state, workspace)


@inline_kernel
def _make_target(
    model: LocationModel,
    state: LocationState,
    rows: WeightedPoints,
    nodes: WeightedPoints,
    mass_prior: MassPrior,
) -> SurrogateTarget:
    row_count = rows.values.size
    precision_sum = light_square_sum = 0.0
    for row in range(row_count):
        precision_sum += rows.precisions[row]
        if not rows.weights[row]:  # v² is fixed unless every precision is 1
            light_square_sum += (rows.values[row] - state.workspace.atoms[state.labels[row]]) ** 2
    v2_prior = model.likelihood.v2_prior
    return SurrogateTarget(
        nodes,
        row_count,
        precision_sum / row_count,
        mass_prior,
        get_base_mean(model.base_measure, state.parameters[0]),
        get_base_variance(model.base_measure, state.parameters[0]),
        InverseGammaPrior(
            v2_prior.shape + row_count / 2 if v2_prior.shape else 0.0, v2_prior.scale + light_square_sum / 2
        ),
    )


@inline_kernel
def _fill_initial_atoms(
    state: LocationState, target: SurrogateTarget, workspace: SurrogateWorkspace, rng: np.random.Generator
) -> None:
    """Copy v² and the heavy clusters' atoms to `workspace.initial`, and draw its empty atoms."""
    initial = workspace.initial
    initial.scalars[0].v2 = state.parameters[0].v2
    for j in range(initial.scalars[0].atom_count):
        cluster = workspace.membership.atom_clusters[j]
        if cluster == NO_CLUSTER:
            initial.atoms[j] = target.base_mean + math.sqrt(target.base_variance) * rng.standard_normal()
        else:
            initial.atoms[j] = state.workspace.atoms[cluster]


@inline_kernel
def _apply_final_measure(model: LocationModel, state: LocationState, workspace: SurrogateWorkspace) -> None:
    final = workspace.final
    slot_count = assign_heavy_rows(state, final.scalars[0].atom_count, workspace.membership)
    for j in range(final.scalars[0].atom_count):
        cluster = workspace.membership.atom_clusters[j]
        if cluster != NO_CLUSTER:
            state.workspace.atoms[cluster] = final.atoms[j]
    state.parameters[0].v2 = final.scalars[0].v2
    drop_empty_clusters(model, state, slot_count)
