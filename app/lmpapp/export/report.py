"""A report: text, figures and tables that can be rendered as one HTML page or as separate files."""

import base64
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import jinja2
import pandas as pd

from lmpcore.model.subsample import Subsample

from ..figures.figure import Figure
from .output_directory import Files
from .summary import Summary, render_summary_html
from .tables import render_table_csv, render_table_html

_DIRECTORY = Path(__file__).parent
_STYLESHEET_PATHS = (
    "../widgets/assets/tokens.css",
    "report.css",
    "summary.css",
    "claims_table.css",
    "advice.css",
)


def read_stylesheets(*paths: str) -> str:
    """Concatenate the files at `paths`, which are relative to this package."""
    return "".join((_DIRECTORY / path).read_text("utf-8") for path in paths)


@dataclass(frozen=True)
class Section:
    """A report section. `figures` and `tables` are keyed by file stem; a figure is a list of panels."""

    heading: str
    text: list[str] = field(default_factory=list)  # paragraphs
    figures: dict[str, list[Figure]] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # exported as CSV
    display_tables: list[pd.DataFrame] | None = None  # if given, displayed instead of `tables`
    code: str = ""
    summary: Summary | None = None  # displayed first
    html: str = ""  # trusted markup, displayed before `text`
    anchor: str = ""  # the id of the heading, for links
    is_collapsed: bool = False

    def get_display_tables(self) -> list[pd.DataFrame]:
        return list(self.tables.values()) if self.display_tables is None else self.display_tables


@dataclass(frozen=True)
class Report:
    title: str
    sections: list[Section]
    subsample: Subsample | None = None

    def render_csv_files(self) -> Files:
        return {
            f"{name}.csv": render_table_csv(table, self.subsample)
            for section in self.sections
            for name, table in section.tables.items()
        }

    def render_figure_files(self, file_format: str) -> Files:
        """Return one image per figure, in `file_format` "svg" or "png"."""
        from ..figures.static_image import render_image  # HoloViews and matplotlib are slow to import

        files = {}
        for section in self.sections:
            for name, panels in section.figures.items():
                column_count = 2 if len(panels) % 3 else 3
                files[f"{name}.{file_format}"] = render_image(panels, file_format, column_count)
        return files

    @cached_property
    def svg_files(self) -> Files:
        return self.render_figure_files("svg")

    def render_html(self) -> bytes:
        """Return one self-contained page."""
        template = (_DIRECTORY / "report.html").read_text("utf-8")
        page = jinja2.Template(template, autoescape=True).render(
            report=self,
            stylesheet=read_stylesheets(*_STYLESHEET_PATHS),
            get_image_url=self._get_image_url,
            render_summary_html=render_summary_html,
            render_table_html=render_table_html,
        )
        return page.encode()

    def render_files(self) -> Files:
        return {"report.html": self.render_html(), **self.svg_files, **self.render_csv_files()}

    def _get_image_url(self, name: str) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg_files[f"{name}.svg"]).decode()
