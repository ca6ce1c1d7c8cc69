"""Results in a terminal, within 100 columns. Importing this module imports rich."""

import shutil
from collections.abc import Iterator, Sequence

import pandas as pd
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

import lmpcore as lmp
from lmpcore.experiments.change_scale import GRADES, format_change
from lmpcore.experiments.check import answer
from lmpcore.experiments.check.alternatives import SCORE_DESCRIPTION, format_alternatives
from lmpcore.formatting import format_number

from ..export.result_summaries import summarize_check
from ..export.summary import CHANGE_LABEL, Cell, Summary, SummaryRow

MAX_COLUMNS = 100
_MAX_CHECK_LINES = 45
_MIN_LISTED_CLUSTERS = 4  # even if they exceed that
_OMISSION_NOTE = "--json and --out list the other clusters."
_CHANGE_HEADER = "Change for a pair"
_GRADE_WIDTH = 9  # columns of the scale, for each grade
_MAX_INDEX_WIDTH = 42


class Terminal:
    """Prints to stdout. No text is read as markup, since any of it may come from the user's file."""

    def __init__(self) -> None:
        width = min(shutil.get_terminal_size((MAX_COLUMNS, 0)).columns, MAX_COLUMNS)
        self._console = Console(width=width, markup=False, emoji=False, highlight=False)

    def print_paragraphs(self, *paragraphs: str, style: str = "") -> None:
        for paragraph in filter(None, paragraphs):
            self._console.print(paragraph, style=style, end="\n\n")

    def print_summary(self, summary: Summary) -> None:
        """Print the headline, the table and the notes."""
        self._console.print(summary.headline, style="bold")
        if summary.rows:
            self._console.print(_build_summary_table(summary))
        somewhat, strongly = summary.limits.format_values()
        key = f"{CHANGE_LABEL}: “somewhat” from {somewhat}, “strongly” from {strongly}."
        self._console.print(f"{key} {summary.describe_lowered_limits()}".strip(), style="dim")
        self._print_notes(summary.notes)

    def print_check(self, check: lmp.PriorCheck, heading: str, y_labels: Sequence[str]) -> None:
        """Print the choices that matter, the fit to report and as many clusters as fit `_MAX_CHECK_LINES`."""
        clusters = answer.format_cluster_table(check.fit, check.clusters, y_labels)
        rows_per_cluster = check.fit.data.dimensions
        if rows_per_cluster > 1:  # the responses' names take the width of this column
            clusters = clusters.drop(columns="share, %", errors="ignore")
        with self._console.capture() as capture:
            self._print_check(check, heading, clusters, _OMISSION_NOTE)
        excess_lines = capture.get().count("\n") - _MAX_CHECK_LINES
        cluster_count = max((len(clusters) - excess_lines) // rows_per_cluster, _MIN_LISTED_CLUSTERS)
        row_count = cluster_count * rows_per_cluster
        note = _OMISSION_NOTE if row_count < len(clusters) else ""
        self._print_check(check, heading, clusters.head(row_count), note)

    def _print_check(self, check: lmp.PriorCheck, heading: str, clusters: pd.DataFrame, note: str) -> None:
        fit = check.fit
        self.print_paragraphs(heading)
        self.print_summary(summarize_check(check)._replace(notes=check.remarks))
        alternatives = format_alternatives(fit, check.alternatives)
        score_note = SCORE_DESCRIPTION if len(alternatives) else ""
        self._print_result(check.advice, alternatives, score_note, *check.suggestions)
        self._print_result(
            answer.describe_clusters(fit),
            clusters,
            note,
            answer.describe_cluster_table(fit),
            answer.describe_effects(fit, check.effects),
        )
        self._console.print(f"Methods: {check.methods_text}")

    def print_frame(self, frame: pd.DataFrame) -> None:
        """Print `frame` as one table or, if it is too wide, as several that repeat its index."""
        for table in _build_frame_tables(frame, self._console.width, "right"):
            self._console.print(table)
            self._console.print()

    def _print_result(self, sentence: str, frame: pd.DataFrame, *notes: str) -> None:
        self._console.print(sentence, style="bold")
        if len(frame):
            index_columns = [frame.columns[0], *frame.columns.intersection(["response"])]
            for table in _build_frame_tables(frame.set_index(index_columns), self._console.width, "left"):
                self._console.print(table)
        self._print_notes(notes)

    def _print_notes(self, notes: Sequence[str]) -> None:
        """Print `notes` as one paragraph, and then a blank line."""
        if any(notes):
            self._console.print(" ".join(filter(None, notes)))
        self._console.print()


def _build_frame_tables(frame: pd.DataFrame, width: int, justify: JustifyMethod) -> Iterator[Table]:
    """Yield the columns of `frame` in tables that fit `width`, each with the index."""
    index = [_join_label(label, ", ") for label in frame.index]
    index_header = ", ".join(str(name) for name in frame.index.names if name)
    free_width = width - min(max(map(cell_len, [index_header, *index])), _MAX_INDEX_WIDTH)
    groups: list[dict[str, list[str]]] = []
    used_width = free_width
    for label, column in frame.items():
        cells = [cell if isinstance(cell, str) else format_number(cell) for cell in column]
        header = _join_label(label, "\n")
        column_width = 2 + max(map(cell_len, [*header.split(), *cells]))  # a header wraps between words
        if used_width + column_width > free_width:
            groups.append({})
            used_width = 0
        groups[-1][header] = cells
        used_width += column_width
    for columns in groups:
        table = _create_table()
        table.add_column(index_header, max_width=_MAX_INDEX_WIDTH, overflow="fold")
        for header in columns:
            table.add_column(header, justify=justify, overflow="fold")
        for cells_of_row in zip(index, *columns.values(), strict=True):
            table.add_row(*cells_of_row)
        yield table


def _create_table() -> Table:
    return Table(box=None, header_style="bold", pad_edge=False)


def _build_summary_table(summary: Summary) -> Table:
    """A change shares a column with its scale, so that its note has the width of both."""
    changes = [format_change(row.change["clustering_per_pair"]) for row in summary.rows]
    change_width = 1 + max(map(len, changes))
    scale_header = "│".join(grade.center(_GRADE_WIDTH - 1) for grade in GRADES)
    change_header = Text(f"{_CHANGE_HEADER}\n{' ' * change_width}{scale_header}")
    left_header, right_header = map(_format_cell, summary.columns)
    table = _create_table()
    for header in (Text(summary.row_label), left_header, change_header, right_header):
        table.add_column(header, overflow="fold", no_wrap=header is change_header)
    for row, change in zip(summary.rows, changes, strict=True):
        change_cell = Cell(change.ljust(change_width) + _draw_scale(summary, row), row.change_note)
        table.add_row(row.name.text, *map(_format_cell, (row.cells[0], change_cell, row.cells[1])))
    return table


def _draw_scale(summary: Summary, row: SummaryRow) -> str:
    """Return the change of `row` as a dot and its interval, between the limits."""
    marks = list("│".join([" " * (_GRADE_WIDTH - 1)] * len(GRADES)))
    low, index, high = (round(position * (len(marks) - 1)) for position in summary.locate_change(row.change))
    marks[low : high + 1] = ["┼" if mark == "│" else "─" for mark in marks[low : high + 1]]
    marks[index] = "●"
    return "".join(marks)


def _format_cell(cell: Cell) -> Text:
    return Text.assemble(cell.text, (f"\n{cell.note}", "dim")) if cell.note else Text(cell.text)


def _join_label(label: object, separator: str) -> str:
    return separator.join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
