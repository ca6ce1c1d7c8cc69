"""A text response with two levels, such as "no" and "yes", as 0 and 1."""

import numpy as np
import pandas as pd

from ..validation import validate_choice
from .columns import find_question, is_numeric, parse_levels


def find_response_levels(table: pd.DataFrame, column: str, reference: str | None) -> tuple[str, ...]:
    """Return the levels of `column` that mean 0 and 1, or none unless it is text with two repeated levels.

    0 is `reference`, by default the first in sorted order.

    Examples
    --------
    >>> find_response_levels(pd.DataFrame({"cured": ["yes", "no", "NA", "no"]}), "cured", None)
    ('no', 'yes')
    """
    if is_numeric(table[column]) or find_question(table, column):
        return ()
    cells = parse_levels(table[column]).remove_unused_categories()
    levels = tuple(cells.categories)
    if len(levels) != 2 or cells.notna().sum() == 2:
        return ()
    if reference is not None:
        validate_choice(f"The reference level of {column!r}", reference, levels)
    return levels[::-1] if reference == levels[1] else levels


def encode_response(column: pd.Series, levels: tuple[str, ...]) -> np.ndarray:
    """Return the index of each cell of `column` among `levels`, or NaN if it is missing."""
    cells = parse_levels(column).remove_unused_categories()
    for level in cells.categories:
        validate_choice(f"A value of {column.name!r}", level, levels)
    return np.where(cells.isna(), np.nan, cells.isin(levels[1:]))
