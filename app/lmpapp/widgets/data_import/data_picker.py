"""The import step of the Your data page, which turns a table and a choice of columns into a data set."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

import lmpcore as lmp

from ...runtime.run_state import RunState
from ...settings.analysis import OWN_DATA, TABLE_SETTINGS, AnalysisSettings
from ...settings.resolved_analysis import Source
from ..text import Text
from .column_selector import ColumnSelector
from .table_import import TableImport

READING_MESSAGE = "The table is still being read."


class DataPicker(TableImport):
    """Keeps `settings.upload` equal to the data set, or to why there is none, so that no page uses old data.

    The model (columns, logs and `TABLE_SETTINGS`) is kept whole for a table with the same column names, and
    is reset for any other. `notice` says which happened. A link's settings apply to the first table.
    """

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__()
        self.settings = settings
        self.columns = ColumnSelector(settings, self._select_columns)
        self.notice = Text(kind="small")
        self._current: tuple[Source, pd.DataFrame] | None = None
        self._is_new_file = False
        self._default_keywords: dict[str, Any] = {}
        settings.param.watch(self._show_summary, ["data", "subsample", "seed"])

    @property
    def has_table(self) -> bool:
        return self._current is not None

    def load_file(self, name: str, content: bytes, **options: Any) -> None:
        if self.settings.decimal != "auto":
            options["decimal"] = self.settings.decimal
        self._is_new_file = True
        self._current = None
        self.notice.set_text()
        self.settings.param.update(data=OWN_DATA, upload=READING_MESSAGE, decimal="auto")
        super().load_file(name, content, **options)

    def apply_answer(self, options: dict[str, Any]) -> None:
        if options.keys() & {"se", "variance", "trust_errors", "log_y", "group", "independent_rows"}:
            self.columns.apply_answer(options)
        else:
            super().apply_answer(options)

    def handle_reading(self) -> None:
        self._current = None
        self.settings.upload = READING_MESSAGE

    def handle_failure(self, message: str) -> None:
        if self.file is None:  # it was too large to be sent
            self._current = None
            self.settings.param.update(data=OWN_DATA, upload=message)
        self.settings.upload = message

    def handle_removal(self) -> None:
        self._current = None
        self.columns.set_table(pd.DataFrame())
        self.notice.set_text()
        data = lmp.DATASETS[0] if self.settings.data == OWN_DATA else self.settings.data
        self.settings.reset_table_settings(data=data, upload=None, columns="")

    def handle_table(self, source: Source, table: pd.DataFrame) -> None:
        changed = self.settings.get_changed_values()
        values = [self.settings.describe_value(name) for name in TABLE_SETTINGS if name in changed]
        names = list(table.columns)
        if names == self.columns.names:
            if self._is_new_file:
                self.settings.keep_unit_dependent_settings()
                self.notice.set_text(" ".join(["The columns are the same, so your model is kept.", *values]))
            self.columns.set_table(table)
        else:
            is_first_table = not self.columns.names
            if is_first_table:
                values += [f"Decimal mark: {self.options['decimal']}."] if "decimal" in self.options else []
                self.notice.set_text(
                    " ".join(["Already set:", *values]) if values and self._is_new_file else ""
                )
            elif values or self.columns.get_keywords() != self._default_keywords:
                self.settings.reset_table_settings()
                cleared = "columns, likelihood, logs, spread, subsample and prior values in the data's units"
                self.notice.set_text(f"The columns are different, so your choices were cleared: {cleared}.")
            self.columns.set_table(table)
            self._default_keywords = self.columns.get_keywords()
            if is_first_table and self.columns.apply_code(source.content or b"", self.settings.columns):
                self.notice.set_text(" ".join(["The columns are chosen as in the link.", *values]))
        self._is_new_file = False
        self._current = (source, table)
        self._select_columns()

    def _select_columns(self) -> None:
        if self._current is None:
            return
        source, table = self._current
        keywords = self.columns.get_keywords()
        selected_columns = self.columns.get_selected_columns()
        code = "" if keywords == self._default_keywords else self.columns.get_code(source.content or b"")
        name = self.file_label

        def select_dataset() -> lmp.Dataset:
            if None in keywords.get("ci", ()):
                raise lmp.InputError("Choose the column of “Upper confidence limits”.")
            data = lmp.select(table, **keywords, name=name)
            if data.group_question:
                raise data.group_question
            return data

        def use_dataset(data: lmp.Dataset) -> None:
            self.settings.param.update(upload=(data, replace(source, select_options=keywords)), columns=code)
            self.show_rows(data.omissions, selected_columns)
            self._show_summary()

        self.run_task(select_dataset, use_dataset)
        if self.controller.state is RunState.COMPUTING:
            self.settings.upload = READING_MESSAGE

    def _show_summary(self, *_: object) -> None:
        settings = self.settings
        if not isinstance(settings.upload, tuple):
            return
        data = settings.upload[0]
        if settings.data != OWN_DATA:
            self.controller.set_status(
                "This table is not in use. Choose “Your own data” as the data set to use it."
            )
            return
        with suppress(lmp.InputError):  # the page reports an invalid subsample or seed
            data = settings.apply_subsample(data)
        self.controller.set_status(lmp.describe_rows(data))
