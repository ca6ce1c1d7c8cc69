"""An axis that is linear in the log odds or the log rate, and is labeled in proportions or rates."""

from dataclasses import replace

import numpy as np

import lmpcore as lmp

from .figure import Figure, Range, Ticks
from .group_estimates import describe_response_scale

_TICK_COUNT = 6
_MAX_TICK_SHIFT = 0.35  # that rounding may cause, as a fraction of the distance between ticks


def describe_response_axis(data: lmp.Dataset) -> str:
    """Return the label of the axis of the group effects of the counts `data`.

    Examples
    --------
    >>> describe_response_axis(lmp.load_dataset("rats"))
    'tumours / rats'
    """
    return describe_response_scale(data) + ("" if data.x is None else ", at the mean of x")


def compute_response_ticks(data: lmp.Dataset, axis_range: Range) -> Ticks:
    """Return round proportions or rates that are about evenly spaced over `axis_range`, on the link scale.

    Examples
    --------
    >>> [label for _, label in compute_response_ticks(lmp.load_dataset("rats"), (-4.5, 0.5))]
    ['0.02', '0.04', '0.08', '0.2', '0.3', '0.5']
    """
    step = (axis_range[1] - axis_range[0]) / _TICK_COUNT
    ticks = []
    for target in axis_range[0] + step * (np.arange(_TICK_COUNT) + 0.5):
        texts = [f"{data.link.compute_mean(target):.{digits}g}" for digits in range(1, 16)]
        values = np.array(texts, dtype=float)
        with np.errstate(divide="ignore"):  # a proportion can round to 1
            positions = data.link.compute_eta(values)
        for index in np.flatnonzero(np.abs(positions - target) < _MAX_TICK_SHIFT * step)[:1]:
            ticks.append((float(positions[index]), f"{values[index]:,.15g}"))
    return tuple(ticks)


def label_response_axis(figure: Figure, data: lmp.Dataset) -> Figure:
    """Return `figure`, whose x axis is on the link scale of `data`, with ticks on the response scale."""
    if not data.link.is_count:
        return figure
    ticks = compute_response_ticks(data, figure.x_range)
    return replace(figure, x_label=describe_response_axis(data), x_ticks=ticks)
