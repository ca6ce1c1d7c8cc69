"""Which choices matter, and which fit to report."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ...formatting import join_words
from ...model.prior import Prior
from ...model.structures import STRUCTURE_NAMES
from ...model.subsample import suggest_subsample
from ...posterior.fit import Fit
from ..change_scale import UNSURE, compute_limits, is_clearly_above
from ..stability import Row
from ..verdicts import MIN_REPORTED_INTERVAL_RATIO
from .alternatives import BETTER, WORSE
from .choices import LOOSE_THETA, name_choice
from .ranking import list_leading_choices

_MIN_ESTIMATION_CHANGE = 0.1  # in sds of the data
_MIN_SLOPE_CHANGE = 0.5  # in posterior sds
_CHOICE_SUGGESTIONS = {
    "inflation": "Keep the base variance on the scale of the data; a vague one is not neutral.",
    "concentration": "Set the number of clusters that you expect from what you knew beforehand.",
    "noise": "Set the noise prior from what you know of the spread within one group.",
    "middle": "Set the middle to the region whose clusters you care about.",
    "discount": "Use σ > 0 only if you expect many small clusters.",
    "weights": "Use a Dirichlet concentration below 1 only if you expect groups of very unequal sizes.",
}


def build_check_headline(fit: Fit, table: pd.DataFrame, variants: pd.DataFrame) -> str:
    """Return one sentence: the number of clusters, and the choices with the largest effect on them."""
    sizes = np.bincount(fit.mixture_fit.best_partition)
    subject = f"Under {STRUCTURE_NAMES[fit.prior.structure]}, this fit has"
    finding = f"{subject} no distinct clusters, and which rows pair up depends"
    if fit.has_cluster_structure:
        finding = f"{subject} {np.sum(sizes > 1)} clusters, which depend"
    extent = "clearly on no choice of the prior that was tried"
    if choices := list_leading_choices(table, variants):
        extent = f"most on {_join_choices(choices, fit.prior)}"
    qualifiers = [] if fit.converged else ["Provisional, since the fit has not converged"]
    if fit.data.subsample:
        qualifiers.append(f"From {fit.data.subsample}")
    return ": ".join([*qualifiers, f"{finding} {extent}."])


def describe_influence(prior: Prior, table: pd.DataFrame) -> str:
    """Return sentences on the choices that move the estimates and the prediction, or were not judged."""
    is_unsure = table["dependence"] == UNSURE
    settled = table[~is_unsure]
    caveats = []
    if is_unsure.any():
        caveats.append(f"The draws were too few to judge {_join_choices(table.index[is_unsure], prior)}.")
    if settled.empty:
        return " ".join(caveats)

    is_influential = {
        "the rows' estimates": settled["estimation"] > _MIN_ESTIMATION_CHANGE,
        "the predictive interval": np.log(settled["interval_ratio"]).abs()
        > np.log(MIN_REPORTED_INTERVAL_RATIO),
    }
    if "slope" in settled:
        is_influential["the slope"] = settled["slope"] > _MIN_SLOPE_CHANGE
    sentences = []
    for quantity, is_selected in is_influential.items():
        if is_selected.any():
            verb = "move" if is_selected.sum() > 1 else "moves"
            sentences.append(f"T{_join_choices(settled.index[is_selected], prior)[1:]} {verb} {quantity}.")
    sentences += caveats
    if stable := [quantity for quantity, is_selected in is_influential.items() if not is_selected.any()]:
        scope = "No other choice" if is_unsure.any() else "No choice"
        sentences.append(f"{scope} moves {' or '.join(stable)} much.")
    return " ".join(sentences)


def describe_inflation_changes(prior: Prior, inflation: float, rows: Mapping[str, Row]) -> str:
    """Return a sentence on `rows`: the effect of `inflation` on each of `list_inflation_priors`."""
    if not all(row["converged"] for row in rows.values()):
        return ""
    limit = compute_limits(rows.values()).somewhat
    if not any(is_clearly_above(row, limit) for row in rows.values()):
        return ""
    changes = {name: f"{row['clustering_per_pair']:.3f}" for name, row in rows.items()}
    loose = ""
    if prior.theta != LOOSE_THETA:
        loose = f", by {changes['local-mass-loose']} if {prior.strength_symbol} ~ Gamma(1, 1),"
    return (
        f"Inflation by {inflation:g} moves an average pair by {changes['local-mass']} under local mass"
        f"{loose} and by {changes['independence']} under independence."
    )


def recommend_fit(fit: Fit, table: pd.DataFrame, alternatives: pd.DataFrame) -> str:
    """Return which fit to report, from the partitions and leave-one-out scores of `alternatives`."""
    if not fit.converged:
        return (
            f"Report nothing yet: the fit has not converged ({fit.shortfall}). Ask for more draws. "
            f"{suggest_subsample(fit.data.n)}"
        ).strip()
    if alternatives.empty:
        if UNSURE not in table["dependence"].tolist():
            return "Report this fit: its clusters stand under every prior that was tried."
        return "Report this fit, but ask for more draws before you call it robust to the prior."

    leads = alternatives.loc[alternatives["prediction"] == BETTER].set_index("name")["loo_lead"]
    if len(leads):
        return f"Refit with {leads.idxmax()}, and report that fit."
    different = alternatives[~alternatives["has_same_clusters"]]
    if rivals := list(different.loc[different["prediction"] != WORSE, "name"]):
        return (
            f"Report both this fit and the one with {' or '.join(rivals)}: neither clearly predicts better."
        )
    if len(different):
        return "Report this fit, which predicts better than those with other clusters."
    if fit.has_cluster_structure:
        return "Report this fit: the best partition changes little under the priors that were tried."
    return "Report this fit, but not its number of components K: the other priors find no structure either."


def suggest_prior(alternatives: pd.DataFrame) -> str:
    """Return how to set the first choice whose alternative has other clusters, or ""."""
    choices = [choice for choice, is_same in alternatives["has_same_clusters"].items() if not is_same]
    return _CHOICE_SUGGESTIONS[str(choices[0])] if choices else ""


def _join_choices(choices: Iterable[str], prior: Prior) -> str:
    return join_words(f"the {name_choice(choice, prior)}" for choice in choices)
