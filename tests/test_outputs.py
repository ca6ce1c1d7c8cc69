"""Every figure, table and report, for every model and combination of structures."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest

import lmpcore as lmp
from lmpapp.components.comparison_view import PLOTS, ComparisonView
from lmpapp.components.live_plot import LivePlot
from lmpapp.components.sweep_view import SweepView
from lmpapp.export import analysis_report as results
from lmpapp.export.summary import render_summary_html
from lmpapp.export.tables import render_table_html
from lmpapp.figures.posterior import build_comparison_figures
from lmpapp.runtime.run_state import ResultState
from lmpapp.settings.analysis import AnalysisSettings, CompareSettings, SweepSettings
from lmpcore.cancellation import skip_cancellation_check
from lmpcore.model.structures import STRUCTURES, TILTED
from lmpcore.posterior.sampling import get_last_result

STRUCTURE_COMBINATIONS = [tuple(STRUCTURES), ("tilted",), ("independence",), ("tilted", "local-mass")]
MODELS = [{"data": name} for name in lmp.DATASETS] + [{"data": "galaxies", "spread": "own"}]
parametrize_models = pytest.mark.parametrize("model", MODELS, ids=lambda model: "-".join(model.values()))
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


def make_short_analysis(structures, **model):
    return replace(AnalysisSettings(draws=20, chains=2, **model).build_analysis(), structures=structures)


def run_comparison(analysis):
    return get_last_result(analysis.iterate_comparisons(skip_cancellation_check, previews=False))


def assert_drawable(figure):
    LivePlot(figure)
    assert np.isfinite([figure.x_range, figure.y_range]).all()
    assert not re.search(r"\b(nan|inf|None)\b", figure.title + figure.caption)
    for layer in figure.layers:
        assert len(layer.hover) in (0, len(layer.y))


def validate_report_and_get_text(report):
    for section in report.sections:
        for panels in section.figures.values():
            for panel in panels:
                assert_drawable(panel)
    tables = [
        render_table_html(table) for section in report.sections for table in section.get_display_tables()
    ]
    tables += [render_summary_html(section.summary) for section in report.sections if section.summary]
    report_text = " ".join([text for section in report.sections for text in section.text] + tables)
    assert not re.search(r"\b(nan|NaN|None)\b", re.sub("<.*?>", " ", report_text))
    return html.unescape(report_text)


@parametrize_models
@pytest.mark.parametrize("structures", STRUCTURE_COMBINATIONS, ids="+".join)
def test_comparison_report_is_complete(model, structures):
    analysis = make_short_analysis(structures, **model)
    result = run_comparison(analysis)
    report = results.build_comparison_report(analysis, result)
    report_text = validate_report_and_get_text(report)
    files = report.render_csv_files()
    for phrase in (
        "95% predictive interval",
        "central 90% only",
        "leave-one-out",
        "members",
        "real groups",
    ):
        assert phrase in report_text
    assert (
        (TILTED.caveat in report_text)
        == (TILTED.caveat.encode() in files["notes.csv"])
        == ("tilted" in structures)
    )
    assert (
        ("Change in the slope" in report_text)
        == ("at the mean of x" in report_text)
        == (analysis.data.x is not None)
    )
    assert all(f"\n{file}.csv,".encode() in files["columns.csv"] for file in ("partition", "estimates"))
    assert ("left-out.csv" in files) == ("penguins" in model["data"])
    assert all(row.label in report_text for row in analysis.data.omissions)
    previews = build_comparison_figures(analysis.data, result, finished=False)
    assert set(previews) <= set(PLOTS) and {f"k-{name}" for name in structures} <= set(previews)
    for preview in previews.values():
        assert_drawable(preview)


@parametrize_models
@pytest.mark.parametrize(
    ("structures", "over"), list(zip(STRUCTURE_COMBINATIONS, ["inflation", "sigma", "middle"], strict=False))
)
def test_sweep_report_is_complete(model, structures, over):
    analysis = make_short_analysis(structures, **model)
    table = get_last_result(analysis.iterate_sweeps(over, [0.3, 0.6], skip_cancellation_check))
    table = table.assign(converged=True)  # findings are stated only for converged points
    report = results.build_sweep_report(analysis, table)
    report_text = validate_report_and_get_text(report)
    assert (
        "average pair" in report_text
        and "central 90% only" in report_text
        and "outside the data" in report_text
    )
    assert all(
        note in report_text for note in lmp.sample(analysis.data.observations, analysis.prior, draws=8).notes
    )
    assert (TILTED.caveat in report_text) == ("tilted" in structures)
    assert ("slope" in report.sections[1].figures) == (analysis.data.x is not None)


@pytest.mark.parametrize("name", ["galaxies", "schools", "bcg-latitude", "penguins-all"])
def test_report_files_are_rendered(name):
    analysis = make_short_analysis(("tilted",), data=name)
    files = results.build_comparison_report(analysis, run_comparison(analysis)).render_files()
    assert ("forest.svg" in files) == (name == "bcg-latitude")
    assert all(label.encode() in files["data.svg"] for label in analysis.data.y_labels)


def test_preview_skips_expensive_summaries(monkeypatch):
    for name in ("mixtures", "best_partition", "loo"):
        monkeypatch.delattr(lmp.Fit, name)
    monkeypatch.delattr("lmpapp.figures.data.compute_density_band")
    for name in ("mammals", "galaxies", "schools", "bcg-latitude", "penguins"):
        analysis = make_short_analysis(("tilted",), data=name)
        assert build_comparison_figures(analysis.data, run_comparison(analysis), finished=False)


def run_and_get_visible_figures(view):
    view.start_run()
    view.controller.wait_for_result()
    assert not view.run_controls.error.object.text
    return {name: plot.figure for name, plot in view.plots.items() if plot.visible}


def test_comparison_view_shows_applicable_figures():
    view = ComparisonView(data="schools", draws=20, tilted=True)
    figures = run_and_get_visible_figures(view)
    assert {"forest", "k-tilted", "pairs-tilted-change"} <= set(figures) and "data" not in figures
    assert [name for _, name in figures["forest"].y_ticks][-1] == "School A" and not view.plane_picker.menus

    view.settings.param.update(data="penguins-all", tilted=False)
    figures = run_and_get_visible_figures(view)
    assert "data" in figures and not {"forest", "k-tilted"} & set(figures)
    view.plane_picker.menus[1].value = 3
    view.plane_picker.menus[0].value = 3  # selecting the other menu's column swaps the two
    figure = view.plots["data"].figure
    assert (figure.x_label, figure.y_label) == ("body mass (g)", "bill length (mm)")
    assert view.plots["prediction"].figure.x_label == "body mass (g)"
    assert view.controller.result_state is ResultState.CURRENT

    view.settings.data = "faithful-both"
    assert run_and_get_visible_figures(view)["data"].y_label == "wait until the next (min)"


@pytest.mark.parametrize(
    ("across", "up", "columns"),
    [(4, 1, (3, 0)), (3, 3, (0, 1)), (1, 5, (0, 1)), (0, 2, (0, 1)), (2.5, 1, (0, 1))],
)
def test_linked_coordinates_are_used_if_valid(across, up, columns):
    view = ComparisonView(state=CompareSettings(across=across, up=up), data="penguins-all")
    figure = view.plots["data"].figure
    labels = lmp.load_dataset("penguins-all").y_labels
    assert [figure.x_label, figure.y_label] == [labels[column] for column in columns]
    assert tuple(menu.value for menu in view.plane_picker.menus) == columns


@pytest.mark.parametrize(("name", "has_slope"), [("bcg-latitude", True), ("batting", False)])
def test_sweep_view_shows_every_curve(name, has_slope):
    view = SweepView(sweep=SweepSettings(points=3), data=name, draws=20)
    figures = run_and_get_visible_figures(view)
    assert ("slope" in figures) == has_slope and TILTED.caveat in view.summary_view.table_html
    assert sum(bool(layer.label) for layer in figures["k"].layers) == 4
