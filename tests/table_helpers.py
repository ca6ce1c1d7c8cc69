"""Read tables from text, and answer their questions."""

import inspect
import io
from pathlib import Path

import openpyxl
import pytest

from lmpcore import TableQuestion, read_table, select

TABLE_DIRECTORY = Path(__file__).with_name("tables")
_SELECT_KEYWORDS = inspect.signature(select).parameters.keys()


def read_text(text, **options):
    return read_table(text.encode(), **options)


def make_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def load_source(source, **options):
    """Return the data set from a text, bytes or a path. `options` are those of `read_table` and `select`."""
    selecting = {name: options.pop(name) for name in options.keys() & _SELECT_KEYWORDS}
    data = select(read_table(source.encode() if isinstance(source, str) else source, **options), **selecting)
    if data.group_question:  # as in the app
        raise data.group_question
    return data


def read_values(source, y=None, **options):
    return load_source(source, y=y, **options).y.tolist()


def get_question(source, **options):
    with pytest.raises(TableQuestion) as raised:
        load_source(source, **options)
    return raised.value


def load_with_answers(source, *answers, **options):
    """Require one question for each of the labels `answers`, and return the data set that they lead to."""
    for answer in answers:
        options |= get_question(source, **options).answers[answer]
    return load_source(source, **options)
