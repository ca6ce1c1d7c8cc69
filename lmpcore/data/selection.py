"""Take the columns of a model from a table, and account for every row that is left out."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..formatting import join_words
from ..model.covariates import encode_covariates
from ..model.links import LIKELIHOODS, LINKS
from ..validation import validate_choice
from . import uncertainty
from .binary_response import encode_response, find_response_levels
from .columns import find_columns, find_only_numeric, format_names, join_first, make_labels
from .complete_rows import CompleteRows
from .counts import check_count_options, get_count_columns
from .dataset import Dataset
from .reading import get_reading
from .repeated_labels import find_group_question
from .terms import build_covariate_frame, check_reference_columns, parse_reference_levels, parse_terms


def select(
    table: pd.DataFrame,
    y: Hashable | Sequence[Hashable] | None = None,
    x: Hashable | Sequence[Hashable] | None = None,
    *,
    likelihood: str = "normal",
    trials: Hashable | None = None,
    exposure: Hashable | None = None,
    group: Hashable | None = None,
    independent_rows: bool = False,
    reference: Mapping[str, object] | None = None,
    se: Hashable | None = None,
    variance: Hashable | None = None,
    ci: Sequence[Hashable] | None = None,
    ci_level: float | None = None,
    trust_errors: bool = False,
    log_y: bool = False,
    log_x: bool = False,
    label: Hashable | None = None,
    name: str = "your data",
) -> Dataset:
    """Build a data set from columns of `table`. An ambiguous column raises a TableQuestion.

    Parameters
    ----------
    table : DataFrame
    y, label : column names, optional
        The response (one or several; by default the only numeric column), and row labels. A text response
        with two levels, such as "no" and "yes", is 0 at its reference level and 1 at the other.
    x : column names, optional
        One covariate or several. A text column is a factor. "log(age)" is the natural log of the column
        "age", and "factor(dose)" makes a factor of the numeric column "dose".
    likelihood : {"normal", "binomial", "poisson"}
    trials, exposure : column names, optional
        Of a binomial and of a Poisson response. By default they are 1 in every row.
    group : column name, optional
        Rows with the same value in this column share a random intercept.
    independent_rows : bool
        Accept repeated labels without a `group`. Otherwise `calibrate` raises the result's `group_question`.
    reference : dict, optional
        The reference level of a factor or a text response, by column.
        By default it is the first in sorted order.
    se, variance, ci : column names, optional
        At most one of: the standard errors of `y`, its variances, and its (lower, upper) confidence limits.
    ci_level : float, default 0.95
    trust_errors : bool
        Accept these columns even if their headings or asymmetric limits contradict the choice.
    log_y, log_x : bool
        Take natural logs. `log_y` applies to `ci` too, and `log_x` to every numeric covariate.
    name : str

    Returns
    -------
    Dataset
        Its `omissions` list the rows that lack a value in a selected column.

    Examples
    --------
    >>> select(pd.DataFrame({"yi": [0.1, 0.4], "vi": [0.04, 0.25]}), "yi", variance="vi").se
    array([0.2, 0.5])
    >>> table = pd.DataFrame({"events": [0, 3, 2, 9], "arm": ["drug", "placebo"] * 2})
    >>> select(table, "events", "arm", likelihood="poisson", reference={"arm": "placebo"}).x_labels
    ('arm: drug vs placebo',)
    """
    table = table.rename(columns=str)
    given = {"se": se, "variance": variance, "ci": ci}
    given = {keyword: value for keyword, value in given.items() if value is not None}
    kind = next(iter(given), "")
    errors = find_columns(table, given.get(kind))
    if len(given) > 1 or (given and len(errors) != (2 if kind == "ci" else 1)):
        raise InputError(f"Give one of se, variance and ci=(lower, upper); got {given}.")
    if ci_level is not None and kind != "ci":
        raise InputError(f"ci_level={ci_level} has no effect without ci. Leave it out.")
    if log_y and kind in ("se", "variance"):
        raise InputError("Errors of the response are not those of its log. Do without one of the two.")
    link = LINKS[validate_choice("likelihood", likelihood, LIKELIHOODS)]
    check_count_options(link, {"trials": trials, "exposure": exposure}, log_y, kind)
    reference_levels = parse_reference_levels(table, reference or {})
    terms = parse_terms(table, x, log_x, reference_levels)
    denominators = _find_single_column(table, trials=trials) + _find_single_column(table, exposure=exposure)
    group_columns = _find_single_column(table, group=group)
    label_columns = find_columns(table, label)
    others = [term.column for term in terms] + errors + denominators + group_columns
    responses = find_columns(table, y) or [find_only_numeric(table, others + label_columns)]
    # One column may enter several covariates, and may be both a covariate and the denominator.
    selected = responses + list(dict.fromkeys([term.column for term in terms] + denominators))
    selected += errors + group_columns
    if len(set(selected)) < len(selected):
        raise InputError(f"A column is chosen twice among {format_names(selected)}. Choose each once.")
    if kind in ("se", "variance") and not trust_errors:
        uncertainty.check_heading(kind, errors[0])
    y_levels: tuple[str, ...] = ()
    if len(responses) == 1 and not log_y:
        y_levels = find_response_levels(table, responses[0], reference_levels.get(responses[0]))
    if y_levels:
        table[responses[0]] = encode_response(table[responses[0]], y_levels)
    factors = [term.column for term in terms if term.is_factor]
    check_reference_columns(reference_levels, factors + responses if y_levels else factors)

    rows = CompleteRows(
        table,
        make_labels(table, label_columns),
        responses + [term.column for term in terms if not term.is_factor] + errors + denominators,
        factors + group_columns,
    )
    y_values = [rows.get_values(column, log_y, must_vary=not link.is_count) for column in responses]
    count_columns = get_count_columns(rows, link, responses, denominators)
    standard_errors = _get_standard_errors(rows, y_values[0], kind, errors, ci_level, log_y, trust_errors)
    covariates, coding = encode_covariates(build_covariate_frame(rows, terms)) if terms else (None, None)
    y_labels = tuple(f"log {column}" if log_y else column for column in responses)
    is_grouping_settled = bool(group_columns) or independent_rows or len(responses) > 1
    return Dataset(
        name=name,
        y=np.column_stack(y_values) if len(responses) > 1 else y_values[0],
        y_label=f"{responses[0]} = {y_levels[1]}" if y_levels else join_words(y_labels),
        y_levels=y_levels,
        y_labels=y_labels,
        labels=rows.labels,
        x=covariates,
        x_label=join_words(term.name for term in terms) if terms else "",
        coding=coding,
        se=standard_errors,
        se_label={"variance": "square root of ", "ci": "from "}.get(kind, "") + " to ".join(errors),
        likelihood=likelihood,
        groups=np.asarray(rows.get_levels(group_columns[0]), dtype=object) if group_columns else None,
        group_label="".join(group_columns),
        group_question=None if is_grouping_settled else find_group_question(rows, selected, label_columns),
        left_out=rows.left_out,
        omissions=rows.omissions,
        sheet=get_reading(table).inferred.get("sheet", ""),
        **count_columns,
    )


def describe_rows(dataset: Dataset) -> str:
    """Return a paragraph on the rows of `dataset` that are used, their model, and those left out.

    Examples
    --------
    >>> describe_rows(select(pd.DataFrame({"y": [1, None, 4]})))
    '2 of 3 rows are used. Left out: 1 where y is missing: row 2.'
    """
    used = len(dataset.y)
    total = used + sum(map(len, dataset.left_out.values()))
    text = f"All {used:,} rows are used." if used == total else f"{used:,} of {total:,} rows are used."
    if dataset.subsample:
        text = f"Only {dataset.subsample}{' that could be used' if used < total else ''} is analysed."
    if dataset.groups is not None:
        text += f" They form {len(set(dataset.groups)):,} groups, by {dataset.group_label or 'label'}."
    if dataset.y_levels:
        text += " In the response, {!r} counts as 0 and {!r} as 1.".format(*dataset.y_levels)
    if dataset.link.is_count:
        text += f" The response is {dataset.link.title}{_describe_sizes(dataset)}."
    for covariate in dataset.coding.covariates if dataset.coding else ():
        if covariate.levels:
            text += f" The reference level of {covariate.name} is {covariate.levels[0]}."
    if dataset.sheet:
        text += f" The sheet is {dataset.sheet!r}."
    groups = [f"{len(rows):,} where {key}: {join_first(rows, 5)}" for key, rows in dataset.left_out.items()]
    return f"{text} Left out: {'; '.join(groups)}." if groups else text


def _describe_sizes(dataset: Dataset) -> str:
    if dataset.link.is_bounded:
        return f", out of {dataset.size_label or 'one trial'}"
    return dataset.size_label and f", with exposure {dataset.size_label}"


def _find_single_column(table: pd.DataFrame, **keyword: Hashable | None) -> list[str]:
    """Return a list of the column that `keyword` names, which is empty for None."""
    [(name, value)] = keyword.items()
    columns = find_columns(table, value)
    if len(columns) > 1:
        raise InputError(f"{name} must be one column; got {format_names(columns)}.")
    return columns


def _get_standard_errors(
    rows: CompleteRows,
    y: np.ndarray,
    kind: str,
    columns: list[str],
    ci_level: float | None,
    log_y: bool,
    trust_errors: bool,
) -> np.ndarray | None:
    """Convert `columns`, which were given as the keyword `kind` of `select`."""
    if not kind:
        return None
    values = [rows.get_values(column, log_y, must_vary=False) for column in columns]
    if kind == "ci":
        lower, upper = values
        rule = f"a lower limit must be below the upper limit in {columns[1]!r}."
        rows.check_values(lower < upper, columns[0], rule)
        if not trust_errors:
            uncertainty.check_symmetry(y, lower, upper, log_y)
        return uncertainty.convert_limits(lower, upper, ci_level)
    rows.check_values(
        values[0] > 0, columns[0], "an error must be above zero. Correct it, or write NA there."
    )
    return np.sqrt(values[0]) if kind == "variance" else values[0]
