"""The transition for many rows: the standard iterations, then moves on the heavy atoms.

Gibbs scans need about m passes to create or remove a cluster of m rows. With the labels summed out, a birth,
death, split or merge does that for the cost of one vectorized pass.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...jit import compile_kernel, register_implementation
from ...mcmc.interfaces.likelihood_kernels import fill_log_density, fill_log_prior_predictive
from ...mcmc.iteration import run_iterations
from ...mcmc.mode_jump import Modes
from ...mcmc.model import Model, update_derived_parameters
from ...mcmc.numerics import exponentiate_in_place
from ...mcmc.state import State, drop_empty_clusters
from ..heavy_atoms.birth_death import NO_POINT, draw_new_atom, propose_births_and_deaths
from ..heavy_atoms.labels import (
    NO_CLUSTER,
    Membership,
    assign_heavy_rows,
    draw_atom_labels,
    draw_heavy_masses,
)
from ..heavy_atoms.measure import (
    Densities,
    MassPrior,
    Measure,
    convert_to_component,
    draw_mass_prior,
    has_underflow,
    sum_components,
)
from .iteration import update_parameters
from .moment_matching import Moments, propose_splits_and_merges, store_moments
from .parameters import draw_cluster_parameters
from .statistics import (
    WishartModel,
    WishartState,
    add_to_statistics,
    clear_statistics,
    compute_sufficient_statistics,
)

_PROPOSAL_COUNT = 24  # of births and deaths
_PARAMETER_UPDATES = 24  # their cost is negligible beside a pass over the rows


class RowTarget(NamedTuple):
    """The posterior of the heavy atoms, with the labels summed out."""

    model: WishartModel
    state: WishartState
    row_count: int
    mass_prior: MassPrior


@dataclass
class HeavyAtomTransition:
    min_draw_budget: int = 6000

    def run_block(
        self,
        model: Model,
        modes: Modes,
        state: State,
        rng: np.random.Generator,
        trace: np.ndarray,
        partitions: np.ndarray,
    ) -> None:
        row_count = state.labels.size
        buffers = (
            Measure.allocate_arrays(),
            Membership.allocate_arrays(row_count),
            Densities.allocate_arrays(row_count),
        )
        moments = Moments.allocate_arrays(len(state.values))
        # The standard split–merge proposals are costly, and the more rows the less often they are accepted.
        standard_probability = max(1 / 3, 3000 / row_count)
        for draw in range(trace.size):  # a compiled loop would compile the standard iterations again
            if rng.random() < standard_probability:
                run_iterations(model, modes, state, rng, trace[draw : draw + 1], partitions[draw:])
            _update_heavy_atoms(model, state, *buffers, moments, rng)
            trace[draw] = state.parameters[0]
            partitions[draw] = state.labels


@register_implementation(draw_new_atom, RowTarget)
def _draw_new_atom(
    target: RowTarget, measure: Measure, point: int, out: np.ndarray, rng: np.random.Generator
) -> None:
    model, state = target.model, target.state
    spare_cluster = state.parameters[0].k
    size = 0 if point == NO_POINT else 1
    clear_statistics(state.workspace, spare_cluster)
    if size:
        add_to_statistics(model.likelihood.y, state.workspace, spare_cluster, 0, point)
    draw_cluster_parameters(model, state, spare_cluster, size, rng)
    fill_log_density(model, state, spare_cluster, 0, out)


@compile_kernel
def _update_heavy_atoms(
    model: WishartModel,
    state: WishartState,
    measure: Measure,
    membership: Membership,
    densities: Densities,
    moments: Moments,
    rng: np.random.Generator,
) -> None:
    """Update the parameters and then the labels. The cluster parameters are left undefined."""
    update_derived_parameters(model, state)
    compute_sufficient_statistics(model.likelihood, state)
    for _ in range(_PARAMETER_UPDATES):
        update_parameters(model, state, rng)
    mass_prior = draw_mass_prior(model, state, rng)
    if not draw_heavy_masses(state, mass_prior, measure, membership, rng):
        return
    for j in range(measure.scalars[0].atom_count):
        cluster = membership.atom_clusters[j]
        if cluster == NO_CLUSTER:
            cluster = state.parameters[0].k  # whose statistics are those of no rows
            draw_cluster_parameters(model, state, cluster, 0, rng)
        store_moments(state.workspace.whitening[cluster], state.workspace.whitened_means[cluster], moments, j)
        fill_log_density(model, state, cluster, 0, densities.components[j])
        convert_to_component(measure.masses[j], densities.components[j])
    sum_components(densities.components, measure.scalars[0].atom_count, (-1, -1), densities.totals)
    if has_underflow(membership.is_heavy_row, densities.totals):
        return
    propose_splits_and_merges(
        model, state, mass_prior, measure, moments, membership.is_heavy_row, densities, rng
    )
    fill_log_prior_predictive(model, state, 0, densities.prior_predictive)
    exponentiate_in_place(densities.prior_predictive)

    target = RowTarget(model, state, state.labels.size, mass_prior)
    counter = state.move_counters[0].birth_death
    propose_births_and_deaths(
        target, measure, membership.is_heavy_row, densities, _PROPOSAL_COUNT, counter, rng
    )
    atom_count = measure.scalars[0].atom_count
    draw_atom_labels(densities, atom_count, state.proposed_labels, rng)
    drop_empty_clusters(model, state, assign_heavy_rows(state, atom_count, membership))
