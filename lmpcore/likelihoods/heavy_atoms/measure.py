"""The heavy atoms' masses, and the mixture density that they give to some points."""

import math
from typing import NamedTuple

import numpy as np

from ...jit import inline_kernel
from ...mcmc.buffers import allocate_isolated
from ...mcmc.metropolis import accept_proposal
from ...mcmc.model import Model
from ...mcmc.numerics import fast_exp, fast_log
from ...mcmc.state import State
from ...partition_priors.levy_intensity import LevyIntensity, draw_intensity

MAX_ATOMS = 128
_MIN_ROWS = 1000
DENSITY_FLOOR = 1e-280  # added to each density, so that its log is finite


class MassPrior(NamedTuple):
    """The Poisson process of the heavy atoms' masses."""

    intensity: LevyIntensity
    min_mass: float


class Measure(NamedTuple):
    """A likelihood that redraws its cluster parameters from the labels uses neither `atoms` nor `v2`."""

    scalars: np.ndarray  # one record of `atom_count` and `v2`
    masses: np.ndarray
    atoms: np.ndarray

    @classmethod
    def allocate_arrays(cls) -> Measure:
        scalars = np.zeros(1, [("atom_count", np.int64), ("v2", np.float64)])
        return cls(scalars, np.empty(MAX_ATOMS), np.zeros(MAX_ATOMS))


class Densities(NamedTuple):
    """By point, with one common factor omitted for each point."""

    components: np.ndarray  # atom × point: mass × density
    totals: np.ndarray  # their sum, with `DENSITY_FLOOR`
    prior_predictive: np.ndarray
    scratch: np.ndarray

    @classmethod
    def allocate_arrays(cls, point_count: int) -> Densities:
        buffers = allocate_isolated((MAX_ATOMS + 3) * point_count).reshape(-1, point_count)
        return cls(buffers[3:], *buffers[:3])


def are_heavy_atoms_efficient(row_count: int, cluster_count: int) -> bool:
    """Return whether moves on the heavy atoms are worth their cost."""
    return row_count >= _MIN_ROWS and cluster_count <= 0.75 * MAX_ATOMS


@inline_kernel
def draw_mass_prior(model: Model, state: State, rng: np.random.Generator) -> MassPrior:
    intensity = draw_intensity(model.partition_prior, state.parameters[0], rng)
    return MassPrior(intensity, 0.2 + math.log1p(intensity.rate / 4))  # so that few heavy atoms are empty


@inline_kernel
def copy_measure(source: Measure, target: Measure) -> None:
    target.scalars[0] = source.scalars[0]
    for j in range(source.scalars[0].atom_count):
        target.masses[j] = source.masses[j]
        target.atoms[j] = source.atoms[j]


@inline_kernel
def copy_values(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(source.size):
        target[i] = source[i]


@inline_kernel
def convert_to_component(mass: float, values: np.ndarray) -> None:
    """Replace each log density in `values` with `mass` × the density."""
    for i in range(values.size):
        values[i] = mass * fast_exp(values[i])


@inline_kernel
def sum_components(
    components: np.ndarray, atom_count: int, omitted_atoms: tuple[int, int], out: np.ndarray
) -> None:
    """Fill `out` with the total density of the first `atom_count` atoms other than `omitted_atoms`."""
    for i in range(out.size):
        out[i] = DENSITY_FLOOR
    for j in range(atom_count):
        if j not in omitted_atoms:
            component = components[j]
            for i in range(out.size):
                out[i] += component[i]


@inline_kernel
def sum_log_densities(weights: np.ndarray, totals: np.ndarray) -> float:
    log_likelihood = 0.0
    for i in range(weights.size):
        log_likelihood += weights[i] * fast_log(totals[i])
    return log_likelihood


@inline_kernel
def has_underflow(weights: np.ndarray, totals: np.ndarray) -> bool:
    """Return whether `DENSITY_FLOOR` affects the density of any point of positive weight."""
    underflow_weight = 0.0
    for i in range(weights.size):
        underflow_weight += weights[i] * (totals[i] < 1e20 * DENSITY_FLOOR)
    return underflow_weight > 0


@inline_kernel
def accept_totals(
    log_ratio: float, weights: np.ndarray, densities: Densities, rng: np.random.Generator
) -> bool:
    """Make a Metropolis–Hastings test, and if it accepts, replace `totals` with those in `scratch`.

    It rejects a move into or out of the states with underflow, whose likelihood is inexact.
    """
    if not accept_proposal(log_ratio, rng):
        return False
    if has_underflow(weights, densities.scratch) != has_underflow(weights, densities.totals):
        return False
    copy_values(densities.scratch[: weights.size], densities.totals)
    return True
