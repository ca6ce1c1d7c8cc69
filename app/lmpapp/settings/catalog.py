"""Register a lecturer's lessons and data sets for all sessions, before the server starts."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import lmpcore as lmp
from lmpcore.errors import InputError

from ..course.notebooks import NOTEBOOKS, find_lessons, get_default_lesson, make_slug, read_title
from .analysis import OWN_DATA, AnalysisSettings
from .lesson_settings import LessonSettings
from .resolved_analysis import REGISTERED_DATASETS, Source

MAX_NUMERIC_COLUMNS = 30  # per file: each is an entry in a menu


def register_lessons(directory: Path) -> None:
    """Replace the bundled lessons by the notebooks in `directory`."""
    import matplotlib

    notebooks = find_lessons(directory.expanduser())
    titles = {key: read_title(notebook) for key, notebook in notebooks.items()}
    NOTEBOOKS.clear()
    NOTEBOOKS.update(notebooks)
    _set_options(LessonSettings.param.number, titles)
    LessonSettings.param.number.default = get_default_lesson()
    sys.path.append(str(directory.expanduser().absolute()))  # for modules next to the notebooks
    matplotlib.use("agg")  # a cell's plots must not open a window on the server


def register_datasets(files: Sequence[Path]) -> list[str]:
    """Register each numeric column of `files` as a data set, and return a description of each."""
    labels = {key: label for label, key in AnalysisSettings.param.data.names.items()}
    descriptions = []
    for path in files:
        datasets, problems = _read_datasets(path.expanduser())
        descriptions += [f"Skipped a column of {path.name}. {problem}" for problem in problems]
        for data, source in datasets:
            if (key := make_slug(data.name)) in labels or not key:
                raise InputError(f"The name {key!r}, from {path}, is empty or taken. Rename the file.")
            labels[key] = data.title
            REGISTERED_DATASETS[key] = (data, source)
            descriptions.append(f"Data set {key}: {lmp.describe_rows(data)}")
    own_data_label = labels.pop(OWN_DATA)
    _set_options(AnalysisSettings.param.data, labels | {OWN_DATA: own_data_label})
    return descriptions


def _read_datasets(path: Path) -> tuple[list[tuple[lmp.Dataset, Source]], list[str]]:
    """Return a data set for each usable numeric column, and the reason why each other one is skipped."""
    content = path.read_bytes()
    try:
        table = lmp.read_table(content)
    except InputError as error:
        raise InputError(f"{path} cannot be served. {_describe_error(error)}") from None
    columns = lmp.numeric_columns(table)
    if not 1 <= len(columns) <= MAX_NUMERIC_COLUMNS:
        problem = f"It has {len(columns)} columns of numbers. Give it 1 to {MAX_NUMERIC_COLUMNS}."
        raise InputError(f"{path} cannot be served. {problem}")
    datasets = []
    problems = []
    for column in columns:
        name = f"{path.stem}: {column}" if columns[1:] else path.stem
        try:
            data = lmp.select(table, column, name=name)
        except InputError as error:
            problems.append(_describe_error(error))
            continue
        # The menu has an entry for each answer to the question about repeated labels.
        for answer in data.group_question.answers.values() if data.group_question else [{}]:
            options = {"y": column} | answer
            datasets.append((_select_dataset(table, name, options), Source(path.name, content, {}, options)))
    if not datasets:
        raise InputError(f"{path} cannot be served. {problems[0]}")
    return datasets, problems


def _select_dataset(table: pd.DataFrame, name: str, options: dict[str, Any]) -> lmp.Dataset:
    """Return the data set for these keywords of `select`, with a title that states their grouping."""
    if "group" in options:
        return lmp.select(table, **options, name=f"{name}, grouped by {options['group']}")
    data = lmp.select(table, **options, name=name)
    return (
        replace(data, display_name=f"{name}, as independent rows") if "independent_rows" in options else data
    )


def _describe_error(error: InputError) -> str:
    """`--data` takes no reading options, so a question is answered by editing the file."""
    return f"{error.text} Settle that in the file." if isinstance(error, lmp.TableQuestion) else str(error)


def _set_options(selector: Any, options: dict[str, str]) -> None:
    """`options` maps each value to its label. A duplicate label gets its value appended."""
    labels = list(options.values())
    selector.objects = {
        label if labels.count(label) == 1 else f"{label} ({value})": value for value, label in options.items()
    }
    selector.default = next(iter(options))
