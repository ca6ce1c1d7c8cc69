"""The Sensitivity view: curves that are extended as the fits finish."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import panel as pn

from lmpcore.cancellation import CancellationCheck
from lmpcore.experiments.findings import K_CAVEAT
from lmpcore.experiments.sweep import get_default_sweep_values, list_sweep_curves

from ..export import analysis_report
from ..export.report import Report
from ..export.result_summaries import summarize_sweep
from ..export.result_tables import build_sweep_table
from ..export.script import generate_sweep_script
from ..export.summary import Summary
from ..export.tables import render_table_html
from ..figures.figure import Figure
from ..figures.sweep import MAIN_MEASURES, PLOTTED_MEASURES, build_sweep_figures
from ..runtime.job_queue import Work
from ..runtime.result_cache import SharedWork
from ..runtime.scheduling import has_page
from ..settings.analysis import AnalysisSettings, SweepSettings
from ..settings.resolved_analysis import Analysis
from ..widgets.disclosure import make_disclosure
from ..widgets.downloads import make_download_button, make_download_section, make_report_downloads
from ..widgets.layout import make_column, make_grid
from ..widgets.result_table import ResultTable
from ..widgets.result_visibility import bind_downloads
from ..widgets.text import Text
from .base.analysis_view import AnalysisView
from .live_plot import LivePlot, warm_plot_cache


class SweepOutput(NamedTuple):
    analysis: Analysis
    values: np.ndarray
    table: pd.DataFrame
    figures: dict[str, Figure]
    table_html: str = ""  # only in the final output, like `summary`
    summary: Summary | None = None


class SweepView(AnalysisView):
    """The sweep of the Sensitivity page, or a part of it.

    Parameters
    ----------
    settings : AnalysisSettings, optional
        Settings to share with other views. By default they are created from `values`.
    sweep : SweepSettings, optional
        The swept quantity and the number of points.
    controls : sequence of str, optional
        Names of the settings that get a control. By default the view is the full page, with its table and
        downloads.
    plots : sequence of str
        Names of the plotted measures, such as "k" and "clustering".
    **values
        Initial values of `AnalysisSettings`.

    Examples
    --------
    >>> view = SweepView(sweep=SweepSettings(points=5), controls=[], plots=["k", "clustering"])
    >>> list(view.plots)
    ['k', 'clustering']
    """

    view_settings: SweepSettings
    question = "How far can the prior move before the clusters do?"
    button_label = "Run the sweep"
    idle_message = (
        "The paper tries one inflation. Run the sweep to see the whole curve under each prior structure, "
        "and under local mass with M* fixed at its mean."
    )
    main_controls = ("over", "points", *AnalysisView.main_controls)

    def __init__(
        self,
        settings: AnalysisSettings | None = None,
        sweep: SweepSettings | None = None,
        controls: Sequence[str] | None = None,
        plots: Sequence[str] = PLOTTED_MEASURES,
        **values: Any,
    ) -> None:
        super().__init__(settings or AnalysisSettings(**values), sweep or SweepSettings(), controls)
        self.controls.visibility_rules["inflation"] = lambda: "inflation" not in self.get_ignored_settings()
        self.view_settings.param.watch(lambda _: self.controls.update_visibility(), "over")
        self.plots = {
            name: LivePlot(name=f"sweep-{name}", height=240) for name in plots if name in PLOTTED_MEASURES
        }
        self.output: SweepOutput | None = None
        self._table = ResultTable()
        self._details = make_column()
        main_plots = list(self.plots.values())
        if self.is_full_page:
            main_plots = [plot for name, plot in self.plots.items() if name in MAIN_MEASURES]
            other_plots = [plot for name, plot in self.plots.items() if name not in MAIN_MEASURES]
            downloads = self._make_downloads()
            bind_downloads(self.controller, downloads)
            self._details[:] = [
                make_disclosure("Other measures", make_grid(*other_plots)),
                make_disclosure(
                    "The numbers",
                    self._table,
                    Text(f"{analysis_report.MEASURES_DESCRIPTION} {K_CAVEAT}", kind="small"),
                ),
                make_download_section(downloads),
            ]
        self.body[:] = [self.summary_view, make_grid(*main_plots), self._details]
        self.request_initial_view()

    def get_ignored_settings(self) -> Collection[str]:
        return ["inflation"] if self.view_settings.over == "inflation" else []

    def add_default_structures(self, analysis: Analysis) -> Analysis:
        return analysis.with_tilted_if_supported(
            self.view_settings.over, get_default_sweep_values(self.view_settings.over)
        )

    def create_work(self, analysis: Analysis) -> Work:
        over = self.view_settings.over
        values = get_default_sweep_values(over, self.view_settings.points)
        curves = list_sweep_curves(analysis.structures)
        is_watched = has_page()

        def run_sweep(check_cancelled: CancellationCheck) -> Iterator[SweepOutput]:
            # One output per completed point, since one per fit would slow the fits. A script gets the last.
            drawn_point_count = 0 if is_watched else values.size - 1
            for table in analysis.iterate_sweeps(over, values, check_cancelled):
                point_count = len(table) // len(curves)
                if point_count <= drawn_point_count:
                    continue
                drawn_point_count = point_count
                figures = warm_plot_cache(build_sweep_figures(table, values, curves), "sweep-")
                output = SweepOutput(analysis, values, table, figures)
                if point_count == values.size:
                    output = output._replace(
                        table_html=render_table_html(build_sweep_table(table)),
                        summary=summarize_sweep(analysis, table),
                    )
                yield output

        return SharedWork(analysis.get_cache_key("sweep", over, tuple(values)), run_sweep)

    def draw_output(self, output: SweepOutput, finished: bool) -> None:
        self.output = output
        self._details.visible = finished
        for name, plot in self.plots.items():
            plot.visible = name in output.figures
            if plot.visible:
                plot.draw_figure(output.figures[name])
        if finished and output.summary is not None:
            self._table.set_html(output.table_html)
            self.show_summary(output.summary)
        else:
            self.summary_view.show_summary(None)
            done_count = len(output.table)
            total_count = len(list_sweep_curves(output.analysis.structures)) * output.values.size
            message = f"Sampling: {done_count} of {total_count} comparisons are done."
            self.controller.set_status(message, progress=done_count / total_count)

    def _make_downloads(self) -> list[pn.widgets.FileDownload]:
        def build_report() -> Report:
            assert self.output is not None
            return analysis_report.build_sweep_report(self.output.analysis, self.output.table)

        def generate_script() -> bytes:
            assert self.output is not None
            over = str(self.output.table.index.names[1])
            return generate_sweep_script(self.output.analysis, over, self.output.values).encode()

        script_button = make_download_button("Python script", "repeat_sweep.py", generate_script)
        return [*make_report_downloads(build_report), script_button]
