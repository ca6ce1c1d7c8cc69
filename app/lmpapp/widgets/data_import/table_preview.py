"""The first and last rows of a file, with those that are left out struck through, and any open question."""

import json
from collections.abc import Callable, Collection, Mapping
from itertools import count, islice, pairwise
from pathlib import Path
from typing import Any

import panel as pn
import param

from lmpcore import TableQuestion
from lmpcore.data.delimited import Row

from ..resources import build_script
from .upload import IMPORT_OPTIONS

_EDGE_ROW_COUNT = 6  # shown at the top and at the bottom
_MARKED_ROW_COUNT = 4  # questioned or omitted rows that are shown from between them
_EXPANSION_ROW_COUNT = 200
_MAX_COLUMNS = 60
_MAX_CELL_LENGTH = 80


class TablePreview(pn.custom.JSComponent):
    """Calls `on_answer(options)` for an answer's button, and `on_toggle(line, used)` for a row's checkbox."""

    content = param.String("{}", doc="JSON of the question, the visible rows and the selected columns.")

    _esm = build_script(Path(__file__).with_name("table_preview.js"))

    def __init__(
        self, on_answer: Callable[[dict[str, Any]], None], on_toggle: Callable[[int, bool], None]
    ) -> None:
        super().__init__(**IMPORT_OPTIONS)
        self._on_answer = on_answer
        self._on_toggle = on_toggle
        self._revision = count()
        self.clear_rows()

    def clear_rows(self) -> None:
        self._pinned_indices: set[int] = set()  # rows stay visible once shown, so that a tick can be undone
        self.show_rows([], 0)

    def show_rows(
        self,
        rows: list[Row],
        header_line: int,
        question: TableQuestion | None = None,
        reasons: Mapping[int | None, str] = {},
        selected: Collection[str] = (),
    ) -> None:
        """`reasons` maps a line to why the `selected` columns cannot use it."""
        self.question = question
        self._rows = rows
        self._header_line = header_line
        self._reasons = reasons
        self._selected = selected
        self._questioned_lines = set(question.lines if question else ())
        omitted_lines = {row.line for row in rows if row.reason} | reasons.keys()
        for lines in (self._questioned_lines, omitted_lines, {header_line}):
            indices = (index for index, row in enumerate(rows) if row.line in lines)
            self._pinned_indices.update(islice(indices, _MARKED_ROW_COUNT))
        self._update_content()

    def _update_content(self) -> None:
        all_indices = range(len(self._rows))
        visible = {*all_indices[: _EDGE_ROW_COUNT + 1], *all_indices[-_EDGE_ROW_COUNT:]}
        visible.update(index for index in self._pinned_indices if index in all_indices)
        items: list[dict[str, Any]] = []
        for index, next_index in pairwise([*sorted(visible), len(self._rows)]):
            gap_size = next_index - index - 1
            items += map(self._encode_row, range(index, next_index if gap_size <= 2 else index + 1))
            if gap_size > 2:
                items.append({"start": index + 1, "count": min(gap_size, _EXPANSION_ROW_COUNT)})
        header: list[str] = next((row for row in self._rows if row.line == self._header_line), [])
        if items and not header:
            width = max(len(item.get("cells", ())) for item in items)
            header = [f"column {number}" for number in range(1, width + 1)]
            items.insert(0, {"cells": header, "reason": "", "classes": ["header"]})
        question = self.question and {"text": self.question.text, "answers": list(self.question.answers)}
        selected = [index for index, name in enumerate(header[:_MAX_COLUMNS]) if name in self._selected]
        # The revision makes the browser redraw a checkbox whose change had no effect.
        self.content = json.dumps(
            {"question": question, "rows": items, "selected": selected, "revision": next(self._revision)}
        )

    def _encode_row(self, index: int) -> dict[str, Any]:
        row = self._rows[index]
        is_header = row.line == self._header_line
        is_vector = len(self._rows) > 1 and self._rows[0].line == self._rows[1].line  # values share a line
        unusable_reason = "" if is_vector or row.reason else self._reasons.get(row.line, "")
        reason = "" if is_header else row.reason or unusable_reason
        classes = {"header": is_header, "omitted": reason, "questioned": row.line in self._questioned_lines}
        return {
            "line": row.line,
            "cells": [cell[:_MAX_CELL_LENGTH] for cell in row[:_MAX_COLUMNS]],
            "reason": reason,
            "locked": is_vector or bool(unusable_reason),
            "classes": [name for name, applies in classes.items() if applies],
        }

    def _handle_msg(self, data: Any) -> None:
        if "expand" in data:
            self._pinned_indices.update(range(data["expand"], data["expand"] + _EXPANSION_ROW_COUNT))
            self._update_content()
        elif "line" in data:
            self._on_toggle(data["line"], data["used"])
        elif self.question and data["question"] == self.question.text:  # not a second click on an old one
            self._on_answer(self.question.answers[data["answer"]])
