"""Experiments on the sampler's accuracy, and on clusters in the tail of the data."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.exact.enumeration import exact_posterior
from lmpcore.experiments.findings import CURVE_NAMES
from lmpcore.model.observations import validate_observations
from lmpcore.posterior.run_options import RunOptions
from lmpcore.posterior.sampling import get_last_result, iterate_fits
from lmpcore.validation import validate_integer

from ..export.analysis_report import describe_data
from ..figures import posterior, sampler
from ..figures.data import data_and_fit
from ..runtime.job_queue import Work
from ..runtime.result_cache import RESULT_CACHE
from ..settings.analysis import AnalysisSettings
from ..settings.exhibit_settings import SamplerCheckSettings, TailSettings
from .base.experiment import Experiment, ExperimentResult, describe_convergence
from .comparison.computation import create_sampling_work


class SamplerCheck(Experiment):
    """The sampler's posterior of K against the exact posterior from enumeration.

    Parameters
    ----------
    y : sequence of float
        Observations, few enough to enumerate their partitions.
    prior : lmpcore.Prior
        The prior. A control replaces its structure.
    **values
        Initial values of the settings `structure` and `draws`.

    Examples
    --------
    >>> prior = lmp.Prior(structure="independence", theta=1, tau2=4, v2=0.25)
    >>> SamplerCheck([-1.4, 0.3, 2.9], prior).with_stops(draws=[200]).dials()["draws"]
    [20, 200]
    """

    state_budget = 60
    recorded_run_count = 5

    def __init__(self, y: Sequence[float], prior: lmp.Prior, **values: Any) -> None:
        super().__init__(SamplerCheckSettings(**values), ["check-k", "check-trace"])
        self.y = y
        self.prior = prior
        self.cache_key = (repr(np.asarray(y).tolist()), prior)
        self.settings.param.watch(lambda _: self.start_run(), "structure")

    def build_work(self, seed: int) -> Work:
        prior = self.prior.with_structure(self.settings.structure)
        draws = self.settings.draws

        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            options = RunOptions(draws, check_cancelled=check_cancelled)
            fit = get_last_result(iterate_fits(validate_observations(self.y), [prior], [seed], options))[0]
            counts = np.bincount(fit.by_chain["k"].ravel())
            exact_pmf = exact_posterior(self.y, prior).k_pmf
            structure_name = CURVE_NAMES[prior.structure].capitalize()
            description = f"{structure_name}, {options.chains} chains of {draws:,} draws."
            figures = {
                "check-k": sampler.plot_sampled_against_exact(counts, exact_pmf, "draw"),
                "check-trace": posterior.plot_trace(fit, "theta", "Trace of the mass M, or θ"),
            }
            yield f"{description} {describe_convergence([fit])}", figures

        return generate_results


class TailView(Experiment):
    """The posterior probability that the largest observations share a cluster, under each structure.

    Parameters
    ----------
    data : str
        The name of a bundled data set.
    size : int
        The number of largest observations in the group, at least 2.
    name : str
        The group's description in the plot.
    **values
        The initial value of the setting `inflation`.

    Examples
    --------
    >>> list(TailView("galaxies", 3, "the three fastest galaxies").plots)
    ['tail-data', 'tail']
    """

    def __init__(self, data: str, size: int, name: str, **values: Any) -> None:
        self.data = lmp.load_dataset(data)
        self.cache_key = (data, size, name)
        self._data_name = data
        self._group_name = name
        self._group_size = validate_integer("size", size, 2, self.data.y.size)
        super().__init__(TailSettings(**values), ["tail-data", "tail"], describe_data(self.data))

    def build_work(self, seed: int) -> Work:
        data = self.data
        settings = AnalysisSettings(data=self._data_name, inflation=self.settings.inflation, seed=seed)

        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            sampling = create_sampling_work(settings.build_analysis())
            result = get_last_result(RESULT_CACHE.get_or_compute(sampling, check_cancelled))
            group = result.fits["local-mass", "calibrated"].positions.argsort()[-self._group_size :]
            figures = {
                "tail-data": data_and_fit(data, result.prior),
                "tail": sampler.plot_group_coclustering(result, group, self._group_name),
            }
            yield f"Over all pairs: {result.verdict()}", figures

        return generate_results
