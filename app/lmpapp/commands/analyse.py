"""`lmp check`, `lmp compare` and `lmp sweep`. Their options are the app's settings, under the same names."""

import argparse
import json
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import param
from tqdm import tqdm

import lmpcore as lmp
from lmpcore.cancellation import skip_cancellation_check
from lmpcore.errors import InputError
from lmpcore.experiments.check.answer import describe_clusters
from lmpcore.experiments.findings import build_sweep_findings, collect_sweep_notes
from lmpcore.experiments.sweep import SWEEP_LABELS, get_default_sweep_values, list_sweep_curves
from lmpcore.formatting import format_number
from lmpcore.posterior.sampling import get_last_result

from ..export import analysis_report as results
from ..export.check_report import build_check_report
from ..export.coefficient_table import build_coefficient_table
from ..export.output_directory import Files, validate_output_directory, write_files
from ..export.result_summaries import summarize_comparison, summarize_sweep
from ..export.result_tables import build_fits_table, build_stability_table, build_sweep_table
from ..export.script import generate_check_script, generate_comparison_script, generate_sweep_script
from ..export.summary import Summary
from ..export.tables import render_table_csv
from ..settings.analysis import AnalysisSettings, SweepSettings
from ..settings.resolved_analysis import Analysis
from .column_options import (
    COLUMN_OPTIONS,
    add_column_options,
    describe_columns,
    list_columns,
    resolve_data_settings,
)
from .progress_bar import open_progress_bar
from .reading_options import add_reading_options

_CHECK_TABLES = ("clusters", "effects", "table", "variants", "alternatives")
_PROCESSES_BY_OPTION = {"dirichlet_concentration": "finite-mixture", "sigma": "pitman-yor"}
_SETTINGS_WITHOUT_GENERATED_OPTION = (
    "data",
    "columns",
    "process",
    "decimal",
    "tilted",
    "keep_outliers",
    *COLUMN_OPTIONS,
)
_GENERATED_OPTIONS = [
    name for name in AnalysisSettings.get_control_names() if name not in _SETTINGS_WITHOUT_GENERATED_OPTION
]


def add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=run_check, tilted=None)
    add_analysis_options(parser)


def add_compare_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=run_compare)
    _add_comparison_options(parser)
    add_analysis_options(parser)


def add_sweep_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=run_sweep)
    parser.add_argument("--over", choices=SWEEP_LABELS, default="inflation", help="what to vary")
    parser.add_argument("--points", type=int, help="how many values to try")
    parser.add_argument("--values", type=float, nargs="+", help="the values themselves")
    _add_comparison_options(parser)
    add_analysis_options(parser)


def _add_comparison_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--details", action="store_true", help="also print the prior and the full tables")
    parser.add_argument(
        "--tilted",
        action=argparse.BooleanOptionalAction,
        help="add our tilted prior, which is not peer reviewed (by default in a sweep, and for a file)",
    )


def add_analysis_options(
    parser: argparse.ArgumentParser, output_help: str = "also write the report, tables, figures and script"
) -> None:
    parser.add_argument("data", metavar="DATA", help=f"a file, or one of: {', '.join(lmp.DATASETS)}")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument("--out", type=Path, metavar="DIR", help=output_help)
    add_reading_options(parser)
    add_column_options(parser)
    group = parser.add_argument_group(
        "prior and run (automatic unless given)",
        "--sigma selects Pitman–Yor, and --dirichlet-concentration a mixture of finite mixtures.",
    )
    group.add_argument(
        "--keep-outliers", action="store_true", default=None, help=AnalysisSettings.param.keep_outliers.label
    )
    for name in _GENERATED_OPTIONS:
        parameter = AnalysisSettings.param[name]
        metavar = "{" + ",".join(parameter.objects) + "}" if isinstance(parameter, param.Selector) else "N"
        group.add_argument(_format_option(name), metavar=metavar, help=parameter.label)


def run_check(options: argparse.Namespace) -> None:
    analysis = build_analysis(options)
    analysis = replace(analysis, structures=(analysis.prior.structure,))
    input_files = _prepare_output(options.out, analysis, "repeat_check.py", generate_check_script(analysis))
    with open_progress_bar() as (refresh_bar, report_progress):
        check = analysis.check_prior(refresh_bar, report_progress)
    if options.json:
        fields = {
            "converged": check.fit.converged,
            "summary": describe_clusters(check.fit),
            **{name: convert_to_records(getattr(check, name)) for name in _CHECK_TABLES},
            "recommendation": check.recommendation,
            "methods_text": check.methods_text,
            "coefficients": convert_to_records(check.fit.coefficients),
            "notes": check.fit.notes,
        }
        print_json(analysis, fields)
    else:
        from .terminal import Terminal  # only text output needs rich

        heading = f"{describe_columns(analysis.data)} {lmp.describe_rows(analysis.data)}"
        Terminal().print_check(check, heading, analysis.data.y_labels)
    if options.out:
        write_files((build_check_report(analysis, check).render_files() | input_files).items(), options.out)


def run_compare(options: argparse.Namespace) -> None:
    analysis = build_analysis(options)
    if options.tilted is None:
        analysis = analysis.with_tilted_if_supported()
    input_files = _prepare_output(
        options.out, analysis, "repeat_comparison.py", generate_comparison_script(analysis)
    )
    with open_progress_bar() as (refresh_bar, report_progress):
        result = get_last_result(
            analysis.iterate_comparisons(refresh_bar, previews=False, progress=report_progress)
        )
    if options.json:
        fields = {
            "converged": result.converged,
            "verdict": result.verdict(),
            "more_stable": {name: result.winner(name) for name in result.measures},
            "notes": result.notes,
            "fits": convert_to_records(result.summary),
            "coefficients": convert_to_records(build_coefficient_table(result.fits)),
            "stability": convert_to_records(result.stability),
        }
        print_json(analysis, fields)
    else:
        tables = []
        if options.details:
            fits = build_fits_table(result, analysis.data.y_labels)
            tables = [build_stability_table(result), *(fits[[name]] for name in fits.columns.unique(0))]
        _print_text(analysis, summarize_comparison(result), tables)
    if options.out:
        files = results.build_comparison_report(analysis, result).render_files() | input_files
        write_files(chain(files.items(), results.generate_draws_files(result)), options.out)


