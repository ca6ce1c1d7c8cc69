"""The descriptions, report and exported draws of a comparison or a sweep."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.experiments.findings import K_CAVEAT
from lmpcore.formatting import join_words
from lmpcore.model.middle import BallRegion
from lmpcore.posterior.arviz_export import encode_netcdf

from ..figures.animation import build_animation, key_fits_by_inflation
from ..figures.coclustering import describe_coclustering_figures
from ..figures.data import data_and_fit
from ..figures.figure import Figure
from ..figures.partitions import plot_partitions
from ..figures.posterior import build_comparison_figures
from ..figures.sweep import MAIN_MEASURES, build_sweep_figures
from ..settings.resolved_analysis import Analysis
from .coefficient_table import build_coefficient_table, describe_coefficients, format_coefficient_table
from .membership_table import build_membership_table, describe_membership_table
from .report import Report, Section
from .result_summaries import summarize_comparison, summarize_sweep
from .result_tables import (
    MAX_DISPLAY_ROWS,
    build_data_dictionary,
    build_estimates_table,
    build_fits_table,
    build_partition_table,
    build_stability_table,
    build_sweep_table,
    format_estimates_table,
)
from .script import generate_comparison_script, generate_sweep_script

MEASURES_DESCRIPTION = (
    "Each measure compares the calibrated fit with the inflated one. Clustering: the sum, over pairs, of "
    "the change in the probability of sharing a cluster. Estimation: the root mean square change in the "
    "posterior means, in standard deviations of the data. Prediction: ∫|f₁ − f₂| (from 0 to 2) and "
    "∫(f₁ − f₂)², on the central 90% only; the 95% interval shows what happens in the tails. “Noise” is what "
    "Monte Carlo error alone would give. A structure is more stable when it leads by over three times that; "
    "squared errors are compared by their roots."
)
FITS_DESCRIPTION = (
    f"Posterior means are ± their Monte Carlo errors. {K_CAVEAT} The leave-one-out score sums each row's log "
    "density given the other rows: higher is better."
)
PARTITIONS_DESCRIPTION = (
    "For each fit, the partition with the least expected variation of information. A row's certainty is the "
    "posterior probability that it sits with that cluster."
)


def describe_estimates(data: lmp.Dataset) -> str:
    if data.observations.has_group_estimates:
        quantity = (
            f"{data.observations.link.response_name}{'' if data.x is None else ', at its own covariates'}"
        )
        return (
            f"For each {data.observations.unit_name}, the posterior mean and 95% interval of its {quantity}."
        )
    quantity = "X" if data.x is None else "intercept + X, the height of its line at the mean of x"
    return f"For each row, the posterior mean and 95% interval of its {quantity}."


def describe_prior(prior: lmp.Prior) -> str:
    process = f"Pitman–Yor process, σ = {prior.sigma:g}, θ" if prior.sigma else "Dirichlet process, M"
    if (concentration := prior.dirichlet_concentration) is not None:
        process = f"Mixture of 1 + Poisson(θ) components with Dirichlet({concentration:g}) weights, θ"
    center, middle, units_note = _describe_region(prior)
    if prior.spread == "own":
        base = f"Student-t with {prior.spread_df:g} degrees of freedom, centre μ = {center} and variance τ²"
        noise = f"Each cluster has its own spread, with mean variance v² {_format_prior(prior.v2)}."
    else:
        base = f"N(μ, τ²), μ ~ {prior.mu}" if isinstance(prior.mu, lmp.Normal) else f"N(μ = {center}, τ²)"
        noise = (
            "The standard errors are known." if prior.v2 is None else f"Noise v² {_format_prior(prior.v2)}."
        )
    if prior.link.is_count:
        noise = f"These are on the scale of the {prior.link.scale_name}."
    regression = ""
    if prior.coefficients:
        intercept, *slopes = prior.coefficients
        slope_label = "Slopes, in the order of the terms," if slopes[1:] else "Slope"
        regression = (
            f" Intercept at the mean of x ~ {intercept}. {slope_label} ~ {join_words(map(str, slopes))}."
        )
    return (
        f"{process} {_format_prior(prior.theta)}. {units_note}"
        f"Base measure {base}, τ² {_format_prior(prior.tau2)}. {noise}{regression} "
        f"The middle is {middle}, with probability {prior.middle_prob:.3g}."
    )


def describe_data(data: lmp.Dataset) -> str:
    return lmp.describe_rows(data) + (f" Source: {data.credit}." if data.credit else "")


def build_comparison_report(analysis: Analysis, result: lmp.Comparison) -> Report:
    data = analysis.data
    figures = build_comparison_figures(data, result)
    dimensions = analysis.prior.dimensions
    for first in range(2, dimensions, 2):  # further coordinate pairs, so that every coordinate is plotted
        coordinates = (first, (first + 1) % dimensions)
        figures[f"data-{first}"] = data_and_fit(data, result.prior, result.fits, axes=coordinates)

    notes = [result.verdict(), *result.notes]
    stability = build_stability_table(result)
    partition = build_partition_table(data, result)
    estimates = build_estimates_table(data, result)
    metadata = _build_metadata_tables(
        notes,
        {"stability": result.stability, "fits": result.summary},
        {"partition": PARTITIONS_DESCRIPTION, "estimates": describe_estimates(data)},
    )
    animation = build_animation(key_fits_by_inflation(result.fits, result.inflation))
    estimates_text = describe_estimates(data)
    if len(estimates) > MAX_DISPLAY_ROWS:
        estimates_text += (
            f" The first {MAX_DISPLAY_ROWS} rows are shown; the CSV file has all {len(estimates):,}."
        )
    sections = [
        Section(
            "",
            figures=_group_panels(figures, "data", "forest", "clustering", "k"),
            tables=metadata,
            display_tables=[],
            summary=summarize_comparison(result),
        ),
        *_build_coefficient_sections(data, result, figures),
        Section(
            "Who clusters together",
            [describe_membership_table(result)],
            {"partitions": [plot_partitions(result, animation)]},
            {"partition": partition},
            [build_membership_table(data, result)],
        ),
        Section(
            "Estimates and predictions",
            figures=_group_panels(figures, "estimation", "prediction", "replicates"),
        ),
        Section(
            "Every pair",
            [describe_coclustering_figures(result)],
            _group_panels(figures, "pairs"),
            is_collapsed=True,
        ),
        Section(
            "Every measure of stability",
            [MEASURES_DESCRIPTION],
            tables={"stability": result.stability, "stability-in-words": stability.rename_axis("measure")},
            display_tables=[stability],
            is_collapsed=True,
        ),
        Section(
            "Every fit",
            [FITS_DESCRIPTION],
            tables={"fits": result.summary},
            display_tables=[build_fits_table(result, data.y_labels)],
            is_collapsed=True,
        ),
        Section(
            "Estimates and intervals",
            [estimates_text],
            tables={"estimates": estimates},
            display_tables=[format_estimates_table(estimates)],
            is_collapsed=True,
        ),
        *build_method_sections(analysis, generate_comparison_script(analysis)),
    ]
    title = f"{format_data_name(data)}: does a vague prior change the clusters?"
    return Report(title, sections, data.subsample)


def build_sweep_report(analysis: Analysis, table: pd.DataFrame) -> Report:
    over = str(table.index.names[1])
    values = np.unique(table.index.get_level_values(1))
    figures = {name: [figure] for name, figure in build_sweep_figures(table, values).items()}
    main_figures = {name: figures.pop(name) for name in MAIN_MEASURES}
    summary = summarize_sweep(analysis, table)
    metadata = _build_metadata_tables([summary.headline, *summary.notes], {"sweep": table}, {})
    display_table = build_sweep_table(table)
    sections = [
        Section("", [], main_figures, metadata, [], summary=summary),
        Section("Other measures", figures=figures, is_collapsed=True),
        Section(
            "The numbers",
            [f"{MEASURES_DESCRIPTION} {K_CAVEAT}"],
            tables={"sweep": table, "sweep-in-words": display_table},
            display_tables=[display_table],
            is_collapsed=True,
        ),
        *build_method_sections(analysis, generate_sweep_script(analysis, over, values)),
    ]
    return Report(f"Sensitivity curves: {format_data_name(analysis.data)}", sections, analysis.data.subsample)


def generate_draws_files(result: lmp.Comparison) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each fit's netCDF file for ArviZ, lazily because they can be large."""
    for (structure, stage), fit in result.fits.items():
        yield f"draws-{structure}-{stage}.nc", encode_netcdf(fit.to_arviz())


