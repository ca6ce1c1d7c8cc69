"""Weighted nodes that approximate the sum of any smooth function over many rows."""

import math
from typing import NamedTuple

import numpy as np

from ....jit import inline_kernel

MAX_BINS = 1024
NODE_MULTIPLE = 16  # the number of nodes is padded to a multiple of this, for SIMD loops
# The padding keeps the rows of a table by node from mapping to the same cache sets.
MAX_NODES = 2 * MAX_BINS + NODE_MULTIPLE
# A row for each slot of a hash table of bins. Bins that collide share a slot, which only makes its nodes less
# accurate. The columns are the precision-weighted power sums 0 to 3 of the offsets, then the row count, the
# bin's lower edge in bin widths, and the reciprocal of its width.
MOMENT_TABLE_SHAPE = (4096, 7)
# Precisions in one stratum share their binary exponent and the first bit of their mantissa.
_STRATUM_SHIFT = 51
_STRATUM_STRIDE = 157  # slots between the bins of consecutive strata


class WeightedPoints(NamedTuple):
    """A point stands for `weights` rows, each with the variance v² / `precisions`."""

    values: np.ndarray
    weights: np.ndarray
    precisions: np.ndarray


@inline_kernel
def slice_points(points: WeightedPoints, start: int, stop: int) -> WeightedPoints:
    return WeightedPoints(
        points.values[start:stop], points.weights[start:stop], points.precisions[start:stop]
    )


@inline_kernel
def fill_nodes(rows: WeightedPoints, bin_width: float, moments: np.ndarray, nodes: WeightedPoints) -> int:
    """Fill `nodes` with the two-point Gaussian quadrature rule of each bin of the `rows` of weight 1.

    Each stratum of precisions has its own bins, of width `bin_width` / √(its least precision).
    Return the number of nodes, padded with weights of 0, or 0 if there are more than `MAX_BINS` bins.
    `moments` is scratch space of `MOMENT_TABLE_SHAPE`.
    """
    slot_count = MOMENT_TABLE_SHAPE[0]
    for slot in range(slot_count):
        for column in range(5):
            moments[slot, column] = 0.0
    for i in range(rows.values.size):
        if rows.weights[i]:
            precision = rows.precisions[i]
            stratum = int(np.float64(precision).view(np.int64)) >> _STRATUM_SHIFT
            scale = math.sqrt(np.int64(stratum << _STRATUM_SHIFT).view(np.float64)) * (1 / bin_width)
            position = rows.values[i] * scale
            edge = np.floor(position)
            slot = (int(edge) + _STRATUM_STRIDE * stratum) & (slot_count - 1)
            offset = position - edge
            moments[slot, 0] += precision
            moments[slot, 1] += precision * offset
            moments[slot, 2] += precision * offset**2
            moments[slot, 3] += precision * offset**3
            moments[slot, 4] += 1
            moments[slot, 5] = edge
            moments[slot, 6] = scale

    node_count = 0
    for slot in range(slot_count):
        count = moments[slot, 4]
        if count:
            if node_count == 2 * MAX_BINS:
                return 0
            precision_sum = moments[slot, 0]
            mean = moments[slot, 1] / precision_sum
            mean_square = moments[slot, 2] / precision_sum
            mean_cube = moments[slot, 3] / precision_sum
            variance = max(mean_square - mean**2, 1e-8)
            skew_shift = (mean_cube - 3 * mean * mean_square + 2 * mean**3) / (2 * variance)
            half_distance = math.sqrt(skew_shift**2 + variance)
            midpoint = moments[slot, 5] + mean + skew_shift
            for sign in (-1, 1):
                nodes.values[node_count] = (midpoint + sign * half_distance) / moments[slot, 6]
                nodes.weights[node_count] = count * (1 - sign * skew_shift / half_distance) / 2
                nodes.precisions[node_count] = precision_sum / count
                node_count += 1
    while node_count % NODE_MULTIPLE:
        nodes.values[node_count] = nodes.values[0]
        nodes.weights[node_count] = 0.0
        nodes.precisions[node_count] = nodes.precisions[0]
        node_count += 1
    return node_count


def count_bins(values: np.ndarray, precisions: np.ndarray, bin_width: float) -> int:
    """Return the number of bins that `fill_nodes` would use for all of these rows."""
    least_precisions = (precisions.view(np.int64) >> _STRATUM_SHIFT << _STRATUM_SHIFT).view(np.float64)
    edges = values * np.sqrt(least_precisions) // bin_width
    return np.unique(least_precisions + 1j * edges).size
