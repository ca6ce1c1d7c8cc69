"""The figures of a comparison: each structure, calibrated against inflated."""

from collections.abc import Sequence

import numpy as np

import lmpcore as lmp
from lmpcore.experiments.change_scale import convert_to_per_pair, format_change
from lmpcore.experiments.comparison import STAGES
from lmpcore.experiments.findings import CURVE_LABELS, CURVE_NAMES
from lmpcore.experiments.stability import normalise_densities
from lmpcore.formatting import format_number
from lmpcore.model.structures import get_caveat
from lmpcore.posterior.component_count import format_component_count

from .coclustering import build_coclustering_figures
from .coefficients import plot_coefficients
from .data import data_and_fit
from .figure import (
    CALIBRATED,
    GUIDE,
    Bars,
    Figure,
    Labels,
    Layer,
    Line,
    Points,
    Style,
    compute_axis_limit,
    compute_padded_range,
    join_segments,
    with_alpha,
)
from .fits import (
    MAX_POINTS,
    CoordinatePair,
    describe_thinning,
    format_tooltips,
    get_first_fit,
    select_even_indices,
)
from .forest import plot_forest
from .predictive_check import plot_predictive_check
from .prior_curves import plot_cluster_count_pmfs
from .structures import MARKERS, STYLES, describe_by_structure, sort_by_line_width

_BAR_WIDTH = 0.6
_NOISE_FLOOR = Style("#000000", "dotted", width=2)


def build_comparison_figures(
    data: lmp.Dataset, result: lmp.Comparison, finished: bool = True, coordinates: CoordinatePair = (0, 1)
) -> dict[str, Figure]:
    """Return the figures that apply to the model, by name. Expensive layers require `finished`."""
    figures = build_coordinate_figures(data, result, finished, coordinates)
    if data.x is not None and data.observations.is_mixed:  # else "data" shows the one slope
        figures["coefficients"] = plot_coefficients(data, result.fits)
    data = data.select_mixture_rows(result.prior)
    result = result.mixture_comparison
    figures["clustering"] = plot_clustering_difference(result)
    if data.se is not None and data.x is not None:  # without a covariate, "data" is the forest plot
        figures["forest"] = plot_forest(data, result.prior, result.fits, finished)
    figures |= {f"k-{structure}": cluster_counts(result, structure) for structure in result.structures}
    return figures | build_coclustering_figures(data, result)


def build_coordinate_figures(
    data: lmp.Dataset, result: lmp.Comparison, finished: bool, coordinates: CoordinatePair
) -> dict[str, Figure]:
    """Return the figures that depend on `coordinates`. "data" shows both, and the others show the first."""
    label = data.select_mixture_rows(result.prior).y_labels[coordinates[0]]
    figures = {
        "data": data_and_fit(data, result.prior, result.fits, finished, coordinates),
        "estimation": estimates(result, result.structures, coordinates[0], label),
        "prediction": plot_predictive_change(result, label, coordinates[0]),
    }
    if finished:
        figures["replicates"] = plot_predictive_check(data, get_first_fit(result.fits), coordinates[0])
    return figures


def cluster_counts(result: lmp.Comparison, structure: str) -> Figure:
    """Plot the posterior pmf of K before and after inflation, as in Figure 6 of the paper.

    Parameters
    ----------
    result : Comparison
        From `lmp.compare`.
    structure : str
        One of `result.structures`.

    Returns
    -------
    Figure
        Its axis ranges are the same for every structure of `result`.

    Examples
    --------
    >>> result = lmp.compare(lmp.load_dataset("batting").y, draws=20)
    >>> cluster_counts(result, "local-mass").title
    'Clusters under local mass'
    """
    calibrated, inflated = (result.fits[structure, stage] for stage in STAGES)
    calibrated_mean, inflated_mean = (fit.by_chain["k"].mean() for fit in (calibrated, inflated))
    mcse = max(fit.parameter_diagnostics["k"].mcse for fit in (calibrated, inflated))
    title = f"Clusters under {CURVE_NAMES[structure]}"
    if get_caveat(inflated.prior):
        title += " (ours)"
    components = ""
    if inflated.prior.dirichlet_concentration is not None:
        before, after = map(format_component_count, (calibrated, inflated))
        components = f" Counting empty ones, the components J go from {before} to {after}."
    return plot_cluster_count_pmfs(
        title,
        f"Mean K goes from {calibrated_mean:.2f} to {inflated_mean:.2f} at inflation "
        f"{format_number(result.inflation)} (Monte Carlo error {mcse:.2f}).{components}",
        "Clusters K",
        [(inflated.k_pmf, STYLES[structure], "inflated"), (calibrated.k_pmf, CALIBRATED, "calibrated")],
        min_x_limit=10,
        shared_axis_pmfs=[fit.k_pmf for fit in result.fits.values()],
    )


