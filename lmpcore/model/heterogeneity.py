"""Group effects that vary smoothly, which a discrete G can only approximate with many atoms.

Each function takes `Observations.group_effects`, with standard errors.
"""

import numpy as np
from scipy import special

from .observations import Observations

# θ per unit of `estimate_heterogeneity_ratio`, at which slopes have the coverage of a normal mixed model's.
_THETA_PER_RATIO = 9.0
_MAX_CLUSTERS_PER_GROUP = 0.9  # θ grows without bound as this nears 1
_MAX_CLUSTER_COUNT = 100.0  # an iteration's cost is proportional to K
_MIN_BETWEEN_FRACTION = 0.75  # of a covariate's variance, for its slope to be estimated from the atoms


def estimate_heterogeneity_ratio(effects: Observations) -> float:
    """Return a lower limit of the true effects' sd within the pilot's clusters, in standard errors.

    It comes from Cochran's Q, less two of its standard deviations under homogeneity.
    """
    assert effects.se is not None
    labels = effects.pilot.labels
    degrees = max(effects.n - effects.pilot.cluster_count, 1)
    q = np.sum(((effects.y - _compute_cluster_means(effects, labels)[labels]) / effects.se) ** 2)
    return float(np.sqrt(max(q / degrees - 1 - 2 * np.sqrt(2 / degrees), 0)))


def compute_required_cluster_mean(effects: Observations) -> float:
    """Return the prior mean of K that the slopes need; 0 if no covariate varies mainly between groups.

    Such a slope is estimated from the atoms. If those are several standard errors apart while the true
    effects vary smoothly, then at some slope the groups fall near them by chance, and the posterior
    concentrates there. So θ is proportional to the number of standard errors that the effects span.
    """
    rows = effects.rows
    group_sizes = np.bincount(rows.group_indices)
    is_between = [
        np.sum(rows.sum_by_group(column) ** 2 / group_sizes) > _MIN_BETWEEN_FRACTION * np.sum(column**2)
        for column in rows.design.T
    ]
    if not any(is_between):
        return 0.0
    theta = _THETA_PER_RATIO * estimate_heterogeneity_ratio(effects)
    mean = 1 + np.sum(theta / (theta + np.arange(1, effects.n)))
    return float(min(mean, _MAX_CLUSTERS_PER_GROUP * effects.n, _MAX_CLUSTER_COUNT))


def is_smooth_population(effects: Observations, labels: np.ndarray) -> bool:
    """Return whether one normal population explains the effects as well as the clusters `labels`, from 0.

    That is so if the pilot finds one cluster, and the normal has a better BIC than an atom for each cluster.
    """
    assert effects.se is not None
    if effects.pilot.cluster_count > 1:
        return False
    sds = np.sqrt(effects.heterogeneity + effects.se**2)
    normal_log_likelihood = effects.link.compute_log_density(effects.y, sds, effects.centre).sum()
    atoms = _compute_cluster_means(effects, labels)
    log_densities = effects.link.compute_log_density(effects.y[:, None], effects.se[:, None], atoms)
    atom_log_likelihood = special.logsumexp(log_densities, b=np.bincount(labels) / effects.n, axis=1).sum()
    extra_parameter_count = (2 * atoms.size - 1) - 2
    return bool(normal_log_likelihood > atom_log_likelihood - extra_parameter_count * np.log(effects.n) / 2)


def _compute_cluster_means(effects: Observations, labels: np.ndarray) -> np.ndarray:
    assert effects.se is not None
    precisions = effects.se**-2
    return np.bincount(labels, precisions * effects.y) / np.bincount(labels, precisions)
