"""A well-calibrated prior, from the data and a statement about the number of clusters."""

from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from ..distributions import Gamma, LogNormal, Normal, ThetaPrior, VariancePrior
from ..errors import InputError
from ..exact.elicitation import InfeasibleMomentsError, elicit_gamma
from ..validation import validate_choice, validate_signed_discount
from .heterogeneity import compute_required_cluster_mean
from .observations import Observations, validate_observations
from .prior import Prior, validate_prior
from .recipes import RECIPES, apply_recipe, check_continuous
from .structures import STRUCTURES

THETA_FAMILIES = ("gamma", "fixed", "log-normal")
DEFAULT_CLUSTERS_MEAN = 4.0
_DEFAULT_CLUSTERS_VAR = 3.0
_THETA_SHAPE = 15  # of θ's gamma prior, where only the mean of K is matched
FALLBACK_THETA = Gamma(_THETA_SHAPE, 1 / _THETA_SHAPE)  # where no prior gives the default mean of K


def calibrate(
    y: ArrayLike | Observations,
    x: ArrayLike | None = None,
    se: ArrayLike | None = None,
    *,
    likelihood: str | None = None,
    trials: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    spread: str | None = None,
    spread_df: float = 5.0,
    recipe: str = "default",
    structure: str = "local-mass",
    sigma: float = 0.0,
    dirichlet_concentration: float | None = None,
    clusters: float | None = None,
    clusters_var: float | None = None,
    theta: ThetaPrior | None = None,
    theta_family: str = "gamma",
    mu: float | tuple[float, ...] | Normal | None = None,
    tau2: VariancePrior | None = None,
    v2: VariancePrior | None = None,
    middle: tuple[float | None, float | None] | float | None = None,
    middle_prob: float | None = None,
    coefficients: tuple[Normal, ...] | None = None,
    scales: tuple[float, ...] | None = None,
    rounding: tuple[float, ...] | None = None,
    keep_outliers: bool | None = None,
) -> Prior:
    """Estimate a prior on the scale of the data. Each keyword replaces one choice of the recipe.

    Parameters
    ----------
    y : array_like or Observations
        n responses, or n × d of them.
    x : array_like or DataFrame, optional
        One covariate, or n × p of them. A data frame keeps its names, and its text columns are factors.
    se : array_like, optional
        Known standard errors of `y`.
    likelihood : {"normal", "binomial", "poisson"}, optional
        By default "binomial" with `trials`, "poisson" with `exposure`, and else "normal".
    trials, exposure : array_like, optional
        Each row's number of trials, or its exposure, which is 1 by default.
    groups : array_like, optional
        A label for each row. The rows of a group share one X, and the clusters are of groups.
    spread : {"common", "own"}, optional
        By default "common" for one response, and "own" for several.
    recipe : {"default", "paper-location", "paper-mammals"}
        Our calibration, or that of the paper's §3.1 or §3.2.
    clusters, clusters_var : float, optional
        The prior mean and variance of K, by default 4 and 3, from which θ's gamma prior is found. If neither
        is given, the mean is higher where a covariate varies between groups whose effects vary smoothly.
    theta_family : {"gamma", "fixed", "log-normal"}
        "fixed" keeps that gamma's mean, and "log-normal" its mean and variance.
    middle, middle_prob : optional
        Given one, the other follows from the base at τ² = s². An end of `middle` that is None is automatic.
    keep_outliers : bool, optional
        Whether gross outliers and point masses stay in the mixture, and so count in its scales. By default
        they do only under the paper's recipes.
    spread_df, structure, sigma, dirichlet_concentration, theta, mu, tau2, v2, coefficients, scales, rounding
        As in `Prior`.

    Returns
    -------
    Prior

    Raises
    ------
    InputError
        Among other causes, if `y` holds low counts, whose ties a normal mixture would take for clusters,
        or comes from a table whose labels repeat while no group was chosen.

    Examples
    --------
    >>> prior = calibrate([1.2, 1.9, 2.4, 7.7, 8.1, 8.7], clusters=2, clusters_var=1)
    >>> round(prior.mu, 1), prior.tau2.shape
    (5.0, 10)
    """
    data = validate_observations(
        y, x, se, likelihood=likelihood, trials=trials, exposure=exposure, groups=groups
    )
    if data.group_question:
        raise data.group_question
    is_dirichlet = validate_signed_discount(sigma, dirichlet_concentration) == 0
    spread = spread or ("own" if data.dimensions > 1 else "common")
    _check_spread(data, spread)
    if validate_choice("The recipe", recipe, RECIPES) != "default" and data.is_mixed:
        raise InputError(
            "The paper's calibrations are not for counts, groups or several covariates. Choose our default."
        )
    if recipe != "default" and (data.se is not None or spread != "common"):
        raise InputError(
            "The paper's calibrations are for one common, unknown noise variance. Choose our default."
        )
    if keep_outliers is None:
        keep_outliers = recipe != "default"
    if recipe == "default" and v2 is None and data.has_noise_variance:
        check_continuous(data)
    data = data.get_mixture_data(keep_outliers)

    reference_variance, fields = apply_recipe(recipe, data, spread, scales)
    overrides = {"mu": mu, "tau2": tau2, "v2": v2, "coefficients": coefficients, "rounding": rounding}
    fields |= {name: value for name, value in overrides.items() if value is not None}
    if theta is not None and (clusters is not None or clusters_var is not None):
        raise InputError("Both θ and a number of clusters were given, and each sets θ's prior. Give one.")
    if theta is None:
        if recipe == "paper-mammals" and is_dirichlet and clusters is None and clusters_var is None:
            gamma = Gamma(14.80, 0.05)
        else:
            gamma = _elicit_theta(data, sigma, dirichlet_concentration, clusters, clusters_var)
        theta = _convert_family(gamma, theta_family)

    # The base at the reference variance defines the middle, whatever prior τ² then gets.
    tau2_prior = fields.pop("tau2")
    prior = Prior(
        **fields,
        tau2=reference_variance,
        theta=theta,
        sigma=sigma,
        dirichlet_concentration=dirichlet_concentration,
        likelihood=data.rows.likelihood,
        spread=spread,
        spread_df=spread_df,
        middle_prob=0.68 if middle is not None or middle_prob is None else middle_prob,
        keep_outliers=keep_outliers,
    )
    if middle is not None:
        prior = _set_middle(prior, middle, middle_prob, reference_variance)
    prior = replace(prior, structure=structure, tau2=tau2_prior)
    check_compatible(data, prior)
    return prior


