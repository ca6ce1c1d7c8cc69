"""The choice of a model's three parts from a `Prior`."""

from collections.abc import Callable

import numpy as np

from ..base_measures.fixed_mean import make_fixed_mean_base
from ..base_measures.normal_mean import make_normal_mean_base
from ..distributions import Normal
from ..likelihoods.mixed import MixedLikelihood, MixedRows
from ..likelihoods.normal_inverse_wishart import NormalInverseWishart
from ..likelihoods.normal_location import NormalLocation
from ..mcmc.interfaces.likelihood import Likelihood
from ..mcmc.sampler import Sampler
from ..model.calibration import check_compatible
from ..model.observations import Observations
from ..model.prior import Prior, validate_prior
from ..partition_priors.finite_mixture import make_finite_mixture
from ..partition_priors.pitman_yor import make_pitman_yor

_LIKELIHOODS_BY_SPREAD: dict[str, Callable[[Observations, Prior], Likelihood]] = {
    "common": NormalLocation,
    "own": NormalInverseWishart,
}


def _make_mixed(group_effects: Observations, prior: Prior) -> Likelihood:
    rows = group_effects.rows
    sizes = None if rows.has_noise_variance else rows.sizes
    return MixedLikelihood(
        MixedRows(rows.likelihood, rows.y, rows.design, rows.group_indices, sizes),
        float(np.squeeze(prior.base_mean)),
        prior.coefficients,
        prior.v2,
        rows.slope_names,
        candidate_labels=group_effects.pilot.labels,
        predicts_atom=group_effects.se is not None,
    )


def build_sampler(observations: Observations, prior: Prior) -> Sampler:
    """Return a sampler of the posterior of `observations` under `prior`, before any search for modes."""
    check_compatible(observations, validate_prior(prior))
    make_likelihood = _make_mixed if observations.rows.is_mixed else _LIKELIHOODS_BY_SPREAD[prior.spread]
    likelihood = make_likelihood(observations, prior)
    make_partition_prior = make_pitman_yor if prior.dirichlet_concentration is None else make_finite_mixture
    partition_prior = make_partition_prior(prior, observations.n)
    make_base_measure = make_normal_mean_base if isinstance(prior.mu, Normal) else make_fixed_mean_base
    base_measure = make_base_measure(
        prior, likelihood.base_mean, likelihood.units.variance, partition_prior.depends_on_middle_probability
    )
    return Sampler(partition_prior, base_measure, likelihood)
