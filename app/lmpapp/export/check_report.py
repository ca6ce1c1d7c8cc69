"""The report of a check of the prior."""

from dataclasses import replace
from html import escape

import pandas as pd

import lmpcore as lmp
from lmpcore.experiments.check import answer
from lmpcore.experiments.check.alternatives import SCORE_DESCRIPTION, format_alternatives
from lmpcore.experiments.check.ranking import RANKING_DESCRIPTION, format_ranking

from ..figures.animation import build_animation
from ..figures.clusters import ClusterFigures
from ..figures.figure import Figure
from ..figures.model_figures import build_model_figures
from ..settings.resolved_analysis import Analysis
from .analysis_report import build_method_sections, format_data_name
from .report import Report, Section
from .result_summaries import summarize_check
from .result_tables import get_data_columns
from .script import generate_check_script
from .tables import render_table_html


def plot_checked_clusters(data: lmp.Dataset, fit: lmp.Fit) -> Figure:
    animation = build_animation({(fit.prior.structure, 1): fit})
    clusters = ClusterFigures(data, fit.prior, animation, (0, 1)).figure(fit.prior.structure, 1)
    return replace(clusters, title=f"The best partition: {data.title}", caption="")


def render_advice_html(check: lmp.PriorCheck) -> str:
    """Return which fit to report, the table of its alternatives, and a list of what to try next."""
    table = format_alternatives(check.fit, check.alternatives)
    table_html = ""
    if len(table):
        table_html = f'{render_table_html(table, sortable=False)}<p class="small">{SCORE_DESCRIPTION}</p>'
    items = "".join(f"<li>{escape(suggestion)}</li>" for suggestion in check.suggestions)
    return f'<div class="advice"><p>{escape(check.advice)}</p>{table_html}<ul>{items}</ul></div>'


def build_check_report(analysis: Analysis, check: lmp.PriorCheck) -> Report:
    data = analysis.data
    fit = check.fit
    partition = get_data_columns(data) | {"cluster": fit.best_partition, "certainty": fit.certainty}
    cluster_tables = {"clusters": check.clusters, "partition": pd.DataFrame(partition)}
    if not check.effects.empty:
        cluster_tables["effects"] = check.effects
    figures = build_model_figures(data, fit)
    model_tables = {"coefficients": fit.coefficients} if data.x is not None else {}
    if "data" in figures:
        model_tables["groups"] = fit.group_estimates
    paragraphs = [
        answer.describe_clusters(fit),
        answer.describe_effects(fit, check.effects),
        answer.describe_cluster_table(fit),
    ]
    sections = [
        Section("", summary=summarize_check(check)),
        Section(
            "What to report",
            html=render_advice_html(check),
            tables={"alternatives": check.alternatives},
            display_tables=[],
        ),
        Section(
            "The clusters",
            [paragraph for paragraph in paragraphs if paragraph],
            {"clusters": [plot_checked_clusters(data, fit)]},
            cluster_tables,
            [answer.format_cluster_table(fit, check.clusters, data.y_labels)],
        ),
        Section("The fit", [], {name: [figure] for name, figure in figures.items()}, model_tables, []),
        Section("Methods", [check.methods_text]),
        Section(
            "Every measure of change",
            [RANKING_DESCRIPTION],
            tables={"choices": check.table, "variants": check.variants},
            display_tables=[format_ranking(check.table, fit.prior)],
            is_collapsed=True,
        ),
        *build_method_sections(analysis, generate_check_script(analysis)),
    ]
    return Report(f"A check of the prior: {format_data_name(data)}", sections, data.subsample)
