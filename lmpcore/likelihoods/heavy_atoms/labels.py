"""The heavy atoms given the labels, and the labels given the heavy atoms."""

from typing import NamedTuple

import numpy as np

from ...jit import inline_kernel
from ...mcmc.random_variates import fill_uniforms
from ...mcmc.state import State
from ...partition_priors.levy_intensity import draw_candidate_count, draw_candidate_mass, draw_cluster_mass
from .measure import MAX_ATOMS, Densities, MassPrior, Measure

NO_CLUSTER = -1


class Membership(NamedTuple):
    is_heavy_row: np.ndarray  # 1.0 or 0.0
    is_heavy_cluster: np.ndarray  # likewise
    atom_clusters: np.ndarray  # by heavy atom: the index of its cluster, or `NO_CLUSTER` if it is empty

    @classmethod
    def allocate_arrays(cls, row_count: int) -> Membership:
        return cls(np.empty(row_count), np.empty(row_count), np.empty(MAX_ATOMS, np.int64))


@inline_kernel
def draw_heavy_masses(
    state: State, prior: MassPrior, measure: Measure, membership: Membership, rng: np.random.Generator
) -> bool:
    """Draw the masses of `measure`, and fill `membership`. Return False if they exceed `MAX_ATOMS`."""
    k = state.parameters[0].k
    atom_count = 0
    for index in range(k + draw_candidate_count(prior.intensity, prior.min_mass, rng)):
        if index < k:
            mass = draw_cluster_mass(prior.intensity, state.sizes[index], rng)
            membership.is_heavy_cluster[index] = mass > prior.min_mass
        else:  # a candidate for an empty atom
            mass = draw_candidate_mass(prior.intensity, prior.min_mass, rng)
        if mass > prior.min_mass:
            if atom_count == MAX_ATOMS:
                return False
            measure.masses[atom_count] = mass
            membership.atom_clusters[atom_count] = index if index < k else NO_CLUSTER
            atom_count += 1
    measure.scalars[0].atom_count = atom_count
    for row in range(state.labels.size):
        membership.is_heavy_row[row] = membership.is_heavy_cluster[state.labels[row]]
    return True


@inline_kernel
def draw_atom_labels(
    densities: Densities, atom_count: int, labels: np.ndarray, rng: np.random.Generator
) -> None:
    """Fill `labels` with an atom for each of the first points of `densities`."""
    thresholds = densities.scratch[: labels.size]
    fill_uniforms(thresholds, rng)
    for i in range(labels.size):
        thresholds[i] *= densities.totals[i]
        labels[i] = 0
    for j in range(atom_count - 1):
        components = densities.components[j]
        for i in range(labels.size):
            thresholds[i] -= components[i]
            labels[i] += thresholds[i] >= 0


@inline_kernel
def assign_heavy_rows(state: State, atom_count: int, membership: Membership) -> int:
    """Make clusters of the atoms in `state.proposed_labels`, reusing the heavy clusters' slots first.

    Fill `membership.atom_clusters`, and return the number of slots for `drop_empty_clusters`.
    """
    k = state.parameters[0].k
    atom_clusters = membership.atom_clusters
    for j in range(atom_count):
        atom_clusters[j] = NO_CLUSTER
    for cluster in range(k):
        if membership.is_heavy_cluster[cluster]:
            state.sizes[cluster] = 0

    next_slot = 0
    for row in range(state.labels.size):
        if membership.is_heavy_row[row]:
            j = state.proposed_labels[row]
            if atom_clusters[j] == NO_CLUSTER:
                while next_slot < k and not membership.is_heavy_cluster[next_slot]:
                    next_slot += 1
                atom_clusters[j] = next_slot
                state.sizes[next_slot] = 0
                next_slot += 1
            state.labels[row] = atom_clusters[j]
            state.sizes[atom_clusters[j]] += 1
    return max(next_slot, k)
