"""Figures on the evidence for groups: the best partition, and the posterior of K beside its prior."""

import numpy as np

import lmpcore as lmp

from .figure import CALIBRATED, DATA, Figure, Points, compute_padded_range
from .fits import format_tooltips
from .prior_curves import list_component_series, plot_cluster_count_pmfs
from .response_axis import label_response_axis


def format_k_mean(fit: lmp.Fit) -> str:
    """Return the posterior mean of K with its Monte Carlo standard error."""
    k = fit.parameter_diagnostics["k"]
    return f"{k.mean:.2f} (MCSE {k.mcse:.2f})"


def plot_best_partition(data: lmp.Dataset, fit: lmp.Fit) -> Figure:
    """Plot each observation's first coordinate against its cluster label."""
    rows = data
    data = rows.select_mixture_rows(fit.prior)
    fit = fit.mixture_fit
    labels = fit.best_partition
    positions = data.y if rows.is_mixed else fit.positions.reshape(fit.data.n, -1)[:, 0]
    sizes = np.bincount(labels)[1:]
    description = f"clusters of {' + '.join(map(str, sizes))}" if sizes.size > 1 else "one cluster"
    tooltips = format_tooltips(
        data.labels,
        np.arange(labels.size),
        ("at", rows.link.compute_mean(positions)),
        ("certainty", fit.certainty.round(2)),
    )
    figure = Figure(
        f"Best partition: {data.title}",
        f"The {labels.size} observations form {description}.",
        data.y_labels[0] if data.x is None else "residual",
        "Cluster",
        [Points(positions, labels, DATA, hover=tooltips)],
        compute_padded_range(positions),
        (0.4, max(sizes.size, 4) + 0.6),
        hold_axes=False,
    )
    return label_response_axis(figure, rows)


def plot_prior_and_posterior_k(data: lmp.Dataset, fit: lmp.Fit) -> Figure:
    """Plot both pmfs of K. `fit` must have an independence prior, under which K does not depend on G0."""
    prior_pmf = fit.prior.compute_count_pmf(fit.mixture_fit.data.n)
    prior_mean, prior_variance = lmp.count_moments(prior_pmf)
    return plot_cluster_count_pmfs(
        f"Prior and posterior of K: {data.title}",
        f"The prior has mean {prior_mean:.2f} and sd {prior_variance**0.5:.2f}. The posterior has mean "
        f"{format_k_mean(fit)} and sd {fit.parameter_diagnostics['k'].sd:.2f}.",
        "Clusters K",
        [(fit.k_pmf, DATA, "posterior"), (prior_pmf, CALIBRATED, "prior"), *list_component_series(fit)],
    )