def override_hyperparameters(prior: Prior, **values: float | None) -> Prior:
    """Return `prior` with single numbers replaced, named as `tau2_shape` or `slope_var`. None keeps one."""

    def override_fields(name: str, distribution: Any) -> Any:
        given = {field: values.get(f"{name}_{field}") for field in getattr(distribution, "__dict__", ())}
        changes = {field: value for field, value in given.items() if value is not None}
        return replace(distribution, **changes) if changes else distribution

    names = ["intercept", *["slope"] * len(prior.coefficients)]
    return replace(
        prior,
        tau2=override_fields("tau2", prior.tau2),
        v2=override_fields("v2", prior.v2),
        coefficients=tuple(map(override_fields, names, prior.coefficients, strict=False)),
    )


def validate_for_prior(
    y: ArrayLike | Observations,
    prior: Prior | None,
    x: ArrayLike | None,
    se: ArrayLike | None,
    likelihood: str | None,
    trials: ArrayLike | None,
    exposure: ArrayLike | None,
    groups: ArrayLike | None,
) -> Observations:
    """Return the validated observations, whose `likelihood` is by default that of `prior`."""
    if likelihood is None and prior is not None and not isinstance(y, Observations):
        likelihood = validate_prior(prior).likelihood
    return validate_observations(
        y, x, se, likelihood=likelihood, trials=trials, exposure=exposure, groups=groups
    )


