"""Experiments that compare the number of clusters K with the known or visible groups of a data set."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.textbook.label_switching import draw_first_atoms
from lmpcore.textbook.synthetic import one_normal, simulate_unequal_variances

from ..figures import cluster_count
from ..figures.data import data_and_fit
from ..figures.groups import format_k_mean, plot_best_partition, plot_prior_and_posterior_k
from ..runtime.job_queue import Work
from ..settings.base import Settings
from ..settings.exhibit_settings import SpreadsSettings
from .base.experiment import DatasetExperiment, Experiment, ExperimentResult, describe_convergence, fit_priors

_SPREAD_TITLES = {"common": "A common variance", "own": "Cluster-specific variances"}


class OneNormal(Experiment):
    """Miller and Harrison's example: growing samples from one normal distribution with known variance.

    Examples
    --------
    >>> OneNormal().sizes
    (10, 30, 100, 300, 1000)
    """

    cache_key = ()
    sizes = (10, 30, 100, 300, 1000)
    prior = lmp.Prior(structure="independence", theta=1, tau2=1, v2=1)

    def __init__(self) -> None:
        plots = ["one-cluster", "one-law", "one-density", "one-best"]
        super().__init__(
            Settings(), plots, "Each run draws new synthetic data, so runs differ by more than their MCSE."
        )

    def build_work(self, seed: int) -> Work:
        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            fits: list[lmp.Fit] = []
            for n in self.sizes:
                data = one_normal(n, seed)
                fits += fit_priors(data, [self.prior], seed, check_cancelled)
                figures = {
                    "one-cluster": cluster_count.plot_single_cluster_probability(fits, self.sizes),
                    "one-law": plot_prior_and_posterior_k(data, fits[-1]),
                    "one-density": cluster_count.plot_density_against_truth(fits[-1]),
                    "one-best": plot_best_partition(data, fits[-1]),
                }
                progress = f"Fitted {len(fits)} of the {len(self.sizes)} samples."
                yield f"{progress} {describe_convergence(fits)}", figures

        return generate_results


class FiniteMixture(OneNormal):
    """The same samples as `OneNormal`, under a mixture of finite mixtures with 1 + Poisson(1) components.

    Examples
    --------
    >>> FiniteMixture().prior.dirichlet_concentration
    1.0
    """

    recorded_run_count = 1
    prior = replace(OneNormal.prior, dirichlet_concentration=1.0)


class LabelSwitching(DatasetExperiment):
    """Traces of the location of “cluster 1”, and of the cluster that contains the smallest observation.

    Parameters
    ----------
    data : str
        The name of a bundled data set.

    Examples
    --------
    >>> list(LabelSwitching("faithful").plots)
    ['by-label', 'by-member', 'labels-data']
    """

    plot_names = ("by-label", "by-member", "labels-data")

    def build_work(self, seed: int) -> Work:
        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            data = self.data
            (fit,) = fit_priors(data, [data.prior], seed, check_cancelled)
            mixtures = fit.mixtures(200, seed)
            by_label = draw_first_atoms(mixtures, np.random.default_rng(seed))
            smallest_index = data.y.argmin()
            by_member = np.array([mixture.atoms[mixture.labels[smallest_index], 0] for mixture in mixtures])
            figures = {
                "by-label": cluster_count.plot_atom_trace(data, by_label, "cluster 1"),
                "by-member": cluster_count.plot_atom_trace(data, by_member, "the smallest one's cluster"),
                "labels-data": data_and_fit(data, fit.prior),
            }
            yield describe_convergence([fit]), figures

        return generate_results


class Certainty(DatasetExperiment):
    """The best partition of a data set, and the posterior certainty of each observation's assignment.

    Parameters
    ----------
    data : str
        The name of a bundled data set.

    Examples
    --------
    >>> list(Certainty("galaxies").plots)
    ['best', 'certainty']
    """

    plot_names = ("best", "certainty")

    def build_work(self, seed: int) -> Work:
        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            (fit,) = fit_priors(self.data, [self.data.prior], seed, check_cancelled)
            figures = {
                "best": plot_best_partition(self.data, fit),
                "certainty": cluster_count.plot_assignment_certainty(self.data, fit),
            }
            yield f"The posterior mean of K is {format_k_mean(fit)}. {describe_convergence([fit])}", figures

        return generate_results


class Spreads(Experiment):
    """The best partition under a common noise variance, and under one variance per cluster.

    Examples
    --------
    >>> Spreads().dials()["data"]
    ['synthetic', 'faithful', 'acidity']
    """

    cache_key = ()

    def __init__(self) -> None:
        super().__init__(SpreadsSettings(), [f"spread-{spread}" for spread in _SPREAD_TITLES])
        self.settings.param.watch(lambda _: self.start_run(), "data")

    def build_work(self, seed: int) -> Work:
        name = self.settings.data
        data = simulate_unequal_variances(seed) if name == "synthetic" else lmp.load_dataset(name)

        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            priors = [lmp.calibrate(data.y, spread=spread) for spread in _SPREAD_TITLES]
            fits = fit_priors(data, priors, seed, check_cancelled)
            figures = {
                f"spread-{spread}": replace(plot_best_partition(data, fit), title=f"{title}: {data.title}")
                for (spread, title), fit in zip(_SPREAD_TITLES.items(), fits, strict=True)
            }
            common, own = fits
            difference = own.loo.minus(common.loo)
            message = (
                f"The mean of K is {format_k_mean(common)} with a common variance, and "
                f"{format_k_mean(own)} with cluster-specific ones. These change the "
                f"leave-one-out score by {difference.elpd:+.1f} ± {difference.se:.1f} (one standard error). "
                f"{describe_convergence(fits)}"
            )
            yield message, figures

        return generate_results
