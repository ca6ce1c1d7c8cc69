"""The validated data of one analysis, with the summaries that calibration and the measures start from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import InputError
from ..formatting import join_words
from ..validation import Seed, validate_array
from . import data_checks, random_intercept, row_validation
from .covariates import Coding, encode_covariates, make_default_coding
from .exclusions import ExcludedClass, find_excluded_classes
from .links import LINKS, Link
from .moments import estimate_heterogeneity, fit_least_squares
from .pilot import Pilot, find_pilot
from .rounding import Rounding, estimate_rounding
from .subsample import Subsample, choose_rows

_ROW_FIELDS = ("y", "x", "se", "trials", "exposure", "groups")


@dataclass(frozen=True)
class ZeroLine:
    """In a regression, the line from which positions are measured. The middle is a strip along it."""

    height: float  # at the mean of x
    slope: float


@dataclass(frozen=True, eq=False)
class Observations:
    """Made by `validate_observations`. `y` is n values, or n × d for d > 1.

    Counts, groups or several covariates make the data *mixed*. The mixture then describes `group_effects`,
    which has one row for each group, and to which the summaries below apply.
    """

    y: np.ndarray
    x: np.ndarray | None = None  # n values, or n × p for p > 1
    se: np.ndarray | None = None
    names: np.ndarray | None = None  # of the rows, for messages
    subsample: Subsample | None = None  # if these are a random part of the user's rows
    likelihood: str = "normal"
    trials: np.ndarray | None = None
    exposure: np.ndarray | None = None
    groups: np.ndarray | None = None  # a label for each row
    group_question: InputError | None = None  # whether rows with one label are a group, if that is open
    coding: Coding | None = None  # of x
    source: Observations | None = None  # the rows, if these are their `group_effects`

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def columns(self) -> np.ndarray:
        """y as d × n."""
        return self.y.reshape(self.n, -1).T

    @property
    def dimensions(self) -> int:
        return len(self.columns)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """y, and whichever of x, se, trials, exposure and groups there are, by name."""
        return {name: array for name in _ROW_FIELDS if (array := getattr(self, name)) is not None}

    @property
    def link(self) -> Link:
        return LINKS[self.likelihood]

    @property
    def has_noise_variance(self) -> bool:
        """Whether the model has a v²: neither counts nor known standard errors set the noise."""
        return not self.link.is_count and self.se is None

    @property
    def sizes(self) -> np.ndarray:
        """Each row's trials, exposure or standard error; 1 where there is none."""
        columns = (self.trials, self.exposure, self.se, np.ones(self.n))
        return next(column for column in columns if column is not None)

    # Covariates

    @cached_property
    def design(self) -> np.ndarray:
        """x as n × p, centred at its mean over the rows. p is 0 without covariates."""
        matrix = np.empty((self.n, 0)) if self.x is None else self.x.reshape(self.n, -1)
        return matrix - matrix.mean(axis=0)

    @property
    def x_names(self) -> tuple[str, ...]:
        """The name of each column of `design`."""
        return () if self.x is None else (self.coding or make_default_coding(self.x)).terms

    @property
    def slope_names(self) -> tuple[str, ...]:
        """The name of each column's slope among the draws."""
        count = self.design.shape[1]
        return ("slope",) if count == 1 else tuple(f"slope_{index + 1}" for index in range(count))

    # Groups. Without `groups`, each row is its own

    @property
    def is_mixed(self) -> bool:
        return self.has_group_estimates or self.design.shape[1] > 1

    @property
    def has_group_estimates(self) -> bool:
        """Whether results are reported as each group's proportion, rate or mean, instead of its X."""
        return self.link.is_count or self.groups is not None

    @property
    def rows(self) -> Observations:
        """The rows that the likelihood describes: `source`, or else `self`."""
        return self.source or self

    @property
    def has_group_errors(self) -> bool:
        """Whether these are `group_effects` with standard errors."""
        return self.source is not None and self.se is not None

    @cached_property
    def group_indices(self) -> np.ndarray:
        """Each row's group, from 0 in order of first appearance."""
        return np.arange(self.n) if self.groups is None else pd.factorize(self.groups)[0]

    @cached_property
    def first_rows(self) -> np.ndarray:
        """The index of each group's first row."""
        return np.unique(self.group_indices, return_index=True)[1]

    @property
    def group_count(self) -> int:
        return self.first_rows.size

    @property
    def group_names(self) -> np.ndarray:
        if self.groups is not None:
            return self.groups[self.first_rows]
        return np.arange(1, self.n + 1) if self.names is None else self.names

    @property
    def unit_name(self) -> str:
        """What is clustered: "group" or "row"."""
        return "row" if self.rows.groups is None else "group"

    def sum_by_group(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.group_indices, values)

    def average_by_group(self, values: np.ndarray) -> np.ndarray:
        """Return each group's mean of `values`, weighted by its rows' trials, exposure or precision."""
        weights = self.link.compute_row_weights(self.sizes)
        return self.sum_by_group(weights * values) / self.sum_by_group(weights)

    @property
    def observed_by_group(self) -> np.ndarray:
        """Each group's own proportion, rate per unit of exposure, or mean."""
        return self.average_by_group(self.link.compute_observed_means(self.y, self.sizes))

    @cached_property
    def boundary_group_count(self) -> int:
        """The number of groups with no events or no failures, whose likelihood is flat to one side."""
        totals = self.sum_by_group(self.columns[0])
        with np.errstate(divide="ignore"):
            eta = self.link.compute_eta(totals / self.sum_by_group(self.sizes))
        return int(np.isinf(eta).sum())

    @cached_property
    def within_variance(self) -> float | None:
        """An estimate of v² from repeated rows; None if there are too few, or the model has no v²."""
        return random_intercept.estimate_within_variance(self) if self.has_noise_variance else None

    @cached_property
    def slopes(self) -> np.ndarray:
        """A quick estimate of the slope of each column of `design`."""
        return random_intercept.estimate_slopes(self)

    @cached_property
    def group_effects(self) -> Observations:
        """For mixed data, each group's position on the link scale, with its standard error; else `self`."""
        if not self.is_mixed:
            return self
        positions, se = random_intercept.estimate_group_positions(self, self.slopes)
        return Observations(positions, None, se, self.group_names, self.subsample, source=self)

    # Subsets of the rows

    @cached_property
    def excluded_classes(self) -> list[ExcludedClass]:
        """The gross outliers and point masses, which stay out of the mixture under the default prior."""
        if self.rows.is_mixed:
            return []
        return find_excluded_classes(self.columns, self.x, self.se)

    @cached_property
    def inlier_rows(self) -> np.ndarray:
        """The indices of the rows that are in none of `excluded_classes`."""
        return np.delete(np.arange(self.n), [row for one in self.excluded_classes for row in one.rows])

    @cached_property
    def inliers(self) -> Observations:
        return self._select_rows(self.inlier_rows)

    def get_mixture_data(self, keep_outliers: bool) -> Observations:
        """Return the rows that the mixture describes: `inliers` or `group_effects`."""
        if not self.excluded_classes:
            return self.group_effects
        if keep_outliers:
            data_checks.check_outlier_distance(self)
            return self
        try:
            data_checks.check_identified(self.inliers)
        except InputError as error:
            raise InputError(f"Apart from outliers and point masses, {error}") from None
        return self.inliers

    def draw_subsample(self, row_count: int, seed: Seed = 0) -> Observations:
        """Return `row_count` random rows with their names, or `self` if it has no more. Groups stay whole."""
        subset = self._select_rows(choose_rows(self.group_indices, row_count, seed))
        data_checks.check_identified(subset)
        total = self.subsample.total if self.subsample else self.n
        return self if subset is self else replace(subset, subsample=Subsample(subset.n, total))

    def _select_rows(self, rows: np.ndarray) -> Observations:
        if rows.size == self.n:
            return self
        arrays: dict[str, Any] = {name: array[rows] for name, array in self.arrays.items()}
        return replace(self, **arrays, names=rows + 1 if self.names is None else self.names[rows])

    # Summaries

    @cached_property
    def heterogeneity(self) -> float:
        """With known errors, the variance of the true values about their mean or line."""
        assert self.se is not None
        return estimate_heterogeneity(self.y, self.x, self.se)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each row's relative precision: 1 without known errors."""
        if self.se is None:
            return np.ones(self.n)
        variances = self.heterogeneity + self.se**2
        return variances.min() / variances

    @cached_property
    def slope(self) -> float:
        """The weighted least-squares slope; 0 without a covariate."""
        return fit_least_squares(self.columns[0], self.x, self.weights)[0]

    @cached_property
    def centre(self) -> np.ndarray:
        """The weighted mean of each coordinate; in a regression, the line's height at the mean of x."""
        return np.average(self.remove_slope(self.slope), axis=1, weights=self.weights)

    @cached_property
    def residuals(self) -> np.ndarray:
        """d × n: from the centre, or from the least-squares line."""
        return self.remove_slope(self.slope) - self.centre[:, None]

    @cached_property
    def error_variances(self) -> np.ndarray:
        """By coordinate, the variance of a typical row's known error, or else of its rounding error."""
        if self.se is None:
            return np.array([rounding.variance for rounding in self.rounding])
        return np.array([np.average(self.se**2, weights=self.weights**2)])

    @cached_property
    def residual_sds(self) -> np.ndarray:
        """s, by coordinate. With known errors, s² is the heterogeneity plus a typical error's variance."""
        if self.se is not None:
            return np.sqrt(self.heterogeneity + self.error_variances)
        degrees = max(self.n - (1 if self.x is None else 2), 1)
        sds = np.sqrt((self.residuals**2).sum(axis=1) / degrees)
        if self.x is not None and (self.n < 3 or sds[0] < 1e-12 * self.y.std()):
            raise InputError(
                f"The {self.n} points lie exactly on a line, so nothing is left to cluster. "
                "Add rows, or leave out the covariate."
            )
        return sds

    @cached_property
    def rounding(self) -> list[Rounding]:
        return [estimate_rounding(column) for column in self.columns]

    @cached_property
    def pilot(self) -> Pilot:
        x = None if self.x is None else self.design
        return find_pilot(self.columns, x, self.se, self.error_variances)

    @cached_property
    def duplicate_ids(self) -> np.ndarray:
        """An index for each row, from 0, which is the same for equal rows."""
        table = np.column_stack(list(self.arrays.values()))
        if self.source is not None and self.source.x is not None:  # equal positions at one set of slopes
            table = np.column_stack([table, *map(self.source.average_by_group, self.source.design.T)])
        return np.unique(table, axis=0, return_inverse=True)[1].ravel()

    def remove_slope(self, slope: float) -> np.ndarray:
        """Return y as d × n; in a regression, moved along `slope` to the mean of x."""
        return self.columns if self.x is None else self.columns - slope * (self.x - self.x.mean())

    def compute_positions(self, mu: float | tuple[float, ...]) -> np.ndarray:
        """Return each observation's position on the scale of a base measure centred at `mu`."""
        effects = self.group_effects
        return effects.y if self.rows.x is None else np.asarray(mu) + effects.residuals[0]

    def compute_zero_line(self, mu: float | tuple[float, ...]) -> ZeroLine:
        return ZeroLine(float(np.mean(self.y - self.compute_positions(mu))), self.slope)

    def describe_rows(self, rows: np.ndarray, max_count: int = 5) -> str:
        """Return text such as "row 30 (52)" or "Ant (0.1), Bee (0.2) and 3 more". Mixed data give groups."""
        data = self.rows
        columns = data.observed_by_group[None] if data.is_mixed else data.columns
        descriptions = []
        for row in rows[:max_count]:
            name = str(data.group_names[row])
            prefix = f"{data.unit_name} " if name.isdigit() else ""
            values = ", ".join(f"{value:.6g}" for value in columns[:, row])
            covariate = "" if data.x is None or data.is_mixed else f" at x = {data.x[row]:.6g}"
            descriptions.append(f"{prefix}{name} ({values}{covariate})")
        if rows.size > max_count:
            descriptions.append(f"{rows.size - max_count:,} more")
        return join_words(descriptions)


