"""The display tables of a comparison or a sweep, shared by the app, the report and the command line."""

from functools import partial

import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.experiments.change_scale import describe_direction
from lmpcore.experiments.findings import CURVE_LABELS, format_swept_value, list_curves
from lmpcore.experiments.stability import REGRESSION_MEASURES, find_most_stable
from lmpcore.formatting import find_min_width, format_estimate, format_interval, format_number

from ..figures.group_estimates import describe_response_scale
from .tables import format_distinct_values

MAX_DISPLAY_ROWS = 500
_MEAN_K_LABEL = "mean K (not a count of real groups)"
_OUTSIDE_RANGE_LABEL = "predicted outside the data's range"
# The CSV files use the library's column names.
_COLUMN_DESCRIPTIONS = {
    **REGRESSION_MEASURES,
    "k": "Posterior mean of K, which counts the model's clusters and not real groups",
    "theta": "Posterior mean of the mass M, or θ",
    "components": "Posterior mean of J, the number of components of a finite mixture, with empty ones",
    "mu": "Posterior mean of the base centre μ",
    "tau2": "Posterior mean of the base variance τ²",
    "v2": "Posterior mean of the noise variance v²",
    "intercept": "Posterior mean of the intercept, at the mean of x",
    "clustering_per_pair": "Change in an average pair's chance of sharing a cluster",
    "together": "An average pair's chance of sharing a cluster: if inflating raises it, clusters merge",
    "interval_ratio": "Width of the 95% predictive interval over the calibrated one (largest coordinate)",
    "outside_share": "Predictive probability outside the data's range (largest coordinate)",
    "predictive_low": "Lower end of the 95% predictive interval",
    "predictive_high": "Upper end of the 95% predictive interval",
    "loo": "Leave-one-out score: the sum of each row's log density given the others; higher is better",
    "loo_unsure": "Rows whose term of that score could not be settled, and so is likely too high",
    "draws": "Draws, over all chains",
    "min_ess": "Smallest effective sample size of any parameter",
    "max_rhat": "Largest R-hat of any parameter",
    "cluster_structure": "Whether the calibrated fit keeps two groups of rows apart",
    "converged": "Whether R-hat and the effective sample size allow a verdict",
    "unmatched_share": "Share of draws in which Definition 2 had no solution, so that θ = 0 was used",
}
_SUFFIX_DESCRIPTIONS = {
    "mcse": "Monte Carlo error of {}",
    "noise": "What Monte Carlo error alone would give for {}",
    "se": "Standard error of {}",
    "calibrated": "The same as {}, before inflating",
}


def build_stability_table(result: lmp.Comparison) -> pd.DataFrame:
    """Return one row per stability measure and one column per structure, as text."""
    records = {CURVE_LABELS[name]: dict(result.stability.loc[name]) for name in result.structures}
    rows = {
        "Change for an average pair": {
            name: format_number(record["clustering_per_pair"], 2) for name, record in records.items()
        },
        "Its direction": {name: describe_direction(record) for name, record in records.items()},
    }
    for measure, label in result.measures.items():
        winner = result.winner(measure)
        if result.converged and len(most_stable := find_most_stable(records, measure)) < len(records):
            winner = " or ".join(most_stable)
        rows[label] = {name: format_number(record[measure]) for name, record in records.items()}
        rows[label]["noise"] = format_number(result.stability[f"{measure}_noise"].max(), 2)
        rows[label]["more stable"] = CURVE_LABELS.get(winner, winner)
    rows["The 95% predictive interval grows"] = {
        name: f"{format_number(record['interval_ratio'])}-fold" for name, record in records.items()
    }
    rows[_OUTSIDE_RANGE_LABEL.capitalize()] = {
        name: f"{_format_percent(record['outside_share_calibrated'])} to "
        f"{_format_percent(record['outside_share'])}"
        for name, record in records.items()
    }
    return pd.DataFrame(rows.values(), list(rows)).fillna("")


