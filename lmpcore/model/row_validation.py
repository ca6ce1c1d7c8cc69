"""Validation of the columns that go with y: standard errors, trials, exposure and group labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import limits
from ..errors import InputError
from ..validation import validate_array, validate_choice
from .links import LIKELIHOODS, LINKS, find_size_link

_MIN_STANDARD_ERROR = 1e-100
_EXPOSURE_RANGE = 1e-20, 1e20


def resolve_likelihood(likelihood: str | None, columns: dict[str, Any]) -> str:
    """Return `likelihood`, by default the one that takes the given `columns`: se, trials or exposure."""
    given = [name for name, values in columns.items() if values is not None]
    if likelihood is None:
        likelihood = find_size_link(given[-1] if given else "se").name
    link = LINKS[validate_choice("The likelihood", likelihood, LIKELIHOODS)]
    for name in given:
        if name != link.size_name:
            raise InputError(
                f"{name} belongs to the {find_size_link(name).name} likelihood, and the likelihood is "
                f"{likelihood}. Leave out {name}, or change the likelihood."
            )
    if link.is_bounded and not given:
        raise InputError(f"The {likelihood} likelihood needs trials. Give the number of trials of each row.")
    return likelihood


def validate_size_column(name: str, values: ArrayLike | None, row_count: int) -> np.ndarray | None:
    """Return the column `name`, which is se, trials or exposure. One number stands for every row."""
    if values is None:
        return None
    is_scalar = np.isscalar(values) and (name != "se" or row_count == 1)
    column = validate_array(name, np.full(row_count, values) if is_scalar else values, min_count=1)
    if column.ndim != 1:
        raise InputError(f"{name} has {column.shape[1]} columns. Each row has one {name}: give one column.")
    check_row_count(name, column, row_count)
    if name == "se":
        _check_rows(name, column, column >= _MIN_STANDARD_ERROR, "a standard error must be above 0")
    elif name == "trials":
        _check_counts(name, column, 1)
    else:
        low, high = _EXPOSURE_RANGE
        _check_rows(name, column, column > 0, "an exposure must be above 0")
        _check_rows(name, column, (low <= column) & (column <= high), f"the range is {low:g} to {high:g}")
    return column


def check_count_response(y: np.ndarray, trials: np.ndarray | None) -> None:
    """Raise an `InputError` unless `y` holds counts, none of them above its `trials`."""
    _check_counts("y", y, 0)
    if trials is not None:
        _check_rows("y", y, y <= trials, f"that row has only {trials[np.argmax(y > trials)]:.15g} trials")


def validate_group_labels(groups: Any, row_count: int) -> np.ndarray:
    """Return one label for each row, as text."""
    labels = np.asarray(groups, dtype=object)
    if labels.ndim != 1 and labels.shape[1:] != (1,):
        raise InputError(
            f"groups has shape {labels.shape}. Give one label for each row: the model has one random "
            "intercept, and neither random slopes nor nested or crossed groups."
        )
    labels = labels.ravel()
    check_row_count("groups", labels, row_count)
    if (is_missing := pd.isna(labels)).any():
        raise InputError(f"groups is missing at position {is_missing.argmax()}. Remove that row.")
    indices, distinct = pd.factorize(labels)
    return np.array([_format_label(label) for label in distinct])[indices]


def check_row_count(name: str, values: np.ndarray, row_count: int) -> None:
    if len(values) != row_count:
        raise InputError(
            f"{name} has {len(values)} values and y has {row_count}. Give one {name} for each y."
        )


def _format_label(label: object) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _check_counts(name: str, column: np.ndarray, minimum: int) -> None:
    _check_rows(name, column, column >= minimum, f"this count must be {minimum} or more")
    _check_rows(name, column, column == column.round(), "a count must be a whole number")
    _check_rows(name, column, column <= limits.MAX_COUNT, f"counts are limited to {limits.MAX_COUNT:g}")


def _check_rows(name: str, column: np.ndarray, is_valid: np.ndarray, requirement: str) -> None:
    if not is_valid.all():
        index = is_valid.argmin()
        raise InputError(
            f"{name} is {column[index]:.15g} at position {index}, but {requirement}. "
            "Correct it, or remove that row."
        )
