"""A quick fit of the mixed model with normal random intercepts, which sets the scales of the default prior.

It reduces each group to a position on the link scale and a standard error. The sampler uses all the rows.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import InputError
from .pilot import find_pilot

if TYPE_CHECKING:
    from .observations import Observations

_MAX_ITERATIONS = 40
_TOLERANCE = 1e-3  # of a step, in standard errors
_MAX_STEP = 2.0  # on the link scale of counts
_MIN_WEIGHT = 1e-12
_MIN_WITHIN_DEGREES = 5  # of freedom, to estimate v² from the rows of a group
_SLOPE_PRIOR_SDS = 2.5


class GroupPositions(NamedTuple):
    positions: np.ndarray  # intercept + X, from each group's own rows
    se: np.ndarray | None  # None where the rows of a group cannot show the noise


def estimate_within_variance(data: Observations) -> float | None:
    """Return v² from the residuals within groups, or None if they have too few degrees of freedom."""
    if data.n == data.group_count:
        return None
    residuals = _subtract_group_means(data, data.y[:, None])[:, 0]
    basis = _find_within_basis(data)
    degrees = data.n - data.group_count - basis.shape[1]
    if degrees < min(_MIN_WITHIN_DEGREES, data.group_count):
        return None
    variance = float(np.sum((residuals - basis @ (basis.T @ residuals)) ** 2) / degrees)
    if variance < 1e-24 * np.mean(data.y**2):
        raise InputError(
            "y does not vary within the groups, apart from any covariates, so the noise variance is 0. "
            "Give one row for each group, and leave out groups."
        )
    return variance


def _find_group_level_columns(data: Observations) -> np.ndarray:
    """Return a mask of the columns of `design` that are constant within every group."""
    return np.all(data.design == data.design[data.first_rows[data.group_indices]], axis=0)


def count_between_degrees(data: Observations) -> int:
    """Return the degrees of freedom between groups that the intercept and the covariates leave."""
    return data.group_count - 1 - data.design.shape[1] + _find_within_basis(data).shape[1]


def compute_slope_prior_scale(data: Observations) -> float:
    """Return the prior sd of the change in η per sd of a covariate, for counts.

    It is only weakly informative, yet keeps the slope of a covariate that separates the outcomes finite.
    """
    empirical_eta = data.link.estimate_eta(data.y, data.sizes)[0]
    return _SLOPE_PRIOR_SDS * max(1.0, float(empirical_eta.std()))


def estimate_slopes(data: Observations) -> np.ndarray:
    """Return the slopes. Those of covariates that are constant in each group are within pilot clusters."""
    if not data.design.size:
        return np.empty(0)
    sds = data.design.std(axis=0)
    design = data.design / sds
    slopes = _fit_quasi_likelihood(data, design) / sds
    is_between = _find_group_level_columns(data)
    if is_between.any():
        positions, se = estimate_group_positions(data, slopes)
        errors = np.array([0.0 if se is None else np.median(se**2)])
        pilot = find_pilot(positions[None], design[data.first_rows][:, is_between], se, errors)
        if pilot.cluster_count > 1:
            slopes[is_between] += pilot.slopes / sds[is_between]
    return slopes


def estimate_group_positions(data: Observations, slopes: np.ndarray) -> GroupPositions:
    """Return each group's mean, empirical logit or log rate, at the mean of x."""
    offsets = data.design @ slopes
    if not data.link.is_count:
        weights = _get_normal_weights(data)
        precisions = data.sum_by_group(weights)
        positions = data.sum_by_group(weights * (data.y - offsets)) / precisions
        if data.se is not None or data.within_variance is not None:
            return GroupPositions(positions, precisions**-0.5)
        if positions.std() < 1e-12 * data.y.std():
            raise InputError(
                "y is an exact linear function of x, so nothing is left to cluster. Leave out a covariate."
            )
        return GroupPositions(positions, None)

    total_sizes = data.sum_by_group(data.sizes)
    positions, variances = data.link.estimate_eta(data.sum_by_group(data.y), total_sizes)
    targets = total_sizes * data.link.compute_mean(positions)
    for _ in range(_MAX_ITERATIONS if slopes.size else 0):  # Newton's method, to the same expected total
        moments = data.link.compute_moments(data.sizes, positions[data.group_indices] + offsets)
        totals, derivatives = map(data.sum_by_group, moments)
        steps = np.clip((targets - totals) / np.maximum(derivatives, _MIN_WEIGHT), -1, 1)
        positions += steps
        if np.all(steps**2 < _TOLERANCE**2 * variances):
            break
    return GroupPositions(positions, np.sqrt(variances))


def _fit_quasi_likelihood(data: Observations, design: np.ndarray) -> np.ndarray:
    """Return the slopes of the standardized `design`, by iteratively reweighted generalized least squares."""
    is_normal = not data.link.is_count
    eta, variances = data.link.estimate_eta(data.y, data.sizes)
    working = eta - eta.mean()
    weights = _get_normal_weights(data) if is_normal else 1 / variances
    offset = eta.mean()
    columns = np.column_stack([np.ones(data.n), design])
    penalty = np.diag([0.0, *[0.0 if is_normal else compute_slope_prior_scale(data) ** -2] * design.shape[1]])
    heterogeneity = working.var() + np.median(1 / weights)
    coefficients = np.zeros(columns.shape[1])
    for _ in range(_MAX_ITERATIONS):
        table = np.column_stack([columns, working])
        precisions = data.sum_by_group(weights)
        means = np.column_stack([data.sum_by_group(weights * column) for column in table.T])
        means /= precisions[:, None]
        within = table - means[data.group_indices]
        group_weights = 1 / (heterogeneity + 1 / precisions)
        products = (within.T * weights) @ within + (means.T * group_weights) @ means
        information = products[:-1, :-1] + penalty
        step = np.linalg.solve(information, products[:-1, -1]) - coefficients
        coefficients += step

        shrinkages = heterogeneity * group_weights
        effects = shrinkages * (means[:, -1] - means[:, :-1] @ coefficients)
        heterogeneity = max(np.sum(effects**2) / shrinkages.sum(), 0.01 * heterogeneity)
        if step @ information @ step < _TOLERANCE**2:
            break
        if not is_normal:
            fitted = offset + columns @ coefficients + effects[data.group_indices]
            eta = eta + np.clip(fitted - eta, -_MAX_STEP, _MAX_STEP)
            expected, variances = data.link.compute_moments(data.sizes, eta)
            weights = np.maximum(variances, _MIN_WEIGHT)
            working = eta - offset + (data.y - expected) / weights
    return coefficients[1:]


def _find_within_basis(data: Observations) -> np.ndarray:
    """Return orthonormal columns that span the variation of the covariates within groups."""
    design = _subtract_group_means(data, data.design / data.design.std(axis=0))
    basis, singular_values, _ = np.linalg.svd(design, full_matrices=False)
    return basis[:, singular_values > 1e-8 * np.sqrt(data.n)]


def _get_normal_weights(data: Observations) -> np.ndarray:
    if data.se is not None:
        return data.se**-2
    return np.full(data.n, 1 / (data.within_variance or data.y.var()))


def _subtract_group_means(data: Observations, matrix: np.ndarray) -> np.ndarray:
    sums = np.zeros((data.group_count, matrix.shape[1]))
    np.add.at(sums, data.group_indices, matrix)
    return matrix - (sums / np.bincount(data.group_indices)[:, None])[data.group_indices]