def plot_clustering_difference(result: lmp.Comparison) -> Figure:
    """Plot the measure of Table 3 per pair, with its part from pairs in the middle and its noise floor."""
    records = result.stability.to_dict("records")
    totals, middle_parts, noise_floors = (
        np.array([convert_to_per_pair(row, column) for row in records])
        for column in ("clustering", "clustering_middle", "clustering_noise")
    )
    tops = np.maximum(totals, noise_floors)
    y_max = compute_axis_limit(1.16 * tops.max())
    positions = np.arange(len(records), dtype=float)
    layers: list[Layer] = []
    for index, structure in enumerate(result.structures):
        style = Style(STYLES[structure].color)
        x = positions[[index]]
        total = format_change(totals[index])
        tooltip = (
            f"{CURVE_LABELS[structure]}: {total}\n"
            f"from pairs in the middle: {format_change(middle_parts[index])}\n"
            f"noise floor: {format_change(noise_floors[index])}"
        )
        light_label, dark_label = ("", "") if index else ("light: other pairs", "dark: middle pairs")
        layers += [
            Bars(x, totals[[index]], with_alpha(style, 0.4), light_label, _BAR_WIDTH, hover=(tooltip,)),
            Bars(x, middle_parts[[index]], style, dark_label, _BAR_WIDTH, hover=(tooltip,)),
            Labels(x, tops[[index]] + 0.07 * y_max, style, texts=(total,), align="center"),
        ]
    edges = positions[:, None] + _BAR_WIDTH * np.array([-0.6, 0.6])
    heights = np.column_stack([noise_floors, noise_floors])
    layers.append(Line(join_segments(edges), join_segments(heights), _NOISE_FLOOR, "noise floor"))
    return Figure(
        "How far the clustering moved",
        "The change in an average pair's chance of sharing a cluster. Monte Carlo error alone gives the "
        "noise floor.",
        "",
        "Change for an average pair",
        layers,
        (-0.5, len(records) - 0.5),
        (-0.05 * y_max, y_max),  # separates a noise floor near zero from the axis
        x_ticks=tuple(enumerate(CURVE_LABELS[name].replace(" (", "\n(") for name in result.structures)),
    )


