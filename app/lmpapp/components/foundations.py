"""Exhibits of the Dirichlet distribution, Ferguson's definition, conjugacy and de Finetti's theorem."""

from typing import Any

import numpy as np
from scipy import special

from lmpcore.textbook.dirichlet import compute_mean_cdf, draw_cdfs, simulate_urn_proportions
from lmpcore.textbook.synthetic import simulate_bimodal

from ..figures import foundations
from ..figures.figure import Figure
from ..settings.exhibit_settings import MassSettings, PosteriorMeasureSettings, PriorMeasureSettings
from .exhibit import Exhibit

_GRID = np.linspace(-3, 3, 121)
_SIMULATION_COUNT = 1000


class DirichletDraws(Exhibit):
    """Draws from a Dirichlet distribution on three categories, and the marginal of the first.

    Parameters
    ----------
    **values
        The initial value of the setting `mass`.

    Examples
    --------
    >>> list(DirichletDraws(mass=0.3).plots)
    ['simplex', 'marginal']
    """

    cache_key = ()
    state_budget = 10
    mean = np.array([0.5, 0.3, 0.2])

    def __init__(self, **values: Any) -> None:
        super().__init__(MassSettings(**values), ["simplex", "marginal"])

    def figures(self, settings: MassSettings) -> dict[str, Figure]:
        parameters = settings.mass * self.mean
        draws = np.random.default_rng(0).dirichlet(parameters, _SIMULATION_COUNT)
        return {
            "simplex": foundations.plot_simplex(draws[:200], self.mean),
            "marginal": foundations.plot_against_beta("w₁", draws[:, 0], parameters[0], parameters[1:].sum()),
        }


class PriorMeasure(Exhibit):
    """Draws of the CDF of G ~ DP(M, N(0, 1)), and the distribution of its value at one point.

    Parameters
    ----------
    **values
        Initial values of the settings `mass` and `point`.

    Examples
    --------
    >>> list(PriorMeasure().dials())
    ['mass', 'point']
    """

    cache_key = ()
    state_budget = 25

    def __init__(self, **values: Any) -> None:
        super().__init__(PriorMeasureSettings(**values), ["prior-cdfs", "set-probability"])

    def figures(self, settings: PriorMeasureSettings) -> dict[str, Figure]:
        index = np.abs(_GRID - settings.point).argmin()
        cdfs = draw_cdfs(_GRID, settings.mass, np.empty(0), _SIMULATION_COUNT, np.random.default_rng(0))
        mass_below = settings.mass * special.ndtr(_GRID[index])
        return {
            "prior-cdfs": foundations.plot_prior_cdfs(_GRID, cdfs, _GRID[index]),
            "set-probability": foundations.plot_against_beta(
                "G((−∞, t])", cdfs[:, index], mass_below, settings.mass - mass_below
            ),
        }


class PosteriorMeasure(Exhibit):
    """The posterior of G ~ DP(M, N(0, 1)), given a synthetic bimodal sample.

    Parameters
    ----------
    **values
        Initial values of the settings `mass` and `n`.

    Examples
    --------
    >>> list(PosteriorMeasure(n=10).dials())
    ['mass', 'n']
    """

    cache_key = ()
    state_budget = 20

    def __init__(self, **values: Any) -> None:
        super().__init__(PosteriorMeasureSettings(**values), ["posterior-cdfs"])

    def figures(self, settings: PosteriorMeasureSettings) -> dict[str, Figure]:
        observations = simulate_bimodal(int(settings.n), seed=0).y
        cdfs = draw_cdfs(_GRID, settings.mass, observations, 12, np.random.default_rng(0))
        mean_cdf = compute_mean_cdf(_GRID, settings.mass, observations)
        return {
            "posterior-cdfs": foundations.plot_posterior_cdfs(
                _GRID, cdfs, mean_cdf, observations, settings.mass
            )
        }


class PolyaUrn(Exhibit):
    """Running proportions of a two-colour Pólya urn, and the distribution of their final values.

    Parameters
    ----------
    **values
        The initial value of the setting `mass`, which the two colours share equally.

    Examples
    --------
    >>> list(PolyaUrn(mass=2).plots)
    ['urn-paths', 'urn-limit']
    """

    cache_key = ()
    state_budget = 10

    def __init__(self, **values: Any) -> None:
        super().__init__(MassSettings(**values), ["urn-paths", "urn-limit"])

    def figures(self, settings: MassSettings) -> dict[str, Figure]:
        proportions = simulate_urn_proportions(
            settings.mass, 999, _SIMULATION_COUNT, np.random.default_rng(0)
        )
        color_mass = settings.mass / 2
        return {
            "urn-paths": foundations.plot_urn_paths(proportions),
            "urn-limit": foundations.plot_against_beta(
                "the final proportion", proportions[:, -1], color_mass, color_mass
            ),
        }
