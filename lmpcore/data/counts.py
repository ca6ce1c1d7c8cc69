"""The columns of a binomial or Poisson response: the counts, and their trials or exposure."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.links import Link, find_size_link
from .columns import numeric_columns
from .complete_rows import CompleteRows


def check_count_options(
    link: Link, sizes: dict[str, Hashable | None], log_y: bool, error_keyword: str
) -> None:
    """Raise an InputError if these keywords of `select` contradict each other."""
    for keyword, column in sizes.items():
        if column is not None and keyword != link.size_name:
            required = find_size_link(keyword).name
            raise InputError(f"{keyword}={column!r} needs the {required} likelihood; got {link.name!r}.")
    if link.is_count and log_y:
        raise InputError(f"The {link.name} likelihood is for the counts themselves. Take no log of them.")
    if link.is_count and error_keyword:
        raise InputError(f"The {link.name} likelihood has no known errors. Leave out {error_keyword}.")


def get_count_columns(
    rows: CompleteRows, link: Link, responses: list[str], denominators: list[str]
) -> dict[str, Any]:
    """Validate the counts, and return the fields of `Dataset` for the trials or the exposure."""
    if not link.is_count:
        return {}
    if len(responses) > 1:
        raise InputError(f"The {link.name} likelihood takes one response; got {len(responses)}.")
    [response] = responses
    counts = rows.get_values(response, must_vary=False)
    rows.check_values(_is_count(counts), response, f"a {link.name} response must be an integer from 0.")
    if not denominators:
        if not link.is_bounded:
            return {}
        rows.check_values(counts <= 1, response, "no column of trials is chosen. Choose one.")
        return {link.size_name: np.ones(counts.size)}
    [column] = denominators
    values = rows.get_values(column, must_vary=False)
    rows.check_values(values > 0, column, "it must be above 0. Correct it, or write NA there.")
    if link.is_bounded:
        rows.check_values(_is_count(values), column, "a number of trials must be an integer.")
        rows.check_values(counts <= values, response, f"that is more than the trials in {column!r}.")
    return {link.size_name: values, f"{link.size_name}_label": column}


def find_trials_column(table: pd.DataFrame, response: str) -> str | None:
    """Return the column next to `response` whose integers are at least as large in every row, if any.

    Examples
    --------
    >>> find_trials_column(pd.DataFrame({"dead": [0, 4], "exposed": [20, 19]}), "dead")
    'exposed'
    """
    columns = numeric_columns(table)
    if response not in columns:
        return None
    index = columns.index(response)
    for column in columns[index + 1 : index + 2] + columns[max(index - 1, 0) : index]:
        counts, trials = table[[response, column]].apply(pd.to_numeric, errors="coerce").dropna().to_numpy().T
        if counts.max(initial=0) > 1 and (_is_count(trials) & (counts <= trials)).all():
            return column
    return None


def _is_count(values: np.ndarray) -> np.ndarray:
    return (values >= 0) & (values == np.floor(values))
