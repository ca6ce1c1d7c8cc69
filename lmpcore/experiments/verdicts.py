"""The verdict of a comparison: a headline and remarks, computed from rows of `measure_stability`."""

from collections.abc import Iterable, Mapping

from ..formatting import format_number, join_words
from ..model.structures import STRUCTURE_NAMES
from .change_scale import (
    NEGLIGIBLE_GRADES,
    classify_dependence,
    compute_limits,
    format_change,
    is_clearly_above,
)
from .stability import REGRESSION_MEASURES, Row, find_most_stable, is_more_stable

Rows = Mapping[str, Row]  # by structure
NO_STRUCTURE = "These data show no cluster structure: no calibrated fit separates two populations."
NO_STRUCTURE_CLAUSE = ", though these data show no distinct clusters"
_MAX_CHANGE_RATIO = 2 / 3  # to be called more stable, a structure changes at most this share of another
_MAX_SLOPE_GAP = 1.0  # between calibrated fits that agree, in posterior sds
MIN_REPORTED_INTERVAL_RATIO = 1.25
_SECONDARY_MEASURES = {  # the subject of each one's sentence, and the least change that is reported
    "estimation": ("The estimates change", 0.02),
    "prediction_tv": ("The centre of the predictive density changes", 0.02),
    "slope": ("The slope changes", 0.2),
}


def build_headline(rows: Rows, inflation: float, has_cluster_structure: bool = True) -> str:
    """Return one sentence: the outcome on the clustering, and its reason."""
    if inflation == 1:
        return "Nothing was inflated, so the clustering changes only by Monte Carlo noise."
    outcome, extent = _describe_outcome(rows)
    condition = f"a prior {format_number(inflation)} times as vague"
    caveat = "" if has_cluster_structure else NO_STRUCTURE_CLAUSE
    return f"{outcome}: with {condition}, the clustering changes {extent}{caveat}."


def list_remarks(rows: Rows) -> list[str]:
    """Return a sentence for each measure that contradicts the clustering, and one on any slope."""
    return list(filter(None, [*_describe_conflicting_measures(rows), describe_slope_change(rows.values())]))


def describe_pair_changes(rows: Rows) -> str:
    changes = join_words(
        f"{format_change(row['clustering_per_pair'])} under {_join_names([name])}"
        for name, row in rows.items()
    )
    return f"An average pair's chance of sharing a cluster changes by {changes}."


def build_measure_verdict(rows: Rows, measure: str) -> str:
    best, *tied = find_most_stable(rows, measure)
    outcome = ""
    if tied:
        outcome = "This run cannot tell which structure is more stable. "
    elif len(rows) > 1:
        outcome = f"{_join_names([best]).capitalize()} is more stable here. "
    values = ", ".join(
        f"{format_number(row[measure])} under {_join_names([name])}" for name, row in rows.items()
    )
    noise_floor = max(row[f"{measure}_noise"] for row in rows.values())
    return (
        f"{outcome}{REGRESSION_MEASURES[measure]}: {values}; Monte Carlo noise alone gives about "
        f"{format_number(noise_floor, 2)}."
    )


def describe_disagreement(gaps: Mapping[tuple[str, str], Row]) -> str:
    """Return a sentence if two structures' calibrated fits differ strongly. `gaps` has a row per pair."""
    for names, gap in sorted(gaps.items(), key=lambda item: -item[1]["clustering"]):
        differences = []
        if is_clearly_above(gap, compute_limits([gap]).strongly):
            change = format_change(gap["clustering_per_pair"])
            differences.append(f"an average pair's chance of sharing a cluster differs by {change}")
        if gap.get("slope", 0) > max(_MAX_SLOPE_GAP, 3 * gap.get("slope_noise", 0)):
            differences.append(f"the slope differs by {format_number(gap['slope'], 2)} posterior sds")
        if differences:
            return (
                f"The structures disagree before any inflation: between {_join_names(names)}, "
                f"{join_words(differences)}."
            )
    return ""


def describe_slope_change(rows: Iterable[Row]) -> str:
    changes = [row["slope"] for row in rows if "slope" in row]
    return f"The slope moves by at most {max(changes):.2f} of its posterior sd." if changes else ""


def _describe_outcome(rows: Rows) -> tuple[str, str]:
    """Return the headline's opening clause, and how much the clustering changes under which structures.

    Every distinction is a threshold that Monte Carlo error can cross, so the outcome has no ratio, and has a
    grade only if all structures share it. The table has the sizes.
    """
    limits = compute_limits(rows.values())
    leaders = find_most_stable(rows, "clustering")
    all_names = _join_names(rows)
    if {classify_dependence(row, limits) for row in rows.values()} <= NEGLIGIBLE_GRADES:
        return "The prior's vagueness matters little here", f"hardly or only somewhat under {all_names}"
    if is_clearly_above(rows[leaders[0]], limits.strongly):
        return "None of these priors is stable here", f"strongly under {all_names}"
    if len(rows) == 1:
        change = format_change(next(iter(rows.values()))["clustering_per_pair"])
        return f"Only {all_names} was fitted", f"by {change} for an average pair"

    changes = {name: row["clustering"] for name, row in rows.items()}
    worst = max(changes, key=changes.__getitem__)
    winners = [
        name
        for name, row in rows.items()
        if name in leaders
        and is_more_stable(row, rows[worst], "clustering")
        and changes[name] <= _MAX_CHANGE_RATIO * changes[worst]
    ]
    if not winners:
        return "No structure is clearly more stable here", f"by similar amounts under {all_names}"
    return (
        f"{_join_names(winners).capitalize()} {'are' if winners[1:] else 'is'} more stable here",
        f"{'most' if len(rows) > 2 else 'more'} under {_join_names([worst])}",
    )


def _describe_conflicting_measures(rows: Rows) -> list[str]:
    """Return a sentence for each measure that changes enough to matter, and favours another structure."""
    clustering_leaders = set(find_most_stable(rows, "clustering"))
    leaders = {
        subject: find_most_stable(rows, measure)
        for measure, (subject, min_change) in _SECONDARY_MEASURES.items()
        if max(row.get(measure, 0) for row in rows.values()) > min_change
    }
    is_undecided = len(clustering_leaders) == len(rows)
    return [
        f"{subject} less under {_join_names(names)}."
        for subject, names in leaders.items()
        if len(names) < len(rows) and (is_undecided or clustering_leaders.isdisjoint(names))
    ]


def _join_names(structures: Iterable[str]) -> str:
    return join_words(STRUCTURE_NAMES[name] for name in structures)
