"""The `Summary` of a comparison, of a sweep and of a check."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.experiments.change_scale import compute_limits, describe_direction
from lmpcore.experiments.check.choices import name_choice
from lmpcore.experiments.comparison import STAGES
from lmpcore.experiments.findings import (
    CURVE_NAMES,
    K_CAVEAT,
    SweepPoints,
    build_sweep_findings,
    collect_sweep_notes,
    format_swept_value,
)
from lmpcore.experiments.stability import Row
from lmpcore.formatting import find_min_width, format_interval, format_number
from lmpcore.model.observations import Observations
from lmpcore.model.structures import STRUCTURES, get_caveat

from ..figures.animation import estimate_middle_cluster_count
from ..figures.figure import CALIBRATED
from ..figures.structures import STYLES
from ..settings.resolved_analysis import Analysis
from .summary import Cell, Summary, SummaryRow

_CURVE_DESCRIPTIONS = {
    "local-mass": "the paper's prior",
    "independence": "the usual prior",
    "local-mass-fixed": "a variant of local mass",
}
_K_COLUMN = Cell("Clusters, mean K", "calibrated → inflated")
_INTERVAL_LABEL = "95% predictive interval"
_SAME_WIDTH = "about the same"
_STAGES_DEFINITION = (
    "Each structure is fitted twice: with the base variance calibrated to the data, and with that variance "
    f"inflated. {K_CAVEAT}"
)


def summarize_comparison(result: lmp.Comparison, is_final: bool = True) -> Summary:
    """Return a row for each structure. The headline and notes are expensive, and require `is_final`."""
    interval_notes = _describe_intervals([result.fits[name, STAGES[1]] for name in result.structures])
    rows = []
    for structure, interval_note in zip(result.structures, interval_notes, strict=True):
        change = dict(result.stability.loc[structure])
        fits = [result.fits[structure, stage] for stage in STAGES]
        cells = [
            Cell(
                _format_cluster_counts(fit.by_chain["k"].mean() for fit in fits),
                _describe_middle_clusters(result, structure) if is_final else "",
            ),
            Cell(_format_interval_ratio(change["interval_ratio"]), interval_note),
        ]
        rows.append(_make_curve_row(result.prior, structure, change, describe_direction(change), cells))
    return Summary(
        headline=result.headline if is_final else "",
        row_label="Prior structure",
        columns=[_K_COLUMN, Cell(_INTERVAL_LABEL, "once inflated")],
        rows=rows,
        limits=compute_limits(row.change for row in rows),
        notes=[*result.remarks, *result.notes] if is_final else [],
        definitions=[_STAGES_DEFINITION, *_define_columns(result.data)],
        is_provisional=not (is_final and result.converged),
    )


def summarize_sweep(analysis: Analysis, table: pd.DataFrame) -> Summary:
    """Return a row for each curve, at the converged point of its largest change."""
    points = SweepPoints(table)
    rows = []
    for curve in points.curves if points.rows else []:
        value, change = points.find_maximum(curve, "clustering_per_pair")
        widest_value, widest = points.find_maximum(curve, "interval_ratio")
        ratio = _format_interval_ratio(widest["interval_ratio"])
        cells = [
            Cell(_format_cluster_counts([change["k_calibrated"], change["k"]])),
            Cell(ratio, "" if ratio == _SAME_WIDTH else _format_location(points.over, widest_value)),
        ]
        rows.append(
            _make_curve_row(analysis.prior, curve, change, _format_location(points.over, value), cells)
        )
    headline, *remarks = build_sweep_findings(table)
    return Summary(
        headline=headline,
        row_label="Prior structure",
        columns=[_K_COLUMN, Cell(_INTERVAL_LABEL, "at its widest")],
        rows=rows,
        limits=points.limits,
        notes=remarks + collect_sweep_notes(analysis.data.observations, analysis.prior, table),
        definitions=[
            f"A row shows the point of the sweep with the largest change. {_STAGES_DEFINITION}",
            *_define_columns(analysis.data.observations),
        ],
    )


def summarize_check(check: lmp.PriorCheck) -> Summary:
    """Return a row for each choice of the prior, at the variant with the largest change."""
    fit = check.fit
    rows = []
    for choice, row in check.table.iterrows():
        change = dict(check.variants.loc[choice, row["worst_variant"]])
        name = name_choice(str(choice), fit.prior)
        rows.append(
            SummaryRow(
                Cell(name[0].upper() + name[1:], f"tried {row['range']}"),
                CALIBRATED.color,
                change,
                "",
                [Cell(row["worst_variant"]), Cell(_format_interval_ratio(row["interval_ratio"]))],
            )
        )
    return Summary(
        headline=check.headline,
        row_label="Choice in the prior",
        columns=[Cell("Variant", "of largest effect"), Cell(_INTERVAL_LABEL, "largest change")],
        rows=rows,
        limits=compute_limits(check.variants.to_dict("records")),
        notes=[*check.remarks, *fit.notes],
        definitions=[
            "Each choice is varied alone, and its row shows the largest change.",
            *_define_columns(fit.data),
        ],
        is_provisional=not fit.converged,
    )


def _make_curve_row(
    prior: lmp.Prior, curve: str, change: Row, change_note: str, cells: list[Cell]
) -> SummaryRow:
    name = CURVE_NAMES[curve].removeprefix("the ")
    is_ours = curve in STRUCTURES and get_caveat(prior, curve)
    label = Cell(
        name[0].upper() + name[1:], "ours, not peer reviewed" if is_ours else _CURVE_DESCRIPTIONS[curve]
    )
    return SummaryRow(label, STYLES[curve].color, change, change_note, cells)


def _format_cluster_counts(counts: Iterable[float]) -> str:
    return " → ".join(f"{count:,.1f}" for count in counts)


def _describe_middle_clusters(result: lmp.Comparison, structure: str) -> str:
    fits = result.mixture_comparison.fits
    reference_fit = fits[result.structures[0], STAGES[0]]
    counts = (estimate_middle_cluster_count(fits[structure, stage], reference_fit) for stage in STAGES)
    return f"{_format_cluster_counts(counts)} in middle"


def _format_interval_ratio(ratio: float) -> str:
    text = format_number(ratio, 2) if ratio >= 10 else f"{ratio:.1f}"
    return _SAME_WIDTH if text == "1.0" else f"{text} times as wide"


def _describe_intervals(fits: list[lmp.Fit]) -> list[str]:
    """Return the predictive interval of each of `fits`, which are of the same data."""
    data = fits[0].data
    if data.dimensions > 1:
        return [""] * len(fits)
    intervals = data.link.compute_mean(np.array([fit.predictive_interval() for fit in fits]))
    width = find_min_width(intervals)
    prefix = f"{data.link.response_name} " if data.link.is_count else ""
    return [prefix + format_interval(low, high, width) for low, high in intervals]


def _define_columns(data: Observations) -> list[str]:
    """Return the definitions of the change and of the predictive interval."""
    ratio_note = " Its ratio is that of the column in which it grows most." if data.dimensions > 1 else ""
    return [
        f"Any two {data.unit_name}s have a posterior probability of sharing a cluster. The change is how far "
        "that probability moves, averaged over all pairs: 0 is no change.",
        f"The predictive interval is for a new {data.unit_name}.{ratio_note}",
    ]


def _format_location(over: str, value: float) -> str:
    return f"at {format_swept_value(over, value)}"