def build_fits_table(result: lmp.Comparison, y_labels: tuple[str, ...] = ()) -> pd.DataFrame:
    """Return one column per fit: posterior means ± their Monte Carlo errors, prediction, and diagnostics.

    `y_labels` names the coordinates of multivariate data.
    """
    columns = {}
    intervals_by_fit = _format_intervals(result, y_labels)
    for ((structure, stage), fit), intervals in zip(result.fits.items(), intervals_by_fit, strict=True):
        diagnostics = fit.diagnostics
        means = {
            _MEAN_K_LABEL if name == "k" else f"mean {fit.parameter_labels[name]}": format_with_error(
                row["mean"], row["mcse"]
            )
            for name, row in diagnostics.iterrows()
        }
        loo_score = format_with_error(fit.loo.elpd, fit.loo.se)
        if fit.loo.unsure.any():
            loo_score += ", likely too high"
        columns[CURVE_LABELS[structure], stage] = {
            **means,
            **_format_slope_sds(fit),
            **intervals,
            _OUTSIDE_RANGE_LABEL: _format_percent(fit.outside_share),
            "leave-one-out score ± its se": loo_score,
            "draws": f"{fit.by_chain['k'].size:,}",
            "smallest ESS": f"{diagnostics['ess'].min():,.0f}",
            "largest R-hat": f"{diagnostics['rhat'].max():.3f}",
        }
    return pd.DataFrame(columns)


def build_sweep_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return the main columns of the result of `lmp.sweep`, with display labels."""
    table = table.loc[list_curves(table)]
    columns = {
        "mean K, calibrated": table["k_calibrated"],
        "inflated": table["k"],
        "its error": table["k_mcse"],
        "clustering": table["clustering"],
        "noise": table["clustering_noise"],
        "average pair": table["clustering_per_pair"],
        "direction": [describe_direction(record) for record in table.to_dict("records")],
        "estimation": table["estimation"],
        "slope, in sds": table.get("slope"),
        "prediction, central 90% only": table["prediction_tv"],
        "95% interval, from": table.get("predictive_low"),
        "to": table.get("predictive_high"),
        "times as wide": table["interval_ratio"],
        "% outside the data": 100 * table["outside_share"],
        "converged": np.where(table["converged"], "yes", "no"),
    }
    display_table = pd.DataFrame({name: column for name, column in columns.items() if column is not None})
    format_value = partial(format_swept_value, str(table.index.names[1]))
    return display_table.rename(index=CURVE_LABELS, level=0).rename(index=format_value, level=1)


def build_partition_table(data: lmp.Dataset, result: lmp.Comparison) -> pd.DataFrame:
    """Return each observation's cluster in the best partition of each fit, and its certainty."""
    columns = get_data_columns(data)
    for (structure, stage), fit in result.fits.items():
        name = f"{CURVE_LABELS[structure]}, {stage}"
        columns[name] = fit.best_partition
        columns[f"{name}: certainty"] = fit.certainty
    if (excluded := next(iter(result.fits.values())).excluded).any():
        columns["outside the mixture"] = excluded
    return pd.DataFrame(columns)


def build_estimates_table(data: lmp.Dataset, result: lmp.Comparison) -> pd.DataFrame:
    """Return each fit's posterior mean and 95% interval of each X_i, plus the intercept in a regression.

    With counts or groups, they are those of each group's proportion, rate or mean.
    """
    columns = get_data_columns(data)
    for (structure, stage), fit in result.fits.items():
        if data.observations.has_group_estimates:
            statistics = fit.group_estimates[["mean", "low", "high"]].to_numpy().T[..., None]
        else:
            statistics = np.array([fit.latent_mean, *fit.latent_interval()]).reshape(3, fit.data.n, -1)
        for y_label, (mean, low, high) in zip(data.y_labels, statistics.transpose(2, 0, 1), strict=True):
            name = f"{CURVE_LABELS[structure]}, {stage}"
            if data.y.ndim > 1:
                name += f", {y_label}"
            columns |= {f"{name}: mean": mean, f"{name}: 2.5%": low, f"{name}: 97.5%": high}
    return pd.DataFrame(columns)


