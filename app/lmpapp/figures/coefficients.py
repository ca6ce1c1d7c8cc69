"""The slopes of a regression with their posterior intervals; for counts, as odds ratios or rate ratios."""

import numpy as np

import lmpcore as lmp
from lmpcore.formatting import format_estimate, format_number, join_words

from .figure import GUIDE, Figure, Layer, Line, Points, Style, Ticks, compute_padded_range, join_segments
from .fits import Fits, describe_fit_colors, select_styled_fits

_MAX_LOG_RATIO = 50.0  # keeps the axis finite under a very wide prior
_MAX_TICK_LENGTH = 34


def plot_coefficients(data: lmp.Dataset, fits: Fits) -> Figure:
    """Plot each slope times a round step of its covariate, so that terms in any units share one axis."""
    steps = compute_round_steps(data.observations.design)
    names = [
        term if step == 1 else f"{term}, per {format_number(step)}"
        for term, step in zip(data.x_labels, steps, strict=True)
    ]
    is_ratio = bool(data.link.ratio_name)
    positions = np.arange(len(names), 0, -1.0)
    styled_fits = select_styled_fits(fits)[::-1]  # the calibrated fit is on top
    spacing = 0.6 / len(styled_fits)

    def to_axis(effects: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(effects, -_MAX_LOG_RATIO, _MAX_LOG_RATIO)) if is_ratio else effects

    effects = [
        fit.coefficients[["mean", "low", "high"]].to_numpy()[1:] * steps[:, None] for fit, *_ in styled_fits
    ]
    y_range = (0.4, len(names) + 0.6)
    layers: list[Layer] = [Line(to_axis(np.zeros(2)), np.array(y_range), GUIDE)]
    for index, (_, style, marker, label) in enumerate(styled_fits):
        values = to_axis(effects[index])
        y = positions + spacing * ((len(styled_fits) - 1) / 2 - index)
        tooltips = tuple(
            f"{name}\n{label}: {format_estimate(*row)}" for name, row in zip(names, values, strict=True)
        )
        layers += [
            Line(
                join_segments(values[:, 1:]),
                join_segments(np.column_stack([y, y])),
                Style(style.color, width=2),
            ),
            Points(values[:, 0], y, Style(style.color), label, 8, marker, hover=tooltips),
        ]
    low, high = to_axis(np.array(compute_padded_range(np.append(effects, 0))))
    excludes_zero = effects[0][:, 1] * effects[0][:, 2] > 0
    if len(names) == 1:
        caption = f"Posterior mean and 95% interval: {format_estimate(*to_axis(effects[0][0]))}."
    else:
        clear_terms = [term for term, is_clear in zip(data.x_labels, excludes_zero, strict=True) if is_clear]
        subject = (
            join_words(clear_terms)
            if 0 < len(clear_terms) <= 3
            else f"{len(clear_terms)} of {len(names)} terms"
        )
        caption = f"The 95% posterior interval excludes {int(is_ratio)} for {subject}."
    return Figure(
        "Coefficients",
        caption + describe_fit_colors(fits),
        data.link.ratio_name.capitalize() or f"Change in {data.y_label}",
        "",
        layers,
        (float(low), float(high)),
        y_range,
        log_x=is_ratio,
        x_ticks=_compute_ratio_ticks(low, high) if is_ratio else (),
        hold_axes=False,
        y_ticks=tuple(sorted(zip(positions, map(_truncate_term, names), strict=True))),
    )


def compute_round_steps(design: np.ndarray) -> np.ndarray:
    """Return the power of ten nearest to each column's sd, or 1 for an indicator.

    Examples
    --------
    >>> compute_round_steps(np.array([[0, 20.0], [0, 31.0], [1, 45.0]])).tolist()
    [1.0, 10.0]
    """
    is_indicator = np.isclose(np.ptp(design, axis=0), 1) & [
        np.unique(column).size == 2 for column in design.T
    ]
    return np.where(is_indicator, 1.0, 10 ** np.round(np.log10(design.std(axis=0))))


def _compute_ratio_ticks(low: float, high: float) -> Ticks:
    """Return about five round ratios from `low` to `high`, which include 1."""
    step = np.log(high / low) / 5
    digits = max(1, 1 + int(np.ceil(-np.log10(step * 1.5))))
    multiples = np.arange(np.ceil(np.log(low) / step), np.log(high) / step)
    ratios = {float(f"{ratio:.{digits}g}") for ratio in np.exp(step * multiples)}
    return tuple((ratio, f"{ratio:g}") for ratio in sorted(ratios))


def _truncate_term(name: str) -> str:
    """Shorten `name` in its middle, since the terms of one factor differ near the end."""
    half = _MAX_TICK_LENGTH // 2
    return name if len(name) <= _MAX_TICK_LENGTH else f"{name[: half - 8]}…{name[-half - 7 :]}"
