"""The figures of a sensitivity sweep."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from lmpcore.experiments.change_scale import (
    GRADES,
    Limits,
    compute_limits,
    convert_to_per_pair,
    describe_direction,
)
from lmpcore.experiments.findings import CURVE_LABELS, K_CAVEAT, format_swept_value, list_curves
from lmpcore.experiments.stability import REGRESSION_MEASURES
from lmpcore.experiments.sweep import SWEEP_LABELS
from lmpcore.formatting import format_number

from .figure import (
    GUIDE,
    Figure,
    Labels,
    Layer,
    Line,
    Points,
    Style,
    Ticks,
    compute_axis_limit,
    compute_padded_range,
    make_band,
    with_alpha,
)
from .structures import MARKERS, STYLES, describe_by_structure, sort_by_line_width

_PAIR_LABEL = "Change for an average pair"
# Those of the other columns are their names as stability measures.
_TITLES_AND_Y_LABELS = {
    "clustering": ("How far the clustering moves", _PAIR_LABEL),
    "clustering_middle": ("The part from pairs in the middle", _PAIR_LABEL),
    "clustering_rest": ("The part from other pairs", _PAIR_LABEL),
    "k": ("Mean number of clusters", "Posterior mean of K"),
    "interval_ratio": ("Width of the 95% predictive interval", "Times the calibrated"),
    "outside_share": ("Prediction outside the data's range", "Probability"),
}
_MIN_PLOTTED_CHANGE = 1e-7  # keeps a logarithmic axis finite if no pair shares a cluster
_MARGIN_SHARE = 0.45  # of the x range
MAIN_MEASURES = ("clustering", "k")
PLOTTED_MEASURES = (
    *MAIN_MEASURES, "interval_ratio", "outside_share", "estimation", "slope",
    "clustering_middle", "clustering_rest", "prediction_tv", "prediction_ise",
)  # fmt: skip


def build_sweep_figures(
    table: pd.DataFrame, values: np.ndarray, curves: Sequence[str] = ()
) -> dict[str, Figure]:
    """Return a figure for each of PLOTTED_MEASURES that is a column of `table`."""
    return {
        name: plot_sweep_measure(table, name, values, curves) for name in PLOTTED_MEASURES if name in table
    }


def plot_sweep_measure(
    table: pd.DataFrame, measure: str, values: np.ndarray, curves: Sequence[str] = ()
) -> Figure:
    """Plot column `measure` against the swept `values`. An unfinished `table` may lack some of `curves`."""
    over = str(table.index.names[1])
    if measure.startswith("clustering"):
        table = _convert_to_per_pair(table)
    rows_by_curve = {
        curve: table[table.index.get_level_values(0) == curve].droplevel(0)
        for curve in curves or list_curves(table)
    }
    layers: list[Layer] = []
    for curve in sort_by_line_width(rows_by_curve):
        layers += _build_curve_layers(rows_by_curve[curve], measure, curve)
    # In an inflation sweep, the calibrated value is already the first point of each curve.
    if over != "inflation" and f"{measure}_calibrated" in table:
        for index, (curve, rows) in enumerate(rows_by_curve.items()):
            style = Style(STYLES[curve].color, STYLES[curve].dash, width=1)
            label = "thin: calibrated" if index == 0 else ""
            layers.append(Line(rows.index.to_numpy(), rows[f"{measure}_calibrated"].to_numpy(), style, label))
    if f"{measure}_noise" in table:
        noise_floor = table[f"{measure}_noise"].groupby(level=1).max()
        layers.append(Line(noise_floor.index.to_numpy(), noise_floor.to_numpy(), GUIDE, "noise floor"))

    log_x = over != "sigma"
    log_y = measure == "interval_ratio"
    x_min, x_max = (
        np.exp(compute_padded_range(np.log(values), 0.03)) if log_x else compute_padded_range(values, 0.03)
    )
    heights = np.concatenate([layer.y for layer in layers])
    if log_y:
        y_range = (min(heights.min(), 1) / 1.3, max(heights.max(), 2) * 1.3)
    else:
        y_max = compute_axis_limit(heights.max())
        y_range = (-0.05 * y_max, y_max)  # separates a noise floor near zero from the axis
    title, y_label = _TITLES_AND_Y_LABELS.get(measure) or (
        REGRESSION_MEASURES[measure],
        "Change on inflating",
    )
    figure = Figure(
        title,
        _format_caption(table, rows_by_curve, measure, values),
        SWEEP_LABELS[over],
        y_label,
        layers,
        (x_min, x_max),
        y_range,
        log_x=log_x,
        x_ticks=_compute_log_ticks(values) if log_x else (),
        hold_axes=False,
        log_y=log_y,
        y_ticks=_compute_log_ticks(np.array(y_range)) if log_y else (),
    )
    return (
        _mark_grades(figure, compute_limits(table.to_dict("records"))) if measure == "clustering" else figure
    )


def _convert_to_per_pair(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with each sum over pairs divided by the number of all pairs."""
    records = table.to_dict("records")
    columns = table.filter(like="clustering").columns.drop("clustering_per_pair")
    return table.assign(**{name: [convert_to_per_pair(row, name) for row in records] for name in columns})


