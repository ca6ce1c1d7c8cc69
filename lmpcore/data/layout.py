"""Decide which rows are the header, data, or neither. What is not certain raises a TableQuestion."""

import re
from itertools import compress, zip_longest
from statistics import mode

import numpy as np

from .delimited import COMMENT, SAMPLE_SIZE, Row, get_modal_width
from .numerals import DIGIT, MISSING, classify_cell, count_kinds, is_number
from .options import TableQuestion, format_lines
from .summaries import CERTAIN_SCORE, MAX_FOOTER_ROWS, SUSPECT_SCORE, SummarySearch

_YEAR = re.compile(r"(18|19|20)\d\d")
_NUMERAL = re.compile(r"(^| )[-+−.]*\d")  # but not the digit of a unit such as m2
_CREDIT = re.compile(r"(?i)(source|note)s?:|[*†]")
_NOTE = re.compile(r"[*†] ?\w|[^\W\d][\w ]*:|\S+ [^\W\d]+ ")
_STATISTIC = re.compile(
    r"(?i)((.* |sub)?totals?|sum|mean|average|avg|median|overall|pooled|std\.? ?(dev|err)\w*)( ?\(.*\))?:?"
)


def ask_about_rows(rows: list[Row], problem: str) -> TableQuestion:
    lines = [row.line for row in rows]
    subject = f"Line {lines[0]} ({rows[0].text!r})" + (f", with {len(rows) - 1:,} more," if rows[1:] else "")
    ranges = format_lines(lines)
    answers = {"Leave out": {"skip_rows": ranges}, "Keep as data": {"keep_rows": ranges}}
    return TableQuestion(f"{subject} {problem}", answers, lines)


