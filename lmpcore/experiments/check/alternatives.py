"""The variants that could be reported in place of the checked fit, and how well they predict."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...posterior.fit import Fit
from .answer import describe_partition
from .choices import Variant, describe_variant

BETTER = "better"
WORSE = "worse"
_MIN_DECISIVE_LEAD = 4.0  # in the leave-one-out score; below it, the standard error is unreliable
_MIN_MATCHED_SHARE = 0.9
_MAX_ALTERNATIVES = 2
_MIN_JACCARD_INDEX = 0.75  # of a cluster and its match
SCORE_DESCRIPTION = (
    "In brackets, the lead in the log score ± its se. "
    f"Within {_MIN_DECISIVE_LEAD:g} points, fits predict about as well."
)


class Alternative(NamedTuple):
    """A variant that matters. `loo_lead` is its leave-one-out score minus that of the checked fit."""

    choice: str
    name: str
    partition: str
    has_same_clusters: bool
    prediction: str
    loo_lead: float
    loo_lead_se: float
    is_loo_unsure: bool


def tabulate_alternatives(fit: Fit, candidates: Sequence[tuple[Variant, Fit]]) -> pd.DataFrame:
    """Return the first two `candidates` of distinct choices with other clusters, or else the very first."""
    different: dict[str, tuple[Variant, Fit]] = {}
    for variant, other in candidates:
        if not _has_same_clusters(fit, other):
            different.setdefault(variant.choice, (variant, other))
    selected = list(different.values())[:_MAX_ALTERNATIVES] or candidates[:1]
    rows = [_score_alternative(fit, variant, other) for variant, other in selected]
    return pd.DataFrame(rows, columns=list(Alternative._fields)).set_index("choice")


def format_alternatives(fit: Fit, alternatives: pd.DataFrame) -> pd.DataFrame:
    """Return `fit` and its `alternatives` as text. The table is empty if there are no alternatives."""
    rows = [["this fit", describe_partition(fit), ""]] if len(alternatives) else []
    for _, row in alternatives.iterrows():
        caveat = ", unreliable" if row["is_loo_unsure"] else ""
        score = f"{row['prediction']} ({row['loo_lead']:+z.1f} ± {row['loo_lead_se']:.1f}{caveat})"
        rows.append([f"with {row['name']}", row["partition"], score])
    return pd.DataFrame(rows, columns=["fit", "best partition", "predicts (leave-one-out)"])


def find_stable_clusters(fit: Fit, others: Iterable[Fit]) -> np.ndarray:
    """Return whether each cluster of `fit` has a close match in the best partition of each of `others`."""
    is_stable = np.ones(fit.best_partition.max(), bool)
    for other in others:
        overlaps = pd.crosstab(fit.best_partition, other.best_partition).to_numpy()
        unions = overlaps.sum(axis=1, keepdims=True) + overlaps.sum(axis=0) - overlaps
        is_stable &= (overlaps / unions).max(axis=1) >= _MIN_JACCARD_INDEX
    return is_stable


def _score_alternative(fit: Fit, variant: Variant, other: Fit) -> Alternative:
    lead = other.loo.minus(fit.loo)
    prediction = "about as well"
    if abs(lead.elpd) > _MIN_DECISIVE_LEAD:
        prediction = BETTER if lead.elpd > 0 else WORSE
        if abs(lead.elpd) <= 2 * lead.se:
            prediction = f"perhaps {prediction}"
    return Alternative(
        choice=variant.choice,
        name=describe_variant(variant.choice, variant.label, fit.prior),
        partition=describe_partition(other),
        has_same_clusters=_has_same_clusters(fit, other),
        prediction=prediction,
        loo_lead=lead.elpd,
        loo_lead_se=lead.se,
        is_loo_unsure=bool(lead.unsure.any()),
    )


def _has_same_clusters(first: Fit, second: Fit) -> bool:
    """Return whether neither has cluster structure, or both have as many clusters, of similar rows."""
    if not (first.has_cluster_structure or second.has_cluster_structure):
        return True
    overlaps = pd.crosstab(first.mixture_fit.best_partition, second.mixture_fit.best_partition).to_numpy()
    first_count, second_count = (np.sum(overlaps.sum(axis) > 1) for axis in (1, 0))
    matched_count = min(overlaps.max(axis).sum() for axis in (1, 0))
    return first_count == second_count and matched_count >= _MIN_MATCHED_SHARE * overlaps.sum()
