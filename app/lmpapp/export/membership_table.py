"""The short table of who clusters together: each calibrated cluster, and what inflation does to it."""

import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.experiments.comparison import STAGES
from lmpcore.experiments.findings import CURVE_LABELS, CURVE_NAMES
from lmpcore.formatting import format_interval, format_to_width, join_words

_MAX_CLUSTERS = 8
_MAX_LISTED_NAMES = 2
_MAX_LISTED_PARTNERS = 3
_RANGE_DIVISOR = 10  # every cluster's range has the digits that this fraction of the data's range supports
_MIN_INTACT_SHARE = 0.75  # of a cluster's members that stay together


def build_membership_table(data: lmp.Dataset, result: lmp.Comparison) -> pd.DataFrame:
    """Return a row for each of the largest clusters of the first calibrated fit, as text."""
    data = data.select_mixture_rows(result.prior)
    fits = result.mixture_comparison.fits
    reference = fits[result.structures[0], STAGES[0]].best_partition
    sizes = np.bincount(reference)[1:]
    indices = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_CLUSTERS])
    columns = {
        "cluster": [str(index + 1) for index in indices],
        "size": [f"{size:,}" for size in sizes[indices]],
        "members": [_describe_members(data, reference == index + 1) for index in indices],
    }
    for structure in result.structures:
        outcomes = describe_cluster_outcomes(reference, fits[structure, STAGES[1]].best_partition)
        columns[f"{CURVE_LABELS[structure]}, inflated"] = [outcomes[index] for index in indices]
    return pd.DataFrame(columns)


def describe_membership_table(result: lmp.Comparison) -> str:
    structure = result.structures[0]
    count = result.mixture_comparison.fits[structure, STAGES[0]].best_partition.max()
    subject = (
        f"The {_MAX_CLUSTERS} largest of the {count} clusters" if count > _MAX_CLUSTERS else "The clusters"
    )
    return f"{subject} under {CURVE_NAMES[structure]}, calibrated. The partition's CSV file has every row."


def describe_cluster_outcomes(reference: np.ndarray, other: np.ndarray) -> list[str]:
    """Return what becomes of each cluster of `reference` in `other`. Both have labels from 1.

    >>> describe_cluster_outcomes(np.array([1, 1, 2, 3, 3, 4]), np.array([1, 1, 1, 2, 3, 4]))
    ['merges with 2', 'merges with 1', 'splits', 'stays']
    """
    overlaps = pd.crosstab(reference, other).to_numpy()
    targets = overlaps.argmax(axis=1)
    is_intact = overlaps.max(axis=1) >= _MIN_INTACT_SHARE * overlaps.sum(axis=1)
    outcomes = []
    for index, target in enumerate(targets):
        partners = [str(one + 1) for one in np.flatnonzero(is_intact & (targets == target)) if one != index]
        if not is_intact[index]:
            outcomes.append("splits")
        elif len(partners) > _MAX_LISTED_PARTNERS:
            outcomes.append(f"merges with {len(partners)} others")
        else:
            outcomes.append(f"merges with {join_words(partners)}" if partners else "stays")
    return outcomes


def _describe_members(data: lmp.Dataset, is_member: np.ndarray) -> str:
    """Return the first names of the members or, if rows only have numbers, the range of their values."""
    names = [str(name) for name in data.labels[is_member][: _MAX_LISTED_NAMES + 1]]
    values = data.y[is_member]
    is_numbered = all(name.removeprefix("row ").isdigit() for name in names)
    if is_numbered and data.y.ndim == 1 and data.x is None:
        width = float(np.ptp(data.y)) / _RANGE_DIVISOR
        if np.ptp(values):
            return format_interval(values.min(), values.max(), width)
        return format_to_width(values[0], width)
    return ", ".join(names[:_MAX_LISTED_NAMES]) + (", …" if names[_MAX_LISTED_NAMES:] else "")