def _mark_grades(figure: Figure, limits: Limits) -> Figure:
    """Return `figure` on the logarithmic scale of a summary's table. Smaller values lie on its lower edge."""
    step = Limits().strongly / Limits().somewhat
    edges = np.maximum([limits.somewhat / step, *limits, 1], _MIN_PLOTTED_CHANGE * step ** np.arange(4))
    # The names of the grades get a margin to the right of the curves.
    start, end = figure.x_range
    x_max = end * (end / start) ** _MARGIN_SHARE if figure.log_x else end + (end - start) * _MARGIN_SHARE
    x = np.array([start, x_max])
    shading = [make_band(x, edge, np.ones(2), Style("#000000", alpha=0.05)) for edge in edges[1:3]]
    names = tuple(f"{grade} " for grade in GRADES)  # the space separates them from the frame
    labels = Labels(
        np.full(3, x_max), np.sqrt(edges[:-1] * edges[1:]), Style("#777777"), texts=names, align="right"
    )
    curves = [replace(layer, y=np.maximum(layer.y, edges[0])) for layer in figure.layers]
    ticks = [format_number(edge, 2) for edge in edges]
    return replace(
        figure,
        layers=[*shading, *curves, labels],
        x_range=(start, x_max),
        y_range=(edges[0] / 1.15, 1),
        log_y=True,
        y_ticks=tuple(zip(edges.tolist(), [f"≤ {ticks[0]}", *ticks[1:]], strict=True)),
    )


def _build_curve_layers(rows: pd.DataFrame, measure: str, curve: str) -> list[Layer]:
    """Return a band of ±2 Monte Carlo errors, the line, and a marker at each converged point."""
    x = rows.index.to_numpy()
    y = rows[measure].to_numpy()
    mcse = np.asarray(rows.get(f"{measure}_mcse", 0))
    converged = rows["converged"].to_numpy(bool)
    style = STYLES[curve]
    tooltips = []
    for value, record in zip(x, rows.to_dict("records"), strict=True):
        point_name = f"{CURVE_LABELS[curve]} at {format_swept_value(str(rows.index.name), value)}"
        tooltip = f"{point_name}: {format_number(record[measure])}"
        if measure == "clustering":
            tooltip += f" ({describe_direction(record)})"
        tooltips.append(tooltip)
    return [
        make_band(x, np.maximum(y - 2 * mcse, 0), y + 2 * mcse, with_alpha(style)),
        Line(x, y, style, CURVE_LABELS[curve], hover=tuple(tooltips)),
        Points(
            x[converged],
            y[converged],
            Style(style.color),
            size=7,
            marker=MARKERS[curve],
            hover=tuple(compress(tooltips, converged)),
        ),
    ]


def _format_caption(
    table: pd.DataFrame, rows_by_curve: dict[str, pd.DataFrame], measure: str, values: np.ndarray
) -> str:
    point_count = len(rows_by_curve) * len(values)
    if len(table) < point_count:
        return f"Unfinished: {len(table)} of the {point_count} points."
    final_values = {curve: format_number(rows[measure].iloc[-1], 2) for curve, rows in rows_by_curve.items()}
    final_point = format_swept_value(str(table.index.names[1]), values[-1])
    caption = f"At {final_point}: {describe_by_structure(final_values)}."
    if f"{measure}_noise" in table:
        return f"{caption} Noise alone gives up to {format_number(table[f'{measure}_noise'].max(), 2)}."
    return f"{caption} {K_CAVEAT}" if measure == "k" else caption


def _compute_log_ticks(values: np.ndarray) -> Ticks:
    """Return ticks at powers of 10, or of 2 within two decades. If under two fit, use the endpoints."""
    endpoints = values[[0, -1]]
    base = 10.0 if values[-1] > 100 * values[0] else 2.0
    min_exponent, max_exponent = np.round(np.emath.logn(base, endpoints), 9)
    powers = base ** np.arange(np.ceil(min_exponent), np.floor(max_exponent) + 1)
    positions = powers if powers.size > 1 else endpoints
    return tuple((float(position), format_number(position)) for position in positions)
