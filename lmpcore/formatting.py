"""Formatting of numbers and lists for use in sentences."""

import math
from collections.abc import Iterable


def format_number(value: float, digits: int = 3) -> str:
    """Return `value` to `digits` significant digits, without rounding integer digits below 1e12."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def join_words(words: Iterable[str]) -> str:
    """Return one or more `words` joined in the form "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def format_to_width(value: float, width: float) -> str:
    """Return `value` with the digits that divide an interval of this `width` into 30 to 300 steps."""
    if not 0 < width < math.inf:
        return format_number(value)
    precision = width / 3
    decimals = 1 - math.floor(math.log10(precision))
    if abs(decimals) < 7:
        return f"{round(value, decimals):z,.{max(decimals, 0)}f}"
    return f"{value:.{2 + int(math.log10(max(abs(value) / precision, 1)))}g}"


def find_min_width(intervals: Iterable[Iterable[float]]) -> float:
    """Return the least positive width among `intervals`, or 0. The last two values of each are its ends."""
    return min((high - low for *_, low, high in intervals if high > low), default=0)


def format_interval(low: float, high: float, width: float | None = None) -> str:
    """Return "low to high", with the digits that `width` supports: by default, that of this interval.

    The cells of a table that hold one quantity share a `width`, and so their decimal places.
    """
    return " to ".join(format_to_width(end, width or high - low) for end in (low, high))


def format_estimate(value: float, low: float, high: float, *, width: float | None = None) -> str:
    """Return "value (low to high)", rounded as by `format_interval`."""
    return f"{format_to_width(value, width or high - low)} ({format_interval(low, high, width)})"
