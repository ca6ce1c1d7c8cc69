"""The scale on which the change in an average pair's probability of sharing a cluster is graded."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from ..formatting import format_number
from .stability import Row

GRADES = ("hardly", "somewhat", "strongly")
UNSURE = "unsure"
# By the indices in GRADES of the two ends of a change's interval.
_GRADE_RANGES = {(0, 1): "at most somewhat", (1, 2): "at least somewhat", (0, 2): UNSURE}
NEGLIGIBLE_GRADES = {"hardly", "at most somewhat"}  # not clearly above the lower limit
_MARGIN_NOISE_FLOORS = 2
_MIN_RELATIVE_MARGIN = 0.05  # covers rounding to two digits: a change printed as a limit spans that limit


class Limits(NamedTuple):
    """The changes at which "somewhat" and "strongly" start. The defaults are our own choice."""

    somewhat: float = 0.02
    strongly: float = 0.1

    def format_values(self) -> list[str]:
        return [format_number(limit, 2) for limit in self]


def compute_limits(rows: Iterable[Row]) -> Limits:
    """Return the limits for one table. They shrink if under a quarter of all pairs share a cluster."""
    factor = min(1.0, 4 * median(row["together_calibrated"] for row in rows))
    return Limits(*(factor * limit for limit in Limits()))


def format_change(change: float) -> str:
    """Return `change` to two significant digits, with any trailing zero.

    >>> format_change(0.2), format_change(0.0391)
    ('0.20', '0.039')
    """
    return f"{change:#.2g}"


def convert_to_per_pair(row: Row, column: str) -> float:
    """Return `column` of `row`, a sum over pairs, divided by the number of all pairs."""
    return float(row[column] * row["clustering_per_pair"] / (row["clustering"] or 1))


def compute_change_interval(row: Row) -> tuple[float, float]:
    """Return the Monte Carlo interval of `clustering_per_pair`: ± two noise floors."""
    change = row["clustering_per_pair"]
    noise_floor = convert_to_per_pair(row, "clustering_noise")
    margin = max(_MARGIN_NOISE_FLOORS * noise_floor, _MIN_RELATIVE_MARGIN * change)
    return max(change - margin, 0), change + margin


def classify_dependence(row: Row, limits: Limits) -> str:
    """Return one of GRADES if the change's whole interval has that grade, or else words for the range.

    So two seeds can differ in how precise the words are, but their words do not contradict each other.
    """
    low, high = (sum(end > limit for limit in limits) for end in compute_change_interval(row))
    return GRADES[low] if low == high else _GRADE_RANGES[low, high]


def is_clearly_above(row: Row, limit: float) -> bool:
    return compute_change_interval(row)[0] > limit


def describe_direction(row: Row) -> str:
    net_change = row["together"] - row["together_calibrated"]
    if row["clustering"] <= 3 * row["clustering_noise"]:
        return "within noise"
    if abs(net_change) < row["clustering_per_pair"] / 2:
        return "some rise, some fall"
    return "the chance rises" if net_change > 0 else "the chance falls"
