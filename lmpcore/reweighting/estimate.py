"""The posterior under one prior of a family: a `Fit` whose draws are resampled from the pool."""

import math
from functools import cached_property

import numpy as np

from ..mcmc.chain import Draws
from ..model.observations import Observations
from ..model.prior import Prior
from ..posterior.assembly import build_sampler
from ..posterior.diagnostics import ParameterDiagnostics
from ..posterior.expanded_fit import ExpandedFit
from ..posterior.fit import Fit
from ..posterior.wrapped_fit import MixedFit
from .pool import Moments, Pool, Weighting


class Estimate(Fit):
    """The posterior under one prior, as `Family.reweight` returns it. It has all the summaries of a `Fit`.

    `k_mean`, `k_pmf` and the slope's mean and sd use all the weighted draws. The other summaries use a
    resample, in which each "chain" comes from one chain of every anchor.

    Examples
    --------
    >>> import lmpcore as lmp
    >>> prior = lmp.Prior(theta=1, tau2=25, v2=0.01)
    >>> estimate = lmp.sample_family([-5.0, -5.1, 4.9, 5.0], prior).reweight(prior.inflated(4))
    >>> estimate.best_partition.tolist(), estimate.converged
    ([1, 1, 2, 2], True)
    """

    _moments: dict[str, Moments]
    _k_pmf: np.ndarray
    _ess: float
    _required_ess: float
    _is_bracketed: bool

    def __repr__(self) -> str:
        state = self.shortfall or "converged"
        return f"Estimate({self.prior.structure}, mean K {self.k_mean:.2f} ± {self.k_mcse:.2f}: {state})"

    @property
    def k_mean(self) -> float:
        """The posterior mean of K."""
        return self._moments["k"].mean

    @property
    def k_mcse(self) -> float:
        """The Monte Carlo standard error of `k_mean`."""
        return self._moments["k"].mcse

    @property
    def k_pmf(self) -> np.ndarray:
        return self._k_pmf

    @property
    def slope_mean(self) -> float | None:
        """The posterior mean of the slope; None unless there is one covariate. See `coefficients`."""
        return self._moments["slope"].mean if "slope" in self._moments else None

    @property
    def slope_sd(self) -> float | None:
        """The posterior standard deviation of the slope; None unless there is one covariate."""
        return self._moments["slope"].sd if "slope" in self._moments else None

    @property
    def min_ess(self) -> float:
        return self._ess

    @cached_property
    def shortfall(self) -> str:
        if self._ess >= self._required_ess:
            return "" if self._is_bracketed else "the chains at this prior do not agree"
        return f"the effective sample size is {math.floor(self._ess):,}, below {self._required_ess:,.0f}"

    @cached_property
    def parameter_diagnostics(self) -> dict[str, ParameterDiagnostics]:
        by_name = {name: ParameterDiagnostics(values) for name, values in self.by_chain.items()}
        for name, diagnostics in by_name.items():
            if name in self._moments:
                diagnostics.mean, diagnostics.sd, diagnostics.mcse = self._moments[name]
            else:  # the errors of the pool and of the resample add
                diagnostics.mcse = diagnostics.sd * math.sqrt(1 / self._ess + 1 / self.by_chain[name].size)
            diagnostics.ess = (diagnostics.sd / diagnostics.mcse) ** 2 if diagnostics.mcse else self._ess
        return by_name


class _ExpandedEstimate(ExpandedFit, Estimate):
    """An estimate whose mixture leaves out some rows."""


class _MixedEstimate(MixedFit, Estimate):
    """An estimate for counts, groups or several covariates."""


def build_estimate(
    data: Observations,
    prior: Prior,
    pool: Pool,
    weighting: Weighting,
    required_ess: float,
    draw_count: int,
    rng: np.random.Generator,
) -> Estimate:
    """Return the estimate under `prior` for all rows of `data`, with `draw_count` resampled draws."""
    sampler = build_sampler(pool.data, prior)
    units = sampler.likelihood.units
    indices = pool.resample_indices(
        weighting.weights, math.ceil(draw_count / pool.replicate_count), rng
    ).ravel()
    trace = pool.trace[indices]
    tau2, trace["theta"], trace["cluster_factor"] = weighting.density.draw_hyperparameters(
        pool.cell_indices[indices], rng
    )
    trace["tau2"] = tau2 / units.variance
    if prior.coefficients:
        intercept = prior.coefficients[0]
        atom_mean_variances = tau2 / trace["k"]
        gains = intercept.var / (intercept.var + atom_mean_variances)
        intercepts = rng.normal(gains * pool.offsets[indices], np.sqrt(gains * atom_mean_variances))
        trace["intercept"] = (intercepts + intercept.mean + prior.base_mean - units.center) / units.scale
    chains = [
        Draws(part, np.arange(part.size), partitions, sampler.make_move_counters())
        for part, partitions in zip(
            np.split(trace, pool.replicate_count),
            np.split(pool.get_partitions(indices), pool.replicate_count),
            strict=True,
        )
    ]

    k_pmf = np.bincount(pool.k, weighting.weights)
    max_k = max(np.flatnonzero(k_pmf > 1e-6)[-1], trace["k"].max())
    estimates = [Estimate(pool.data, prior, sampler, chains)]
    if pool.data is not data:
        estimates.append((_MixedEstimate if data.is_mixed else _ExpandedEstimate)(estimates[0], data))
    for estimate in estimates:
        estimate._moments = weighting.moments
        estimate._k_pmf = k_pmf[: max_k + 1] / k_pmf[: max_k + 1].sum()
        estimate._ess = weighting.ess
        estimate._is_bracketed = weighting.is_bracketed
        estimate._required_ess = required_ess
    return estimates[-1]
