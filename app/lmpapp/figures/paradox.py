"""Figures of an increasing base variance: its effect on clustering two observations, and on prediction."""

from collections.abc import Mapping, Sequence

import numpy as np

import lmpcore as lmp
from lmpcore.experiments.findings import CURVE_NAMES
from lmpcore.textbook.paradox import compute_matched_mass, compute_split_probability

from .figure import INDEPENDENCE, LOCAL_MASS, Figure, Layer, Line, Points, Range, Style, compute_padded_range
from .structures import STYLES, sort_by_line_width

FitsByStructure = Mapping[str, Sequence[lmp.Fit]]  # one fit per inflation
_MAX_TAU2 = 1e8


def plot_separation_probability(gap: float, mass: float, v2: float) -> Figure:
    """Plot, against τ², the posterior probability that two values `gap` apart are in different clusters."""
    tau2 = np.geomspace(1, _MAX_TAU2, 161)
    independence = compute_split_probability(gap, mass, tau2, v2)
    local_mass = compute_split_probability(gap, compute_matched_mass(mass, tau2), tau2, v2)
    return Figure(
        f"Two values, {gap / v2**0.5:.3g} noise standard deviations apart",
        f"The probability starts at {independence[0]:.3f}. It ends at {independence[-1]:.3f} if M is left "
        f"alone, and at {local_mass[-1]:.3f} if M* is held.",
        "Base variance τ²",
        "P(two clusters | data)",
        [
            Line(tau2, local_mass, LOCAL_MASS, "M* held"),
            Line(tau2, independence, INDEPENDENCE, "M left alone"),
        ],
        (1, _MAX_TAU2),
        (0, 1.05),
        log_x=True,
        x_ticks=tuple((10.0**power, f"{10**power:,}") for power in range(0, 9, 2)),
    )


def plot_outside_range_probability(fits: FitsByStructure, inflations: Sequence[float]) -> Figure:
    probabilities = {name: np.array([fit.outside_share for fit in fits[name]]) for name in fits}
    return _plot_against_inflation(
        "Prediction outside the data's range", "Probability", probabilities, inflations, (0, 1), ".0%"
    )


def plot_loo_score(fits: FitsByStructure, inflations: Sequence[float]) -> Figure:
    scores = {name: np.array([fit.loo.elpd for fit in fits[name]]) for name in fits}
    y_range = compute_padded_range(np.concatenate(list(scores.values())))
    return _plot_against_inflation(
        "Leave-one-out score", "Higher is better", scores, inflations, y_range, ".0f"
    )


def _plot_against_inflation(
    title: str,
    y_label: str,
    curves: dict[str, np.ndarray],
    inflations: Sequence[float],
    y_range: Range,
    format_spec: str,
) -> Figure:
    x = np.array(inflations)
    layers: list[Layer] = []
    for name in sort_by_line_width(curves):
        style = STYLES[name]
        layers += [
            Line(x, curves[name], style, CURVE_NAMES[name]),
            Points(x, curves[name], Style(style.color)),
        ]
    final_values = ", ".join(f"{y[-1]:{format_spec}} under {CURVE_NAMES[name]}" for name, y in curves.items())
    return Figure(
        title,
        f"At inflation {x[-1]:,g}: {final_values}.",
        "Inflation",
        y_label,
        layers,
        (0.7 * x[0], 1.5 * x[-1]),
        y_range,
        log_x=True,
        x_ticks=tuple((inflation, f"{inflation:,g}") for inflation in inflations),
        hold_axes=False,
    )