def validate_observations(
    y: ArrayLike | Observations,
    x: ArrayLike | None = None,
    se: ArrayLike | None = None,
    names: np.ndarray | None = None,
    *,
    likelihood: str | None = None,
    trials: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Observations:
    """Return the data as arrays of floats, or raise an `InputError` that says why they cannot be analysed.

    By default `trials` selects the binomial `likelihood`, and `exposure` the Poisson.
    """
    sizes = {"se": se, "trials": trials, "exposure": exposure}
    if not isinstance(y, Observations):
        y = validate_array("y", y)
    row_count = y.n if isinstance(y, Observations) else len(y)
    fields: dict[str, Any] = {
        name: row_validation.validate_size_column(name, values, row_count) for name, values in sizes.items()
    }
    coding = None
    if x is not None:
        fields["x"], coding = encode_covariates(x)
        row_validation.check_row_count("x", fields["x"], row_count)
    if groups is not None:
        fields["groups"] = row_validation.validate_group_labels(groups, row_count)
    if isinstance(y, Observations):
        for name, given in (fields | {"likelihood": likelihood}).items():
            if given is not None and not np.array_equal(given, getattr(y, name)):
                raise InputError(
                    f"y is an Observations, which carries its own {name}, and a different {name} was given. "
                    f"Leave out {name}, or give y as an array."
                )
        return y
    likelihood = row_validation.resolve_likelihood(likelihood, sizes)
    data = Observations(y, names=names, likelihood=likelihood, coding=coding, **fields)
    data_checks.check_dimensions(data)
    if data.link.is_count:
        row_validation.check_count_response(y, data.trials)
    data_checks.check_identified(data)
    return data
