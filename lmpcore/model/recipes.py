"""The calibrations: each estimates the base measure, the noise and the line from the data.

A recipe returns s², the variance of the base that defines the middle, and keyword arguments of `Prior`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..distributions import InverseGamma, Normal
from ..errors import CountDataError, InputError
from ..validation import validate_positive, validate_vector
from .links import COUNT_LINKS
from .observations import Observations
from .random_intercept import compute_slope_prior_scale
from .rounding import find_dominant_value

Scales = tuple[float, ...] | None
Calibration = tuple[float, dict[str, Any]]


def check_continuous(data: Observations) -> None:
    """Raise an `InputError` if one value dominates a response column, whose ties would become clusters."""
    for index, column in enumerate(data.inliers.columns):
        if (value := find_dominant_value(column)) is not None:
            count = np.count_nonzero(data.columns[index] == value)
            name = "The response" if data.dimensions == 1 else f"Response {index + 1}"
            message = (
                f"{name} looks like counts or categories: {count:,} of its {data.n:,} values are {value:g}. "
                "A normal mixture would make a cluster of each repeated value."
            )
            if data.dimensions > 1 or np.any(data.y != np.abs(data.y.round())):
                raise InputError(
                    f"{message} Choose a continuous column, or give the noise variance v² if you know it."
                )
            links = [link for link in COUNT_LINKS.values() if link.is_bounded or data.y.max() > 1]
            links.sort(key=lambda link: link.is_bounded)
            titles = " or the ".join(link.title for link in links)
            raise CountDataError(
                f"{message} Choose the {titles} likelihood.", tuple(link.name for link in links)
            )


def apply_recipe(name: str, data: Observations, spread: str, scales: Scales) -> Calibration:
    """Return the calibration `name`, one of `RECIPES`, of the rows `data` that the mixture describes."""
    if name in _PAPER_RECIPES:
        s2, fields = _PAPER_RECIPES[name](data)
    elif data.rows.is_mixed:
        s2, fields = _calibrate_mixed(data)
    else:
        s2, fields = _calibrate_default(data, spread, scales)
    return s2, {"scales": scales} | fields


def compute_rounding_scale(data: Observations) -> float:
    """Return the least scale of v²'s prior at which ties are no likelier than a smooth spread.

    It adds the variance of the rounding error to the sum of squares, once for each repeated value.
    """
    rounding = data.rounding[0]
    return rounding.repeat_count * rounding.variance / 2


def _calibrate_default(data: Observations, spread: str, scales: Scales) -> Calibration:
    fields: dict[str, Any] = {"mu": data.centre}
    s2 = 1.0 if data.dimensions > 1 else float(data.residual_sds[0] ** 2)
    if data.x is not None:
        s2, fields = _calibrate_regression(
            data, data.x, data.pilot.slope if data.pilot.cluster_count > 1 else None
        )
    if data.se is not None:
        s2 = _widen_for_known_errors(s2, data)
        return s2, fields | {"tau2": InverseGamma(10, 9 * s2), "v2": None}
    # In a regression the spread of the atoms depends on the slope, so τ² must be free to follow it.
    fields["tau2"] = InverseGamma(10, 9 * s2) if data.x is None else InverseGamma(2, s2)

    v2_scale = float(data.pilot.covariance[0, 0])
    if data.dimensions > 1:
        scales = _estimate_scales(data) if scales is None else scales
        units = np.resize(validate_vector("A scale", scales, validate_positive), data.dimensions)
        v2_scale = _estimate_within_variance(data, units)
    if spread == "own":
        steps = [rounding.step for rounding in data.rounding]
        fields["rounding"] = steps if any(steps) else ()
    else:
        v2_scale = max(v2_scale, compute_rounding_scale(data))
    return s2, fields | {"v2": InverseGamma(2, v2_scale), "scales": scales}


def _widen_for_known_errors(s2: float, data: Observations) -> float:
    """Return the base variance 4h² + 2e², given `s2` = h² + e².

    A new X is predicted, with no noise around the few atoms, so only the base can supply the tails. At this
    width the 95% interval covers normal random effects as DerSimonian and Laird's does.
    """
    error_variance = float(data.error_variances[0])
    return 4 * (s2 - error_variance) + 2 * error_variance


def _calibrate_mixed(effects: Observations) -> Calibration:
    """Return the known-errors recipe for the group `effects`, or the regression's if they have no errors."""
    rows = effects.rows
    centre = float(effects.centre[0])
    s2 = float(effects.residual_sds[0] ** 2)
    if effects.se is None:
        tau2 = InverseGamma(2, s2)
        v2_scale = max(float(effects.pilot.covariance[0, 0]), compute_rounding_scale(rows))
    else:
        s2 = _widen_for_known_errors(s2, effects)
        tau2 = InverseGamma(10, 9 * s2)
        v2_scale = rows.within_variance or 0
    fields = {"mu": centre, "tau2": tau2, "v2": InverseGamma(2, v2_scale) if v2_scale else None}
    if rows.x is None:
        return s2, fields
    if rows.link.is_count:
        slope_variance = compute_slope_prior_scale(rows) ** 2
    else:
        slope_variance = 100 * max(float(rows.y.var(ddof=1)), s2)
    slopes = [Normal(0, slope_variance / float(variance)) for variance in rows.design.var(axis=0, ddof=1)]
    return s2, fields | {"mu": 0.0, "coefficients": (Normal(centre, max(slope_variance, 100 * s2)), *slopes)}


