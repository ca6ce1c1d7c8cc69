"""The rows' exact likelihood under the heavy atoms, and their new labels.

The rows are sorted, so each block of them spans a short interval and most atoms are negligible in it.
"""

import math
from typing import NamedTuple

import numpy as np

from ....jit import inline_kernel
from ....mcmc.buffers import allocate_isolated
from ....mcmc.numerics import fast_log
from ...heavy_atoms.labels import draw_atom_labels
from ...heavy_atoms.measure import MAX_ATOMS, Densities, Measure, has_underflow
from .quadrature import WeightedPoints, slice_points
from .target import compute_log_likelihood

_BLOCK_SIZE = 256  # rows whose densities are computed together
_BUCKET_COUNT = 1024  # rows that are this many buckets apart share one, which only widens their block
_MIN_LOG_RATIO = -28.0  # of a component to the total density; smaller ones are below the error of `fast_exp`


class SortedRows(NamedTuple):
    points: WeightedPoints
    row_indices: np.ndarray  # by point
    bucket_starts: np.ndarray
    # Scratch space for one block.
    near_measure: Measure  # the atoms that are not negligible
    near_atoms: np.ndarray  # their indices
    near_labels: np.ndarray

    @classmethod
    def allocate_arrays(cls, row_count: int) -> SortedRows:
        return cls(
            points=WeightedPoints._make(allocate_isolated(row_count) for _ in WeightedPoints._fields),
            row_indices=np.empty(row_count, np.uint32),
            bucket_starts=np.empty(_BUCKET_COUNT, np.uint32),
            near_measure=Measure.allocate_arrays(),
            near_atoms=np.empty(MAX_ATOMS, np.uint32),
            near_labels=np.empty(_BLOCK_SIZE, np.uint32),
        )


@inline_kernel
def sort_rows(rows: WeightedPoints, bucket_width: float, out: SortedRows) -> None:
    """Fill `out` with `rows`, by a counting sort on buckets of their values."""
    starts = out.bucket_starts
    for bucket in range(_BUCKET_COUNT):
        starts[bucket] = 0
    for row in range(rows.values.size):
        starts[_get_bucket(rows.values[row], bucket_width)] += 1
    for bucket in range(1, _BUCKET_COUNT):
        starts[bucket] += starts[bucket - 1]
    for row in range(rows.values.size):
        bucket = _get_bucket(rows.values[row], bucket_width)
        starts[bucket] -= 1
        out.row_indices[starts[bucket]] = row
    for i in range(rows.values.size):
        out.points.values[i] = rows.values[out.row_indices[i]]
        out.points.weights[i] = rows.weights[out.row_indices[i]]
        out.points.precisions[i] = rows.precisions[out.row_indices[i]]


@inline_kernel
def compute_row_log_likelihood(
    rows: SortedRows, measure: Measure, densities: Densities, labels: np.ndarray, rng: np.random.Generator
) -> float:
    """Return the log likelihood of `rows` without the factors 1 / v, or NaN if a density underflows.

    Also draw each row's atom into `labels`, unless that array is empty.
    """
    total = 0.0
    for start in range(0, rows.row_indices.size, _BLOCK_SIZE):
        block = slice_points(rows.points, start, start + _BLOCK_SIZE)
        _select_near_atoms(measure, block, rows)
        total += compute_log_likelihood(rows.near_measure, block, densities)
        if has_underflow(block.weights, densities.totals):
            return math.nan
        if labels.size:
            near_labels = rows.near_labels[: block.values.size]
            draw_atom_labels(densities, rows.near_measure.scalars[0].atom_count, near_labels, rng)
            row_indices = rows.row_indices[start:]
            for i in range(near_labels.size):
                labels[row_indices[i]] = rows.near_atoms[near_labels[i]]
    return total


@inline_kernel
def _get_bucket(value: float, bucket_width: float) -> int:
    return int(value * (1 / bucket_width) + _BUCKET_COUNT // 2) & (_BUCKET_COUNT - 1)


@inline_kernel
def _select_near_atoms(measure: Measure, block: WeightedPoints, rows: SortedRows) -> None:
    """Fill `rows.near_measure` and `rows.near_atoms` with the atoms that some row of `block` could join."""
    center = block.values[block.values.size // 2]
    radius = max_precision = 0.0
    min_precision = math.inf
    for i in range(block.values.size):
        radius = max(radius, abs(block.values[i] - center))
        min_precision = min(min_precision, block.precisions[i])
        max_precision = max(max_precision, block.precisions[i])

    v2 = measure.scalars[0].v2
    min_log_total = -math.inf  # a lower bound over the block
    for j in range(measure.scalars[0].atom_count):
        max_distance = abs(measure.atoms[j] - center) + radius
        min_log_component = fast_log(measure.masses[j]) - max_precision * max_distance**2 / (2 * v2)
        min_log_total = max(min_log_total, min_log_component)
    near = rows.near_measure
    near_count = 0
    for j in range(measure.scalars[0].atom_count):
        min_distance = max(abs(measure.atoms[j] - center) - radius, 0.0)
        max_log_component = fast_log(measure.masses[j]) - min_precision * min_distance**2 / (2 * v2)
        if max_log_component - min_log_total > _MIN_LOG_RATIO:
            near.masses[near_count] = measure.masses[j]
            near.atoms[near_count] = measure.atoms[j]
            rows.near_atoms[near_count] = j
            near_count += 1
    near.scalars[0].atom_count = near_count
    near.scalars[0].v2 = v2