def _format_prior(value_or_distribution: object) -> str:
    if isinstance(value_or_distribution, float):
        return f"= {value_or_distribution:.4g}"
    return f"~ {value_or_distribution}"


def format_data_name(data: lmp.Dataset) -> str:
    return f"{data.title}, {data.subsample}" if data.subsample else data.title


def _describe_region(prior: lmp.Prior) -> tuple[str, str, str]:
    """Return the center, the middle and, for multivariate data, a sentence on their units."""
    region = prior.region
    if isinstance(region, BallRegion):
        scales = join_words(f"{scale:.4g}" for scale in region.scales)
        return (
            f"({', '.join(f'{mu:.6g}' for mu in region.centre)})",
            f"the ball of radius {region.bounds:.4g} around μ",
            f"Variances and the radius are in units of {scales}, one for each coordinate. ",
        )
    low, high = region.bounds
    digits = 5 + int(
        np.log10(1 + max(abs(low), abs(high)) / (high - low))
    )  # enough to distinguish the bounds
    return f"{region.centre:.{digits}g}", f"({low:.{digits}g}, {high:.{digits}g})", ""


def _group_panels(figures: dict[str, Figure], *prefixes: str) -> dict[str, list[Figure]]:
    """Group `figures` by the first component of their names, keeping the non-empty groups in `prefixes`."""
    groups = {
        prefix: [figure for name, figure in figures.items() if name.split("-")[0] == prefix]
        for prefix in prefixes
    }
    return {prefix: panels for prefix, panels in groups.items() if panels}


