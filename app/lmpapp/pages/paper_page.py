"""The Paper page: one of the paper's figures or tables, beside the printed numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import panel as pn

from lmpcore.cancellation import CancellationCheck
from lmpcore.errors import InputError
from lmpcore.paper import Case, Plan, time_points
from lmpcore.paper.proteins import ProteinData

from ..export.paper_report import (
    build_item_sections,
    build_paper_report,
    build_preview_sections,
    get_required_cases,
)
from ..export.paper_study import Run, Study
from ..export.report import Report, Section
from ..runtime.job_queue import Work
from ..runtime.result_cache import SharedWork
from ..runtime.run_controller import RunController
from ..settings.paper_settings import PaperSettings
from ..widgets.collapsible import make_collapsible
from ..widgets.controls import Controls
from ..widgets.downloads import make_download_section, make_report_downloads
from ..widgets.layout import make_column, make_row
from ..widgets.result_visibility import bind_result_views
from ..widgets.run_controls import RunControls
from ..widgets.text import Text
from .paper_sections import make_section_views, warm_section_plots
from .paper_upload import ProteinTableForm


class StudyProgress(NamedTuple):
    message: str
    fraction: float
    runs: dict[Case, Run]  # only in the final result, for the other subscribers of the job


class PaperPage(pn.viewable.Viewer):
    """Exact items and cached runs are shown at once. Other items are sampled when they are selected."""

    def __init__(self, settings: PaperSettings | None = None) -> None:
        super().__init__()
        self.settings = settings or PaperSettings()
        self.controls = Controls(self.settings)
        self.study = Study(Plan(time_points()))
        self.sections: list[Section] = []
        self.table_form = ProteinTableForm(self._set_proteins)
        self.convergence_warnings = Text(kind="error")
        self._body = make_column()
        self._downloads = make_report_downloads(self.build_report)
        self._download_section = make_download_section(self._downloads)
        self._download_section.visible = False

        self.controller = RunController(on_invalidate=lambda _: self.start_run())
        self.controller.watch_settings(self.settings)
        self.run_controls = RunControls(self.controller, "Run", self.start_run)
        bind_result_views(self.controller, [self._body])
        self._preview_controller = RunController()  # draws the sections that need no run, during the run
        if self._get_cases():
            pn.state.onload(self.start_run)
        else:
            self.start_run()

    def __panel__(self) -> pn.viewable.Viewable:
        seed_styles = {"flex": "0 0 170px", "padding-bottom": "3px"}
        toolbar = make_row(
            make_column(self.controls["item"], styles={"flex": "0 1 360px"}),
            make_column(self.controls["seed"], styles=seed_styles, align="end"),
            make_column(self.run_controls.buttons, styles={"flex": "1 1 150px"}, align="end"),
        )
        return make_column(
            toolbar,
            make_collapsible("Use your own table for §3.1", self.table_form.build_layout),
            self.run_controls.error,
            self.convergence_warnings,
            self.run_controls.status,
            self._body,
            self._download_section,
        )

    def start_run(self) -> None:
        """Show the selected item, after sampling the cases that it lacks."""
        self.controller.reset_state()
        self._preview_controller.reset_state()
        self.convergence_warnings.set_text()
        self._draw_sections([])
        try:
            self.controls.validate_settings()
        except InputError as error:
            self.controller.set_failure(str(error))
            return
        if self.settings.seed != self.study.plan.seed:
            self.study = Study(Plan(self.study.plan.proteins, int(self.settings.seed)))
        if all(map(self.study.has_run, self._get_cases())):
            self._show_item()
            return
        self.controller.start_run(self._create_work, self._show_progress)
        if self.controller.state.has_active_run:
            item = self.settings.item
            self._preview_controller.run_task(
                lambda: warm_section_plots(build_preview_sections(item)),
                self._draw_sections,
                self.controller.set_failure,
            )

    def build_report(self) -> Report:
        return build_paper_report(self.study, self.settings.item)

    def _get_cases(self) -> list[Case]:
        return get_required_cases(self.settings.item, self.study.plan)

    def _create_work(self) -> Work:
        study = self.study
        cases = self._get_cases()

        def run_cases(check_cancelled: CancellationCheck) -> Iterator[StudyProgress]:
            for index, case in enumerate(cases):
                if not study.has_run(case):
                    message = f"Sampling {index + 1} of {len(cases)}: {study.plan.get_label(case)}."
                    yield StudyProgress(message, index / len(cases), {})
                    study.run_case(case, check_cancelled)
            yield StudyProgress("Sampling is done.", 1, {case: study.runs[case] for case in cases})

        key = study.get_cache_key(*cases)
        return SharedWork(None if key is None else ("item", key), run_cases)

    def _show_progress(self, progress: StudyProgress, finished: bool) -> None:
        self.controller.set_status(progress.message, progress=progress.fraction)
        if finished:
            self._preview_controller.reset_state()
            self.study.runs.update(progress.runs)
            self._show_item()

    def _show_item(self) -> None:
        item = self.settings.item
        study = self.study
        cases = self._get_cases()
        warnings = study.get_convergence_warnings(cases)

        def build_sections() -> list[Section]:
            sections = build_item_sections(item, study)
            if cases and not warnings and item != "report":
                sections.append(Section("", [f"All {4 * len(cases)} fits behind these numbers converged."]))
            return warm_section_plots(sections)

        def draw_final_sections(sections: list[Section]) -> None:
            self._draw_sections(sections, finished=True)
            self.controller.set_status()

        self.convergence_warnings.set_text(*warnings)
        self.controller.run_task(build_sections, draw_final_sections)

    def _draw_sections(self, sections: list[Section], finished: bool = False) -> None:
        self.sections = sections
        _, tables_download, *figure_downloads = self._downloads
        has_figures = self.settings.item == "report" or any(section.figures for section in sections)
        with pn.io.hold():
            self._body[:] = [
                view for section in sections for view in make_section_views(section, self._open_item)
            ]
            self._download_section.visible = finished
            tables_download.visible = any(section.tables for section in sections)
            for download in figure_downloads:
                download.visible = has_figures
            self.controller.mark_drawn(finished)

    def _open_item(self, item: str) -> None:
        self.settings.item = item

    def _set_proteins(self, proteins: ProteinData | None) -> None:
        """Use the uploaded `proteins`, or the synthetic table if None."""
        self.study = Study(Plan(time_points() if proteins is None else proteins))
        shows_proteins = self.settings.item == "figure-3" or any(
            case.time is not None for case in self._get_cases()
        )
        if proteins is None or shows_proteins:
            self.start_run()
        else:
            self.settings.item = "figure-3"  # the histograms of the table that was read