def format_estimates_table(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return the first MAX_DISPLAY_ROWS rows of `estimates`, with "mean (low to high)" in one cell."""
    rows = estimates.head(MAX_DISPLAY_ROWS)
    columns = {"label": rows["label"]}
    columns |= {name: format_distinct_values(rows[name]) for name in rows if _is_data_column(name)}
    statistics = rows.iloc[:, len(columns) :]
    for start in range(0, statistics.shape[1], 3):
        triple = statistics.iloc[:, start : start + 3]
        width = np.median(triple.iloc[:, 2] - triple.iloc[:, 1])
        columns[triple.columns[0].removesuffix(": mean")] = [
            format_estimate(*row, width=width) for row in triple.to_numpy()
        ]
    return pd.DataFrame(columns)


def build_data_dictionary(
    tables: dict[str, pd.DataFrame], per_fit_descriptions: dict[str, str]
) -> pd.DataFrame:
    """Return a description of each column of `tables`, which are keyed by file stem.

    `per_fit_descriptions` adds one description for each file whose columns are named after the fits.
    """
    rows = [
        (f"{stem}.csv", column, _describe_column(stem, column))
        for stem, table in tables.items()
        for column in table
    ]
    rows += [(f"{stem}.csv", "those named after a fit", text) for stem, text in per_fit_descriptions.items()]
    return pd.DataFrame(rows, columns=["file", "column", "meaning"])


def format_with_error(value: float, error: float) -> str:
    """Return "value ± error", rounded to two significant digits of `error`."""
    if not error > 0:
        return format_number(value)
    if error >= 1e4:  # factor out a power of ten, since insignificant digits would widen the table
        exponent = int(np.log10(max(abs(value), error)))
        return f"({format_with_error(value / 10**exponent, error / 10**exponent)})e{exponent}"
    decimals = max(0, 1 - int(np.floor(np.log10(error))))
    return f"{value:,.{decimals}f} ± {error:,.{decimals}f}" if decimals < 8 else f"{value:.4g} ± {error:.1g}"


def _describe_column(file_stem: str, column: str) -> str:
    if file_stem == "fits" and column == "slope":
        return "Posterior mean of the slope"
    prefix, _, suffix = column.rpartition("_")
    if prefix == "slope" and suffix.isdigit():
        return f"Posterior mean of the slope of term {suffix}, in the order of coefficients.csv"
    if suffix.isdigit():
        return f"{_COLUMN_DESCRIPTIONS[prefix]}, in coordinate {suffix}"
    return _COLUMN_DESCRIPTIONS.get(column) or _SUFFIX_DESCRIPTIONS[suffix].format(prefix)


def _get_slope_intervals(fit: lmp.Fit) -> dict[str, np.ndarray]:
    labels = (fit.parameter_labels[name] for name in fit.data.slope_names)
    intervals = fit.coefficients[["low", "high"]].to_numpy()[1:]
    return {
        f"95% credible interval of the {label}": one for label, one in zip(labels, intervals, strict=True)
    }


def _format_slope_sds(fit: lmp.Fit) -> dict[str, str]:
    return {
        f"posterior sd of the {fit.parameter_labels[name]}": format_number(sd, 2)
        for name, sd in zip(fit.data.slope_names, fit.coefficients["sd"].iloc[1:], strict=True)
    }


def _get_predictive_intervals(fit: lmp.Fit, y_labels: tuple[str, ...]) -> dict[str, np.ndarray]:
    dimensions = fit.data.dimensions
    prefix = "95% predictive interval"
    if fit.mixture_fit.data.se is not None:
        prefix += f" of a true {'value' if fit.data.likelihood == 'normal' else fit.data.link.response_name}"
    if fit.x is not None:
        prefix += " at the mean of x"
    labels = y_labels or [f"coordinate {index + 1}" for index in range(dimensions)]
    intervals = fit.data.link.compute_mean(np.reshape(fit.predictive_interval(), (2, dimensions)).T)
    return {
        f"{prefix}, {label}" if dimensions > 1 else prefix: interval
        for label, interval in zip(labels, intervals, strict=True)
    }


def _format_intervals(result: lmp.Comparison, y_labels: tuple[str, ...]) -> list[dict[str, str]]:
    """Return the intervals of each fit by label. Those with one label share their precision."""
    by_fit = [
        _get_slope_intervals(fit) | _get_predictive_intervals(fit, y_labels) for fit in result.fits.values()
    ]
    widths = {label: find_min_width(intervals[label] for intervals in by_fit) for label in by_fit[0]}
    return [
        {label: format_interval(low, high, widths[label]) for label, (low, high) in intervals.items()}
        for intervals in by_fit
    ]


def get_data_columns(data: lmp.Dataset) -> dict[str, np.ndarray]:
    """Return the labels and the data of each row or, if there are groups, of each group."""
    rows = data.observations
    if data.groups is not None:
        return {
            "label": rows.group_names,
            f"y: {describe_response_scale(data)}": rows.observed_by_group,
            "n: rows": np.bincount(rows.group_indices).astype(float),
        }
    columns = {"label": data.labels}
    columns |= {f"y: {label}": y for label, y in zip(data.y_labels, rows.columns, strict=True)}
    if label := data.trials_label or data.exposure_label:
        columns[f"n: {label}"] = rows.sizes
    if data.x is not None:
        terms = data.x_labels if data.coding else [data.x_label]
        columns |= {f"x: {term}": x for term, x in zip(terms, data.x.reshape(rows.n, -1).T, strict=False)}
    if data.se is not None:
        columns[f"se: {data.se_label}"] = data.se
    return columns


def _is_data_column(name: str) -> bool:
    return name.partition(":")[0] in ("y", "n", "x", "se")


def _format_percent(fraction: float) -> str:
    return f"{format_number(100 * fraction, 2)}%"
