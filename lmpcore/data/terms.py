"""The covariates that `select` takes from a table: numeric columns, their logs, and factors."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError
from .columns import find_columns, find_question, format_level, format_names, has_column, is_numeric
from .complete_rows import CompleteRows

_FUNCTION_CALL = re.compile(r"(log|factor)\((.+)\)", re.DOTALL)


class Term(NamedTuple):
    """One covariate. `reference` is the requested reference level of a factor."""

    column: str
    is_log: bool = False
    is_factor: bool = False
    reference: str | None = None

    @property
    def name(self) -> str:
        return f"log {self.column}" if self.is_log else self.column


def parse_term(table: pd.DataFrame, text: str) -> Term:
    """Return the term for "column", "log(column)" or "factor(column)". A column's own name has priority.

    Examples
    --------
    >>> parse_term(pd.DataFrame({"age": [31, 25]}), "log(age)").name
    'log age'
    """
    call = None if has_column(table, text) else _FUNCTION_CALL.fullmatch(text.strip())
    [column] = find_columns(table, call[2] if call else text)
    if call:
        return Term(column, is_log=call[1] == "log", is_factor=call[1] == "factor")
    cells = table[column]
    is_text = cells.dtype.kind == "O" and not is_numeric(cells) and not find_question(table, column)
    return Term(column, is_factor=is_text or isinstance(cells.dtype, pd.CategoricalDtype))


def parse_terms(table: pd.DataFrame, x: object, log_x: bool, levels: Mapping[str, str]) -> list[Term]:
    """Return the terms for these keywords of `select`, and the reference `levels` by column."""
    texts = np.array([] if x is None else x, dtype=object).ravel()
    terms = [parse_term(table, str(text)) for text in texts]
    if log_x:
        if all(term.is_factor for term in terms):
            raise InputError("There is no covariate to take the log of. Choose one, or take no log.")
        terms = [term._replace(is_log=not term.is_factor) for term in terms]
    names = [term.name for term in terms]
    if len(set(names)) < len(names):
        raise InputError(f"A covariate is chosen twice among {format_names(names)}. Choose each once.")
    return [term._replace(reference=levels.get(term.column)) for term in terms]


def parse_reference_levels(table: pd.DataFrame, reference: Mapping[str, object]) -> dict[str, str]:
    """Return the keyword `reference` of `select` with exact column names, and levels as text."""
    if not isinstance(reference, Mapping):
        raise InputError(f"reference must map column names to levels; got {reference!r}.")
    return {find_columns(table, name)[0]: format_level(level) for name, level in reference.items()}


def check_reference_columns(levels: Mapping[str, str], factors: list[str]) -> None:
    for column in levels.keys() - factors:
        raise InputError(
            f"reference names {column!r}, which is not a factor among the covariates. "
            f"Add the covariate 'factor({column})', or give no reference level."
        )


def build_covariate_frame(rows: CompleteRows, terms: list[Term]) -> pd.DataFrame:
    """Return a column for each of `terms`. A factor's first category is its reference level."""
    return pd.DataFrame(
        {
            term.name: _get_factor(rows, term)
            if term.is_factor
            else rows.get_values(term.column, term.is_log)
            for term in terms
        }
    )


def _get_factor(rows: CompleteRows, term: Term) -> pd.Categorical:
    cells = rows.get_levels(term.column)
    levels = cells.categories.tolist()
    if len(levels) > limits.MAX_COVARIATES + 1 or len(levels) == len(cells):
        raise InputError(
            f"Column {term.column!r} is a factor with {len(levels):,} levels in {len(cells):,} rows, such as "
            f"{levels[0][:40]!r}. A factor takes up to {limits.MAX_COVARIATES + 1} levels, and some must "
            "repeat. Give it plain numbers, or choose it as the group."
        )
    reference = levels[0] if term.reference is None else term.reference
    if reference not in levels:
        raise InputError(
            f"The reference level of {term.column!r} is {reference!r}, which no used row has. "
            f"Choose one of {format_names(levels)}."
        )
    return cells.reorder_categories([reference, *(level for level in levels if level != reference)])
