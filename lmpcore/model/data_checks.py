"""Checks that a set of valid columns can be fitted together. Each raises an `InputError`."""

from typing import TYPE_CHECKING

import numpy as np

from .. import limits
from ..errors import InputError
from ..validation import validate_nonconstant
from . import random_intercept
from .covariates import check_full_rank

if TYPE_CHECKING:
    from .observations import Observations


def check_dimensions(data: Observations) -> None:
    if data.y.ndim == 1:
        return
    d = data.y.shape[1]
    if not 1 <= d <= limits.MAX_DIMENSIONS:
        raise InputError(
            f"y has {d:,} columns, each a dimension. Give from 1 to {limits.MAX_DIMENSIONS}, with "
            "one row for each observation."
        )
    is_given = {
        "A covariate": data.x is not None,
        "Known standard errors": data.se is not None,
        "Groups": data.groups is not None,
        "Counts": data.link.is_count,
    }
    for subject in filter(is_given.get, is_given):
        raise InputError(f"{subject} cannot be fitted in {d} dimensions. Choose one response.")


def check_identified(data: Observations) -> None:
    """Raise an `InputError` if the rows cannot identify the noise, the slopes or a mixture."""
    for index, column in enumerate(data.columns if data.has_noise_variance else []):
        validate_nonconstant("y" if data.y.ndim == 1 else f"Column {index + 1} of y", column)
    if data.group_count < 2:
        raise InputError(
            f"Every row is in the one group {str(data.group_names[0])!r}, and the clusters are of groups. "
            "Give at least two groups, or leave out groups."
        )
    if data.x is not None:
        check_full_rank(data.x.reshape(data.n, -1), data.x_names)
    if data.groups is not None and random_intercept.count_between_degrees(data) < 1:
        raise InputError(
            f"The covariates that are constant within groups determine all {data.group_count} group effects, "
            "so nothing is left to cluster. Leave out a covariate, or add groups."
        )
    if data.trials is not None and data.sum_by_group(data.trials).max() == 1:
        raise InputError(
            "Every row has one trial and is its own group, which cannot identify a mixture. "
            "Give groups of several rows, or add up the rows of each group into successes and trials."
        )


def check_outlier_distance(data: Observations) -> None:
    table = data.columns if data.x is None else np.vstack([data.columns, data.x])
    inliers = table[:, data.inlier_rows]
    sds = inliers.std(axis=1, keepdims=True)
    is_too_far = (np.abs(table - inliers[:, :1]) > limits.MAX_OUTLIER_SDS * sds) & (sds > 0)
    if (rows := np.flatnonzero(is_too_far.any(axis=0))).size:
        raise InputError(
            f"Over {limits.MAX_OUTLIER_SDS:g} standard deviations from the rest, too far to be fitted with "
            f"them: {data.describe_rows(rows)}. Set keep_outliers=False, or leave it out as a missing value."
        )
