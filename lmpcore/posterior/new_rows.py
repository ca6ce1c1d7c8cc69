"""Validation of the rows for which a fit predicts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..model import row_validation
from ..model.covariates import make_default_coding
from ..model.observations import Observations
from ..validation import validate_array


class NewRows(NamedTuple):
    design: np.ndarray  # m × p, centred at the fitted rows' mean of x
    sizes: np.ndarray  # trials, exposure or standard errors, which are 0 if none were given
    groups: np.ndarray | None
    y: np.ndarray  # m × d; m × 0 if the response is to be predicted


def validate_new_rows(
    data: Observations, y: ArrayLike | None, x: Any, groups: Any, sizes: dict[str, ArrayLike | None]
) -> NewRows:
    """Return new rows for a fit of `data`. An argument with one row is repeated to match the others."""
    row_validation.resolve_likelihood(data.likelihood, sizes)
    if sizes["se"] is not None and data.se is None:
        raise InputError("This fit estimates its own noise, so a new y has no stated error. Leave out se.")
    if groups is not None and data.groups is None:
        raise InputError("This fit has no groups. Leave out groups.")
    if y is not None and data.se is not None and sizes["se"] is None:
        raise InputError("This fit has known errors, so y_new needs its standard errors. Give se.")

    columns = {"x": _encode_design(data, x), "y_new": _validate_responses(data, y)}
    size_name = data.link.size_name
    size_values: Any = sizes[size_name]
    size_column = row_validation.validate_size_column(size_name, size_values, np.size(size_values))
    columns[size_name] = np.array([data.link.default_size]) if size_column is None else size_column
    if groups is not None:
        columns["groups"] = row_validation.validate_group_labels(np.atleast_1d(groups), np.size(groups))

    longest = max(columns, key=lambda name: len(columns[name]))
    row_count = len(columns[longest])
    for name, values in columns.items():
        if len(values) not in (1, row_count):
            raise InputError(f"{name} has {len(values)} rows and {longest} has {row_count}. Give as many.")
        columns[name] = np.broadcast_to(values, (row_count, *values.shape[1:]))
    if y is not None and data.link.is_count:
        row_validation.check_count_response(columns["y_new"][:, 0], columns.get("trials"))
    return NewRows(columns["x"], columns[size_name], columns.get("groups"), columns["y_new"])


def _encode_design(data: Observations, x: Any) -> np.ndarray:
    if x is None:
        return np.zeros((1, len(data.x_names)))
    if data.x is None:
        raise InputError("This fit has no covariates. Leave out x.")
    return (data.coding or make_default_coding(data.x)).encode_rows(x) - data.x.mean(axis=0)


def _validate_responses(data: Observations, y: ArrayLike | None) -> np.ndarray:
    if y is None:
        return np.empty((1, 0))
    d = data.dimensions
    responses = validate_array("y_new", np.atleast_2d(y) if d > 1 else np.atleast_1d(y), min_count=1)
    responses = responses.reshape(len(responses), -1)
    if responses.shape[1] != d:
        raise InputError(f"y_new has {responses.shape[1]} columns, and the fit has {d}. Give m × {d} values.")
    return responses
