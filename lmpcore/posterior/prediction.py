"""Predictions for new rows: their response, their cluster and their density."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from ..errors import InputError
from .components import Components
from .new_rows import NewRows
from .predictive import Mixture

_COUNT_DRAWS = 40_000  # behind the interval of a new count


def predict_response(
    components: Components, rows: NewRows, probability: float, is_tau2_fixed: bool
) -> pd.DataFrame:
    """Return mean, low and high for each of `rows`; in several dimensions, for each coordinate."""
    data = components.data
    summaries = []
    for index, weights in enumerate(_iterate_weights(components, rows)):
        eta = components.clusters.means + components.slopes @ rows.design[index, :, None]
        size = rows.sizes[index]
        if not data.link.is_count:
            scales = np.sqrt(components.atom_variances + components.get_noise_variances(size))
            for means, coordinate_scales in zip(eta.T, scales.T, strict=True):
                mixture = Mixture(weights, means, coordinate_scales, components.clusters.dfs)
                summaries.append([weights @ means, *mixture.compute_central_interval(probability)])
        else:
            summaries.append(
                _summarize_count(components, weights, eta[:, 0], size, probability, is_tau2_fixed)
            )
    table = pd.DataFrame(summaries, columns=["mean", "low", "high"])
    return table.rename_axis("coordinate") if data.dimensions > 1 else table


def predict_clusters(components: Components, rows: NewRows, best_partition: np.ndarray) -> pd.DataFrame:
    """Return the probability of each cluster of `best_partition`, and of a new one, for each new group.

    A drawn cluster is divided among the best partition's clusters in proportion to its members.
    """
    cluster_count = best_partition.max()
    cells = components.indices * (cluster_count + 1) + best_partition - 1
    counts = np.bincount(cells.ravel(), minlength=components.is_new.size * (cluster_count + 1))
    member_counts = counts.reshape(-1, cluster_count + 1)
    member_counts[components.is_new, -1] = 1
    shares = member_counts / member_counts.sum(axis=1, keepdims=True)
    probabilities = [special.softmax(terms) @ shares for terms in _iterate_log_terms(components, rows)]
    index = None if rows.groups is None else pd.Index(pd.unique(rows.groups), name="group")
    return pd.DataFrame(probabilities, index, pd.Index([*range(1, cluster_count + 1), "new"], name="cluster"))


def predict_density(components: Components, rows: NewRows) -> np.ndarray:
    """Return the joint density of the rows of each new group."""
    return np.array([np.exp(terms).sum() for terms in _iterate_log_terms(components, rows)])


def _iterate_log_terms(components: Components, rows: NewRows) -> Iterator[np.ndarray]:
    """Yield, for each new group, the log of each component's weight times the group's density there."""
    with np.errstate(divide="ignore"):  # a new cluster has no weight where θ = 0
        log_weights = np.log(components.clusters.weights)
    group_indices = np.arange(len(rows.y)) if rows.groups is None else pd.factorize(rows.groups)[0]
    boundaries = np.bincount(group_indices).cumsum()[:-1]
    for members in np.split(np.argsort(group_indices, kind="stable"), boundaries):
        yield log_weights + components.compute_log_densities(
            rows.y[members], rows.design[members], rows.sizes[members]
        )


def _iterate_weights(components: Components, rows: NewRows) -> Iterator[np.ndarray]:
    """Yield each row's weights on the components: those of a new group, or of the fitted one it names."""
    if rows.groups is None:
        yield from [components.clusters.weights] * len(rows.y)
        return
    group_indices = pd.Index(components.data.group_names).get_indexer(rows.groups)
    if (group_indices < 0).any():
        raise InputError(
            f"groups has the label {str(rows.groups[group_indices.argmin()])!r}, which the fit has not seen. "
            "Leave out groups to predict for a new group."
        )
    for index in group_indices:
        yield np.bincount(components.indices[:, index], minlength=components.is_new.size) / len(
            components.indices
        )


def _summarize_count(
    components: Components,
    weights: np.ndarray,
    eta: np.ndarray,
    size: np.ndarray,
    probability: float,
    is_tau2_fixed: bool,
) -> list[float]:
    link = components.data.link
    variances = components.atom_variances[:, 0]
    rng = np.random.default_rng(0)
    chosen = np.searchsorted(weights.cumsum(), (np.arange(_COUNT_DRAWS) + 0.5) / _COUNT_DRAWS)
    drawn_eta = rng.normal(eta[chosen], np.sqrt(variances[chosen]))
    counts = link.draw_responses(size, drawn_eta, rng)
    interval = np.quantile(counts, [(1 - probability) / 2, (1 + probability) / 2], method="inverted_cdf")
    if link.is_bounded:
        mean = link.compute_mean(drawn_eta).mean()
    else:
        # The rate of a new cluster is log-normal, and has no finite mean under an inverse-gamma τ².
        mean_weights = weights if is_tau2_fixed else weights * ~components.is_new
        mean = np.average(link.compute_mean(eta + variances / 2), weights=mean_weights)
    return [float(size * mean), *interval]
