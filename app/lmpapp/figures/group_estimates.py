"""Each group's proportion, rate or mean: the observed value, and the posterior that shrinks it."""

import numpy as np

import lmpcore as lmp
from lmpcore.formatting import format_number

from .figure import (
    DATA,
    MIDDLE,
    Figure,
    Layer,
    Line,
    Points,
    Style,
    Ticks,
    compute_padded_range,
    join_segments,
    make_band,
)
from .fits import Fits, describe_fit_colors, format_values, select_even_indices, select_styled_fits

_MAX_GROUPS = 400
_SKEWED_RATIO = 4  # of the largest rate to the median
_MAX_NAMED_GROUPS = 20  # with more, the axis shows ranks instead of names
_MAX_NAME_CHARACTERS = 60  # in all the names on the axis


def plot_group_estimates(data: lmp.Dataset, prior: lmp.Prior, fits: Fits) -> Figure:
    """Plot the groups in the order of their observed values, on the response scale."""
    rows = data.observations
    observed = rows.observed_by_group
    ranks = select_even_indices(observed.size, _MAX_GROUPS)
    order = np.argsort(observed, kind="stable")[ranks]
    positions = ranks + 1.0
    unit = data.group_label or "row"
    names = [str(name) for name in rows.group_names[order]]
    tooltip_names = [f"{unit} {name}" if data.group_label else name for name in names]
    x_range = (0.3, observed.size + 0.7)
    marker_size = 7 if order.size <= 100 else 4

    # Rates often span orders of magnitude, and a log axis could not show a rate of 0.
    is_rate = data.link.is_count and not data.link.is_bounded
    is_skewed = is_rate and observed.max() > _SKEWED_RATIO * np.median(observed)
    to_axis = np.sqrt if is_skewed else np.asarray

    layers: list[Layer] = []
    extents = [observed]
    styled_fits = select_styled_fits(fits)
    for index, (fit, style, marker, label) in enumerate(styled_fits):
        estimates = fit.group_estimates.iloc[order]
        means = estimates["mean"].to_numpy()
        bounds = estimates[["low", "high"]].to_numpy()
        if index == len(styled_fits) - 1:  # the calibrated fit of a comparison
            segments = join_segments(np.column_stack([positions, positions])), join_segments(to_axis(bounds))
            layers.insert(0, Line(*segments, Style(style.color, width=1.5, alpha=0.35)))
            extents.append(bounds.ravel())
        texts = np.reshape(format_values(np.column_stack([means, bounds]).ravel()), (-1, 3))
        tooltips = tuple(
            f"{name}\n{label}: {mean} ({low} to {high})"
            for name, (mean, low, high) in zip(tooltip_names, texts, strict=True)
        )
        size = marker_size * (0.7 + 0.3 * (len(styled_fits) - 1 - index))  # later series are drawn on top
        layers.append(
            Points(positions, to_axis(means), Style(style.color), label, size, marker, hover=tooltips)
        )
    tooltips = tuple(
        map("{}\nobserved: {}".format, tooltip_names, format_values(observed[order]), strict=True)
    )
    raw = Points(
        positions,
        to_axis(observed[order]),
        Style(DATA.color),
        "observed",
        marker_size + 2,
        "diamond",
        hover=tooltips,
    )
    layers.insert(0, raw)
    if data.x is None:  # with covariates, each group has the middle at another height
        low, high = to_axis(rows.link.compute_mean(np.array(prior.interval)))
        layers.insert(0, make_band(np.array(x_range), low, np.full(2, high), MIDDLE, "middle"))

    is_named = len(names) <= _MAX_NAMED_GROUPS and sum(map(len, names)) <= _MAX_NAME_CHARACTERS
    caption = (
        _describe_shrinkage(observed, fits) if fits else f"Each mark is one {unit}, of {observed.size:,}."
    )
    if observed.size > _MAX_GROUPS:
        caption += f" {_MAX_GROUPS} of them are drawn."
    return Figure(
        f"Data: {data.title}",
        caption,
        unit if is_named else f"Rank of the {unit}",
        describe_response_scale(data),
        layers,
        x_range,
        compute_padded_range(to_axis(np.concatenate(extents))),
        x_ticks=tuple(zip(positions, names, strict=True)) if is_named else (),
        y_ticks=_compute_square_root_ticks(np.concatenate(extents).max()) if is_skewed else (),
        integer_x=True,
        hold_axes=False,
    )


def describe_response_scale(data: lmp.Dataset) -> str:
    """Return the name of a group's value on the response scale, as in "tumours / rats".

    Examples
    --------
    >>> describe_response_scale(lmp.load_dataset("sleep"))
    'mean reaction time (ms)'
    """
    if data.size_label:
        return f"{data.y_label} / {data.size_label}"
    return f"proportion of {data.y_label}" if data.link.is_bounded else f"mean {data.y_label}"


def _compute_square_root_ticks(max_value: float) -> Ticks:
    """Return 0 and round values up to `max_value`, about evenly spaced on a square-root axis."""
    values = {float(f"{max_value * fraction**2:.1g}") for fraction in (0, 0.2, 0.4, 0.65, 0.9)}
    return tuple((value**0.5, format_number(value)) for value in sorted(values))


def _describe_shrinkage(observed: np.ndarray, fits: Fits) -> str:
    def format_range(values: np.ndarray) -> str:
        return f"{format_number(values.min(), 2)} to {format_number(values.max(), 2)}"

    ranges = "; ".join(
        f"{label} {format_range(fit.group_estimates['mean'].to_numpy())}"
        for fit, _, _, label in reversed(select_styled_fits(fits))
    )
    return (
        f"Observed: {format_range(observed)}. Posterior means: {ranges}. "
        f"Lines are 95% posterior intervals.{describe_fit_colors(fits)}"
    )
