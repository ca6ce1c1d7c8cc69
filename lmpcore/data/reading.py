"""Read a user's table. Every non-empty line becomes the header, a row, or a listed omission."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from encodings import search_function
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError
from ..validation import validate_choice, validate_integer
from . import layout
from .dataset import Omission
from .delimited import COMMENT, SAMPLE_SIZE, Row, check_size, get_modal_width, split_text
from .numerals import Column, count_kinds, find_decimal_marks, parse_column
from .options import MAX_LINE, SEPARATORS, Lines, TableQuestion, format_lines, parse_lines
from .workbook import HIDDEN, Workbook

SKIPPED = "you left the row out"


class Reading(NamedTuple):
    """What `select` needs to know about the file. It is stored in the DataFrame's `attrs`."""

    options: dict[str, Any]  # the keywords that read_table was given
    inferred: dict[str, Any]  # the sheet, encoding, separator and header row that it used
    lines: dict[Hashable, int]  # by the DataFrame's index
    omissions: list[Omission]
    questions: dict[str, list[TableQuestion]]  # by column; raised when the column is selected

    def __deepcopy__(self, memo: object) -> Reading:
        return self  # pandas would copy it in every operation


def get_reading(table: pd.DataFrame) -> Reading:
    reading = table.attrs.get("reading")
    return reading if isinstance(reading, Reading) else Reading({}, {}, {}, [], {})


