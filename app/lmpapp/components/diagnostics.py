"""Exhibits that check an analysis: its warm-up, its fit to the data, and its importance weights."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.exact.enumeration import exact_posterior
from lmpcore.textbook.importance_sampling import reweight_counts
from lmpcore.textbook.replicates import draw_normal_replicates
from lmpcore.textbook.sampler import run_chain

from ..figures import diagnostics
from ..figures.figure import Figure, compute_padded_range
from ..runtime.job_queue import Work
from ..settings.exhibit_settings import ReweightingSettings
from .base.experiment import DatasetExperiment, ExperimentResult, describe_convergence, fit_priors
from .exhibit import Exhibit


class WarmUp(DatasetExperiment):
    """Traces of the textbook Gibbs sampler, started from one cluster and from singletons.

    Parameters
    ----------
    data : str
        The name of a bundled data set with one column.

    Examples
    --------
    >>> list(WarmUp("galaxies").plots)
    ['warm-up-k', 'warm-up-noise']
    """

    recorded_run_count = 1
    iteration_count = 150
    plot_names = ("warm-up-k", "warm-up-noise")

    def build_work(self, seed: int) -> Work:
        y = self.data.y
        initial_labels = {"from one cluster": np.zeros(y.size, int), "from singletons": np.arange(y.size)}

        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            rng = np.random.default_rng(seed)
            k_traces = {}
            noise_traces = {}
            for start, labels in initial_labels.items():
                states = run_chain(y, self.data.prior, labels, self.iteration_count, rng, check_cancelled)
                k_traces[start] = np.array([state.labels.max() + 1 for state in states])
                noise_traces[start] = np.sqrt([state.v2 for state in states])
            figures = {
                "warm-up-k": diagnostics.plot_warm_up(k_traces, "K", ".1f"),
                "warm-up-noise": diagnostics.plot_warm_up(noise_traces, "the noise sd v", ",.4g"),
            }
            yield f"Two chains of {self.iteration_count} iterations, with nothing discarded.", figures

        return generate_results


class PredictiveCheck(DatasetExperiment):
    """A posterior predictive check of the interquartile range, under one normal and under the mixture.

    Parameters
    ----------
    data : str
        The name of a bundled data set with one column.

    Examples
    --------
    >>> list(PredictiveCheck("galaxies").plots)
    ['replicates-normal', 'replicates-mixture']
    """

    recorded_run_count = 1
    replicate_count = 1000
    plot_names = ("replicates-normal", "replicates-mixture")

    def build_work(self, seed: int) -> Work:
        data = self.data

        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            rng = np.random.default_rng(seed)
            (fit,) = fit_priors(data, [data.prior], seed, check_cancelled)
            observed = float(_compute_iqr(data.y))
            normal = _compute_iqr(draw_normal_replicates(data.y, self.replicate_count, rng))
            mixture = _compute_iqr(fit.draw_replicates(self.replicate_count, seed))
            x_range = compute_padded_range(np.concatenate([normal, mixture, [observed]]))
            label = f"Interquartile range of {data.y_label}"
            titles = "One normal distribution", "The Dirichlet process mixture"
            figures = {
                name: diagnostics.plot_replicated_statistic(title, label, replicated, observed, x_range)
                for name, title, replicated in zip(self.plots, titles, (normal, mixture), strict=True)
            }
            yield describe_convergence([fit]), figures

        return generate_results


class Reweighting(Exhibit):
    """Independent draws of K from an exact posterior, reweighted to the posterior under another mass.

    Parameters
    ----------
    y : sequence of float
        Observations, few enough to enumerate their partitions.
    prior : lmpcore.Prior
        An independence prior for a Dirichlet process. Each mass replaces its `theta`.
    sampled_masses : sequence of float
        The masses under which draws are made. They share `draw_count` equally.
    **values
        The initial value of the setting `mass`, which is the target.

    Examples
    --------
    >>> prior = lmp.Prior(structure="independence", theta=1, tau2=4, v2=0.25)
    >>> Reweighting([-1.4, 0.3, 2.9], prior, sampled_masses=[0.1, 10]).k_draws.shape
    (2, 150)
    """

    state_budget = 12
    draw_count = 300

    def __init__(
        self, y: Sequence[float], prior: lmp.Prior, sampled_masses: Sequence[float], **values: Any
    ) -> None:
        self.sampled_masses = sampled_masses
        self.y = y
        self.prior = prior
        rng = np.random.default_rng(0)
        count = self.draw_count // len(sampled_masses)
        self.k_draws = np.array(
            [rng.choice(len(y) + 1, count, p=self._compute_pmf(mass)) for mass in sampled_masses]
        )
        super().__init__(ReweightingSettings(**values), ["reweighted"])

    def figures(self, settings: ReweightingSettings) -> dict[str, Figure]:
        result = reweight_counts(self.k_draws, self.sampled_masses, settings.mass)
        exact_pmf = self._compute_pmf(settings.mass)
        return {"reweighted": diagnostics.plot_reweighted_counts(self.k_draws, result, exact_pmf)}

    def _compute_pmf(self, mass: float) -> np.ndarray:
        return exact_posterior(self.y, replace(self.prior, theta=mass)).k_pmf


def _compute_iqr(values: np.ndarray) -> np.ndarray:
    return np.ptp(np.quantile(values, [0.25, 0.75], axis=-1), axis=0)