def _build_metadata_tables(
    notes: list[str], tables: dict[str, pd.DataFrame], per_fit_descriptions: dict[str, str]
) -> dict[str, pd.DataFrame]:
    """Return the notes and the data dictionary, which make the CSV files usable without the report."""
    return {
        "notes": pd.DataFrame({"note": notes}),
        "columns": build_data_dictionary(tables, per_fit_descriptions),
    }


def _build_coefficient_sections(
    data: lmp.Dataset, result: lmp.Comparison, figures: dict[str, Figure]
) -> list[Section]:
    if "coefficients" not in figures:
        return []
    tables = {"coefficients": build_coefficient_table(result.fits)}
    panels = _group_panels(figures, "coefficients")
    return [
        Section(
            "Coefficients",
            [describe_coefficients(data)],
            panels,
            tables,
            [format_coefficient_table(result.fits)],
        )
    ]


def build_method_sections(analysis: Analysis, script: str) -> list[Section]:
    data = analysis.data
    paragraphs = [describe_data(data), describe_prior(analysis.prior)]
    if analysis.implied_local_mass:
        paragraphs.append(analysis.implied_local_mass)
    # The script for pasted text embeds that text, which a shared report must not disclose.
    is_pasted = analysis.source is not None and not analysis.source.file_name
    sections = [Section("Data and prior", paragraphs, code="" if is_pasted else script)]
    if data.omissions:
        omissions = pd.DataFrame(data.omissions)
        display_table = omissions.dropna(axis=1, how="all")  # bundled data have no line numbers
        sections.append(
            Section("Rows left out", tables={"left-out": omissions}, display_tables=[display_table])
        )
    return sections
