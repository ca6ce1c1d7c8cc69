"""The shape of every result: a headline, a small table with a marked scale, and notes on request."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from lmpcore.experiments.change_scale import GRADES, Limits, compute_change_interval, format_change
from lmpcore.experiments.stability import Row

CHANGE_LABEL = "Change in a pair's chance of sharing a cluster"


class Cell(NamedTuple):
    text: str
    note: str = ""  # a second, smaller line


class SummaryRow(NamedTuple):
    """`change` is the row of `measure_stability` that is marked on the scale, above `change_note`."""

    name: Cell
    color: str
    change: Row
    change_note: str
    cells: list[Cell]


class Summary(NamedTuple):
    """`columns` label each row's two `cells`, between which is the scale."""

    headline: str
    row_label: str
    columns: list[Cell]
    rows: list[SummaryRow]
    limits: Limits
    notes: list[str]
    definitions: list[str]
    is_provisional: bool = False  # if a fit has not converged

    def locate_change(self, change: Row) -> list[float]:
        """Return the lower end, estimate and upper end of `change`, from 0 to 1 on the logarithmic scale.

        Each of the three grades takes a third of the scale.
        """
        low, high = compute_change_interval(change)
        step = math.log(Limits().strongly / Limits().somewhat)
        values = (low, change["clustering_per_pair"], high)
        ratios = [
            max(value / self.limits.somewhat, 1e-9) if self.limits.somewhat else 1e9 for value in values
        ]
        return [min(max((1 + math.log(ratio) / step) / 3, 0), 1) for ratio in ratios]

    def describe_scale(self) -> str:
        somewhat, strongly = self.limits.format_values()
        return (
            f"The scale is logarithmic, and its limits of {somewhat} and {strongly} are our own. The line "
            "through each dot is its Monte Carlo interval."
        )

    def describe_lowered_limits(self) -> str:
        """Return why the limits are not the usual ones, or "" if they are."""
        usual = Limits().format_values()
        if self.limits.format_values() == usual:
            return ""
        return f"Few pairs share a cluster here, so the limits are below the usual {' and '.join(usual)}."


def render_summary_html(summary: Summary) -> str:
    """Return the table of `summary` and its collapsed notes, without the headline."""
    return _load_template().render(
        summary=summary, grades=GRADES, change_label=CHANGE_LABEL, format_change=format_change
    )


@cache
def _load_template() -> jinja2.Template:
    source = Path(__file__).with_name("summary.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True)
