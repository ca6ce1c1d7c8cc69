"""Sensitivity curves: one choice is varied, and one pool of draws is reweighted to each of its values."""

from collections.abc import Iterator, Sequence, Sized
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from .. import limits
from ..distributions import get_theta_mean, scale_variance_prior
from ..errors import InputError
from ..model.calibration import calibrate, validate_for_prior
from ..model.observations import Observations
from ..model.prior import Prior, validate_prior
from ..model.structures import LOCAL_MASS, PAPER_STRUCTURES, select_proper_structures, validate_structures
from ..posterior.run_options import RunOptions
from ..posterior.sampling import get_last_result
from ..reweighting.estimate import Estimate
from ..reweighting.family import Family
from ..validation import Seed, validate_choice, validate_finite, validate_integer, validate_positive
from .stability import get_interval_columns, measure_stability

# Above the defaults of a family, since a distance has the errors of two estimates.
_MIN_ESS = 600
_RESAMPLE_SIZE = 1400
FIXED_MASS = "local-mass-fixed"
SWEEP_LABELS = {
    "inflation": "Inflation of the base variance",
    "middle": "Width of the middle, times the calibrated one",
    "sigma": "Discount σ",
    "noise": "Scale of the noise prior, times the calibrated one",
}


def list_sweep_curves(structures: Sequence[str] = PAPER_STRUCTURES) -> tuple[str, ...]:
    """Return each structure and, beside local mass, the same with θ fixed at its prior mean."""
    names = validate_structures(structures)
    return (*names, FIXED_MASS) if LOCAL_MASS.name in names else names


def get_default_sweep_values(over: str, points: int = 9) -> np.ndarray:
    points = validate_integer("The number of points in a sweep", points, 2, limits.MAX_SWEEP_POINTS)
    if validate_choice("The swept choice", over, SWEEP_LABELS) == "sigma":
        return np.linspace(0, 0.6, points)
    return np.geomspace(*{"inflation": (1, 1e4), "middle": (0.25, 4), "noise": (1 / 30, 30)}[over], points)


def sweep(
    y: ArrayLike | Observations,
    prior: Prior | None = None,
    x: ArrayLike | None = None,
    over: str = "inflation",
    values: Sequence[float] | np.ndarray | None = None,
    inflation: float = 25,
    draws: int | None = None,
    chains: int = 4,
    seed: Seed = 0,
    executor: Executor | None = None,
    *,
    se: ArrayLike | None = None,
    likelihood: str | None = None,
    trials: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    structures: Sequence[str] = PAPER_STRUCTURES,
) -> pd.DataFrame:
    """Compare the structures at each value of one choice.

    Parameters
    ----------
    y, prior, x, se, likelihood, trials, exposure, groups, chains, seed, structures
        As in `compare`.
    draws : int, optional
        Draws per chain at each anchor, as in `sample_family`.
    over : {"inflation", "middle", "sigma", "noise"}
        The choice to vary. "middle" is a factor on the middle's width, and "noise" a factor on v².
    values : sequence of float, optional
        By default, nine values across a wide range.
    inflation : float
        At which each value is compared, unless `over` is "inflation".
    executor : concurrent.futures.Executor, optional
        By default, a thread pool. The result does not depend on it.

    Returns
    -------
    DataFrame
        Indexed by curve and value. The curves are `structures` and, beside local mass, "local-mass-fixed",
        with θ fixed at its prior mean. The columns are those of `Comparison.stability`; `k` and
        `k_calibrated`, with their `_mcse`; the inflated fit's `predictive_low` and `predictive_high`;
        `cluster_structure`; `converged`; and `unmatched_share`. A structure whose posterior is improper
        is left out, and `attrs["notes"]` says why.

    Examples
    --------
    >>> table = sweep([0.1, 0.4, 0.2, 9.8, 10.1, 9.9], values=[1, 100], draws=100)
    >>> table.index.unique("curve").tolist()
    ['independence', 'local-mass', 'local-mass-fixed']
    """
    data = validate_for_prior(y, prior, x, se, likelihood, trials, exposure, groups)
    options = RunOptions(draws, chains)
    return get_last_result(
        iterate_sweep_tables(data, prior, over, values, inflation, seed, options, executor, structures)
    )


