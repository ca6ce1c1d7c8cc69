"""The findings of a sweep: a headline and remarks, computed from its table."""

from collections.abc import Iterable
from itertools import groupby

import pandas as pd

from ..formatting import format_number, join_words
from ..model.notes import collect_prior_notes
from ..model.observations import Observations
from ..model.prior import Prior
from ..model.structures import INDEPENDENCE, LOCAL_MASS, STRUCTURE_NAMES, STRUCTURES, get_caveat
from . import verdicts
from .change_scale import compute_limits, is_clearly_above
from .stability import Row, is_more_stable
from .sweep import FIXED_MASS

CURVE_NAMES = STRUCTURE_NAMES | {FIXED_MASS: "fixed M*"}  # in a sentence
CURVE_LABELS = CURVE_NAMES | {  # in a legend or a heading, which may be seen without the caveat
    name: f"{structure.display_name.removeprefix('the ')} (ours)"
    for name, structure in STRUCTURES.items()
    if structure.caveat
}
K_CAVEAT = "K counts the model's clusters, not real groups."
_VALUE_TEMPLATES = {
    "inflation": "inflation {}",
    "middle": "{} times the width",
    "sigma": "σ = {}",
    "noise": "{} times the noise",
}


def build_sweep_findings(table: pd.DataFrame) -> list[str]:
    """Return the headline of a finished sweep and then its remarks, given the `table` from `sweep`."""
    points = SweepPoints(table)
    paragraphs = [
        points.build_headline(),
        points.describe_losses_to_independence(),
        points.describe_random_mass_breakdown(),
        verdicts.describe_slope_change(points.rows),
    ]
    if unconverged_count := len(points.values) - len(points.rows_by_value):
        paragraphs.append(
            f"For {unconverged_count} of the points a fit did not converge, so there is no verdict and no "
            "dot. Ask for more draws."
        )
    if share := table["unmatched_share"].max():
        paragraphs.append(
            f"Definition 2 had no solution in up to {format_number(100 * share, 2)}% of a fit's draws; "
            "θ = 0 was used there."
        )
    return [paragraph for paragraph in paragraphs if paragraph]


def collect_sweep_notes(data: Observations, prior: Prior, table: pd.DataFrame) -> list[str]:
    """Return the prior's notes, the caveat of each structure in `table`, and why any other is improper."""
    caveats = [get_caveat(prior, curve) for curve in list_curves(table) if curve in STRUCTURES]
    caveats += [structure.describe_impropriety(prior, data) for structure in STRUCTURES.values()]
    return [note for note in dict.fromkeys(collect_prior_notes(data, prior) + caveats) if note]


def list_curves(table: pd.DataFrame) -> list[str]:
    """Return a sweep's curves, in the order in which a comparison lists them."""
    return sorted(table.index.unique(0), key=list(CURVE_NAMES).index)


def format_swept_value(over: str, value: float) -> str:
    return _VALUE_TEMPLATES[over].format(format_number(value))


class SweepPoints:
    """The points of a sweep at which every fit converged, and the `limits` that grade their changes."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.over = str(table.index.names[1])
        self.curves = list_curves(table)
        self.limits = compute_limits(table.to_dict("records"))
        is_converged = table["converged"].groupby(level=1).all()
        self.values = list(is_converged.index)
        self.rows_by_value: dict[float, verdicts.Rows] = {
            value: {curve: dict(table.loc[curve, value]) for curve in self.curves}
            for value in is_converged.index[is_converged]
        }
        self.rows = [row for rows in self.rows_by_value.values() for row in rows.values()]

    def build_headline(self) -> str:
        """Return one sentence: where each curve is clearly above the highest limit that any curve passes."""
        if not self.rows:
            return "No verdict: at every point of the sweep, a fit has not converged."
        caveat = "" if any(row["cluster_structure"] for row in self.rows) else verdicts.NO_STRUCTURE_CLAUSE
        for grade, limit in reversed(self.limits._asdict().items()):
            curves_by_range: dict[str, list[str]] = {}
            for curve in sorted(self.curves, key=lambda curve: -len(self._find_values_above(curve, limit))):
                curves_by_range.setdefault(
                    self._format_range(self._find_values_above(curve, limit)), []
                ).append(curve)
            below = curves_by_range.pop("", [])
            if curves_by_range:
                clauses = [f"{text} under {_join_names(curves)}" for text, curves in curves_by_range.items()]
                exception = f", and less under {_join_names(below)}" if below else ""
                return f"The clustering changes {grade} {join_words(clauses)}{exception}{caveat}."
        return f"Nowhere in this sweep does the clustering clearly change enough to matter{caveat}."

    def find_maximum(self, curve: str, column: str) -> tuple[float, Row]:
        """Return the swept value at which `column` of `curve` is largest, and the row there."""
        value = max(self.rows_by_value, key=lambda value: self.rows_by_value[value][curve][column])
        return value, self.rows_by_value[value][curve]

    def describe_losses_to_independence(self) -> str:
        if INDEPENDENCE.name not in self.curves:
            return ""
        losses = {curve: self._find_losses(curve, INDEPENDENCE.name) for curve in self.curves}
        clauses = [
            f"{CURVE_NAMES[curve]} {self._format_range(values)}" for curve, values in losses.items() if values
        ]
        return f"Less stable than {INDEPENDENCE.display_name}: {join_words(clauses)}." if clauses else ""

    def describe_random_mass_breakdown(self) -> str:
        """Name the inflation from which a random M* is clearly less stable than a fixed one."""
        if self.over != "inflation" or not {LOCAL_MASS.name, FIXED_MASS} <= set(self.curves):
            return ""
        losses = self._find_losses(LOCAL_MASS.name, FIXED_MASS)
        if not losses or max(self.rows_by_value) not in losses:
            return ""
        start = self._split_runs(losses)[-1][0]
        return (
            f"From {format_swept_value(self.over, start)} on, local mass is less stable with a random M* "
            "than with a fixed one, since a wide base favours a small M*."
        )

    def _find_values_above(self, curve: str, limit: float) -> list[float]:
        return [value for value, rows in self.rows_by_value.items() if is_clearly_above(rows[curve], limit)]

    def _find_losses(self, curve: str, other: str) -> list[float]:
        """Return the values at which `curve` changes enough to matter, and clearly more than `other`."""
        return [
            value
            for value, rows in self.rows_by_value.items()
            if is_clearly_above(rows[curve], self.limits.somewhat)
            and is_more_stable(rows[other], rows[curve], "clustering")
        ]

    def _split_runs(self, values: list[float]) -> list[list[float]]:
        """Return `values` as runs of consecutive points of the sweep."""
        return [list(run) for is_included, run in groupby(self.values, values.__contains__) if is_included]

    def _format_range(self, values: list[float]) -> str:
        """Return text such as "at inflation 1 and 100 to 1,000", or "" if there are no `values`."""
        if not values:
            return ""
        if values == self.values and len(values) > 1:
            return "throughout"
        if values == self.values[-len(values) :] and len(values) > 1:
            return f"from {format_swept_value(self.over, values[0])} upward"
        runs = (
            " to ".join(map(format_number, sorted({run[0], run[-1]}))) for run in self._split_runs(values)
        )
        return f"at {_VALUE_TEMPLATES[self.over].format(join_words(runs))}"


def _join_names(curves: Iterable[str]) -> str:
    return join_words(CURVE_NAMES[curve] for curve in curves)
