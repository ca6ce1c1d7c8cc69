"""The result of sampling one posterior. Summaries are computed when they are first asked for."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import limits
from ..cancellation import CancellationCheck, skip_cancellation_check
from ..errors import InputError
from ..mcmc.chain import Draws
from ..mcmc.metropolis import compute_acceptance_rates
from ..mcmc.sampler import Sampler
from ..model.heterogeneity import is_smooth_population
from ..model.notes import collect_prior_notes
from ..model.observations import Observations, ZeroLine
from ..model.prior import Prior
from ..model.random_intercept import estimate_group_positions
from ..validation import validate_integer, validate_interval_probability, validate_range
from . import arviz_export, partitions, replicates, summaries
from .components import Components
from .diagnostics import (
    MIN_ESS,
    PARAMETER_LABELS,
    ParameterDiagnostics,
    describe_nonconvergence,
    tabulate_diagnostics,
)
from .mixtures import MixtureDraw, draw_mixtures
from .predictive import Mixture
from .predictor import Predictor
from .scores import Score, compute_importance_score, compute_loo_score

if TYPE_CHECKING:
    from xarray import DataTree

CENTRAL_PROBABILITY = 0.9
_MAX_COMPONENTS = 500_000  # in the predictive mixtures of one fit; with more, the summaries use fewer draws
_SUMMARY_DRAWS_PER_ESS = 3  # at least, for each effective sample of K
_MAX_LOG_LIKELIHOOD_VALUES = 500_000
_INTERVAL_LEVELS = 0.025, 0.975


@dataclass(eq=False, repr=False)
class Fit(Predictor):
    """The posterior under one prior, as `sample` returns it.

    Attributes
    ----------
    data : Observations
        Every row that was given. Each result by row has an entry for each of them. With groups, the results
        on clusters and on X are by group instead, in order of first appearance.
    prior : Prior

    Examples
    --------
    >>> import lmpcore as lmp
    >>> y = [0.1, 0.4, 0.2, 0.3, 0.0, 9.8, 10.1, 9.9, 10.2, 10.0]
    >>> lmp.sample(y, lmp.calibrate(y)).best_partition.tolist()
    [1, 1, 1, 1, 1, 2, 2, 2, 2, 2]
    """

    data: Observations
    prior: Prior
    sampler: Sampler
    chains: list[Draws]
    _summaries: list[summaries.ChainSummary] = field(default_factory=list, init=False)
    _densities: dict[tuple[int, bytes], np.ndarray] = field(default_factory=dict, init=False)
    _intervals: dict[tuple[float, float], np.ndarray] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        state = self.shortfall or "converged"
        return f"Fit({self.prior.structure}, {len(self.chains)} × {self.draws_per_chain:,} draws: {state})"

    @property
    def y(self) -> np.ndarray:
        return self.data.y

    @property
    def x(self) -> np.ndarray | None:
        return self.data.x

    @property
    def notes(self) -> list[str]:
        """Sentences on outliers, point masses and rounding, and any caveat of the structure."""
        return collect_prior_notes(self.data, self.prior)

    @property
    def mixture_fit(self) -> Fit:
        """This fit, for the rows in the mixture alone; for mixed data, for `data.group_effects`."""
        return self

    @property
    def excluded(self) -> np.ndarray:
        """For each row, the name of its class outside the mixture, such as "outlier", or else ""."""
        return np.full(self.data.n, "")

    # The scalars

    @property
    def draws_per_chain(self) -> int:
        return self.chains[0].trace.size

    @cached_property
    def by_chain(self) -> dict[str, np.ndarray]:
        """Each parameter's draws in the user's units, one row a chain."""
        draws = self.sampler.convert_trace(np.stack([chain.trace for chain in self.chains]))
        return {name: np.ascontiguousarray(values) for name, values in draws.items()}

    @cached_property
    def draws(self) -> pd.DataFrame:
        """Chain after chain: chain, k, theta, tau2, v2, and any intercept and slope, or slope_1 and so on."""
        chain = np.repeat(np.arange(len(self.chains)), self.draws_per_chain)
        return pd.DataFrame(
            {"chain": chain} | {name: values.ravel() for name, values in self.by_chain.items()}
        )

    @cached_property
    def parameter_diagnostics(self) -> dict[str, ParameterDiagnostics]:
        return {name: ParameterDiagnostics(values) for name, values in self.by_chain.items()}

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """For each parameter: mean, sd, mcse (of the mean), ess (bulk) and rhat (rank-normalised)."""
        return tabulate_diagnostics(self.parameter_diagnostics)

    @property
    def parameter_labels(self) -> dict[str, str]:
        """The name of each parameter in a sentence. Each of several slopes is named by its term."""
        labels = {name: PARAMETER_LABELS[name] for name in self.by_chain}
        rows = self.data.rows
        if len(rows.x_names) > 1:
            labels |= {
                name: f"slope of {term}" for name, term in zip(rows.slope_names, rows.x_names, strict=True)
            }
        return labels

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """By term, intercept first: mean, sd, and the 95% interval's low and high. Empty without covariates.

        The intercept is the centre of the base measure at the mean of x. It trades off against the atoms, so
        it is less certain than the mean of the population.
        """
        rows = self.data.rows
        names = ["intercept", *rows.slope_names] if self.prior.coefficients else []
        table = [
            [one.mean, one.sd, *np.quantile(self.by_chain[name], _INTERVAL_LEVELS)]
            for name, one in zip(names, map(self.parameter_diagnostics.__getitem__, names), strict=True)
        ]
        terms = pd.Index([*names[:1], *rows.x_names], name="term")
        return pd.DataFrame(table, terms, ["mean", "sd", "low", "high"], float)

    @property
    def min_ess(self) -> float:
        return min(diagnosis.ess for diagnosis in self.parameter_diagnostics.values())

    @cached_property
    def shortfall(self) -> str:
        """Why the fit has not converged; empty if it has."""
        return describe_nonconvergence(self.parameter_diagnostics)

    @property
    def converged(self) -> bool:
        return not self.shortfall

    @property
    def acceptance_rates(self) -> dict[str, float]:
        """The accepted fraction of each Metropolis–Hastings move's proposals, including warm-up."""
        return compute_acceptance_rates([chain.move_counters for chain in self.chains])

    @property
    def k_pmf(self) -> np.ndarray:
        """The posterior probability of k clusters, from k = 0 to the largest drawn."""
        return np.bincount(self.by_chain["k"].ravel()) / self.by_chain["k"].size

    @property
    def component_pmf(self) -> pd.Series:
        """In a mixture of finite mixtures, the posterior probability of each drawn number of components J.

        J counts the empty components too, so it is at least K.
        """
        if self.prior.dirichlet_concentration is None:
            raise InputError(
                "A Dirichlet or Pitman–Yor process has infinitely many components. Use k_pmf, or give the "
                "prior a dirichlet_concentration."
            )
        return self.draws["components"].value_counts(normalize=True).sort_index().rename("probability")

    @property
    def unmatched_share(self) -> float:
        """The share of draws in which Definition 2 had no solution, so that θ was set to 0."""
        return float((self.by_chain["theta"] == 0).mean())

    # Clustering

    @cached_property
    def positions(self) -> np.ndarray:
        """The observations on the scale of the middle: y, or the residuals from the fitted slope plus μ.

        Where groups are hidden, the least-squares slope can have the wrong sign, and its residuals mix them.
        """
        if not self.prior.coefficients:
            return self.y
        return (
            self._detrended_columns[0] - self._detrended_columns[0].mean() + np.asarray(self.prior.base_mean)
        )

    @property
    def zero_line(self) -> ZeroLine | None:
        if self.x is None:
            return None
        return ZeroLine(float(np.mean(self.y - self.positions)), self.parameter_diagnostics["slope"].mean)

    @cached_property
    def tracked(self) -> np.ndarray:
        """The observations that `tracked_coclustering` covers: all, or a subset of a large data set."""
        return summaries.select_tracked_rows(self.data)

    def summarize_chains(
        self, check_cancelled: CancellationCheck = skip_cancellation_check
    ) -> list[summaries.ChainSummary]:
        """One summary for each chain, or for each half of a lone chain."""
        if not self._summaries:
            self._summaries = [
                summaries.summarize_chain(self.sampler, part, self.tracked, check_cancelled)
                for part in self._summary_chains
            ]
        return self._summaries

    @cached_property
    def tracked_coclustering(self) -> np.ndarray:
        return np.mean([part.coclustering for part in self.summarize_chains()], axis=0)

    @cached_property
    def coclustering(self) -> np.ndarray:
        """P(X_i = X_j | data), n × n."""
        n = self.data.n
        if n == self.tracked.size:
            return self.tracked_coclustering
        if n > limits.MAX_COCLUSTERING_N:
            raise InputError(
                f"The full co-clustering matrix is limited to n = {limits.MAX_COCLUSTERING_N:,}, "
                f"and n is {n:,}. Use tracked_coclustering, which covers the observations in `tracked`."
            )
        total = np.zeros((n, n))
        for part in self._summary_chains:
            total += summaries.summarize_chain(self.sampler, part, np.arange(n)).coclustering
        return total / len(self._summary_chains)

    @cached_property
    def best_partition(self) -> np.ndarray:
        """The partition with the least expected variation of information, numbered from 1 by position.

        It is one cluster if the draws keep no two of its clusters apart.
        """
        labels = partitions.find_best_partition(self._thinned_partitions, self.data.duplicate_ids)
        if not partitions.find_separated_pairs(self._thinned_partitions, labels).any():
            return np.ones(self.data.n, int)
        centres = np.bincount(labels, self._detrended_columns[0]) / np.bincount(labels)
        return centres.argsort().argsort()[labels] + 1

    @cached_property
    def certainty(self) -> np.ndarray:
        """For each row, the posterior probability that it is in its cluster of `best_partition`."""
        labels = self.best_partition - 1
        return partitions.compute_certainty(self._thinned_partitions, labels, self.data.duplicate_ids)

    @cached_property
    def has_cluster_structure(self) -> bool:
        """Whether `best_partition` has two clusters of more than one row, and not `is_smooth_population`."""
        return int(np.sum(np.bincount(self.best_partition) > 1)) > 1 and not self.is_smooth_population

    @cached_property
    def is_smooth_population(self) -> bool:
        """With counts or groups, whether the clusters of `best_partition` only approximate one normal."""
        labels = self.best_partition - 1
        effects = self.mixture_fit.data
        return effects.has_group_errors and bool(labels.any()) and is_smooth_population(effects, labels)

    def mixtures(self, count: int = 100, seed: int = 0) -> list[MixtureDraw]:
        """Return whole draws of the mixture, evenly spaced along the chains.

        Parameters
        ----------
        count : int
            The largest number of draws.
        seed : int

        Returns
        -------
        list of MixtureDraw
            Each has `labels`, `weights`, `atoms`, `covariances` and `slopes`.
        """
        rng = np.random.default_rng(seed)
        chains = self._thin_chains(count)
        return [draw for chain in chains for draw in draw_mixtures(self.sampler, chain, rng)][:count]

    # Estimation

    @cached_property
    def latent_mean(self) -> np.ndarray:
        """The posterior mean of each X_i, plus the intercept in a regression; n × d for d > 1."""
        return np.mean([part.latent_mean for part in self.summarize_chains()], axis=0)

    def latent_interval(self, probability: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Return each X_i's central credible interval.

        Parameters
        ----------
        probability : float

        Returns
        -------
        low, high : ndarray
            Shaped as `latent_mean`.
        """
        tail = (1 - validate_interval_probability(probability)) / 2
        drawn = self.mixtures(int(np.clip(4_000_000 // self.y.size, 100, 4000)))
        low, high = np.quantile([one.atoms[one.labels] for one in drawn], [tail, 1 - tail], axis=0)
        return low.reshape(self.y.shape), high.reshape(self.y.shape)

    @cached_property
    def group_estimates(self) -> pd.DataFrame:
        """By group, its proportion, rate per unit of exposure, or mean, at its own rows' covariates.

        The columns are `observed`; the posterior `mean`, with the `low` and `high` of a 95% interval; and
        its `cluster` in `best_partition`.
        """
        rows = self.data.rows
        if rows.dimensions > 1:
            raise InputError(
                f"group_estimates needs one response, and y has {rows.dimensions}. "
                "Use latent_mean and latent_interval."
            )
        rng = np.random.default_rng(0)
        estimates = [
            rows.average_by_group(rows.link.compute_mean(eta[:, 0]))
            for chain in self._thin_chains(int(np.clip(2_000_000 // rows.n, 200, 4000)))
            for eta in replicates.draw_linear_predictors(rows, self.sampler, chain, rng)[0]
        ]
        low, high = np.quantile(estimates, _INTERVAL_LEVELS, axis=0)
        columns = {
            "observed": rows.observed_by_group,
            "mean": np.mean(estimates, axis=0),
            "low": low,
            "high": high,
        }
        return pd.DataFrame(
            columns | {"cluster": self.best_partition}, pd.Index(rows.group_names, name="group")
        )

    def draw_replicates(self, count: int = 100, seed: int = 0) -> np.ndarray:
        """Return posterior predictive draws of y: each row keeps its X, covariates and trials or exposure.

        Parameters
        ----------
        count : int
            The largest number of draws.
        seed : int

        Returns
        -------
        ndarray
            Draws × the shape of `y`.
        """
        rows = self.data.rows
        count = validate_integer(
            "The number of replicates", count, 1, limits.MAX_REPLICATE_VALUES // rows.y.size
        )
        rng = np.random.default_rng(seed)
        parts = [
            replicates.draw_replicates(rows, self.sampler, chain, rng) for chain in self._thin_chains(count)
        ]
        return np.concatenate(parts)[:count]

    # The predictive distribution: of a new y, at the mean of x in a regression. With known errors, counts or
    # groups it is that of a new X, on the link scale

    @cached_property
    def predictives(self) -> list[Mixture]:
        """One for each coordinate."""
        return [
            Mixture.concatenate(list(parts))
            for parts in zip(*(s.predictives for s in self.summarize_chains()), strict=True)
        ]

    @property
    def predictive(self) -> Mixture:
        return self.predictives[0]

    @cached_property
    def central_grids(self) -> list[np.ndarray]:
        """For each coordinate, points across the central 90% of the predictive distribution."""
        return [one.make_grid(*one.compute_central_interval(CENTRAL_PROBABILITY)) for one in self.predictives]

    def compute_chain_densities(self, grid: np.ndarray, coordinate: int = 0) -> np.ndarray:
        """Each chain's predictive density on an increasing grid. Cached, since a sweep reuses it."""
        if (key := (coordinate, grid.tobytes())) not in self._densities:
            self._densities[key] = np.array(
                [s.predictives[coordinate].compute_density(grid) for s in self.summarize_chains()]
            )
        return self._densities[key]

    def predictive_density(
        self, points: ArrayLike, coordinate: int | None = None, se: float = 0.0
    ) -> np.ndarray:
        """Return the density of a new y; with known errors, of a new X.

        Parameters
        ----------
        points : array_like
            Values of one coordinate or, for the joint density in d > 1 dimensions, m × d points.
        coordinate : int, optional
            The coordinate of a marginal density, from 0. By default the first.
        se : float
            With known errors, the standard error of a new y.

        Returns
        -------
        ndarray
        """
        points = np.asarray(points, dtype=float)
        d = self.data.dimensions
        self._validate_new_se(se)
        if d > 1 and points.ndim > 1:
            if coordinate is not None or points.shape[1:] != (d,):
                raise InputError(
                    f"points has shape {points.shape} and coordinate is {coordinate}. Give m × {d} points "
                    "and no coordinate for the joint density, or a vector for one coordinate's."
                )
            return self.predict_density(points)
        coordinate = validate_integer("The coordinate", coordinate or 0, 0, d - 1)
        distinct, indices = np.unique(points, return_inverse=True)
        return self.predictives[coordinate].add_noise(se).compute_density(distinct)[indices]

    def predictive_interval(self, probability: float = 0.95, se: float = 0.0) -> tuple[Any, Any]:
        """Return the central interval of a new y; with known errors, of a new X.

        Parameters
        ----------
        probability : float
        se : float
            With known errors, the standard error of a new y.

        Returns
        -------
        low, high : float, or for d > 1 ndarray
        """
        if (
            key := (validate_interval_probability(probability), self._validate_new_se(se))
        ) not in self._intervals:
            self._intervals[key] = np.array(
                [one.add_noise(se).compute_central_interval(probability) for one in self.predictives]
            )
        low, high = self._intervals[key].T
        return (low, high) if low.size > 1 else (float(low[0]), float(high[0]))

    @cached_property
    def outside_share(self) -> float:
        """The predictive probability beyond the data's range; for d > 1, the largest of any coordinate."""
        pairs = zip(self.predictives, self._detrended_columns, strict=True)
        return max(one.compute_cdf(values.min()) + 1 - one.compute_cdf(values.max()) for one, values in pairs)

    @cached_property
    def loo(self) -> Score:
        """The leave-one-out score, which leaves out whole groups. Higher is better."""
        log_likelihood = np.concatenate(
            [summaries.compute_pointwise_log_likelihood(self.sampler, one) for one in self._pointwise_chains]
        )
        if self.data.rows.is_mixed:
            return compute_importance_score(log_likelihood)
        return compute_loo_score(
            self.sampler, self.chains[0], log_likelihood, self._detrended_columns, self.x
        )

    def to_arviz(self) -> "DataTree":  # noqa: UP037 (`inspect.signature` would look the name up)
        """Return the draws, the data, the pointwise log likelihood and replicates of y, for ArviZ.

        ArviZ needs `posterior`, `log_likelihood` and `posterior_predictive` at the same draws. Where those
        are thinned, `full_posterior` has every draw.
        """
        chains = self._pointwise_chains
        draw_indices = chains[0].partition_indices
        rows = self.data.rows
        rng = np.random.default_rng(0)
        tree = arviz_export.make_data_tree(
            rows,
            {name: values[:, draw_indices] for name, values in self.by_chain.items()},
            np.array([summaries.compute_pointwise_log_likelihood(self.sampler, one) for one in chains]),
            np.array([replicates.draw_replicates(rows, self.sampler, one, rng) for one in chains]),
        )
        if draw_indices.size < self.draws_per_chain:
            tree["full_posterior"] = arviz_export.make_group(self.by_chain, ("chain", "draw"))
        return tree

    @cached_property
    def _components(self) -> Components:
        return Components.from_chains(self.data.rows, self.sampler, self.chains)

    def _thin_chains(self, count: int) -> list[Draws]:
        """Return the chains with about `count` partitions in all."""
        return [chain.thin_partitions(-(-count // len(self.chains))) for chain in self.chains]

    @cached_property
    def _summary_chains(self) -> list[Draws]:
        max_draws = int(
            _MAX_COMPONENTS / (self.by_chain["k"].mean() + 1) / self.data.dimensions / len(self.chains)
        )
        max_draws = min(max_draws, math.ceil(self.draws_per_chain / self._compute_summary_stride()))
        parts = [chain.thin_partitions(max(max_draws, 8)) for chain in self.chains]
        return parts if len(parts) > 1 else parts[0].split_partitions()

    def _compute_summary_stride(self) -> int:
        """Return the stride of the draws that the summaries use. Closer draws would add little precision."""
        max_stride_ess = self.by_chain["k"].size / _SUMMARY_DRAWS_PER_ESS  # stride × ESS may not exceed it
        if max_stride_ess < 2 * MIN_ESS:  # the stride is 1, whatever the ESS
            return 1
        return max(int(max_stride_ess / max(MIN_ESS, self.parameter_diagnostics["k"].ess)), 1)

    @cached_property
    def _detrended_columns(self) -> np.ndarray:
        """d × n: the observations, in a regression moved along the fitted line to the mean of x."""
        rows = self.data.rows
        slopes = np.array([self.by_chain[name].mean() for name in rows.slope_names])
        if rows.is_mixed:
            return estimate_group_positions(rows, slopes).positions[None]
        return rows.remove_slope(slopes.sum())

    @cached_property
    def _thinned_partitions(self) -> np.ndarray:
        """Evenly spaced partitions, few enough to keep the search for the best one quick."""
        k = int(self.by_chain["k"].max())
        count = np.clip(min(4_000_000 // self.data.n, 100_000_000 // (self.data.n * k)), 1, 1000)
        return np.concatenate(
            [chain.thin_partitions(count // len(self.chains)).partitions for chain in self.chains]
        )

    @property
    def _pointwise_chains(self) -> list[Draws]:
        """The chains, thinned for results that have a value for each draw and row."""
        count = max(_MAX_LOG_LIKELIHOOD_VALUES // self.data.rows.n, 64) // len(self.chains)
        return [chain.thin_partitions(count) for chain in self.chains]

    def _validate_new_se(self, se: float) -> float:
        if validate_range("The new observation's standard error", se, 0, 1e100) and self.data.rows.se is None:
            raise InputError(
                "This fit estimates its own noise, so a new y has no stated error. Leave out se."
            )
        return se
