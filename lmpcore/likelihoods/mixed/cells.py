"""The rows of a mixed model, sorted by group and merged into cells."""

from typing import NamedTuple

import numpy as np
from scipy import special

_MIN_BERNOULLI_COMPRESSION = 3  # rows of one trial are this much cheaper to evaluate than merged cells


class MixedRows(NamedTuple):
    """Validated observations, in the user's units."""

    family: str  # "normal", "binomial" or "poisson"
    y: np.ndarray
    x: np.ndarray  # rows × covariates
    groups: np.ndarray  # each row's group, from 0
    sizes: np.ndarray | None  # trials, exposure or known standard errors


class Cells(NamedTuple):
    """Standardized rows, sorted by group. Counts with equal group and covariates may be summed."""

    family: str
    y: np.ndarray
    x: np.ndarray  # coefficients × cells, with a first row of ones; no rows without covariates
    groups: np.ndarray
    sizes: np.ndarray  # trials, exposure, or the precision in units of 1 / v²

    def sum_by_group(self, values: np.ndarray) -> np.ndarray:
        """Return the sums of `values` over the cells of each group, along the last axis."""
        return np.add.reduceat(values, self.group_starts, axis=-1)

    @property
    def group_starts(self) -> np.ndarray:
        return np.searchsorted(self.groups, np.arange(self.groups[-1] + 1))

    def select_cells(self, indices: np.ndarray) -> Cells:
        return Cells(
            self.family, self.y[indices], self.x[:, indices], self.groups[indices], self.sizes[indices]
        )


def merge_cells(cells: Cells) -> Cells:
    """Return `cells` with the counts that share a group and all covariates summed, where that saves time."""
    if cells.family == "normal":
        return cells
    keys = np.column_stack([cells.groups, cells.x.T])
    _, first_indices, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    is_compressible = _MIN_BERNOULLI_COMPRESSION * first_indices.size <= cells.y.size
    if has_single_trials(cells) and cells.x.size and not is_compressible:
        return cells
    return cells.select_cells(first_indices)._replace(
        y=np.bincount(inverse, cells.y), sizes=np.bincount(inverse, cells.sizes)
    )


def has_single_trials(cells: Cells) -> bool:
    return cells.family == "binomial" and bool(np.all(cells.sizes == 1))


def compute_log_normalizers(cells: Cells) -> np.ndarray:
    """Return, by group, the terms of the log likelihood that depend on no parameter."""
    y = cells.y
    sizes = cells.sizes
    if cells.family == "normal":
        terms = 0.5 * np.log(sizes / (2 * np.pi))
    elif cells.family == "poisson":
        terms = y * np.log(sizes) - special.gammaln(y + 1)
    else:
        terms = -np.log1p(sizes) - special.betaln(y + 1, sizes - y + 1)
    return cells.sum_by_group(terms)


def compute_saturated_log_likelihoods(cells: Cells) -> np.ndarray:
    """Return, by group, the supremum of the log likelihood without the terms that depend on no parameter."""
    if cells.family == "normal":
        return cells.sum_by_group(np.zeros(cells.y.size))
    terms = special.xlogy(cells.y, cells.y / cells.sizes)
    if cells.family == "poisson":
        return cells.sum_by_group(terms - cells.y)
    return cells.sum_by_group(terms + special.xlog1py(cells.sizes - cells.y, -cells.y / cells.sizes))
