"""The figures of one reweighted posterior: its clusters with its predictive density, and the law of K."""

import numpy as np

import lmpcore as lmp
from lmpcore.experiments.findings import CURVE_LABELS, CURVE_NAMES
from lmpcore.formatting import format_interval
from lmpcore.model.prior_count import compute_prior_k_pmf
from lmpcore.posterior.component_count import format_component_count

from . import palette
from .animation import select_displayed_rows
from .crp import format_count
from .figure import (
    CALIBRATED,
    MIDDLE,
    Area,
    Bars,
    Figure,
    Line,
    Points,
    Style,
    compute_axis_limit,
    with_alpha,
)
from .fits import describe_excluded_rows, format_row_names
from .projections import build_projection
from .response_axis import label_response_axis
from .structures import STYLES, describe_by_structure

_MARGIN_FRACTION = 0.3  # of the plot, for a density that is drawn beside a scatter plot


def plot_clusters_and_prediction(data: lmp.Dataset, estimate: lmp.Estimate) -> Figure:
    """Plot the rows by cluster of the best partition, with the predictive density and its 95% interval.

    In a regression, both are those at the mean of x. In several dimensions, they are the first coordinate's.
    """
    prior = estimate.prior
    fit = estimate.mixture_fit
    mixture_data = data.select_mixture_rows(prior)
    row_indices = select_displayed_rows(mixture_data.observations)
    projection = build_projection(mixture_data, prior, row_indices, (0, 1), fit.zero_line)
    labels = fit.best_partition
    sizes = np.bincount(labels)
    size_ranks = np.argsort(np.argsort(-sizes, kind="stable"))  # a large cluster keeps its colour
    style_indices = size_ranks[labels[row_indices]].tolist()
    points = Points(
        projection.x,
        projection.y,
        CALIBRATED,
        size=7 if row_indices.size < 200 else 4,
        colors=tuple(map(palette.get_color, style_indices)),
        markers=tuple(map(palette.get_marker, style_indices)),
        hover=format_row_names(mixture_data.labels, row_indices),
    )

    interval = np.array(fit.predictive.compute_central_interval(0.95))
    grid = fit.predictive.make_grid(*(projection.x_range if mixture_data.x is None else projection.y_range))
    density = fit.predictive.compute_density(grid)
    low, high = projection.y_range
    subject = "Predicted" if mixture_data.se is None else "New true value"
    if mixture_data.x is not None:
        center = mixture_data.x.mean()
        width = _MARGIN_FRACTION * np.ptp(projection.x_range)
        curve = (center + width * density / density.max(), grid)
        bar = (np.full(2, center), interval)
        subject += " at mean x"
    else:
        if projection.y_label:  # the y axis has other units, so the density goes below the rows
            height = _MARGIN_FRACTION * (high - low)
            low -= height
            density = low + height * density / density.max()
        curve = (grid, density)
        high = max(high, 1.03 * density.max())
        bar = (interval, np.full(2, low - 0.05 * (high - low)))
        low -= 0.1 * (high - low)

    color = STYLES[prior.structure].color
    link = data.link
    if link.is_count:
        subject = f"New true {link.response_name}"
    interval_text = format_interval(*link.compute_mean(interval)).replace("-", "−")
    figure = Figure(
        f"{CURVE_LABELS[prior.structure].capitalize()}: the best partition",
        f"{format_count(int(labels.max()), 'cluster')}. {subject}: {interval_text}."
        f"{describe_excluded_rows(data, mixture_data)}",
        projection.x_label,
        projection.y_label or "Density",
        [
            Area(projection.middle[:, 0], projection.middle[:, 1], MIDDLE, "middle"),
            points,
            Line(*curve, Style(color, width=2), "density"),
            Line(*bar, Style(color, width=7, alpha=0.6), "95%"),
        ],
        projection.x_range,
        (low, high),
    )
    return label_response_axis(figure, data)


def plot_k_laws(estimates: dict[str, lmp.Estimate]) -> dict[str, Figure]:
    """Return each structure's posterior and prior of K, on axes that fit every posterior."""
    pmfs = [estimate.k_pmf for estimate in estimates.values()]
    x_limit = int(compute_axis_limit(max(int(np.searchsorted(pmf.cumsum(), 0.995)) for pmf in pmfs), 15))
    y_max = compute_axis_limit(max(pmf.max() for pmf in pmfs), 0.4)
    figures = {}
    for structure, estimate in estimates.items():
        prior_pmf = compute_prior_k_pmf(estimate.prior, estimate.mixture_fit.data.n)
        caption = f"Mean {estimate.k_mean:.1f}"
        if prior_pmf is None:
            prior_pmf = np.zeros(1)
            caption += ". This prior of K need not be proper."
        else:
            caption += f"; before the data, {lmp.count_moments(prior_pmf)[0]:,.1f}."
        if estimate.prior.dirichlet_concentration is not None:
            caption += f" Components J: {format_component_count(estimate)}."
        posterior = estimate.k_pmf[1:]
        prior = prior_pmf[1 : 4 * x_limit]  # a held axis can be longer than `x_limit`
        figures[structure] = Figure(
            "The law of K",
            caption,
            "Clusters K",
            "Probability",
            [
                Bars(
                    1 + np.arange(posterior.size), posterior, with_alpha(STYLES[structure], 0.6), "posterior"
                ),
                Line(1 + np.arange(prior.size), prior, CALIBRATED, "prior"),
            ],
            (0.3, x_limit + 0.7),
            (0.0, y_max),
            integer_x=True,
        )
    return figures


def describe_k_means(
    estimates: dict[str, lmp.Estimate], calibrated_means: dict[str, float], condition: str
) -> str:
    """Return a sentence on each structure's mean K, or on why an estimate is not reliable.

    Unless `calibrated_means` is empty, it gives the change from them, under the prior that `condition` names.
    """
    for structure, estimate in estimates.items():
        if not estimate.converged:
            return f"Do not rely on these plots: under {CURVE_NAMES[structure]}, {estimate.shortfall}."
    means = {name: f"{estimate.k_mean:.1f}" for name, estimate in estimates.items()}
    opening = "The mean number of clusters is"
    if calibrated_means:
        means = {name: f"from {calibrated_means[name]:.1f} to {mean}" for name, mean in means.items()}
        opening = f"With {condition}, the mean number of clusters goes"
    max_error = max(0.01, *(estimate.k_mcse for estimate in estimates.values()))
    return f"{opening} {describe_by_structure(means)} (Monte Carlo error up to {max_error:.2f})."
