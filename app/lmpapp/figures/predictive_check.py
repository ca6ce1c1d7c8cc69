"""A posterior predictive check: the histogram of the data beside those of data sets drawn from the fit."""

from itertools import pairwise

import numpy as np

import lmpcore as lmp
from lmpcore.formatting import format_number
from lmpcore.model.structures import STRUCTURE_NAMES

from .figure import (
    CALIBRATED,
    DATA,
    Bars,
    Figure,
    Line,
    Points,
    Style,
    Ticks,
    compute_axis_limit,
    compute_padded_range,
    join_segments,
    with_alpha,
)

_MAX_REPLICATES = 400
_MIN_REPLICATES = 40
_MAX_VALUES = 1_000_000  # replicates × rows
_MAX_BINS = 24


def plot_predictive_check(data: lmp.Dataset, fit: lmp.Fit, coordinate: int = 0) -> Figure:
    """Plot the rows in each bin, and the median and 95% interval of that number in replicated data sets.

    A binomial response is shown as a proportion. The outer bins hold the replicates beyond the data's range.
    """
    replicate_count = int(np.clip(_MAX_VALUES // data.y.size, _MIN_REPLICATES, _MAX_REPLICATES))
    row_count = len(data.y)
    observed = data.observations.columns[coordinate]
    replicates = fit.draw_replicates(replicate_count, 0).reshape(-1, row_count, len(data.y_labels))[
        ..., coordinate
    ]
    x_label = data.y_labels[coordinate]
    is_count = data.link.is_count and not data.link.is_bounded
    if data.link.is_bounded:
        observed = observed / data.observations.sizes
        replicates = replicates / data.observations.sizes
        x_label = f"{data.y_label} / {data.size_label or 'trials'}"
    edges = compute_count_edges(observed) if is_count else _compute_equal_edges(observed)
    centers = (edges[1:] + edges[:-1]) / 2
    ticks: Ticks = ()
    if is_count:
        centers = np.arange(edges.size - 1.0)
        bin_names = [_format_count_bin(start, stop) for start, stop in pairwise(edges)]
        bin_names[-1] = f"{format_number(edges[-2])}+"
        ticks = tuple(zip(centers, bin_names, strict=True))
    else:
        bin_names = [
            f"{format_number(start, 4)} to {format_number(stop, 4)}" for start, stop in pairwise(edges)
        ]
    counts = _count_rows(observed, edges)
    replicated_counts = np.array([_count_rows(replicate, edges) for replicate in replicates])
    low, median, high = np.quantile(replicated_counts, [0.025, 0.5, 0.975], axis=0, method="inverted_cdf")
    template = "{}\nobserved: {:,}\nreplicated: {:,} ({:,} to {:,})"
    tooltips = tuple(map(template.format, bin_names, counts, median, low, high, strict=True))
    outside_count = np.count_nonzero((counts < low) | (counts > high))
    width = centers[1] - centers[0]
    return Figure(
        "Posterior predictive check",
        f"In {outside_count} of {counts.size} bins the data fall outside the 95% interval of "
        f"{len(replicates)} data sets drawn from the fit under {STRUCTURE_NAMES[fit.prior.structure]}.",
        x_label,
        "Rows",
        [
            Bars(centers, counts, with_alpha(DATA, 0.4), "observed", 0.9 * width, hover=tooltips),
            Line(
                join_segments(np.column_stack([centers, centers])),
                join_segments(np.column_stack([low, high])),
                Style(CALIBRATED.color, width=2),
            ),
            Points(centers, median, CALIBRATED, "replicated", 7, hover=tooltips),
        ],
        compute_padded_range(np.array([centers[0] - width / 2, centers[-1] + width / 2]), 0.02),
        (0.0, compute_axis_limit(max(counts.max(), high.max()))),
        x_ticks=ticks,
        hold_axes=False,
    )


def compute_count_edges(counts: np.ndarray) -> np.ndarray:
    """Return integer bin edges: a bin for each value in a short range, and else bins of growing width.

    Examples
    --------
    >>> compute_count_edges(np.array([0, 3])).tolist()
    [0.0, 1.0, 2.0, 3.0, 4.0]
    """
    start = counts.min()
    stop = max(counts.max(), start + 1) + 1
    if stop - start <= _MAX_BINS:
        return np.arange(start, stop + 1, dtype=float)
    return np.unique(np.round(np.geomspace(start + 1, stop + 1, _MAX_BINS // 2 + 1)) - 1)


def _compute_equal_edges(values: np.ndarray) -> np.ndarray:
    """Return equal bins. For rounded data, each covers the same number of possible values."""
    bin_count = int(np.clip(1.5 * np.sqrt(values.size), 5, _MAX_BINS))
    distinct = np.unique(values)
    resolution = np.diff(distinct).min() if distinct.size > 1 else 1.0
    extent = max(np.ptp(values), resolution)
    width = resolution * np.ceil(extent / bin_count / resolution)
    return distinct[0] - resolution / 2 + width * np.arange((extent + resolution / 2) // width + 2)


def _count_rows(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(edges[1:-1], values, side="right"), minlength=edges.size - 1)


def _format_count_bin(start: float, stop: float) -> str:
    return format_number(start) if stop == start + 1 else f"{format_number(start)}–{format_number(stop - 1)}"
