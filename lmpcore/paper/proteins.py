"""The data of §3.1, one column for each time point: a user's table, or the synthetic stand-in."""

from dataclasses import dataclass, field

import pandas as pd

from ..data.columns import numeric_columns
from ..data.dataset import Dataset
from ..data.reading import get_reading
from ..data.selection import select
from ..errors import InputError
from ..model import observations
from . import printed
from .synthetic import synthetic_proteins

MAX_TIME_POINTS = 24
# Values per column. In this range the paper's prior moments of K are feasible.
MIN_VALUE_COUNT = 10
MAX_VALUE_COUNT = 500
SYNTHETIC_NAME = "synthetic stand-in"


@dataclass(frozen=True, eq=False)
class ProteinData:
    """One data set per time point, named by its `y_label`. The first is treated as the paper's t = 0."""

    name: str
    columns: tuple[Dataset, ...]
    synthetic: bool = False
    non_numeric_columns: tuple[str, ...] = ()
    read_options: dict[str, object] = field(default_factory=dict)  # the keyword arguments of read_table

    @property
    def times(self) -> list[str]:
        return [column.y_label for column in self.columns]

    @property
    def matches_printed_tables(self) -> bool:
        """Whether the columns can be matched, in order, with the rows of the printed tables."""
        return len(self.columns) == len(printed.TIMES)


def time_points(table: pd.DataFrame | None = None, name: str = "your table") -> ProteinData:
    """Return the data of §3.1: one data set for each numeric column of `table`, without its missing cells.

    Parameters
    ----------
    table : DataFrame, optional
        From 1 to 24 numeric columns, each with 10 to 500 values. By default, `synthetic_proteins()`.
    name : str, default "your table"
        The table's name in reports.

    Returns
    -------
    ProteinData
        The first argument of `Plan`.

    Examples
    --------
    >>> time_points().times[:2]
    ['t = 0', 't = 5']
    """
    if table is None:
        return ProteinData(
            SYNTHETIC_NAME, time_points(synthetic_proteins(), SYNTHETIC_NAME).columns, synthetic=True
        )
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table has type {type(table).__name__}. Give a DataFrame, as from read_table.")
    table = table.rename(columns=str)
    numeric = numeric_columns(table)
    if not 1 <= len(numeric) <= MAX_TIME_POINTS:
        raise InputError(
            f"The table has {len(numeric):,} columns of numbers. "
            f"Give one column for each time point, from 1 to {MAX_TIME_POINTS} of them."
        )
    columns = tuple(select(table, column, name=name) for column in numeric)
    for column in columns:
        if not MIN_VALUE_COUNT <= column.y.size <= MAX_VALUE_COUNT:
            raise InputError(
                f"Column {column.y_label!r} has {column.y.size:,} numbers, and this analysis takes from "
                f"{MIN_VALUE_COUNT} to {MAX_VALUE_COUNT}. Leave it out, or compare the structures "
                "on it alone."
            )
        observations.validate_observations(column.y)
    non_numeric = tuple(column for column in table if column not in numeric)
    return ProteinData(
        name, columns, non_numeric_columns=non_numeric, read_options=get_reading(table).options
    )
