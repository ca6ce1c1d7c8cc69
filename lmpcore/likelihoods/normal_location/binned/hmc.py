"""Hamiltonian Monte Carlo (HMC) on the heavy atoms, their masses and log v².

Where clusters overlap, the posterior is a curved ridge about √n times as long as it is wide. Gibbs updates
need about n scans to diffuse along it, and a trajectory needs √n leapfrog steps. The mass matrix is diagonal.
Each entry is the Fisher information that labeled rows would give, so one step size suits all data. An atom's
entry depends on its mass and on v² but not on the atom, so the split integrator remains explicit.
"""

import math
from typing import NamedTuple

import numpy as np

from ....jit import inline_kernel
from ....mcmc.metropolis import accept_proposal
from ....mcmc.variance_prior import compute_log_variance_density
from ....partition_priors.levy_intensity import compute_log_intensity, compute_log_intensity_derivative
from ...heavy_atoms.measure import MAX_ATOMS, Densities, Measure, copy_measure
from .gradient import GradientWorkspace, fill_responsibilities, load_nodes, sum_responsibilities
from .target import SurrogateTarget, compute_log_likelihood

# Single rows give an atom of small mass steep gradients, so its entry counts this many extra rows.
MASS_MATRIX_REGULARIZER = 16.0


class PhaseState(NamedTuple):
    """By atom. mass = min_mass + root², and the unconstrained position is 2·root − regularizer / root."""

    mass_positions: np.ndarray
    mass_roots: np.ndarray
    mass_momenta: np.ndarray
    atom_momenta: np.ndarray
    log_v2_momentum: np.ndarray  # only the first entry is used


class HmcWorkspace(NamedTuple):
    proposal: Measure
    phase: PhaseState
    gradient: GradientWorkspace

    @classmethod
    def allocate_arrays(cls) -> HmcWorkspace:
        phase = PhaseState._make(np.empty((len(PhaseState._fields), MAX_ATOMS)))
        return cls(Measure.allocate_arrays(), phase, GradientWorkspace.allocate_arrays())


@inline_kernel
def run_hmc_step(
    target: SurrogateTarget,
    measure: Measure,
    workspace: HmcWorkspace,
    densities: Densities,
    rng: np.random.Generator,
) -> bool:
    """Update `measure` by one trajectory, and return whether it was accepted. The rest is scratch space."""
    proposal, phase, gradient = workspace
    load_nodes(target.nodes, gradient)
    copy_measure(measure, proposal)
    for j in range(proposal.scalars[0].atom_count):
        root = math.sqrt(proposal.masses[j] - target.mass_prior.min_mass)
        phase.mass_roots[j] = root
        phase.mass_positions[j] = 2 * root - MASS_MATRIX_REGULARIZER / root
        phase.mass_momenta[j] = rng.standard_normal()
        phase.atom_momenta[j] = rng.standard_normal() * math.sqrt(
            compute_mass_matrix_entry(target, proposal, j)
        )
    phase.log_v2_momentum[0] = rng.standard_normal() * math.sqrt(target.v2_prior.shape)

    initial_energy = _compute_hamiltonian(target, proposal, phase, densities)
    step_size = 0.5 + 0.5 * rng.random()
    step_count = 2 + int(rng.random() * math.sqrt(target.row_count))
    for step in range(step_count + 1):
        _update_momenta(
            target, proposal, phase, gradient, step_size if 0 < step < step_count else step_size / 2
        )
        if step < step_count:
            _update_positions(target, proposal, phase, step_size)

    accepted = accept_proposal(initial_energy - _compute_hamiltonian(target, proposal, phase, densities), rng)
    if accepted:
        copy_measure(proposal, measure)
    return accepted


@inline_kernel
def compute_mass_matrix_entry(target: SurrogateTarget, measure: Measure, j: int) -> float:
    """Return the diagonal entry for the location of atom `j`."""
    row_precision = target.mean_precision / measure.scalars[0].v2
    return float((measure.masses[j] + MASS_MATRIX_REGULARIZER) * row_precision + 1 / target.base_variance)


@inline_kernel
def _compute_mass_jacobian(root: float) -> float:
    """Return the derivative of a mass with respect to its unconstrained position."""
    return 2 * root**3 / (2 * root**2 + MASS_MATRIX_REGULARIZER)


