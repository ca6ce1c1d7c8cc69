"""The choices of a prior, ranked by how far their variants move the posterior."""

import numpy as np
import pandas as pd

from ...model.prior import Prior
from ..change_scale import (
    NEGLIGIBLE_GRADES,
    UNSURE,
    classify_dependence,
    compute_limits,
    convert_to_per_pair,
    is_clearly_above,
)
from ..stability import is_more_stable
from .choices import name_choice

RANKING_DESCRIPTION = (
    "The largest change over each range. Clusters: in an average pair's chance of sharing a cluster. "
    "Estimates: in the rows' posterior means, in sds of the data. Prediction: ∫|f₁ − f₂| on the central 90%. "
    "Interval: the width of the 95% predictive interval, over that of this fit. Slope, if any: in its "
    "posterior sds."
)


def rank_choices(variants: pd.DataFrame) -> pd.DataFrame:
    """Return the largest changes of each choice in `variants`, sorted by `clustering_per_pair`."""
    limits = compute_limits(variants.to_dict("records"))
    rows = {}
    for choice in variants.index.unique("choice"):
        group = variants.loc[choice]
        label = group["clustering_per_pair"].idxmax()
        worst = group.loc[label]
        ratios = group["interval_ratio"]
        rows[choice] = {
            "range": ", ".join(group.index),
            "worst_variant": label,
            "dependence": classify_dependence(worst, limits) if group["converged"].all() else UNSURE,
            "clustering_per_pair": worst["clustering_per_pair"],
            "clustering_per_pair_noise": convert_to_per_pair(worst, "clustering_noise"),
            **group.filter(["estimation", "prediction_tv", "slope"]).max(),
            "interval_ratio": ratios[np.log(ratios).abs().idxmax()],
        }
    table = pd.DataFrame(rows.values(), pd.Index(list(rows), name="choice"))
    return table.sort_values("clustering_per_pair", ascending=False, kind="stable")


def list_influential_variants(variants: pd.DataFrame) -> list[tuple[str, str]]:
    """Return the index entries of the `variants` that move the clusters, from the largest change down."""
    ranked = variants[variants["converged"]].sort_values("clustering_per_pair", ascending=False)
    limit = compute_limits(variants.to_dict("records")).somewhat
    return [key for key, row in ranked.iterrows() if is_clearly_above(row, limit)]


def list_leading_choices(table: pd.DataFrame, variants: pd.DataFrame) -> list[str]:
    """Return the choice with the largest change, and any that it does not clearly exceed.

    The list is empty if no change matters. It is in the order of `variants`, which no seed alters.
    """
    judged = table.loc[table["dependence"] != UNSURE]
    if set(judged["dependence"]) <= NEGLIGIBLE_GRADES:
        return []
    rows = {choice: dict(variants.loc[choice, label]) for choice, label in judged["worst_variant"].items()}
    largest = rows[judged.index[0]]
    return [
        choice
        for choice in variants.index.unique("choice")
        if choice in rows and not is_more_stable(rows[choice], largest, "clustering")
    ]


def format_ranking(table: pd.DataFrame, prior: Prior) -> pd.DataFrame:
    """Return `table`, from `rank_choices`, as text."""
    rows = []
    for choice, row in table.iterrows():
        cells = {
            "choice": name_choice(str(choice), prior),
            "tried": row["range"],
            "clusters": f"{row['clustering_per_pair']:.3f}",
            "estimates": f"{row['estimation']:.3f}",
            "prediction": f"{row['prediction_tv']:.3f}",
            "interval": f"×{row['interval_ratio']:.2f}",
        }
        if "slope" in row:
            cells["slope"] = f"{row['slope']:.2f}"
        rows.append(cells)
    return pd.DataFrame(rows)