def _estimate_scales(data: Observations) -> tuple[float, ...]:
    """Return units in proportion to the sds within clusters, in which the columns' mean variance is 1."""
    within_sds = np.sqrt(data.pilot.covariance.diagonal())
    return tuple(within_sds * np.sqrt(np.mean((data.residual_sds / within_sds) ** 2)))


def _estimate_within_variance(data: Observations, units: np.ndarray) -> float:
    """Return the harmonic mean of the variances within clusters, along the axes that separate them.

    An axis along which all the data are thin, as with collinear columns, must not count: a tiny v² penalises
    every cluster's other axes, and so merges the clusters.
    """
    within = np.linalg.eigvalsh(data.pilot.covariance / np.outer(units, units))
    is_separating = np.linalg.eigvalsh(np.cov((data.y / units).T)) > 2 * within  # paired by rank
    return float(1 / np.mean(1 / within[is_separating]) if is_separating.any() else within.mean())


def _calibrate_regression(data: Observations, x: np.ndarray, slope: float | None) -> Calibration:
    """Return s² about `slope`, by default that of least squares, and vague priors for the coefficients."""
    s2 = float(data.residual_sds[0] ** 2)
    slope_change = 0.0 if slope is None else slope - data.slope
    x_variance = float(np.cov(x, aweights=data.weights))
    s2 += slope_change**2 * x_variance
    vague_variance = 100 * float(np.cov(data.y, aweights=data.weights))
    if slope is not None or data.se is not None:
        vague_variance = max(vague_variance, 100 * s2)
    line = Normal(float(data.centre[0]), vague_variance), Normal(0, vague_variance / x_variance)
    return s2, {"mu": 0.0, "coefficients": line}


def _calibrate_paper_location(data: Observations) -> Calibration:
    if data.x is None:
        s2, fields = float(data.residual_sds[0] ** 2), {"mu": data.centre}
    else:
        s2, fields = _calibrate_regression(data, data.x, None)
    variance_prior = InverseGamma(10, 9 * s2)
    return s2, {**fields, "tau2": variance_prior, "v2": variance_prior}


def _calibrate_paper_mammals(data: Observations) -> Calibration:
    if data.x is None:
        raise InputError(
            "The calibration of the paper's §3.2 is for a regression. Give a covariate, or choose another."
        )
    line = Normal(3.14, 100), Normal(0.75, 1 / 16)
    s2 = float(np.var(data.y - line[1].mean * data.x, ddof=1))
    variance_prior = InverseGamma(2, 2)
    fields = {"mu": 0.0, "tau2": variance_prior, "v2": variance_prior, "coefficients": line}
    return s2, fields


_PAPER_RECIPES: dict[str, Callable[[Observations], Calibration]] = {
    "paper-location": _calibrate_paper_location,
    "paper-mammals": _calibrate_paper_mammals,
}
RECIPES = ("default", *_PAPER_RECIPES)
