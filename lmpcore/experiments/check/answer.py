"""What a fit says about the data, in sentences and a display table: clusters, then coefficients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...formatting import find_min_width, format_estimate, format_number
from ...model.notes import describe_excluded_classes
from ...posterior.component_count import describe_components
from ...posterior.credible_intervals import list_coordinate_suffixes
from ...posterior.fit import Fit

_MAX_LISTED_SIZES = 6
_MAX_LABEL_LENGTH = 24


def describe_partition(fit: Fit) -> str:
    """Return text such as "3 clusters (7 + 72 + 3 rows)", for the mixture. Single rows do not count."""
    if not fit.has_cluster_structure:
        return "no cluster structure"
    sizes = np.bincount(fit.mixture_fit.best_partition)
    sizes = sizes[sizes > 1]
    units = f"{fit.data.unit_name}s"
    if sizes.size > _MAX_LISTED_SIZES:
        return f"{sizes.size} clusters, of up to {sizes.max():,} {units}"
    return f"{sizes.size} clusters ({' + '.join(f'{size:,}' for size in sizes)} {units})"


def describe_clusters(fit: Fit) -> str:
    """Return the opening sentences: the best partition, and the classes outside the mixture."""
    subject = "The data show" if _has_all_rows(fit) else "The mixture shows"
    if fit.data.subsample:
        subject = f"In {fit.data.subsample}, {subject.lower()}"
    sentences = [f"{subject} {describe_partition(fit)}."]
    if fit.is_smooth_population:
        sentences.append(f"The {fit.data.unit_name}s differ, but as those of one normal population would.")
    elif not fit.has_cluster_structure:
        sentences.append(
            "The posterior keeps no two groups of rows apart."
            if fit.data.groups is None
            else "The posterior keeps no two sets of groups apart."
        )
    sentences.append(describe_components(fit))
    sentences.append(describe_excluded_classes(fit.data, fit.prior))
    labels = fit.best_partition
    single_rows = np.flatnonzero((np.bincount(labels)[labels] == 1) & (fit.excluded == ""))
    if single_rows.size and not fit.is_smooth_population:
        sentences.append(f"Not grouped with any other: {fit.data.describe_rows(single_rows, 3)}.")
    if not fit.converged:
        sentences.insert(0, "Provisional, since the fit has not converged.")
    return " ".join(filter(None, sentences))


def describe_cluster_table(fit: Fit) -> str:
    text = "Posterior medians (95% credible intervals)"
    if fit.data.link.is_count:
        text += f" of the {fit.data.link.scale_name}"
    if fit.x is not None:
        text += ", at the mean of x"
    if fit.has_cluster_structure:
        text += (
            ". P(apart): the chance that it is separate. Stable: it keeps its rows under every prior tried"
        )
    return text + "."


def select_displayed_clusters(clusters: pd.DataFrame) -> pd.DataFrame:
    """Return the mixture's clusters of more than one row, or all of them if there are none."""
    mixture_clusters = clusters[clusters["kind"] == "cluster"]
    return mixture_clusters[mixture_clusters["size"] >= min(2, mixture_clusters["size"].max())]


