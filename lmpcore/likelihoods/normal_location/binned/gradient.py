"""The sums over the nodes that give the gradient of their log likelihood, in single precision.

Leapfrog steps are reversible and preserve volume with any deterministic gradient, and the acceptance test is
in double precision. So rounding here affects only the acceptance rate, and each vector holds twice the nodes.
"""

import math
from typing import NamedTuple

import numpy as np

from ....jit import inline_kernel
from ....mcmc.buffers import allocate_isolated
from ...heavy_atoms.measure import MAX_ATOMS, Measure
from .quadrature import MAX_NODES, WeightedPoints

# Coefficients of the degree-4 polynomial that interpolates 2^f at the Chebyshev nodes of [−½, ½].
_CHEBYSHEV_NODES = np.polynomial.chebyshev.chebpts1(5) / 2
_EXP2 = tuple(np.polynomial.polynomial.polyfit(_CHEBYSHEV_NODES, 2**_CHEBYSHEV_NODES, 4).astype(np.float32))
_MIN_POWER = np.float32(-60)  # keeps products clear of subnormal numbers, which are slow


class GradientWorkspace(NamedTuple):
    """By node."""

    values: np.ndarray
    precisions: np.ndarray
    weights: np.ndarray
    scales: np.ndarray  # weight / total density
    components: np.ndarray  # atom × node: mass × density

    @classmethod
    def allocate_arrays(cls) -> GradientWorkspace:
        buffers = allocate_isolated((MAX_ATOMS + 4) * MAX_NODES // 2).view(np.float32).reshape(-1, MAX_NODES)
        return cls._make((*buffers[:4], buffers[4:]))


@inline_kernel
def load_nodes(nodes: WeightedPoints, workspace: GradientWorkspace) -> None:
    for i in range(nodes.values.size):
        workspace.values[i] = nodes.values[i]
        workspace.precisions[i] = nodes.precisions[i]
        workspace.weights[i] = nodes.weights[i]


@inline_kernel
def fill_responsibilities(measure: Measure, node_count: int, workspace: GradientWorkspace) -> None:
    """Fill `components` and `scales`, whose product is a node's weight × the probability of an atom."""
    curvature = np.float32(-0.5 / math.log(2) / measure.scalars[0].v2)
    scales = workspace.scales
    for i in range(node_count):
        scales[i] = 0
    for j in range(measure.scalars[0].atom_count):
        mass = np.float32(measure.masses[j])
        atom = np.float32(measure.atoms[j])
        components = workspace.components[j]
        for i in range(node_count):
            offset = workspace.values[i] - atom
            component = mass * _compute_power_of_two(curvature * workspace.precisions[i] * offset * offset)
            components[i] = component
            scales[i] += component
    for i in range(node_count):
        scales[i] = workspace.weights[i] / scales[i]


@inline_kernel
def sum_responsibilities(
    measure: Measure, j: int, node_count: int, workspace: GradientWorkspace
) -> tuple[float, float, float]:
    """Return atom `j`'s expected size, and its sums of precision × offset and precision × offset²."""
    atom = np.float32(measure.atoms[j])
    components = workspace.components[j]
    expected_size = offset_sum = square_sum = np.float32(0)
    for i in range(node_count):
        responsibility = workspace.scales[i] * components[i]
        offset = workspace.values[i] - atom
        weighted_offset = responsibility * workspace.precisions[i] * offset
        expected_size += responsibility
        offset_sum += weighted_offset
        square_sum += weighted_offset * offset
    return float(expected_size), float(offset_sum), float(square_sum)


@inline_kernel
def _compute_power_of_two(power: np.float32) -> np.float32:
    """Return 2^`power` to 5 digits, for `power` ≤ 0."""
    power = max(power, _MIN_POWER)
    exponent = np.rint(power)
    f = power - exponent
    polynomial = _EXP2[0] + f * (_EXP2[1] + f * (_EXP2[2] + f * (_EXP2[3] + f * _EXP2[4])))
    return np.float32(polynomial * np.int32((np.int32(exponent) + 127) << 23).view(np.float32))
