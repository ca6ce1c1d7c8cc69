"""The site's pages other than lessons: those of the app, and the exhibit index."""

from collections.abc import Sequence
from html import escape
from typing import Any, ClassVar

from lmpcore.paper import Plan, time_points

from ..components.comparison.computation import MAX_AUTO_RUN_ROWS
from ..components.comparison_view import ComparisonView
from ..components.posterior_explorer import PosteriorExplorer
from ..components.prior_explorer import PriorExplorer
from ..export.paper_report import build_paper_report
from ..export.paper_study import Study
from ..pages.prior_page import make_introduction, render_introduction
from ..settings.analysis import OWN_DATA, AnalysisSettings
from ..settings.prior_settings import PriorSettings
from ..settings.slider_steps import discretize_slider
from ..widgets.controls import Controls, make_control
from ..widgets.layout import make_row
from ..widgets.markdown_view import MarkdownView, render_markdown
from ..widgets.text import Html
from .navigation import add_navigation, get_compare_file, get_first_lesson_file
from .page_group import PageGroup

_INFLATIONS = (3, 10, 25, 100, 1000, 10_000)
_COARSE_INFLATIONS = (3, 25, 1000)  # for data sets that are slow to fit
_YOUR_DATA_MARKDOWN = """# Your own data need the live app

This site holds what was computed beforehand. The live app also reads your tables, takes any prior, draws
sensitivity curves and exports its results. In a clone of the project, with Python 3.14:

    python3.14 -m venv .venv && .venv/bin/pip install -e . && .venv/bin/lmp serve

Once it is installed, `lmp serve` starts it. It runs on your own computer, and your data stay there.
"""


class _SitePriorExplorer(PriorExplorer):
    """Has three sliders for each process."""

    toolbar_flex: ClassVar = {
        name: flex for name, flex in PriorExplorer.toolbar_flex.items() if name != "middle_low"
    }

    def build_header_actions(self) -> list[Any]:
        """Leave out “Hide the answer”, which would double the number of states."""
        return [view for view in super().build_header_actions() if view is not self.controls["hide_answer"]]

    def make_controls(self) -> Controls:
        controls = super().make_controls()
        controls.visibility_rules["middle_high"] = controls.visibility_rules["mass"]
        return controls


class _SiteComparisonView(ComparisonView):
    main_controls = ("inflation",)
    has_galaxies_button = False  # the page's menu links to the galaxies


def build_prior_pages() -> PageGroup:
    group = PageGroup("Prior")
    stop_counts = {"wide_variance": 13, "mass": 9, "theta": 9, "poisson_mean": 5}
    stops = {name: discretize_slider(PriorSettings.param[name], count) for name, count in stop_counts.items()}
    view = _SitePriorExplorer().with_stops(
        **stops,
        sigma=(0, 0.1, 0.25, 0.5, 0.75, 0.95),
        dirichlet_concentration=(0.25, 1, 4),
        middle_high=(0, 0.5, 1, 2, 3),
    )
    part = group.recorder.record_view(view)
    group.add_exhibit("prior", "The paper's Figures 1 and 2", part)
    introduction = make_introduction(Html(render_introduction()), lambda: None)
    header = group.recorder.record_static(introduction, ("Start lesson 1",))
    files = {"Start lesson 1": get_first_lesson_file()}
    group.add_page("index.html", "Local-mass priors", "Prior", parts=[part], header=header, files=files)
    return group


def list_dataset_names() -> list[str]:
    return [name for name in AnalysisSettings.param.data.objects if name != OWN_DATA]


def build_compare_pages(dataset_name: str, seed: int) -> PageGroup:
    group = PageGroup("Compare")
    settings = AnalysisSettings(data=dataset_name, seed=seed)
    y = settings.get_dataset_and_source()[0].y
    is_slow = y.ndim > 1 or len(y) > MAX_AUTO_RUN_ROWS
    view = _SiteComparisonView(settings).with_stops(inflation=_COARSE_INFLATIONS if is_slow else _INFLATIONS)
    part = group.recorder.record_view(view)
    part["titles"] = []  # too many for the exhibit index
    menu = make_control(settings, "data")
    options = {label: name for label, name in menu.options.items() if name != OWN_DATA}
    menu.param.update(options=options, max_width=420)
    title = next(label for label, name in options.items() if name == dataset_name)
    group.add_exhibit(f"compare-{dataset_name}", title, part)
    group.add_page(
        get_compare_file(dataset_name),
        f"Compare: {title}",
        "Compare",
        parts=[part],
        header=group.recorder.record_static(make_row(menu), ("data",)),
        files={name: get_compare_file(name) for name in list_dataset_names()},
    )
    return group


def build_sensitivity_pages(seed: int) -> PageGroup:
    group = PageGroup("Sensitivity")
    view = PosteriorExplorer(data="galaxies", seed=seed, controls=["inflation", "mass", "noise"])
    view.with_stops(inflation=(1, 100, 1000, 10_000), mass=(0.1, 0.3, 2, 5), noise=(0.2, 5))
    part = group.recorder.record_view(view)
    group.add_exhibit("sensitivity", "The posterior of the galaxies, under many priors", part)
    group.add_page("sensitivity.html", "Sensitivity", "Sensitivity", parts=[part])
    return group


def build_paper_page(seed: int) -> PageGroup:
    study = Study(Plan(time_points(), seed))
    for case in study.plan.get_cases():
        study.run_case(case)
    return PageGroup(
        "Paper", {"paper.html": add_navigation(build_paper_report(study).render_html(), "Paper")}
    )


def build_text_pages(groups: Sequence[PageGroup]) -> PageGroup:
    """Return the index of the exhibits in `groups`, and the Your data page."""
    text_pages = PageGroup("Contents")
    for file, section, html in (
        ("exhibits.html", "Exhibits", _render_exhibit_index(groups)),
        ("your-data.html", "Your data", render_markdown(_YOUR_DATA_MARKDOWN)),
    ):
        text_pages.add_page(
            file, section, section, parts=[text_pages.recorder.record_view(MarkdownView(html))]
        )
    return text_pages


def _render_exhibit_index(groups: Sequence[PageGroup]) -> str:
    items_by_heading: dict[str, list[str]] = {}
    for group in groups:
        for exhibit in group.exhibits:
            link = f'<a href="{escape(exhibit.file)}">{escape(exhibit.title)}</a>'
            description = f'<span class="small">{escape("; ".join(exhibit.plot_titles))}</span>'
            items_by_heading.setdefault(group.title, []).append(f"<li>{link} {description}</li>")
    html = "<h1>Exhibits</h1><p>Each has its own page, with a line to copy into slides or a course page.</p>"
    for heading, items in items_by_heading.items():
        html += f"<h3>{escape(heading)}</h3><ul>{''.join(items)}</ul>"
    return html