def run_sweep(options: argparse.Namespace) -> None:
    if options.values:
        reject_option(options, "points", "when --values is given")
    if options.over == "inflation":
        reject_option(options, "inflation", "with --over inflation, the default, which varies it")
    analysis = build_analysis(options)
    point_count = SweepSettings.points if options.points is None else options.points
    values = options.values or get_default_sweep_values(options.over, point_count)
    if options.tilted is None:
        analysis = analysis.with_tilted_if_supported(options.over, values)
    script = generate_sweep_script(analysis, options.over, np.unique(values))
    input_files = _prepare_output(options.out, analysis, "repeat_sweep.py", script)
    partial_tables = analysis.iterate_sweeps(options.over, values, skip_cancellation_check)
    row_count = len(list_sweep_curves(analysis.structures)) * len(set(values))
    with tqdm(total=row_count, unit="comparison", disable=None, leave=False) as bar:
        for table in partial_tables:
            bar.update(len(table) - bar.n)
    if options.json:
        findings = build_sweep_findings(table)
        notes = collect_sweep_notes(analysis.data.observations, analysis.prior, table)
        print_json(analysis, {"findings": findings, "notes": notes, "sweep": convert_to_records(table)})
    else:
        tables = [build_sweep_table(table)] if options.details else []
        _print_text(analysis, summarize_sweep(analysis, table), tables)
    if options.out:
        files = results.build_sweep_report(analysis, table).render_files() | input_files
        write_files(files.items(), options.out)


def _format_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def reject_option(options: argparse.Namespace, name: str, reason: str) -> None:
    """Raise an InputError if option `name` was given. `reason` says why it has no effect."""
    if getattr(options, name) is not None:
        raise InputError(f"{_format_option(name)} has no effect {reason}. Leave it out.")


def _prepare_output(
    output_directory: Path | None, analysis: Analysis, script_name: str, script: str
) -> Files:
    """Return the files that do not depend on the run, and fail early if they cannot be written."""
    files = {script_name: script.encode()}
    if analysis.data.omissions:
        files["left-out.csv"] = render_table_csv(pd.DataFrame(analysis.data.omissions))
    if output_directory:
        validate_output_directory(output_directory, files)
    return files


def build_analysis(options: argparse.Namespace) -> Analysis:
    values = {
        name: AnalysisSettings.parse_value(name, text)
        for name in _GENERATED_OPTIONS
        if (text := getattr(options, name)) is not None
    }
    values["process"] = next(
        (process for name, process in _PROCESSES_BY_OPTION.items() if name in values), "dirichlet"
    )
    settings = AnalysisSettings(
        **values,
        **resolve_data_settings(options),
        tilted=options.tilted,
        keep_outliers=bool(options.keep_outliers),
    )
    for name, reason in settings.find_inapplicable_settings().items():
        # Multivariate data always have their own spreads, so `--spread own` is redundant but true.
        if (name, values.get(name)) != ("spread", "own"):
            reject_option(options, name, reason)
    return settings.build_analysis()


def _print_text(analysis: Analysis, summary: Summary, detail_tables: list[pd.DataFrame]) -> None:
    """Print the data's description and `summary`. Any `detail_tables` follow, after the prior."""
    from .terminal import Terminal  # only these commands need rich

    terminal = Terminal()
    terminal.print_paragraphs(f"{describe_columns(analysis.data)} {results.describe_data(analysis.data)}")
    structure_key = " ".join(f"{row.name.text}: {row.name.note}." for row in summary.rows)
    terminal.print_summary(summary._replace(notes=[structure_key, *summary.notes]))
    terminal.print_paragraphs(analysis.implied_local_mass)
    if not detail_tables:
        terminal.print_paragraphs(
            "Add --details for the prior and the full tables, or --out DIR for a report.", style="dim"
        )
        return
    terminal.print_paragraphs(
        f"{results.describe_prior(analysis.prior)} Inflation {format_number(analysis.inflation)}."
    )
    for table in detail_tables:
        terminal.print_frame(table)


def print_json(analysis: Analysis, result_fields: dict[str, Any]) -> None:
    data = analysis.data
    analysis_fields = {
        "data": data.name,
        "n": len(data.y),
        "subsample": data.subsample and data.subsample._asdict(),
        "columns": list_columns(data),
        "likelihood": data.likelihood,
        "left_out": data.left_out,
        "left_out_rows": [omission._asdict() for omission in data.omissions],
        "sheet": data.sheet or None,
        "prior": results.describe_prior(analysis.prior),
        "spread": analysis.prior.spread,
        "implied_local_mass": analysis.implied_local_mass or None,
        "structures": analysis.structures,
        "inflation": analysis.inflation,
        "seed": analysis.seed,
    }
    print(json.dumps(analysis_fields | result_fields, indent=2))


def convert_to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows of `table`, with None for the non-finite numbers that JSON cannot represent."""
    flat = table.reset_index().replace([float("inf"), float("-inf")], float("nan"))
    return flat.astype(object).where(flat.notna(), None).to_dict("records")