def _find_numeric_mask(rows: list[Row]) -> list[bool]:
    """Return whether each column is numeric in the lower half of `rows`, which is below any title."""
    counts = map(count_kinds, zip_longest(*rows[len(rows) // 2 :], fillvalue=""))
    return [kinds["number"] + kinds["annotated"] > 2 * kinds["text"] for kinds in counts]


def find_header(all_rows: list[Row]) -> int:
    """Return the line above the first data row that names the most columns, or 0."""
    rows = [row for row in all_rows if row.reason != COMMENT][:SAMPLE_SIZE]
    is_numeric = _find_numeric_mask(rows)
    width = get_modal_width([list(filter(None, row)) for row in rows[len(rows) // 2 :]])
    kinds = [{classify_cell(cell.strip("<>≤≥~() ")) for cell in compress(row, is_numeric)} for row in rows]
    # Headings such as "6h" are annotated numbers, but those below them are not.
    values = {"number"} | ({"annotated"} & set().union(*kinds[1:3]))
    is_data = [bool(kind & values) and kind <= values | {"missing"} for kind in kinds]

    def rank_header(index: int) -> tuple[int, bool, int]:
        row = rows[index]
        names = [cell for cell in row[1 : len(is_numeric)] if _YEAR.fullmatch(cell) or not is_number(cell)]
        is_title = any(row[len(is_numeric) :]) or (width == 1 and " " in row[0])
        return 1 + sum(map(bool, names)), not is_title, row.line - index

    full = [index for index, row in enumerate(rows) if sum(map(bool, row)) >= width]
    start = next((index for index in full if is_data[index]), full[0] + 1)
    best = max((index for index in range(start) if not is_data[index]), key=rank_header, default=None)
    name_count = 0 if best is None else rank_header(best)[0]
    for index in range(max(0, start - 1), min(start + 1, len(rows) - 1)):
        if name_count < max(2, width) and is_data[index] and _is_numeric_header(*rows[index:]):
            return rows[index].line
    if best is not None and (name_count > 1 or width <= 2):
        numbers = filter(is_number, compress(rows[best], is_numeric))
        if not all(map(_YEAR.fullmatch, numbers)) and (not is_numeric[0] or is_number(rows[best][0])):
            raise _ask_about_header(rows[best])
        return rows[best].line
    comments = all_rows[: all_rows.index(rows[0])][:-3:-1]  # NumPy writes its header as a comment
    names = (row for row in comments if len(set(row)) == len(row) == len(rows[0]) and " " not in row[0])
    return next((row.line for row in names if not _NUMERAL.search(row.text)), 0)


def _is_numeric_header(row: Row, *below: Row) -> bool:
    """Return True for years in order or pandas' 0, 1, …; ask about other years, or an empty corner."""
    numbers = list(filter(is_number, row))
    year_count_below = sum(bool(_YEAR.fullmatch(cell)) for cell in below[0])
    is_years = all(map(_YEAR.fullmatch, numbers)) and year_count_below < max(1, len(numbers) - 1)
    has_corner = not row[0] and all(other[0] for other in below)
    if not numbers or row.line == below[0].line or not (is_years or has_corner):
        return False
    is_ordered = is_years and len(numbers) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])
    if not is_ordered and numbers != list(map(str, range(len(row) - 1))):
        raise _ask_about_header(row)
    return True


def _ask_about_header(row: Row) -> TableQuestion:
    answers = {"The header": {"header_row": row.line}, "Data": {"header_row": 0}}
    return TableQuestion(f"Is line {row.line} ({row.text!r}) the header or data?", answers, [row.line])


def mark_notes(body: list[Row], has_footnotes: bool) -> None:
    """Leave out the rows of units that start `body` and the sentences that end it."""
    is_numeric = _find_numeric_mask(body[:SAMPLE_SIZE])
    for row in body[:-2][:3]:
        if _NUMERAL.search(" ".join(row)) or "text" not in map(classify_cell, compress(row, is_numeric)):
            break
        row.reason = "the row holds units or a note"
    for row in body[:1:-1] if has_footnotes and any(is_numeric) and not _NOTE.match(body[0].text) else ():
        has_values = any(map(DIGIT.search, row if is_numeric[0] else row[1:])) and not _CREDIT.match(row.text)
        if has_values or not _NOTE.match(row.text if len(row) != len(body[0]) else row[0]):
            break
        row.reason = "the row is a footnote"


def check_second_header(body: list[Row], header: Row, numbers: np.ndarray, settled: set[int]) -> None:
    """Ask about a row of names between rows of numbers, unless they may be words for a missing value."""
    is_numeric = np.isfinite(numbers).any(axis=0)
    numeric_rows = np.flatnonzero(np.isfinite(numbers).any(axis=1))
    for gap in np.flatnonzero(np.diff(numeric_rows) > 1):
        above = body[numeric_rows[gap]]
        row = body[numeric_rows[gap + 1] - 1]
        names = {cell for cell in compress(row, is_numeric) if classify_cell(cell) == "text"}
        repeats_name = any(cell and cell == name for cell, name in zip(row, header, strict=False))
        follows_empty_line = row.line - above.line >= numeric_rows[gap + 1] - numeric_rows[gap]
        if names and row.line not in settled and (repeats_name or follows_empty_line or len(names) > 1):
            lines = [other.line for other in body if other == row]
            answers: dict[str, dict] = {
                "The rows above it": {"skip_rows": f"{above.line + 1}-{body[-1].line}"},
                "The rows below it": {"header_row": row.line},
                "Both": {"keep_rows": format_lines(lines)},
            }
            text = f"Line {row.line} ({row.text!r}) looks like a second header. Which rows are the data?"
            raise TableQuestion(text, answers, lines)


@np.errstate(all="ignore")
def mark_summaries(body: list[Row], numbers: np.ndarray, settled: set[int]) -> None:
    """Leave out the certain summaries, and ask about the likely ones."""
    numbers = numbers[:, np.isfinite(numbers).sum(axis=0) > 2][:, -20:]
    has_numbers = np.isfinite(numbers).any(axis=1)
    if not (rows := list(compress(body, has_numbers))):
        return
    labels = [next(filter(None, row)) for row in rows]
    is_named = np.array([bool(_STATISTIC.fullmatch(label)) for label in labels])
    is_named &= is_named.sum() <= min(len(set(labels)), len(labels) / 2)  # else it is a category
    filled_counts = [sum(map(bool, row)) for row in rows]
    keywords = set(filter(_STATISTIC.fullmatch, {cell for row in rows[-SAMPLE_SIZE:] for cell in row[:30]}))
    is_unusual = _find_unusual([row[0] for row in rows]) | np.greater(filled_counts, mode(filled_counts))
    is_unusual |= [not keywords.isdisjoint(row) for row in rows]
    is_unusual[1:] |= np.diff([row.line for row in rows]) > 1
    is_unusual &= is_unusual.mean() < 0.3
    for step in (1, -1):  # a total may also stand above its rows
        search = SummarySearch(numbers[has_numbers][::step], is_named[::step], is_unusual[::step])
        if found := search.score_summaries(has_footer=step == 1):
            break
    indices = range(len(rows))[::step]
    is_open = [not row.reason and row.line not in settled for row in rows]
    scores = {indices[i]: score for i, score in found.items() if is_open[indices[i]]}
    if scores and (max(scores.values()) >= SUSPECT_SCORE or np.prod([*found.values()]) >= CERTAIN_SCORE):
        raise ask_about_rows([rows[index] for index in sorted(scores)], "could be a summary of other rows.")
    for index in scores:
        rows[index].reason = "the row is a summary of other rows"
    if named := [row for row in compress(rows, is_named) if not row.reason and row.line not in settled]:
        raise ask_about_rows(named, "has the label of a summary.")


def check_edge_shapes(body: list[Row], filled_lines: set[int], settled: set[int]) -> None:
    """Ask about first or last rows that differ from all the others in their label or in two cells."""
    rows = body[:SAMPLE_SIZE] + body[SAMPLE_SIZE:][-SAMPLE_SIZE:]
    max_count = min(MAX_FOOTER_ROWS, len(rows) // 2 - 1)
    gaps = [index for index, row in enumerate(body) if index and row.line - 1 not in filled_lines]
    votes = np.zeros(len(rows), dtype=int)
    if len(gaps) == 1 and len(body) - gaps[0] <= max_count:
        votes[gaps[0] - len(body) :] = 2  # they follow the only empty line
    for position, cells in enumerate(zip_longest(*(row[:30] for row in rows), fillvalue="")):
        is_unusual = _find_unusual(list(cells))
        edge_count = is_unusual[:2].cumprod().sum() + is_unusual[::-1].cumprod().sum()
        if edge_count == is_unusual.sum() <= max_count:
            # Text among numbers counts, and a gap among texts. A gap among numbers may be due to a lag.
            is_informative = any(compress(cells, is_unusual)) == is_number(cells[len(cells) // 2])
            votes += is_unusual * (2 if position == 0 else int(is_informative))
    rows = [row for row in compress(rows, votes > 1) if any(map(is_number, row))]
    if rows := [row for row in rows if row.line not in settled]:
        raise ask_about_rows(rows, "is shaped unlike the other rows.")


def check_widths(body: list[Row], width: int, is_spaced: bool, settled: set[int]) -> None:
    """Ask about rows whose values may have shifted into other columns."""
    rows = [row for row in body if len(row) != width and (is_spaced or any(row[width:]))]
    if rows := [row for row in rows if any(map(is_number, row)) and row.line not in settled]:
        advice = "In the file, put quotes around a text that holds the separator, and write NA in a gap."
        raise ask_about_rows(rows, f"has {len(rows[0])} cells, but the table has {width} columns. {advice}")


def _find_unusual(cells: list[str]) -> np.ndarray:
    """Mark the cells that are empty, or have no digit, where most cells differ in that."""
    shapes = [bool(cell) + bool(cell and (DIGIT.search(cell) or MISSING.fullmatch(cell))) for cell in cells]
    return np.less(shapes, mode(shapes))
