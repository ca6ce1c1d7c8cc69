"""Take from a second table the columns that a fitted data set has, to predict its rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from .binary_response import encode_response
from .columns import find_columns, format_names, has_column, make_labels, parse_levels, parse_numbers
from .dataset import Dataset


class NewRows(NamedTuple):
    labels: np.ndarray
    y: np.ndarray | None  # None if the table has no response
    keywords: dict[str, Any]  # of `Fit.predict_response`: x, and any of trials, exposure, se and groups


def list_new_columns(data: Dataset) -> tuple[list[str], list[str]]:
    """Return the headings that new rows for `data` require, and those that they may have."""
    covariates = [covariate.name for covariate in data.coding.covariates] if data.coding else []
    required = [*covariates, data.trials_label, data.exposure_label, "" if data.se is None else "se"]
    optional = list(data.y_labels)
    if not any(required):
        required, optional = optional, []
    return list(filter(None, required)), list(filter(None, [*optional, data.group_label]))


def select_new_rows(table: pd.DataFrame, data: Dataset) -> NewRows:
    """Return the columns of `table` that have the names of those of `data`. No value may be missing.

    The covariates, and any trials, exposure or standard errors, are required. The response and the group
    are optional. A column such as "log age" may also be given as "age", whose log is then taken.

    Examples
    --------
    >>> import lmpcore as lmp
    >>> select_new_rows(pd.DataFrame({"rats": [20, 50]}), lmp.load_dataset("rats")).keywords
    {'trials': array([20., 50.])}
    """
    table = table.rename(columns=str)
    labels = make_labels(table, [])

    def find_column(name: str) -> str:
        return name if has_column(table, name) else name.removeprefix("log ")

    def get_column(name: str, has_levels: bool = False) -> np.ndarray:
        if not has_column(table, find_column(name)):
            raise InputError(f"The new rows need the column {name!r}; got {format_names(table)}.")
        [column] = find_columns(table, find_column(name))
        if has_levels:
            values = np.asarray(parse_levels(table[column]), dtype=object)
        elif data.y_levels and name in data.y_labels:
            values = encode_response(table[column], data.y_levels)
        else:
            values = parse_numbers(table, column)[0]
        if (is_missing := pd.isna(values)).any():
            raise InputError(f"Column {column!r} of the new rows has no value for {labels[is_missing][0]}.")
        if find_column(name) == name:
            return values
        if values.min() <= 0:
            raise InputError(f"Column {column!r} of the new rows holds {values.min():g}, which has no log.")
        return np.log(values)

    sizes = {"trials": data.trials_label, "exposure": data.exposure_label}
    keywords: dict[str, Any] = {keyword: get_column(name) for keyword, name in sizes.items() if name}
    if data.coding:
        keywords["x"] = pd.DataFrame(
            {name: get_column(name, bool(levels)) for name, levels in data.coding.covariates}
        )
    if data.se is not None:
        keywords["se"] = get_column(data.se_label if has_column(table, data.se_label) else "se")
    if data.group_label and has_column(table, data.group_label):
        keywords["groups"] = get_column(data.group_label, has_levels=True)
    if any(has_column(table, find_column(name)) for name in data.y_labels):
        responses = np.column_stack([get_column(name) for name in data.y_labels])
        return NewRows(labels, responses.reshape(-1, *data.y.shape[1:]), keywords)
    if not keywords:
        raise InputError(
            f"The new rows need the response {format_names(data.y_labels)}; got {format_names(table)}."
        )
    return NewRows(labels, None, keywords)