def read_table(
    source: str | os.PathLike | bytes,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    last_row: int | None = None,
    skip_rows: Lines | None = None,
    keep_rows: Lines | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: str | float | Iterable[str | float] | None = None,
    annotated: Mapping[str, str] | None = None,
    hidden_rows: bool | None = None,
    quotes: bool | None = None,
    transpose: bool | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read delimited text or an .xlsx workbook. An omitted option is inferred, or raises a TableQuestion.

    Parameters
    ----------
    source : path or bytes
    sheet, separator, decimal, encoding : str, optional
    header_row, last_row : int, optional
        Line numbers, from 1. `header_row=0` means no header. `last_row` disables the search for summaries.
    skip_rows, keep_rows : str or iterable of int, optional
        Lines to leave out and to read as data, as in "3,7-9".
    missing : str, float or iterable, optional
        Missing-value codes. With "none" among them, no other value is suspected.
    annotated : dict, optional
        By column, how to read cells such as "<0.5": "number", "negative" or "missing".
    hidden_rows, quotes, transpose : bool, optional
        Whether to use hidden rows, to let quotes enclose cells, and to read rows as columns.

    Returns
    -------
    DataFrame
        Numbers are floats, missing values are NaN, and row names are the index.

    Examples
    --------
    >>> read_table(b"name;mass\\nfox;3,4\\nowl;-99\\ncow;465", missing=[-99])["mass"].tolist()
    [3.4, nan, 465.0]
    """
    options = {name: value for name, value in locals().items() if name != "source"}
    return TableReader(options).read_source(source)


class TableReader:
    """One call of `read_table`. After an error, its attributes hold what was inferred up to then."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.given = {name: value for name, value in options.items() if value is not None}
        self.options = dict(self.given)
        self.rows: list[Row] = []
        self.sheets: list[str] = []
        self.inferred: dict[str, Any] = {}

    def read_source(self, source: str | os.PathLike | bytes) -> pd.DataFrame:
        self._normalize_options()
        try:
            self._read_rows(source if isinstance(source, bytes) else _read_file(Path(source)))
            return self._parse_table()
        except TableQuestion as question:
            self._extend_answers(question)
            raise

    def _normalize_options(self) -> None:
        options = self.options
        for name, values in (("decimal", {"point": ".", "comma": ","}), ("separator", SEPARATORS)):
            if name in options and options[name] not in values.values():
                options[name] = values[validate_choice(name, options[name], values)]
        for name in options.keys() & {"header_row", "last_row"}:
            options[name] = validate_integer(name, options[name], int(name == "last_row"), MAX_LINE)
        for name in ("skip_rows", "keep_rows"):
            options[name] = parse_lines(name, options.get(name))
        codes = options.get("missing", "")
        options["missing"] = " ".join(map(str, [codes] if np.isscalar(codes) else codes))
        if not isinstance(annotated := options.setdefault("annotated", {}), Mapping):
            raise InputError(f"annotated must map column names to modes; got {annotated!r}.")
        for column, mode in annotated.items():
            validate_choice(f"annotated[{column!r}]", mode, ("number", "negative", "missing"))
        if "encoding" in options and not search_function(str(options["encoding"]).lower()):
            raise InputError(f"encoding must be a name such as 'windows-1251'; got {options['encoding']!r}.")

    def _extend_answers(self, question: TableQuestion) -> TableQuestion:
        """Add the given values to the options that are lists, so that an answer undoes no earlier one."""
        for answer in question.answers.values():
            for name in answer.keys() & {"skip_rows", "keep_rows"}:
                answer[name] = format_lines(self.options[name] | parse_lines(name, answer[name]))
            if "missing" in answer:
                answer["missing"] = f"{self.options['missing']} {answer['missing']}".strip()
            if "annotated" in answer:
                answer["annotated"] = {**self.options["annotated"], **answer["annotated"]}
        return question

    def _read_rows(self, content: bytes) -> None:
        options = self.options
        if len(content) > limits.MAX_FILE_BYTES:
            raise InputError(f"The file is over {limits.MAX_FILE_BYTES / 1e6:.0f} MB, the limit. Shorten it.")
        if content.startswith(b"PK\x03\x04"):
            workbook = Workbook(content)
            self.sheets = workbook.sheets
            self.inferred["sheet"] = options.get("sheet") or workbook.find_data_sheet()
            self.rows = workbook.read_rows(self.inferred["sheet"])
        elif "sheet" in options:
            raise InputError(f"There is no sheet {options['sheet']!r}: the file is not an .xlsx workbook.")
        elif content:
            from bs4 import UnicodeDammit  # slow to import, and only a user's file needs it

            encodings = [options["encoding"]] if "encoding" in options else ["utf-8", "windows-1252"]
            decoded = UnicodeDammit(content, user_encodings=encodings)
            if re.search(r"[\x01-\x08]", text := decoded.unicode_markup or ""):
                raise InputError("The file is neither text nor an .xlsx workbook. Save it as .xlsx or CSV.")
            self.inferred["encoding"] = decoded.original_encoding
            self.rows, self.inferred["separator"] = split_text(text, options)
        if options.get("transpose"):
            rows = [row for row in self.rows if any(row[1:]) and not row.reason]  # without titles and notes
            check_size(max(map(len, rows), default=0), len(rows))
            self.rows = [Row(cells, i) for i, cells in enumerate(zip_longest(*rows, fillvalue=""), start=1)]
        if not (rows := [row for row in self.rows if row.reason != COMMENT and any(row)]):
            scope = ", as it is read with these options" if self.given else ""
            raise InputError(f"The file is empty{scope}. Give a table with one row for each observation.")
        check_size(len(rows), max(map(len, rows)))

    def _parse_table(self) -> pd.DataFrame:
        options = self.options
        header_line = options["header_row"] if "header_row" in options else layout.find_header(self.rows)
        header = next((row for row in self.rows if row.line == header_line), Row([], 0))
        if header.line != header_line:
            raise InputError(f"Line {header_line} is empty, so it is not the header. Give another line.")
        self.inferred["header_row"] = header_line
        body = self._select_body(header)
        width = len(header) or get_modal_width(body[:SAMPLE_SIZE])
        columns = self._parse_columns(header, body, width)
        settled = options["keep_rows"] | options["skip_rows"]
        if "last_row" not in options and len(body) > 2 and body[0].line < body[1].line:  # not in a vector
            layout.check_second_header(body, header, _stack_numbers(columns), settled)
            # A total may include rows that the user has left out.
            rows = [
                row for row in self.rows if row.line > header_line and row.reason in ("", SKIPPED, HIDDEN)
            ]
            if any(row.reason for row in rows):
                layout.mark_summaries(rows, _stack_numbers(self._parse_columns(header, rows, width)), settled)
            layout.mark_summaries(body, _stack_numbers(columns), settled)
            if any(row.reason for row in body):
                body = [row for row in body if not row.reason]
                columns = self._parse_columns(header, body, width)
            layout.check_edge_shapes(body, self._find_filled_lines() | {row.line for row in body}, settled)
        layout.check_widths(body, width, self.inferred.get("separator") == " ", settled)
        return self._build_frame(header, body, columns)

    def _build_frame(self, header: Row, body: list[Row], columns: dict[str, Column]) -> pd.DataFrame:
        table = pd.DataFrame({name: column.values for name, column in columns.items()})
        table = table.loc[:, [name in header or table[name].notna().any() for name in table]]
        first = ["".join(row[:1]) for row in body]
        has_names = len(set(first)) == len(first) and count_kinds(first)["text"] > 0
        if any(header) and not header[0] and (has_names or all(map(str.isdigit, first))):
            table = table.iloc[:, 1:].set_axis(first) if len(set(first)) == len(first) else table
        is_wide = len(body) < 5 and table.select_dtypes(float).shape[1] >= max(10, 3 * len(body))
        if has_names and is_wide and "transpose" not in self.options:
            answers = {"Each row": {"transpose": True}, "Each column": {"transpose": False}}
            raise TableQuestion("The table is far wider than it is long. Which is a variable?", answers)
        questions = {name: list(map(self._extend_answers, columns[name].questions)) for name in table}
        lines = dict(zip(table.index, (row.line for row in body), strict=True))
        omissions = [Omission(r.line, r.text, r.reason) for r in self.rows if r.reason and r is not header]
        table.attrs["reading"] = Reading(self.given, self.inferred, lines, omissions, questions)
        return table

    def _select_body(self, header: Row) -> list[Row]:
        """Set the reason of each row that the options or its position leave out, and return the others."""
        options = self.options
        for row in self.rows:
            if row.line in options["skip_rows"]:
                row.reason = SKIPPED
            elif row.line < header.line:
                row.reason = "the line is above the header"
            elif row.line > options.get("last_row", MAX_LINE):
                row.reason = "the line is below the last row of data"
            elif row.reason == HIDDEN and options.get("hidden_rows"):
                row.reason = ""
        if body := [row for row in self.rows if not row.reason and row is not header]:
            layout.mark_notes(body, "last_row" not in options)
        for row in self.rows:
            if row.line in options["keep_rows"] and row.line not in options["skip_rows"]:
                row.reason = ""
        if "hidden_rows" not in options and (lines := [r.line for r in self.rows if r.reason == HIDDEN]):
            answers = {"Leave them out": {"hidden_rows": False}, "Use them": {"hidden_rows": True}}
            raise TableQuestion(f"The sheet has hidden rows ({len(lines):,}). Are they data?", answers, lines)
        if not (body := [row for row in self.rows if not row.reason and row is not header]):
            raise InputError("The table has no rows below its header. Add one for each observation.")
        if (len(header) or get_modal_width(body)) == 1:  # an empty line is an empty cell
            gaps = set(range((header.line or body[0].line) + 1, body[-1].line)) - self._find_filled_lines()
            body = sorted(body + [Row([], line) for line in gaps], key=lambda row: row.line)
        check_size(len(body), max_rows=limits.MAX_ROWS)
        return body

    def _find_filled_lines(self) -> set[int]:
        return {row.line + offset for row in self.rows for offset in range(1 + "".join(row).count("\n"))}

    def _parse_columns(self, header: Row, body: list[Row], width: int) -> dict[str, Column]:
        cells: dict[str, list[str]] = {}
        for position, heading in enumerate(header or [""] * width):
            name = stem = heading or f"column {position + 1}"
            suffix = 1
            while name in cells or (name != heading and name in header):
                suffix += 1
                name = f"{stem} ({suffix})"
            cells[name] = [row[position] if position < len(row) else "" for row in body]
        marks = {mark for column in cells.values() for mark in find_decimal_marks(column[:SAMPLE_SIZE])}
        default = marks.pop() if len(marks) == 1 else ""
        separator = self.inferred.get("separator", "")
        return {name: parse_column(name, cells[name], self.options, separator, default) for name in cells}


def _stack_numbers(columns: dict[str, Column]) -> np.ndarray:
    return np.column_stack([column.numbers for column in columns.values()])


def _read_file(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            return file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Give a local file's path.") from error