def estimates(
    result: lmp.Comparison, structures: Sequence[str], coordinate: int = 0, label: str = ""
) -> Figure:
    """Plot each observation's posterior mean, inflated against calibrated, as in Figures 4 and 7.

    Parameters
    ----------
    result : Comparison
        From `lmp.compare`.
    structures : sequence of str
        The structures of `result` to plot.
    coordinate : int
        The column index, for multivariate data.
    label : str
        The name of that column, for the title.

    Returns
    -------
    Figure
        The identity line, and one layer of points per structure.

    Examples
    --------
    >>> result = lmp.compare(lmp.load_dataset("batting").y, draws=20)
    >>> [layer.label for layer in estimates(result, ["independence"]).layers]
    ['no change', 'independence']
    """
    result = result.mixture_comparison
    data = result.data
    means = {key: fit.latent_mean.reshape(data.n, -1)[:, coordinate] for key, fit in result.fits.items()}
    row_indices = select_even_indices(data.n)
    axis_range = compute_padded_range(np.array(list(means.values())))
    layers: list[Layer] = [Line(np.array(axis_range), np.array(axis_range), GUIDE, "no change")]
    for structure in structures:
        calibrated, inflated = (means[structure, stage] for stage in STAGES)
        tooltips = format_tooltips(
            data.names,
            row_indices,
            (STAGES[0], calibrated),
            (f"inflated, {CURVE_LABELS[structure]}", inflated),
        )
        points = Points(
            calibrated[row_indices],
            inflated[row_indices],
            with_alpha(STYLES[structure], 0.7),
            CURVE_LABELS[structure],
            marker=MARKERS[structure],
            hover=tooltips,
        )
        layers.append(points)
    title = "Posterior mean of each " + ("X" if data.rows.x is None else "intercept + X")
    if data.dimensions > 1:
        title += f": {label}"
    return Figure(
        title,
        "In standard deviations of the data, the estimates move by "
        f"{_describe_measure(result, 'estimation', structures)}{_describe_pooling(result)}."
        f"{describe_thinning(data.n)}",
        "Calibrated",
        "Inflated",
        layers,
        axis_range,
        axis_range,
        hold_axes=False,
    )


def plot_predictive_change(result: lmp.Comparison, data_label: str, coordinate: int = 0) -> Figure:
    """Plot the change in the predictive density on its central 90%, which Tables 4 and 5 measure."""
    data = get_first_fit(result.fits).mixture_fit.data
    layers: list[Layer] = []
    for structure in sort_by_line_width(result.structures):
        fits = [result.fits[structure, stage] for stage in STAGES]
        grid = fits[0].central_grids[coordinate]
        calibrated, inflated = (
            normalise_densities(fit.compute_chain_densities(grid, coordinate).mean(axis=0), grid)
            for fit in fits
        )
        layers.append(Line(grid, inflated - calibrated, STYLES[structure], CURVE_LABELS[structure]))
    x_range = compute_padded_range(np.concatenate([layer.x for layer in layers]))
    y_limit = compute_axis_limit(max(np.abs(layer.y).max() for layer in layers))
    x_label = data_label
    if data.se is not None:
        x_label += ", true value"
    if data.x is not None:
        x_label += ", at the mean of x"
    return Figure(
        "Predictive density, central 90% only",
        "There, the total variation (0 to 2) of the change is "
        f"{_describe_measure(result, 'prediction_tv', result.structures)}{_describe_pooling(result)}.",
        x_label,
        "Inflated − calibrated",
        [*layers, Line(np.array(x_range), np.zeros(2), CALIBRATED, "calibrated")],
        x_range,
        (-y_limit, y_limit),
        hold_axes=False,
    )


def plot_trace(fit: lmp.Fit, parameter: str, title: str) -> Figure:
    """Plot the concatenated chains of `parameter`, in alternating shades."""
    values = fit.by_chain[parameter]
    stride = 1 + values.size // MAX_POINTS
    draw_indices = np.arange(values.size).reshape(values.shape)
    layers: list[Layer] = []
    for parity, color in enumerate(("#333333", "#999999")):
        x = join_segments(draw_indices[parity::2, ::stride])
        y = join_segments(values[parity::2, ::stride])
        layers.append(Line(x, y, Style(color, width=1)))
    statistics = fit.diagnostics.loc[parameter]
    return Figure(
        title,
        f"R-hat is {statistics['rhat']:.3f} and the effective sample size {statistics['ess']:,.0f}; "
        "the chains should look alike.",
        "Draws, chain after chain",
        fit.parameter_labels[parameter],
        layers,
        (0, values.size),
        compute_padded_range(values),
        hold_axes=False,
    )


def _describe_measure(result: lmp.Comparison, measure: str, structures: Sequence[str]) -> str:
    return describe_by_structure(
        {name: format_number(result.stability.at[name, measure], 2) for name in structures}
    )


def _describe_pooling(result: lmp.Comparison) -> str:
    return ", over all coordinates" if result.prior.dimensions > 1 else ""