def iterate_sweep_tables(
    data: Observations,
    prior: Prior | None,
    over: str,
    values: Sequence[float] | np.ndarray | None,
    inflation: float,
    seed: Seed,
    options: RunOptions,
    executor: Executor | None = None,
    structures: Sequence[str] = PAPER_STRUCTURES,
) -> Iterator[pd.DataFrame]:
    """Yield the table each time it gains the rows of a value. The last one is what `sweep` returns."""
    prior = calibrate(data) if prior is None else validate_prior(prior)
    validate_choice("The swept choice", over, SWEEP_LABELS)
    values = get_default_sweep_values(over) if values is None else values
    if not isinstance(values, Sized):
        raise InputError(f"values is {values!r}. Give a list of numbers, such as [1, 25, 400].")
    validate_integer("The number of points in a sweep", len(values), 1, limits.MAX_SWEEP_POINTS)

    structures, omission_notes = select_proper_structures(structures, prior, data)
    pairs_by_value: dict[float, dict[str, tuple[Prior, Prior]]] = {}
    for value in sorted({validate_finite(SWEEP_LABELS[over], value) for value in values}):
        varied = vary_prior(prior, over, value, data)
        factor = value if over == "inflation" else inflation
        priors = {curve: _make_curve_prior(varied, curve) for curve in list_sweep_curves(structures)}
        pairs_by_value[value] = {curve: (one, one.inflated(factor)) for curve, one in priors.items()}

    family = Family(data, prior, seed, options, executor, _MIN_ESS)
    estimates: dict[Prior, Estimate] = {}
    rows = {}
    with options.open_thread_pool() as (pool, check_cancelled):
        for value, pairs in pairs_by_value.items():
            targets = list(dict.fromkeys(one for pair in pairs.values() for one in pair))
            family.cover([one for one in targets if one not in estimates], check_cancelled=check_cancelled)
            # An inflation sweep keeps each curve's calibrated estimate, with its cached summaries.
            estimates = {
                one: estimates.get(one)
                or family.reweight(one, resample_size=_RESAMPLE_SIZE, check_cancelled=check_cancelled)
                for one in targets
            }
            list(pool.map(lambda estimate: estimate.summarize_chains(check_cancelled), estimates.values()))
            for curve, (calibrated, inflated) in pairs.items():
                check_cancelled()
                rows[curve, value] = _build_row(estimates[calibrated], estimates[inflated])
            index = pd.MultiIndex.from_tuples(rows, names=["curve", over])
            table = pd.DataFrame(rows.values(), index).sort_index()
            table.attrs["notes"] = omission_notes
            yield table


def _build_row(calibrated: Estimate, inflated: Estimate) -> dict[str, float]:
    return (
        {
            "k_calibrated": calibrated.k_mean,
            "k_calibrated_mcse": calibrated.k_mcse,
            "k": inflated.k_mean,
            "k_mcse": inflated.k_mcse,
        }
        | measure_stability(calibrated, inflated)
        | get_interval_columns(inflated)
        | {
            "cluster_structure": calibrated.has_cluster_structure,
            "converged": calibrated.converged and inflated.converged,
            "unmatched_share": max(calibrated.unmatched_share, inflated.unmatched_share),
        }
    )


def _make_curve_prior(prior: Prior, curve: str) -> Prior:
    if curve == FIXED_MASS:
        return replace(prior, structure=LOCAL_MASS.name, theta=get_theta_mean(prior.theta))
    return prior.with_structure(curve)


def vary_prior(prior: Prior, over: str, value: float, data: Observations) -> Prior:
    if over == "sigma":
        if prior.dirichlet_concentration is not None:
            raise InputError("A mixture of finite mixtures has no discount σ to vary. Vary another choice.")
        return replace(prior, sigma=value)
    validate_positive(SWEEP_LABELS[over], value)
    if over == "noise":
        if prior.v2 is None:
            model = "counts" if prior.link.is_count else "known standard errors"
            raise InputError(f"With {model} there is no noise prior to vary. Vary another choice.")
        return replace(prior, v2=scale_variance_prior(prior.v2, value))
    if over == "middle":
        varied = replace(prior, middle=prior.region.scale_bounds(value))
        return replace(
            varied,
            middle_prob=float(varied.region.compute_probability(_find_reference_variance(prior, data))),
        )
    return prior


def _find_reference_variance(prior: Prior, data: Observations) -> float:
    """Return the τ² that gives the middle `middle_prob`, or s² where that is not unique."""
    region = prior.region
    if not region.contains_centre:
        return float(data.get_mixture_data(prior.keep_outliers).residual_sds[0] ** 2)
    near, far = 2 * np.log(region.edge_distances)
    log_tau2 = scipy.optimize.brentq(
        lambda t: region.compute_probability(np.exp(t)) - prior.middle_prob, near - 60, far + 60
    )
    return float(np.exp(log_tau2))
