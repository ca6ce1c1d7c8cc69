"""The Bartlett–Lindley paradox for two observations, and the predictive cost of avoiding it."""

from collections.abc import Iterator
from typing import Any

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.model.structures import STRUCTURES, TILTED

from ..figures import paradox
from ..figures.figure import Figure
from ..runtime.job_queue import Work
from ..settings.exhibit_settings import PriceSettings, TwoValuesSettings
from .base.experiment import Experiment, ExperimentResult, describe_convergence, fit_priors
from .exhibit import Exhibit


class TwoValues(Exhibit):
    """The exact posterior probability of two clusters against τ², for two values and the middle (−1, 1).

    Parameters
    ----------
    v2 : float
        The noise variance.
    **values
        Initial values of the settings `gap` and `mass`, which is the mass at τ² = 1.

    Examples
    --------
    >>> TwoValues(gap=0.5).with_stops(gap=[0, 1]).dials()["gap"]
    [0.0, 0.5, 1.0]
    """

    def __init__(self, v2: float = 1 / 16, **values: Any) -> None:
        self.v2 = v2
        self.cache_key = (v2,)
        super().__init__(TwoValuesSettings(**values), ["two-values"])

    def figures(self, settings: TwoValuesSettings) -> dict[str, Figure]:
        return {"two-values": paradox.plot_separation_probability(settings.gap, settings.mass, self.v2)}


class Price(Experiment):
    """The predictive probability outside the data, and the leave-one-out score, against the inflation.

    Parameters
    ----------
    **values
        The initial value of the setting `data`.

    Examples
    --------
    >>> Price().dials()["data"]
    ['galaxies', 'acidity', 'batting']
    """

    cache_key = ()
    recorded_run_count = 1
    inflations = (1, 25, 400, 10_000)

    def __init__(self, **values: Any) -> None:
        super().__init__(PriceSettings(**values), ["outside", "held-out"], TILTED.caveat)
        self.settings.param.watch(lambda _: self.start_run(), "data")

    def build_work(self, seed: int) -> Work:
        data = lmp.load_dataset(self.settings.data)

        def generate_results(check_cancelled: CancellationCheck) -> Iterator[ExperimentResult]:
            fits = {}
            for name in STRUCTURES:
                priors = [data.prior.with_structure(name).inflated(factor) for factor in self.inflations]
                fits[name] = fit_priors(data, priors, seed, check_cancelled)
            figures = {
                "outside": paradox.plot_outside_range_probability(fits, self.inflations),
                "held-out": paradox.plot_loo_score(fits, self.inflations),
            }
            yield describe_convergence([fit for row in fits.values() for fit in row]), figures

        return generate_results