def check_compatible(data: Observations, prior: Prior) -> None:
    """Raise an `InputError` if `prior` is for another model than `data`, or has no posterior."""
    data = data.rows
    if data.likelihood != prior.likelihood:
        raise InputError(
            f"The data have the {data.likelihood} likelihood and the prior has the {prior.likelihood}. "
            "Pass the same likelihood, trials and exposure to calibrate and to the sampler."
        )
    _check_spread(data, prior.spread)
    if (data.x is None) == bool(prior.coefficients):
        raise InputError(
            "A regression needs both x and a prior with coefficients, and only one was given. "
            "Pass the same x to calibrate and to the sampler."
        )
    if data.x is not None and len(prior.coefficients) != 1 + len(data.x_names):
        raise InputError(
            f"x has {len(data.x_names)} columns and the prior has {len(prior.coefficients)} coefficients. "
            "Give one for the intercept, and one for each column."
        )
    if not data.link.is_count and (data.se is None) == (prior.v2 is None):
        raise InputError(
            "The noise is set by known standard errors or by the noise variance v², and "
            f"{'neither was' if data.se is None else 'both were'} given. Give one of them."
        )
    if data.dimensions != prior.dimensions:
        raise InputError(
            f"y has {data.dimensions} dimensions and the centre μ has {prior.dimensions}. "
            "Give one coordinate of μ for each column of y."
        )
    if reason := STRUCTURES[prior.structure].describe_impropriety(prior, data):
        raise InputError(f"{reason} Choose local mass or independence, or fix τ².")


def _check_spread(data: Observations, spread: str) -> None:
    if spread == "own" and data.is_mixed:
        raise InputError(
            "Clusters with their own spread cannot be fitted with counts, groups or covariates. "
            "Choose the common spread."
        )


def _set_middle(prior: Prior, middle: Any, probability: float | None, reference_variance: float) -> Prior:
    if isinstance(prior.middle, tuple) and isinstance(middle, tuple | list) and len(middle) == 2:
        ends = zip(middle, prior.middle, strict=True)
        middle = tuple(default if end is None else end for end, default in ends)
    prior = replace(prior, middle=middle)
    if probability is None:
        probability = float(prior.region.compute_probability(reference_variance))
        if probability < 1e-300:
            raise InputError(
                f"The middle {prior.middle} has no probability on the scale of the data. Move it toward them."
            )
    return replace(prior, middle_prob=probability)


def _convert_family(gamma: Gamma, family: str) -> ThetaPrior:
    priors: dict[str, ThetaPrior] = {
        "gamma": gamma,
        "fixed": gamma.mean,
        "log-normal": LogNormal.from_gamma(gamma),
    }
    return priors[validate_choice("The family of θ's prior", family, THETA_FAMILIES)]


def choose_default_cluster_mean(data: Observations) -> float:
    """Return the default prior mean of K for the rows `data` that the mixture describes."""
    return max(DEFAULT_CLUSTERS_MEAN, compute_required_cluster_mean(data) if data.has_group_errors else 0)


def _elicit_theta(
    data: Observations, sigma: float, concentration: float | None, mean: float | None, var: float | None
) -> Gamma:
    """Return θ's prior. A requested `mean` or `var` of K must be met; an unreachable default falls back."""
    default_mean = choose_default_cluster_mean(data) if var is None else DEFAULT_CLUSTERS_MEAN
    target_mean = default_mean if mean is None else mean
    elicit = partial(elicit_gamma, data.n, sigma=sigma, dirichlet_concentration=concentration)
    if var is not None:
        return elicit(target_mean, var)
    has_default_var = mean is not None or default_mean == DEFAULT_CLUSTERS_MEAN
    try:
        if sigma == 0 and concentration is None and has_default_var:
            return elicit(target_mean, _DEFAULT_CLUSTERS_VAR)
        return elicit(target_mean, shape=_THETA_SHAPE)
    except InfeasibleMomentsError:
        return FALLBACK_THETA if mean is None else elicit(mean, shape=_THETA_SHAPE)
