"""The contour map of the posterior mean of K, over the inflation and the mean of θ."""

from typing import Any

import contourpy
import numpy as np

from lmpcore.experiments.findings import CURVE_LABELS

from .figure import CALIBRATED, Area, Figure, Labels, Layer, Line, Points, Style, join_segments
from .structures import STYLES

_ROUND_LEVELS = np.outer([1, 10, 100], [1.2, 1.5, 2, 3, 4, 5, 6, 8, 10]).ravel()
_LABEL_MARGIN = 0.07  # the fraction of each axis, at both ends, in which a label would be clipped
_LABEL_SIZE = 0.12  # as a fraction of each axis of a small plot
_MAX_LEVELS = 10  # each map has a filled layer for each, so that its plot skeleton is constant


def plot_k_maps(
    inflations: np.ndarray, masses: np.ndarray, k_means: dict[str, np.ndarray], mass_name: str
) -> dict[str, Figure]:
    """Return each structure's map, with common levels. `k_means` are masses × inflations, NaN if unknown."""
    values = np.array(list(k_means.values()))
    low = np.nanmin(values, initial=np.inf)
    high = np.nanmax(values, initial=0)
    levels = _ROUND_LEVELS[(low < _ROUND_LEVELS) & (high > _ROUND_LEVELS)]
    levels = levels[:: max(1, -(-levels.size // _MAX_LEVELS))]
    return {
        structure: _plot_k_map(inflations, masses, means, levels, structure, mass_name)
        for structure, means in k_means.items()
    }


def _plot_k_map(
    inflations: np.ndarray,
    masses: np.ndarray,
    k_means: np.ndarray,
    levels: np.ndarray,
    structure: str,
    mass_name: str,
) -> Figure:
    color = STYLES[structure].color
    generator: Any = contourpy.contour_generator(np.log(inflations), np.log(masses), np.log(k_means))
    layers: list[Layer] = []
    lower_bounds = [-np.inf, *np.log(levels)]
    for index in range(_MAX_LEVELS + 1):  # translucent regions above each bound, which darken as they overlap
        polygons = generator.filled(lower_bounds[index], np.inf)[0] if index < len(lower_bounds) else []
        layers.append(Area(*_join_paths(polygons), Style(color, alpha=0.09)))
    contours = [(level, path) for level in levels for path in generator.lines(np.log(level))]
    corners = np.log([[inflations[0], masses[0]], [inflations[-1], masses[-1]]])
    labeled = _position_labels(contours, corners)
    label_x, label_y = np.exp([point for _, point in labeled]).reshape(-1, 2).T
    layers += [
        Line(*_join_paths([path for _, path in contours]), Style(color, width=2), "mean K"),
        Labels(
            label_x, label_y, CALIBRATED, texts=tuple(f"{level:g}" for level, _ in labeled), align="center"
        ),
        Points(np.empty(0), np.empty(0), CALIBRATED, "the sliders", 16, "plus"),  # for `PlotView.marker`
    ]
    caption = f"From {k_means.min():.1f} to {k_means.max():.1f}. Click to go there."
    if np.isnan(k_means).any():
        caption = "Sampling the blank areas…"
    return Figure(
        f"Mean K: {CURVE_LABELS[structure]}",
        caption,
        "Inflation",
        mass_name,
        layers,
        (inflations[0], inflations[-1]),
        (masses[0], masses[-1]),
        log_x=True,
        log_y=True,
        x_ticks=tuple((tick, f"{tick:,}") for tick in (1, 10, 100, 1000)),
        y_ticks=tuple((tick, f"{tick:g}") for tick in (0.1, 0.3, 1, 3)),
        hold_axes=False,
    )


def _position_labels(
    contours: list[tuple[float, np.ndarray]], corners: np.ndarray
) -> list[tuple[float, np.ndarray]]:
    """Return each level with a vertex of its path at which a label fits, if any.

    The vertex is off the path's midpoint, since the sliders' marker starts near the centre of the map.
    """
    labeled = []
    occupied: list[np.ndarray] = []
    for level, path in contours:
        fractions = (path - corners[0]) / np.ptp(corners, axis=0)
        is_free = np.all(abs(fractions - 0.5) < 0.5 - _LABEL_MARGIN, axis=1)
        for other in occupied:
            is_free &= np.any(abs(fractions - other) > _LABEL_SIZE, axis=1)
        if is_free.any():
            index = min(np.flatnonzero(is_free), key=lambda index: abs(index - 0.75 * len(path)))
            labeled.append((level, path[index]))
            occupied.append(fractions[index])
    return labeled


def _join_paths(log_paths: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    x, y = (np.exp(join_segments([path[:, axis] for path in log_paths])) for axis in (0, 1))
    return x, y