def format_cluster_table(fit: Fit, clusters: pd.DataFrame, y_labels: Sequence[str] = ()) -> pd.DataFrame:
    """Return the mixture's `clusters` as text, by cluster and coordinate, without those of one row."""
    if fit.mixture_fit.data.se is not None and not fit.has_cluster_structure:
        return pd.DataFrame()  # the pooled effect and the heterogeneity describe the one cluster
    suffixes = list_coordinate_suffixes(fit.data.dimensions)
    labels = y_labels or [f"response {index + 1}" for index in range(len(suffixes))]
    units = f"{fit.data.unit_name}s"
    displayed = select_displayed_clusters(clusters)

    def format_quantiles(cluster: pd.Series, name: str) -> str:
        width = find_min_width(displayed[[f"{name}_low", f"{name}_high"]].to_numpy(float))
        return format_estimate(*_get_quantiles(cluster, name), width=width)

    rows = []
    for number, cluster in displayed.iterrows():
        cells = {
            "cluster": str(number),
            units: f"{cluster['size']:,}",
            "P(apart)": f"{cluster['probability']:.2f}",
            "stable": "yes" if cluster["stable"] else "no",
            "share, %": "{:.0f} ({:.0f} to {:.0f})".format(*100 * _get_quantiles(cluster, "share")),
        }
        if not fit.converged:  # then no variant was compared with it
            cells["stable"] = "unsure"
        if not fit.has_cluster_structure:
            cells = {units: cells[units]}
        for label, suffix in zip(labels, suffixes, strict=True):
            row = cells | ({"response": _shorten_label(label)} if suffix else {})
            row["centre"] = format_quantiles(cluster, f"centre{suffix}")
            row["spread (sd)"] = format_quantiles(cluster, f"spread{suffix}")
            rows.append(row)
            cells = dict.fromkeys(cells, "")
    return pd.DataFrame(rows)


def describe_effects(fit: Fit, effects: pd.DataFrame) -> str:
    """Return the coefficients, pooled effect and heterogeneity of `effects`, with credible intervals."""
    texts = {name: format_estimate(*row[["median", "low", "high"]]) for name, row in effects.iterrows()}
    negative = effects["probability_negative"].map(_format_probability)
    sentences = []
    for name in fit.data.slope_names:
        label = fit.parameter_labels[name].removeprefix("slope")
        subject = (
            f"Slope{label}{' within clusters' if fit.has_cluster_structure else ''}{':' if label else ''}"
        )
        sentences.append(f"{subject} {texts[name]}, posterior sd {format_number(effects['sd'][name], 2)}.")
    if "intercept" in texts:
        sentences.append(f"Intercept, at the mean of x, {texts['intercept']}.")
    if "pooled_effect" in texts and fit.data.is_mixed and fit.data.se is None:
        sentences.append(_describe_population(fit, effects, texts))
    elif "pooled_effect" in texts:
        location = "" if fit.x is None else " at the mean of x"
        scope = "" if _has_all_rows(fit) else ", without the outliers,"
        sentences += [
            f"Pooled effect{location}{scope} {texts['pooled_effect']}; "
            f"P(effect < 0) {negative['pooled_effect']}.",
            f"Heterogeneity, the sd of the true effects, {texts['heterogeneity']}.",
            f"A new row's true effect is {texts['new_effect']}, with P(< 0) {negative['new_effect']}.",
        ]
    return " ".join(sentences)


def _describe_population(fit: Fit, effects: pd.DataFrame, texts: dict[str, str]) -> str:
    """Return the mean and sd of the group effects, and a new group's value on the response scale."""
    link = fit.data.link
    unit = fit.data.unit_name
    location = "" if fit.x is None else "At the mean of x, "
    new_value = format_estimate(
        *link.compute_mean(effects.loc["new_effect", ["median", "low", "high"]].to_numpy(float))
    )
    text = (
        f"{location}the {link.scale_name} of a {unit} averages {texts['pooled_effect']}, with an sd between "
        f"{unit}s of {texts['heterogeneity']}. A new {unit}'s true {link.response_name} is {new_value}."
    )
    return text[0].upper() + text[1:]


def _has_all_rows(fit: Fit) -> bool:
    return not fit.excluded.astype(bool).any()


def _format_probability(probability: float) -> str:
    if probability < 0.01:
        return "< 0.01"
    return "> 0.99" if probability > 0.99 else f"= {probability:.2f}"


def _get_quantiles(cluster: pd.Series, name: str) -> np.ndarray:
    return cluster[[name, f"{name}_low", f"{name}_high"]].to_numpy(float)


def _shorten_label(label: str) -> str:
    label = " ".join(label.split())
    half = _MAX_LABEL_LENGTH // 2
    return label if len(label) <= _MAX_LABEL_LENGTH else f"{label[:half]}…{label[1 - half :]}"
