"""The posterior of the heavy atoms and v², with the labels summed out and nodes in place of the rows."""

import math
from typing import NamedTuple

import numpy as np

from ....jit import inline_kernel, register_implementation
from ....mcmc.numerics import fast_exp
from ....mcmc.variance_prior import InverseGammaPrior
from ...heavy_atoms.birth_death import NO_POINT, draw_new_atom
from ...heavy_atoms.measure import DENSITY_FLOOR, Densities, MassPrior, Measure, sum_log_densities
from .quadrature import WeightedPoints


class SurrogateTarget(NamedTuple):
    nodes: WeightedPoints
    row_count: int
    mean_precision: float  # of the rows
    mass_prior: MassPrior
    base_mean: float
    base_variance: float
    v2_prior: InverseGammaPrior  # updated with every row's factor 1 / v and the light atoms' residuals


@inline_kernel
def compute_log_likelihood(measure: Measure, points: WeightedPoints, densities: Densities) -> float:
    """Fill `densities`. Return the log likelihood of `points` without the factors 1 / v."""
    curvature = -0.5 / measure.scalars[0].v2
    totals = densities.totals
    for i in range(points.values.size):
        totals[i] = DENSITY_FLOOR
    for j in range(measure.scalars[0].atom_count):
        mass = measure.masses[j]
        atom = measure.atoms[j]
        components = densities.components[j]
        for i in range(points.values.size):
            component = mass * fast_exp(curvature * points.precisions[i] * (points.values[i] - atom) ** 2)
            components[i] = component
            totals[i] += component
    return sum_log_densities(points.weights, totals)


@inline_kernel
def fill_prior_predictive(target: SurrogateTarget, v2: float, out: np.ndarray) -> None:
    """Fill `out` with the nodes' densities in `compute_log_likelihood`, averaged over the base measure."""
    nodes = target.nodes
    for i in range(nodes.values.size):
        noise_variance = v2 / nodes.precisions[i]
        variance = noise_variance + target.base_variance
        exponent = -((nodes.values[i] - target.base_mean) ** 2) / (2 * variance)
        out[i] = math.sqrt(noise_variance / variance) * fast_exp(exponent)


@register_implementation(draw_new_atom, SurrogateTarget)
def _draw_new_atom(
    target: SurrogateTarget, measure: Measure, point: int, out: np.ndarray, rng: np.random.Generator
) -> None:
    nodes = target.nodes
    v2 = measure.scalars[0].v2
    point_precision = 0.0 if point == NO_POINT else nodes.precisions[point] / v2
    variance = 1 / (1 / target.base_variance + point_precision)
    mean = variance * (target.base_mean / target.base_variance + point_precision * nodes.values[point])
    atom = mean + math.sqrt(variance) * rng.standard_normal()
    measure.atoms[measure.scalars[0].atom_count] = atom
    for i in range(out.size):
        out[i] = -0.5 / v2 * nodes.precisions[i] * (nodes.values[i] - atom) ** 2