@inline_kernel
def _compute_hamiltonian(
    target: SurrogateTarget, measure: Measure, phase: PhaseState, densities: Densities
) -> float:
    energy = -compute_log_likelihood(measure, target.nodes, densities)
    if target.v2_prior.shape:
        energy += phase.log_v2_momentum[0] ** 2 / (2 * target.v2_prior.shape)
        energy -= compute_log_variance_density(target.v2_prior, measure.scalars[0].v2)
    for j in range(measure.scalars[0].atom_count):
        entry = compute_mass_matrix_entry(target, measure, j)
        energy += (measure.atoms[j] - target.base_mean) ** 2 / (2 * target.base_variance)
        energy -= compute_log_intensity(target.mass_prior.intensity, measure.masses[j])
        energy -= math.log(_compute_mass_jacobian(phase.mass_roots[j]))
        energy += (phase.mass_momenta[j] ** 2 + phase.atom_momenta[j] ** 2 / entry) / 2
        energy += math.log(entry) / 2
    return energy


@inline_kernel
def _update_momenta(
    target: SurrogateTarget,
    measure: Measure,
    phase: PhaseState,
    gradient: GradientWorkspace,
    step_size: float,
) -> None:
    """Advance the momenta under the terms of the Hamiltonian that do not depend on them."""
    node_count = target.nodes.values.size
    precision = 1 / measure.scalars[0].v2
    fill_responsibilities(measure, node_count, gradient)
    log_v2_gradient = target.v2_prior.scale * precision - target.v2_prior.shape
    for j in range(measure.scalars[0].atom_count):
        mass = measure.masses[j]
        atom = measure.atoms[j]
        root = phase.mass_roots[j]
        expected_size, offset_sum, square_sum = sum_responsibilities(measure, j, node_count, gradient)
        # The derivative of ½ log entry with respect to the mass.
        entry_derivative = (
            target.mean_precision * precision / (2 * compute_mass_matrix_entry(target, measure, j))
        )
        mass_gradient = expected_size / mass + compute_log_intensity_derivative(
            target.mass_prior.intensity, mass
        )
        mass_gradient += 1.5 / root**2 - 2 / (2 * root**2 + MASS_MATRIX_REGULARIZER)  # of the log Jacobian
        mass_gradient -= entry_derivative
        atom_gradient = offset_sum * precision - (atom - target.base_mean) / target.base_variance
        phase.mass_momenta[j] += step_size * _compute_mass_jacobian(root) * mass_gradient
        phase.atom_momenta[j] += step_size * atom_gradient
        log_v2_gradient += square_sum * precision / 2 + entry_derivative * (mass + MASS_MATRIX_REGULARIZER)
    phase.log_v2_momentum[0] += step_size * log_v2_gradient


@inline_kernel
def _update_positions(target: SurrogateTarget, measure: Measure, phase: PhaseState, step_size: float) -> None:
    """Advance the state under the kinetic energy, by Strang splitting around the atoms' part."""
    _update_masses_and_v2(target, measure, phase, step_size / 2)
    precision = target.mean_precision / measure.scalars[0].v2
    log_v2_impulse = 0.0
    for j in range(measure.scalars[0].atom_count):
        velocity = phase.atom_momenta[j] / compute_mass_matrix_entry(target, measure, j)
        measure.atoms[j] += step_size * velocity
        # The atom's kinetic energy depends on its mass and on v², so it changes their momenta.
        impulse = step_size * velocity**2 * precision / 2
        phase.mass_momenta[j] += impulse * _compute_mass_jacobian(phase.mass_roots[j])
        log_v2_impulse += impulse * (measure.masses[j] + MASS_MATRIX_REGULARIZER)
    phase.log_v2_momentum[0] -= log_v2_impulse
    _update_masses_and_v2(target, measure, phase, step_size / 2)


@inline_kernel
def _update_masses_and_v2(
    target: SurrogateTarget, measure: Measure, phase: PhaseState, step_size: float
) -> None:
    for j in range(measure.scalars[0].atom_count):
        position = phase.mass_positions[j] + step_size * phase.mass_momenta[j]
        root = (position + math.sqrt(position**2 + 8 * MASS_MATRIX_REGULARIZER)) / 4
        phase.mass_positions[j] = position
        phase.mass_roots[j] = root
        measure.masses[j] = target.mass_prior.min_mass + root**2
    if target.v2_prior.shape:
        measure.scalars[0].v2 *= math.exp(step_size * phase.log_v2_momentum[0] / target.v2_prior.shape)
