"""Ask whether rows with the same label are repeated measures on one group."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from .columns import is_numeric, parse_levels
from .complete_rows import CompleteRows
from .options import TableQuestion
from .reading import get_reading

_IDENTIFIER_HEADING = re.compile(
    r"(?i:(^|[\W_])(id|subj(ect)?|patient|participant|person|individual|animal)([\W_]*(id|no|number))?$)"
    r"|[a-z](ID|Id)$"
)
_MIN_GROUP_COUNT = 8  # without such a heading, a column with fewer values is taken for a factor
_MAX_ANSWERED_COLUMNS = 3


def find_group_question(
    rows: CompleteRows, selected: Collection[str], label_columns: list[str]
) -> TableQuestion | None:
    """Return a question if the chosen labels repeat, or if an unselected column identifies groups."""
    candidates = dict(_find_group_columns(rows, selected, label_columns))
    if not candidates:
        return None
    columns = sorted(candidates, key=lambda name: (name not in label_columns, not _is_identifier(name)))
    cells = candidates[columns[0]]
    counts = cells.value_counts()
    example = counts.idxmax()
    text = (
        f"Column {columns[0]!r} has {len(counts):,} labels for {len(cells):,} rows: {example[:40]!r} is on "
        f"{counts[example]:,} of them. Are rows with the same label repeated measures on one group?"
    )
    answers: dict[str, dict] = {
        f"Group the rows by {column}": {"group": column} for column in columns[:_MAX_ANSWERED_COLUMNS]
    }
    answers["The rows are independent"] = {"independent_rows": True}
    lines = get_reading(rows.table).lines
    example_keys = rows.table.index[rows.is_used][cells == example]
    return TableQuestion(text, answers, [lines.get(key, 0) for key in example_keys])


def _find_group_columns(
    rows: CompleteRows, selected: Collection[str], label_columns: list[str]
) -> Iterator[tuple[str, pd.Categorical]]:
    for index, (key, column) in enumerate(rows.table.items()):
        name = str(key)
        if name in selected or (column.dtype.kind == "f" and (column % 1 > 0).any()):
            continue
        cells = parse_levels(column[rows.is_used])
        codes = cells.codes[cells.codes >= 0]
        counts = np.bincount(codes)
        if not 1 < counts.size < codes.size:
            continue
        has_many_groups = counts.size >= _MIN_GROUP_COUNT and np.median(counts) > 1
        has_label_layout = (index == 0 and not is_numeric(column)) or _has_balanced_runs(codes, counts)
        if name in label_columns or _is_identifier(name) or (has_many_groups and has_label_layout):
            yield name, cells


def _is_identifier(heading: str) -> bool:
    return bool(_IDENTIFIER_HEADING.search(heading))


def _has_balanced_runs(codes: np.ndarray, counts: np.ndarray) -> bool:
    """Return whether each level's rows are adjacent, and most levels have the same number of them."""
    run_count = 1 + np.count_nonzero(np.diff(codes))
    return bool(run_count == counts.size and np.bincount(counts).max() > counts.size / 2)
