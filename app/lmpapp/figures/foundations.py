"""Figures of the Dirichlet distribution, of draws of a random CDF, and of the Pólya urn."""

import numpy as np
from scipy import special

from . import palette
from .crp import HIGHLIGHT, format_count
from .figure import (
    CALIBRATED,
    DATA,
    GUIDE,
    Bars,
    Figure,
    Labels,
    Layer,
    Line,
    Points,
    Style,
    compute_axis_limit,
    join_segments,
    with_alpha,
)

_VERTICES = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
_VERTEX_THRESHOLD = 0.9
_BIN_EDGES = np.linspace(0, 1, 11)
_PATH_COUNT = 6


def plot_simplex(draws: np.ndarray, mean: np.ndarray) -> Figure:
    """Plot the rows of `draws`, which are probability vectors of length 3, in barycentric coordinates."""
    near_vertex = np.mean(draws.max(axis=1) > _VERTEX_THRESHOLD)
    x, y = _VERTICES.T
    label_y = y + np.array([-0.14, -0.14, 0.14])
    return Figure(
        f"{len(draws)} draws of w on the simplex",
        f"In {near_vertex:.0%} of them, one category has a probability above {_VERTEX_THRESHOLD}.",
        "w₂ + w₃ / 2",
        "w₃",
        [
            Line(np.resize(x, 4), np.resize(y, 4), GUIDE),
            Points(draws @ x, draws @ y, with_alpha(HIGHLIGHT, 0.5), "draw", size=7),
            Points(mean[None] @ x, mean[None] @ y, CALIBRATED, "mean g", size=11),
            Labels(x, label_y, CALIBRATED, texts=("w₁ = 1", "w₂ = 1", "w₃ = 1"), align="center"),
        ],
        (-0.45, 1.45),
        (-0.26, 1.12),
        y_ticks=tuple((value * _VERTICES[2, 1], f"{value:g}") for value in (0, 0.5, 1)),
        equal_aspect=True,
    )


def plot_against_beta(name: str, values: np.ndarray, a: float, b: float) -> Figure:
    """Plot the histogram of `values`, which are draws of the quantity `name`, against Beta(`a`, `b`)."""
    centers = (_BIN_EDGES[1:] + _BIN_EDGES[:-1]) / 2
    frequencies = np.histogram(values.clip(0, 1), _BIN_EDGES)[0] / values.size
    probabilities = np.diff(special.betainc(a, b, _BIN_EDGES))
    beta = f"Beta({a:.3g}, {b:.3g})"
    exact_sd = np.sqrt(a * b / (a + b + 1)) / (a + b)
    return Figure(
        f"The distribution of {name}",
        f"{values.size:,} simulated values have mean {values.mean():.2f} and sd {values.std():.2f}. "
        f"{beta} has mean {a / (a + b):.2f} and sd {exact_sd:.2f}.",
        name,
        "Probability of the bin",
        [
            Bars(centers, frequencies, with_alpha(HIGHLIGHT, 0.7), "simulated", width=0.09),
            Points(centers, probabilities, CALIBRATED, "beta distribution"),
        ],
        (0, 1),
        (0, compute_axis_limit(max(frequencies.max(), probabilities.max()), 0.6)),
    )


def plot_prior_cdfs(grid: np.ndarray, cdfs: np.ndarray, point: float) -> Figure:
    """Plot the first rows of `cdfs`, with a vertical line at `point`."""
    largest_increment = np.diff(cdfs, axis=1).max(axis=1).mean()
    return Figure(
        f"{_PATH_COUNT} draws of G",
        f"On average, the largest of {grid.size - 1} short intervals has probability "
        f"{largest_increment:.2f}. Under G0 it has {np.diff(special.ndtr(grid)).max():.2f}.",
        "Value",
        "CDF",
        [
            *_build_paths(grid, cdfs),
            Line(grid, special.ndtr(grid), CALIBRATED, "G0"),
            Line(np.full(2, point), np.array([0, 1]), GUIDE, "t"),
        ],
        (grid[0], grid[-1]),
        (-0.02, 1.02),
    )


def plot_posterior_cdfs(
    grid: np.ndarray, cdfs: np.ndarray, mean_cdf: np.ndarray, observations: np.ndarray, mass: float
) -> Figure:
    """Plot the posterior draws `cdfs` and their mean, between G0 and the empirical CDF of `observations`."""
    n = observations.size
    empirical_cdf = (observations[:, None] <= grid).mean(axis=0)
    draws = Line(
        join_segments([grid] * len(cdfs)), join_segments(cdfs), Style(DATA.color, width=1, alpha=0.5)
    )
    return Figure(
        f"The posterior of G after {format_count(n, 'synthetic observation')}",
        f"The posterior mean gives G0 the weight {mass / (mass + n):.2f}, and the data {n / (mass + n):.2f}. "
        "The thin lines are posterior draws.",
        "Value",
        "CDF",
        [
            draws,
            Line(grid, mean_cdf, Style(HIGHLIGHT.color, width=5), "posterior mean"),
            Line(grid, special.ndtr(grid), CALIBRATED, "G0"),
            Line(grid, empirical_cdf, Style(palette.get_color(0), "dashed"), "empirical CDF"),
        ],
        (grid[0], grid[-1]),
        (-0.02, 1.02),
    )


def plot_urn_paths(proportions: np.ndarray) -> Figure:
    """Plot the first rows of `proportions`, each of which is one sequence's running proportion."""
    length = proportions.shape[1]
    n = np.unique(np.geomspace(1, length, 120).round().astype(int))
    final_values = proportions[:_PATH_COUNT, -1]
    return Figure(
        f"{_PATH_COUNT} sequences from the same urn",
        f"After {length:,} draws, their proportions run from {final_values.min():.2f} to "
        f"{final_values.max():.2f}.",
        "Number of draws n",
        "Proportion of red",
        _build_paths(n, proportions[:, n - 1]),
        (0, length),
        (-0.02, 1.02),
    )


def _build_paths(x: np.ndarray, paths: np.ndarray) -> list[Layer]:
    return [
        Line(x, y, Style(palette.get_color(index), width=2)) for index, y in enumerate(paths[:_PATH_COUNT])
    ]
