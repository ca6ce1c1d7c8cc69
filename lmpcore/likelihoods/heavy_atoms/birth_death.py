"""Birth–death moves on the heavy atoms of small mass.

A new atom is drawn from the base measure or, as often, from its posterior given one random point. The second
proposal finds the data under a wide base measure. A proposal costs one pass over the points.
"""

import math
from typing import Any

import numpy as np

from ...jit import dispatch_by_type, inline_kernel
from ...mcmc.metropolis import MoveCounter, record_outcome
from ...mcmc.random_variates import draw_index
from ...partition_priors.levy_intensity import compute_log_intensity
from .measure import (
    DENSITY_FLOOR,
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

NO_POINT = -1


@dispatch_by_type
def draw_new_atom(
    target: Any, measure: Measure, point: int, out: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw the atom after the last of `measure` given `point`, or from the base measure if `NO_POINT`.

    Fill `out` with the log densities of the points of `target` under that atom.
    """
    raise NotImplementedError


@inline_kernel
def propose_births_and_deaths(
    target: Any,
    measure: Measure,
    weights: np.ndarray,
    densities: Densities,
    proposal_count: int,
    counter: MoveCounter,
    rng: np.random.Generator,
) -> None:
    """Update `measure` and its `densities`. `target` has the fields `mass_prior` and `row_count`."""
    prior: MassPrior = target.mass_prior
    # A new log mass is uniform, up to about the largest mass that the rows cannot detect.
    max_mass = 2 * (prior.min_mass + math.sqrt(target.row_count))
    log_mass_range = math.log(max_mass / prior.min_mass)
    proposed_totals = densities.scratch[: weights.size]
    log_likelihood = sum_log_densities(weights, densities.totals)
    for _ in range(proposal_count):
        atom_count = measure.scalars[0].atom_count
        small_count = _count_small_atoms(measure, max_mass)
        is_birth = rng.random() < 0.5
        if is_birth:
            j = atom_count
            small_count += 1
            mass = prior.min_mass * math.exp(log_mass_range * rng.random())
            is_valid = j < MAX_ATOMS and _fill_birth(target, measure, mass, densities, proposed_totals, rng)
        else:
            j = _find_small_atom(measure, max_mass, draw_index(small_count, rng))
            is_valid = j < atom_count
            if is_valid:  # subtracting the component would lose precision
                sum_components(densities.components, atom_count, (j, j), proposed_totals)
        if not is_valid:
            record_outcome(counter, False)
            continue

        mass = measure.masses[j]
        proposal_density = _compute_proposal_density(densities, j, mass, weights.size)
        log_birth_ratio = compute_log_intensity(prior.intensity, mass)
        log_birth_ratio += math.log(mass * log_mass_range / (small_count * proposal_density))
        proposed_log_likelihood = sum_log_densities(weights, proposed_totals)
        log_ratio = proposed_log_likelihood - log_likelihood
        log_ratio += log_birth_ratio if is_birth else -log_birth_ratio
        if record_outcome(counter, accept_totals(log_ratio, weights, densities, rng)):
            log_likelihood = proposed_log_likelihood
            measure.scalars[0].atom_count += 1 if is_birth else -1
            if not is_birth:
                measure.masses[j] = measure.masses[atom_count - 1]
                measure.atoms[j] = measure.atoms[atom_count - 1]
                copy_values(densities.components[atom_count - 1, : weights.size], densities.components[j])


@inline_kernel
def _count_small_atoms(measure: Measure, max_mass: float) -> int:
    count = 0
    for j in range(measure.scalars[0].atom_count):
        count += measure.masses[j] <= max_mass
    return count


@inline_kernel
def _find_small_atom(measure: Measure, max_mass: float, rank: int) -> int:
    """Return the index of the small atom that follows `rank` others, or else the number of atoms."""
    for j in range(measure.scalars[0].atom_count):
        rank -= measure.masses[j] <= max_mass
        if rank < 0:
            return j
    return int(measure.scalars[0].atom_count)


@inline_kernel
def _fill_birth(
    target: Any,
    measure: Measure,
    mass: float,
    densities: Densities,
    proposed_totals: np.ndarray,
    rng: np.random.Generator,
) -> bool:
    """Write a new atom after the last one. Return False if its point's prior predictive underflows."""
    point = draw_index(proposed_totals.size, rng) if rng.random() < 0.5 else NO_POINT
    if point != NO_POINT and densities.prior_predictive[point] <= DENSITY_FLOOR:
        return False
    j = measure.scalars[0].atom_count
    measure.masses[j] = mass
    component = densities.components[j, : proposed_totals.size]
    draw_new_atom(target, measure, point, component, rng)
    convert_to_component(mass, component)
    for i in range(component.size):
        proposed_totals[i] = densities.totals[i] + component[i]
    return True


@inline_kernel
def _compute_proposal_density(densities: Densities, j: int, mass: float, point_count: int) -> float:
    """Return the density with which a birth proposes atom `j`, relative to the base measure."""
    component = densities.components[j]
    total = 0.0
    for i in range(point_count):
        predictive = densities.prior_predictive[i]
        total += component[i] / predictive if predictive > DENSITY_FLOOR else 0.0
    return (1 + total / (mass * point_count)) / 2
