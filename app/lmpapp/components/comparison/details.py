"""The tables, trace plots and downloads below the plots of a comparison."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd
import panel as pn

import lmpcore as lmp
from lmpcore.experiments.findings import CURVE_LABELS

from ...export import analysis_report, result_tables
from ...export.membership_table import build_membership_table, describe_membership_table
from ...export.script import generate_comparison_script
from ...export.tables import render_table_csv, render_table_html
from ...figures.figure import Figure
from ...figures.posterior import plot_trace
from ...runtime.run_controller import RunController
from ...settings.resolved_analysis import Analysis
from ...widgets.collapsible import make_collapsible
from ...widgets.disclosure import make_disclosure
from ...widgets.downloads import make_download_button, make_download_section, make_report_downloads
from ...widgets.layout import make_column, make_grid
from ...widgets.result_table import ResultTable
from ...widgets.run_controls import make_error_text
from ...widgets.text import Text
from ..live_plot import LivePlot, warm_plot_cache

SectionRenderer = Callable[[pn.Column], None]
_UNFINISHED_MESSAGE = "This needs a finished run."


class SummaryTables(NamedTuple):
    """The HTML of the tables that need no further computation."""

    stability: str = ""
    fits: str = ""
    membership: str = ""


def render_summary_tables(data: lmp.Dataset, result: lmp.Comparison, is_final: bool) -> SummaryTables:
    """The tables of fits and of membership are expensive, so they are rendered only if `is_final`."""
    stability_html = render_table_html(result_tables.build_stability_table(result), sortable=False)
    if not is_final:
        return SummaryTables(stability_html, f"<p>{_UNFINISHED_MESSAGE}</p>")
    return SummaryTables(
        stability_html,
        render_table_html(result_tables.build_fits_table(result, data.y_labels), sortable=False),
        render_table_html(build_membership_table(data, result), sortable=False)
        + f'<p class="small">{describe_membership_table(result)}</p>',
    )


class ComparisonDetails(pn.viewable.Viewer):
    """A collapsible section is rendered only after it has been opened, and only for a finished run."""

    analysis: Analysis
    result: lmp.Comparison

    def __init__(self) -> None:
        super().__init__()
        self._stability_table = ResultTable()
        self._fits_table = ResultTable()
        self.membership_table = ResultTable()  # the view shows it below the plot of the partitions
        self._fits_caption = Text(kind="small")
        self._finished = False
        self._opened_sections: dict[SectionRenderer, pn.Column] = {}
        self.downloads = [
            *make_report_downloads(
                lambda: analysis_report.build_comparison_report(self.analysis, self.result)
            ),
            self._make_csv_download("Best partition (CSV)", "partition.csv", self._build_partition_table),
            self._make_csv_download("Estimates (CSV)", "estimates.csv", self._build_estimates_table),
            make_download_button(
                "Draws (ArviZ)", "draws.zip", lambda: dict(analysis_report.generate_draws_files(self.result))
            ),
            make_download_button(
                "Python script",
                "repeat_comparison.py",
                lambda: generate_comparison_script(self.analysis).encode(),
            ),
        ]

    def __panel__(self) -> pn.viewable.Viewable:
        renderers = {
            f"Estimates and intervals (first {result_tables.MAX_DISPLAY_ROWS} rows)": self._render_estimates,
            "Trace plots": self._render_traces,
        }
        sections = [
            make_collapsible(title, partial(self._update_section, render))
            for title, render in renderers.items()
        ]
        return make_column(
            make_disclosure(
                "Every measure of stability",
                self._stability_table,
                Text(analysis_report.MEASURES_DESCRIPTION, kind="small"),
            ),
            make_disclosure("Every fit", self._fits_table, self._fits_caption),
            *sections,
            make_download_section(self.downloads),
        )

    def show_result(
        self, analysis: Analysis, result: lmp.Comparison, tables: SummaryTables, finished: bool
    ) -> None:
        self.analysis = analysis
        self.result = result
        self._finished = finished
        self._stability_table.set_html(tables.stability)
        self._fits_table.set_html(tables.fits)
        self.membership_table.set_html(tables.membership)
        self._fits_caption.set_text(
            analysis_report.FITS_DESCRIPTION, analysis_report.describe_prior(result.prior)
        )
        for render in self._opened_sections:
            self._update_section(render)

    def _update_section(self, render: SectionRenderer) -> pn.Column:
        section = self._opened_sections.setdefault(render, make_column())
        if self._finished:
            render(section)
        else:
            section[:] = [Text(_UNFINISHED_MESSAGE, kind="small")]
        return section

    def _make_csv_download(
        self, label: str, file_name: str, build_table: Callable[[], pd.DataFrame]
    ) -> pn.widgets.FileDownload:
        return make_download_button(
            label, file_name, lambda: render_table_csv(build_table(), self.analysis.data.subsample)
        )

    def _build_partition_table(self) -> pd.DataFrame:
        return result_tables.build_partition_table(self.analysis.data, self.result)

    def _build_estimates_table(self) -> pd.DataFrame:
        return result_tables.build_estimates_table(self.analysis.data, self.result)

    def _render_estimates(self, section: pn.Column) -> None:
        caption = analysis_report.describe_estimates(self.analysis.data)
        _render_table(
            section, caption, lambda: result_tables.format_estimates_table(self._build_estimates_table())
        )

    def _render_traces(self, section: pn.Column) -> None:
        fits = {
            f"{CURVE_LABELS[structure]}, {stage}": fit for (structure, stage), fit in self.result.fits.items()
        }
        menu = pn.widgets.Select(label="Fit", options=list(fits), margin=0)
        plots = {name: LivePlot(name=f"trace-{name}", height=170) for name in fits[menu.value].by_chain}
        controller = RunController()

        def build_figures(fit: lmp.Fit) -> dict[str, Figure]:
            figures = {
                name: plot_trace(fit, name, f"Trace of {fit.parameter_labels[name]}") for name in plots
            }
            return warm_plot_cache(figures, "trace-")

        def draw_figures(figures: dict[str, Figure]) -> None:
            for name, figure in figures.items():
                plots[name].draw_figure(figure)

        def request_figures(*_: object) -> None:
            controller.run_task(partial(build_figures, fits[menu.value]), draw_figures)

        menu.param.watch(request_figures, "value")
        request_figures()
        section[:] = [menu, make_error_text(controller), make_grid(*plots.values())]


def _render_table(section: pn.Column, caption: str, build_table: Callable[[], pd.DataFrame]) -> None:
    """Fill `section` in the background. If a newer run replaces its contents first, the table is not seen."""
    caption_text = Text(caption, "Working it out…", kind="small")
    table = ResultTable()
    section[:] = [caption_text, table]

    def show_table(html: str) -> None:
        table.set_html(html)
        caption_text.set_text(caption)

    RunController().run_task(lambda: render_table_html(build_table()), show_table, caption_text.set_text)
