"""The prior of one fit."""

import reprlib
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..distributions import (
    Gamma,
    InverseGamma,
    LogNormal,
    Normal,
    ThetaPrior,
    VariancePrior,
    get_representative_variance,
    scale_variance_prior,
)
from ..errors import InputError
from ..exact.law import cluster_count_pmf
from ..validation import (
    validate_choice,
    validate_dirichlet_concentration,
    validate_discount,
    validate_integer,
    validate_interval,
    validate_positive,
    validate_probability,
    validate_range,
    validate_vector,
)
from .links import LIKELIHOODS, LINKS, Link
from .middle import BallRegion, IntervalRegion, Middle
from .structures import STRUCTURES

SPREADS = ("common", "own")
Numbers = tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Prior:
    """The prior of y = (intercept + slope·x) + X + N(0, v²), with X ~ G and G ~ PY(σ, θ, N(μ, τ²)).

    With the binomial or Poisson `likelihood`, intercept + slopes·x + X is the log odds or the log rate, and
    μ, τ² and the middle are on that scale. The rows of a group share one X.

    Parameters
    ----------
    structure : {"local-mass", "independence", "tilted"}
        How the prior follows the base measure away from the one that gives `middle` `middle_prob`.
    theta : Gamma, LogNormal or float
        The strength θ, which is the mass M of a Dirichlet process. A number holds it fixed.
    sigma : float
        The discount σ; 0 is the Dirichlet process.
    dirichlet_concentration : float, optional
        Selects a mixture of finite mixtures in place of PY: 1 + Poisson(θ) components, whose weights have a
        symmetric Dirichlet distribution with this parameter. `sigma` must be 0.
    mu : float, tuple of float or Normal
        The centre of the base measure, with one entry for each dimension. A `Normal` is its prior, for a
        common spread or known errors without a covariate.
    tau2 : InverseGamma or float
        The variance of the base measure.
    v2 : InverseGamma, float or None
        The noise variance; None where the standard errors are known, and for counts.
    middle : (float, float) or float, optional
        The middle's ends, or in several dimensions its radius. By default it is the central region with
        probability `middle_prob`, at the mean of τ².
    middle_prob : float
        The middle's probability under the base at which θ's prior is as given.
    coefficients : tuple of Normal
        In a regression, the priors of the intercept, at the mean of x, and of each column's slope.
    likelihood : {"normal", "binomial", "poisson"}
    spread : {"common", "own"}
        With "own", each cluster has a covariance with mean v²·I, and the base is Student-t.
    spread_df : float
        The degrees of freedom of that base.
    scales : tuple of float
        In several dimensions, the unit of each coordinate, in which `middle`, τ² and v² are given.
    rounding : tuple of float
        With own spread, the step to which each coordinate was rounded.
    keep_outliers : bool
        If False, as from `calibrate`, each gross outlier and each point mass is a class of its own, outside
        the mixture.

    Examples
    --------
    >>> prior = Prior(theta=Gamma(4, 0.25), tau2=InverseGamma(5, 4), v2=0.1, middle=(-1, 1))
    >>> print(prior.inflated(25).tau2)
    InverseGamma(shape 5, scale 100)
    """

    structure: str = "local-mass"
    theta: ThetaPrior
    sigma: float = 0.0
    dirichlet_concentration: float | None = None
    mu: float | Numbers | Normal = 0.0
    tau2: VariancePrior
    v2: VariancePrior | None
    middle: tuple[float, float] | float | None = None
    middle_prob: float = 0.68
    coefficients: tuple[Normal, ...] = ()
    likelihood: str = "normal"
    spread: str = "common"
    spread_df: float = 5.0
    scales: Numbers = ()
    rounding: Numbers = ()
    keep_outliers: bool = True

    def __post_init__(self) -> None:
        mu = validate_vector("The base measure's centre μ", self.base_mean)
        validate_integer("The number of coordinates of μ", len(mu), 1, limits.MAX_DIMENSIONS)
        self._set_fields(
            structure=validate_choice("The structure", self.structure, STRUCTURES),
            theta=_validate_hyperprior("The strength θ", self.theta, (Gamma, LogNormal)),
            sigma=validate_discount(self.sigma),
            dirichlet_concentration=validate_dirichlet_concentration(
                self.dirichlet_concentration, self.sigma
            ),
            mu=self.mu if isinstance(self.mu, Normal) else mu if len(mu) > 1 else mu[0],
            tau2=_validate_hyperprior("The base variance τ²", self.tau2, (InverseGamma,)),
            middle_prob=validate_probability("The middle's probability", self.middle_prob),
            coefficients=_validate_coefficients(self.coefficients),
            likelihood=validate_choice("The likelihood", self.likelihood, LIKELIHOODS),
            spread=validate_choice("The spread", self.spread, SPREADS),
            spread_df=validate_range("The spread's degrees of freedom", self.spread_df, 2.01, 1e6),
            scales=validate_vector("A scale", () if self.scales is None else self.scales, validate_positive),
            rounding=validate_vector("A rounding step", self.rounding),
        )
        if self.v2 is not None:
            self._set_fields(v2=_validate_hyperprior("The noise variance v²", self.v2, (InverseGamma,)))
        if self.keep_outliers not in (True, False):
            raise InputError(f"keep_outliers is {self.keep_outliers!r}. Give True or False.")
        self._check_combination()
        self._set_fields(
            middle=self.region.bounds if self.middle is not None else self._compute_default_middle()
        )
        STRUCTURES[self.structure].check_prior(self)

    @property
    def dimensions(self) -> int:
        return len(self.mu) if isinstance(self.mu, tuple) else 1

    @property
    def base_mean(self) -> float | Numbers:
        """μ, or the mean of its prior."""
        return float(self.mu.mean) if isinstance(self.mu, Normal) else self.mu

    @property
    def signed_discount(self) -> float:
        """The σ of the cluster weights size − σ: `sigma`, or −`dirichlet_concentration`."""
        return self.sigma if self.dirichlet_concentration is None else -self.dirichlet_concentration

    @property
    def strength_symbol(self) -> str:
        """The usual symbol of `theta`: "M" for a Dirichlet process, and else "θ"."""
        return "θ" if self.signed_discount else "M"

    @property
    def region(self) -> Middle:
        """The middle, as an object that knows its probability under each base measure."""
        return self._make_region(self.middle)

    @property
    def interval(self) -> tuple[float, float]:
        """The ends of the middle, in one dimension."""
        assert isinstance(self.middle, tuple)
        return self.middle

    def inflated(self, inflation: float) -> Prior:
        """Return a copy with τ² multiplied by `inflation`. The middle and `middle_prob` are unchanged."""
        factor = validate_range("The inflation", inflation, 1 / limits.MAX_INFLATION, limits.MAX_INFLATION)
        return replace(self, tau2=scale_variance_prior(self.tau2, factor))

    def with_structure(self, structure: str) -> Prior:
        """Return a copy with another `structure`."""
        return replace(self, structure=structure)

    def compute_structure_factors(self, n: int, p0: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the structure's factors on θ and on each cluster's weight, for `n` values at each `p0`."""
        structure = STRUCTURES[self.structure]
        return structure.strength_factor(self, n).evaluate(p0), structure.cluster_factor(self, n).evaluate(p0)

    def compute_count_pmf(self, n: int, p0: float = 1.0) -> np.ndarray:
        """Return `cluster_count_pmf` for this process and `theta`, which no structure has rescaled."""
        return cluster_count_pmf(
            n, self.theta, self.sigma, p0, dirichlet_concentration=self.dirichlet_concentration
        )

    def _make_region(self, bounds: object) -> Middle:
        centre = self.base_mean
        if isinstance(centre, tuple):
            radius = validate_positive(f"The middle's radius in {self.dimensions} dimensions", bounds)
            return BallRegion(radius, centre, self.scales or (1.0,) * self.dimensions, self.spread_df)
        df = self.spread_df if self.spread == "own" else None
        return IntervalRegion(validate_interval("The middle", bounds), centre, df)

    def _compute_default_middle(self) -> tuple[float, float] | float:
        probability = validate_range("The middle's probability", self.middle_prob, 1e-6, 0.9999)
        unit_region = self._make_region(1 if self.dimensions > 1 else (0, 1))
        return unit_region.compute_central_bounds(probability, get_representative_variance(self.tau2))

    @property
    def link(self) -> Link:
        """The link function and response scale of `likelihood`."""
        return LINKS[self.likelihood]

    def _check_combination(self) -> None:
        has_own_spread = self.spread == "own"
        d = self.dimensions
        if self.link.is_count and (has_own_spread or self.v2 is not None):
            change = "Choose the common spread" if has_own_spread else "Give v2=None"
            raise InputError(f"The {self.likelihood} likelihood has no noise variance. {change}.")
        if d > 1 and not has_own_spread:
            raise InputError(f"In {d} dimensions each cluster has its own spread. Choose the spread “own”.")
        if has_own_spread and (self.coefficients or self.v2 is None):
            other = "a covariate" if self.coefficients else "known standard errors"
            raise InputError(
                f"Clusters with their own spread cannot be fitted with {other}. Choose the common spread."
            )
        if isinstance(self.mu, Normal) and (has_own_spread or self.coefficients):
            other = "a covariate, whose intercept has that role" if self.coefficients else "own spread"
            raise InputError(f"μ cannot have the prior {self.mu} in a model with {other}. Give a number.")
        for name, values in (("scales", self.scales), ("rounding", self.rounding)):
            if len(values) not in (0, d):
                raise InputError(f"{name} has {len(values)} entries, and μ has {d}. Give as many of each.")
        if d == 1 and self.scales not in ((), (1,)):
            raise InputError("In one dimension the prior is in the units of y. Leave out scales.")
        if np.any(self.rounding) and not has_own_spread:
            raise InputError("With a common spread, v²'s prior allows for rounding. Leave out rounding.")

    def _set_fields(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)


def validate_prior(prior: object) -> Prior:
    if not isinstance(prior, Prior):
        raise InputError(
            f"The prior is {reprlib.repr(prior)}. Give a Prior, such as the one from calibrate(y)."
        )
    return prior


def _validate_hyperprior(name: str, value: object, families: tuple[type, ...]) -> object:
    if isinstance(value, families):
        return value
    if isinstance(value, Gamma | LogNormal | InverseGamma | Normal):
        allowed = " or ".join(family.__name__ for family in families)
        raise InputError(f"{name} cannot have the prior {value}. Give a number or {allowed}.")
    return validate_positive(name, value)


def _validate_coefficients(priors: object) -> tuple[Normal, ...]:
    if (
        isinstance(priors, tuple | list)
        and len(priors) != 1
        and len(priors) <= 1 + limits.MAX_COVARIATES
        and all(isinstance(p, Normal) for p in priors)
    ):
        return tuple(priors)
    raise InputError(
        f"coefficients is {priors!r}. Give () without a covariate, "
        f"or a Normal prior for the intercept and for each of 1 to {limits.MAX_COVARIATES} slopes."
    )
