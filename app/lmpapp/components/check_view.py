"""The Check view: the clusters, the choices of the prior that matter, and what to report."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.experiments.check import answer
from lmpcore.experiments.check.ranking import RANKING_DESCRIPTION, format_ranking
from lmpcore.posterior.progress import Progress

from ..export.check_report import build_check_report, plot_checked_clusters, render_advice_html
from ..export.report import Report, read_stylesheets
from ..export.result_summaries import summarize_check
from ..export.script import generate_check_script
from ..export.tables import render_table_html
from ..figures.figure import Figure
from ..figures.model_figures import MODEL_PLOTS, build_model_figures
from ..runtime.job_queue import Work
from ..runtime.result_cache import SharedWork
from ..settings.analysis import AnalysisSettings, RunSettings
from ..settings.resolved_analysis import Analysis
from ..widgets.collapsible import make_collapsible
from ..widgets.disclosure import make_disclosure
from ..widgets.downloads import make_download_button, make_download_section, make_report_downloads
from ..widgets.layout import make_grid
from ..widgets.prediction_form import PredictionForm
from ..widgets.resources import STYLESHEETS
from ..widgets.result_table import ResultTable
from ..widgets.result_visibility import bind_downloads
from ..widgets.text import Html, Text, make_heading
from .base.analysis_view import AnalysisView
from .comparison.computation import MAX_AUTO_RUN_ROWS
from .live_plot import LivePlot, warm_plot_cache


class CheckOutput(NamedTuple):
    analysis: Analysis
    check: lmp.PriorCheck
    figures: dict[str, Figure]


class CheckView(AnalysisView):
    """The Check page, which shows the result of `lmpcore.check_prior`.

    Parameters
    ----------
    settings : AnalysisSettings, optional
        Settings to share with other views. By default they are created from `values`.
    state : RunSettings, optional
        Whether to start at once.
    controls : sequence of str, optional
        Names of the settings that get a control. By default, all.
    **values
        Initial values of `AnalysisSettings`.

    Examples
    --------
    >>> list(CheckView(data="galaxies", controls=["data"]).plots)
    ['clusters', 'data', 'coefficients', 'replicates']
    """

    question = "Which choices in the prior matter for these data?"
    button_label = "Check the prior"
    idle_message = "Press “Check the prior” for the clusters, the choices that matter, and what to report."
    main_controls = ("data", "spread", "process", "sigma", "dirichlet_concentration", "inflation")

    def __init__(
        self,
        settings: AnalysisSettings | None = None,
        state: RunSettings | None = None,
        controls: Sequence[str] | None = None,
        **values: Any,
    ) -> None:
        super().__init__(settings or AnalysisSettings(**values), state or RunSettings(), controls)
        self.output: CheckOutput | None = None
        self.plots = {name: LivePlot(name=f"check-{name}", height=240) for name in ("clusters", *MODEL_PLOTS)}
        self.prediction_form = PredictionForm()
        self._findings = Text()
        self._cluster_table = ResultTable()
        self._cluster_caption = Text(kind="small")
        self._ranking_table = ResultTable()
        self._advice = Html()
        self._advice.object.stylesheets = [*STYLESHEETS, read_stylesheets("advice.css")]
        self._methods = Text()
        downloads = [
            *make_report_downloads(self._build_report),
            make_download_button("Python script", "repeat_check.py", self._generate_script),
        ]
        bind_downloads(self.controller, downloads)
        self.body[:] = [
            self.summary_view,
            make_heading("What to report"),
            self._advice,
            make_heading("The clusters"),
            self._findings,
            self.plots["clusters"],
            self._cluster_table,
            self._cluster_caption,
            make_heading("The fit"),
            make_grid(*(self.plots[name] for name in MODEL_PLOTS)),
            make_collapsible("Predict new rows", lambda: self.prediction_form),
            make_heading("Methods, to paste"),
            self._methods,
            make_disclosure(
                "Every measure of change", self._ranking_table, Text(RANKING_DESCRIPTION, kind="small")
            ),
            make_download_section(downloads),
        ]
        self.request_initial_view()

    def get_ignored_settings(self) -> Collection[str]:
        return ["tilted"]

    def should_rerun(self, changed_names: set[str]) -> bool:
        data = self.settings.get_dataset_or_none()
        return self.view_settings.run and (data is None or len(data.y) <= MAX_AUTO_RUN_ROWS)

    def create_work(self, analysis: Analysis) -> Work:
        progress: deque[Progress] = deque(maxlen=1)

        def run_check(check_cancelled: CancellationCheck) -> Iterator[CheckOutput]:
            check = analysis.check_prior(check_cancelled, progress.append, on_fitted=progress.clear)
            figures = {"clusters": plot_checked_clusters(analysis.data, check.fit)}
            figures |= build_model_figures(analysis.data, check.fit)
            yield CheckOutput(analysis, check, warm_plot_cache(figures, "check-"))

        return SharedWork(analysis.get_cache_key("check"), run_check, progress)

    def draw_output(self, output: CheckOutput, finished: bool) -> None:
        self.output = output
        check = output.check
        fit = check.fit
        cluster_table = answer.format_cluster_table(fit, check.clusters, output.analysis.data.y_labels)
        self._cluster_table.set_html(render_table_html(cluster_table, sortable=False))
        self._cluster_caption.set_text(answer.describe_cluster_table(fit))
        self._ranking_table.set_html(
            render_table_html(format_ranking(check.table, fit.prior), sortable=False)
        )
        self._advice.set_html(render_advice_html(check))
        self._methods.set_text(check.methods_text)
        for name, plot in self.plots.items():
            plot.visible = name in output.figures
            if plot.visible:
                plot.draw_figure(output.figures[name], released=True)
        self.prediction_form.set_fit(output.analysis.data, fit)
        self._findings.set_text(answer.describe_clusters(fit), answer.describe_effects(fit, check.effects))
        self.show_summary(summarize_check(check))

    def _build_report(self) -> Report:
        assert self.output is not None
        return build_check_report(self.output.analysis, self.output.check)

    def _generate_script(self) -> bytes:
        assert self.output is not None
        return generate_check_script(self.output.analysis).encode()
