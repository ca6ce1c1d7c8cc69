"""The work behind the posterior explorer: queries of a family, and their figures. It runs on any thread."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.distributions import get_theta_mean
from lmpcore.formatting import format_number

from ..figures.explorer import describe_k_means, plot_clusters_and_prediction, plot_k_laws
from ..figures.figure import Figure
from ..figures.k_map import plot_k_maps
from ..settings.explorer_settings import (
    DISCOUNT_BOUNDS,
    INFLATION_BOUNDS,
    MASS_BOUNDS,
    NOISE_BOUNDS,
    SliderValues,
)
from ..settings.resolved_analysis import Analysis
from .live_plot import warm_plot_cache

# Resampled draws behind the clusters and the prediction. The law of K always uses the whole pool.
QUICK_RESAMPLE_SIZE = 32
FULL_RESAMPLE_SIZE = 1200
_MAX_SMALL_DATA_VALUES = 700
_MAP_INFLATIONS = np.geomspace(*INFLATION_BOUNDS, 9)
_MAP_MASSES = np.geomspace(*MASS_BOUNDS, 6)
_NOISE_FACTORS = np.geomspace(*NOISE_BOUNDS, 9).tolist()
_DISCOUNTS = np.linspace(*DISCOUNT_BOUNDS, 7).tolist()


class ExplorerOutput(NamedTuple):
    sliders: SliderValues
    estimates: dict[str, lmp.Estimate]  # by structure
    figures: dict[str, Figure]  # by plot name
    summary: str
    map_position: tuple[float, float]  # the inflation and the mean of θ


def _create_family(
    data: lmp.Dataset, prior: lmp.Prior, draws: int | None, chains: int, seed: int
) -> lmp.Family:
    return lmp.sample_family(data.observations, prior, draws=draws, chains=chains, seed=seed, targets=[])


# Families grow, so they are limited in number here, and not by size in the result cache.
_get_shared_family = lru_cache(maxsize=16)(_create_family)


class Exploration:
    """The family of `analysis`, which all sessions share unless the data are an upload."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        # Whether a query may block the server's thread, and sampling ahead of the sliders is cheap.
        self.is_small = analysis.data.y.size <= _MAX_SMALL_DATA_VALUES
        self._calibrated_priors = [analysis.prior.with_structure(name) for name in analysis.structures]
        self._calibrated_k_means: dict[str, float] = {}  # by structure; empty until the family covers them
        get_family = _create_family if analysis.is_upload else _get_shared_family
        self.family = get_family(
            analysis.data, analysis.prior, analysis.draws, analysis.chains, analysis.seed
        )

    def build_output(self, sliders: SliderValues, resample_size: int) -> ExplorerOutput | None:
        """Return the figures at `sliders`, or None if the family must sample more first."""
        priors = self._build_priors(sliders)
        estimates = {}
        for prior in priors:
            if (estimate := self.family.reweight_if_covered(prior, resample_size=resample_size)) is None:
                return None
            estimates[prior.structure] = estimate
        figures = {f"k-{name}": figure for name, figure in plot_k_laws(estimates).items()}
        for name, estimate in estimates.items():
            figures[f"clusters-{name}"] = plot_clusters_and_prediction(self.analysis.data, estimate)
        position = (sliders.inflation, get_theta_mean(priors[0].theta))
        return ExplorerOutput(
            sliders,
            estimates,
            warm_plot_cache(figures),
            self._describe_estimates(estimates, sliders.inflation),
            position,
        )

    def iterate_outputs(
        self, sliders: SliderValues, check_cancelled: CancellationCheck
    ) -> Iterator[ExplorerOutput]:
        """Sample until `sliders` is covered, and yield its output."""
        if not self.family.anchors:
            self.family.add_broad_anchors(check_cancelled=check_cancelled)
        # Repeated, because the draws that another session adds change the estimated errors.
        while (output := self.build_output(sliders, QUICK_RESAMPLE_SIZE)) is None:
            self.family.cover(self._build_priors(sliders), check_cancelled=check_cancelled)
        yield output

    def iterate_maps(
        self, sliders: SliderValues, look_ahead: bool, check_cancelled: CancellationCheck
    ) -> Iterator[dict[str, Figure]]:
        """Yield the maps by structure, at once with the covered points, and after each round of sampling."""
        structures = self.analysis.structures
        priors = [
            prior
            for mass, inflation in product(_MAP_MASSES.tolist(), _MAP_INFLATIONS.tolist())
            for prior in self._build_priors(sliders._replace(mass=mass, inflation=inflation))
        ]
        while True:
            k_means = np.empty(len(priors))
            uncovered = []
            for index, prior in enumerate(priors):
                check_cancelled()
                k_means[index] = self.family.estimate_k_means([prior])[0]
                # A prior that has used its budget of draws is covered, even if its mean remains NaN.
                if np.isnan(k_means[index]) and not self.family.is_covered(prior):
                    uncovered.append(prior)
            grids = k_means.reshape(_MAP_MASSES.size, _MAP_INFLATIONS.size, len(structures))
            by_structure = {name: grids[:, :, index] for index, name in enumerate(structures)}
            yield plot_k_maps(_MAP_INFLATIONS, _MAP_MASSES, by_structure, priors[0].strength_symbol)
            if not uncovered:
                break
            next(self.family.iterate_cover(uncovered, check_cancelled=check_cancelled), None)  # one round
        if look_ahead:
            self._cover_slider_ranges(sliders, check_cancelled)

    def _describe_estimates(self, estimates: dict[str, lmp.Estimate], inflation: float) -> str:
        priors = [estimate.prior for estimate in estimates.values()]
        if priors == self._calibrated_priors:
            return describe_k_means(estimates, {}, "")
        if not self._calibrated_k_means:
            k_means = self.family.estimate_k_means(self._calibrated_priors)
            if not np.isnan(k_means).any():
                self._calibrated_k_means = dict(zip(estimates, k_means.tolist(), strict=True))
        condition = "these sliders in place of the calibrated prior"
        if priors == [prior.inflated(inflation) for prior in self._calibrated_priors]:
            condition = f"a prior {format_number(inflation)} times as vague"
        return describe_k_means(estimates, self._calibrated_k_means, condition)

    def _cover_slider_ranges(self, sliders: SliderValues, check_cancelled: CancellationCheck) -> None:
        """Sample ahead along the sliders that the map does not cover, so that moving one needs no wait."""
        positions = [sliders._replace(noise=value) for value in _NOISE_FACTORS]
        positions += [sliders._replace(sigma=value) for value in _DISCOUNTS]
        priors = [prior for position in positions for prior in self._build_priors(position)]
        self.family.cover(priors, check_cancelled=check_cancelled)

    def _build_priors(self, sliders: SliderValues) -> list[lmp.Prior]:
        prior = sliders.apply_to_prior(self.analysis.prior, self.analysis.data)
        return [prior.with_structure(name) for name in self.analysis.structures]
