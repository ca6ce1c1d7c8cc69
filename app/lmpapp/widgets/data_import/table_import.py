"""The import step of the Your data and Paper pages: upload a table, see its rows, and answer questions."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

import pandas as pd
import panel as pn

import lmpcore as lmp
from lmpcore.data.dataset import Omission
from lmpcore.data.options import format_lines, parse_lines
from lmpcore.data.reading import TableReader

from ...runtime.run_controller import RunController
from ...settings.resolved_analysis import Source
from ..controls import make_button
from ..layout import make_column, make_row
from ..run_controls import make_error_text
from ..text import Text
from .omission_list import OmissionList
from .option_controls import OptionControls
from .table_preview import TablePreview
from .upload import Upload

_READ_OPTIONS = inspect.signature(lmp.read_table).parameters.keys()
_LINE_OPTIONS = ("header_row", "last_row", "skip_rows", "keep_rows")


def _catch_input_error[Value](task: Callable[[], Value]) -> Value | lmp.InputError:
    try:
        return task()
    except lmp.InputError as error:
        return error


class TableImport(pn.viewable.Viewer):
    """Reads a file whenever it or an option changes. A subclass takes its data from the table.

    The subclass overrides the `handle_` methods, and passes any work that may raise a question to `run_task`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.file: tuple[str, bytes] | None = None
        self.options: dict[str, Any] = {}  # keywords of read_table
        self._history: list[dict[str, Any]] = []
        self._reader = TableReader({})
        self.controller = RunController(running_message="Reading the table…")
        self.upload = Upload(self.load_file, self._reject_file)
        self.preview = TablePreview(self.apply_answer, self.set_line_used)
        self.option_controls = OptionControls(self.update_options)
        self.omission_list = OmissionList()
        self._summary = Text()
        self._title = Text()
        self._undo_button = make_button("Undo", self.undo_change)
        self._toolbar = make_row(
            make_column(self._title, styles={"flex": "1 1 11em"}, align="center"),
            self._undo_button,
            make_button("Remove the table", self.remove_file),
        )
        sheet_menu = self.option_controls.widgets["sheet"]
        self._details = make_column(
            sheet_menu, self.preview, self._summary, self.option_controls, self.omission_list
        )
        self.controller.param.watch(self._show_status, "status")
        self._show_file()

    def __panel__(self) -> pn.viewable.Viewable:
        return make_column(self.upload, self._toolbar, make_error_text(self.controller), self._details)

    def handle_table(self, source: Source, table: pd.DataFrame) -> None:
        """Use the `table` that has been read from `source`."""
        raise NotImplementedError

    def handle_reading(self) -> None:
        """Stop using the previous table, because a read has started."""

    def handle_failure(self, message: str) -> None:
        """Stop using the previous table, because of an error or an open question."""

    def handle_removal(self) -> None:
        """Stop using the previous table, because the user removed it."""

    @property
    def file_label(self) -> str:
        return (self.file[0] or "pasted data") if self.file else ""

    def load_file(self, name: str, content: bytes, **options: Any) -> None:
        """Read `content` with `options` only: those of the previous file do not apply to it."""
        with pn.io.hold():
            self._set_file((name, content))
            self._read_file(options)

    def remove_file(self) -> None:
        with pn.io.hold():
            self._set_file(None)
            self.upload.clear_inputs()
            self.handle_removal()

    def update_options(self, changes: dict[str, Any]) -> None:
        """Read the file again with `changes`, in which None restores an option's default."""
        options = dict(self.options)
        if changes.keys() & {"sheet", "transpose"}:  # a line number now means another row
            options = {name: value for name, value in options.items() if name not in _LINE_OPTIONS}
            self.preview.clear_rows()
        self._history.append(self.options)
        self._read_file({name: value for name, value in (options | changes).items() if value is not None})

    def apply_answer(self, options: dict[str, Any]) -> None:
        self.preview.question = None
        self.update_options({name: value for name, value in options.items() if name in _READ_OPTIONS})

    def set_line_used(self, line: int, used: bool) -> None:
        added, removed = ("keep_rows", "skip_rows") if used else ("skip_rows", "keep_rows")
        lines = {name: parse_lines(name, self.options.get(name)) for name in (added, removed)}
        lines[added].add(line)
        lines[removed].discard(line)
        self.update_options({name: format_lines(lines[name]) or None for name in lines})

    def undo_change(self) -> None:
        if self._history:
            self._read_file(self._history.pop())

    def run_task[Value](self, task: Callable[[], Value], on_result: Callable[[Value], None]) -> None:
        """Run `task` on a worker thread, and show its question or error, or pass on its result."""

        def deliver_result(result: Value | lmp.InputError) -> None:
            if isinstance(result, lmp.InputError):
                self._show_failure(result)
            else:
                on_result(result)

        self.controller.run_task(lambda: _catch_input_error(task), deliver_result, self.handle_failure)

    def show_rows(
        self,
        omissions: Sequence[Omission] = (),
        selected: Collection[str] = (),
        question: lmp.TableQuestion | None = None,
    ) -> None:
        reasons = {omission.line: omission.reason for omission in omissions}
        header_line = self._reader.inferred.get("header_row", 0)
        self.preview.show_rows(self._reader.rows, header_line, question, reasons, selected)
        self.omission_list.set_omissions(omissions)

    def _set_file(self, file: tuple[str, bytes] | None) -> None:
        self.controller.reset_state()
        self.file = file
        self.options = {}
        self._history = []
        self._reader = TableReader({})
        self.preview.clear_rows()
        self.omission_list.set_omissions(())
        self._show_file()

    def _reject_file(self, message: str) -> None:
        with pn.io.hold():
            self._set_file(None)
            self.controller.set_failure(message)
            self.handle_failure(message)

    def _read_file(self, options: dict[str, Any]) -> None:
        if self.file is None:
            return
        self.options = options
        source = Source(*self.file, options)
        reader = TableReader(options)
        content = self.file[1]

        def read_table(_: object) -> list[pd.DataFrame | lmp.InputError]:
            return [_catch_input_error(lambda: reader.read_source(content))]

        def deliver_result(result: pd.DataFrame | lmp.InputError, finished: bool) -> None:
            if not finished:
                return
            self._reader = reader
            self.controller.set_status()
            self._show_file()
            if isinstance(result, lmp.InputError):
                self._show_failure(result)
            else:
                self.handle_table(source, result)

        with pn.io.hold():
            self.handle_reading()
            self.controller.start_run(lambda: read_table, deliver_result, self.handle_failure)

    def _show_failure(self, error: lmp.InputError) -> None:
        self.controller.set_status()
        if isinstance(error, lmp.TableQuestion):
            self.show_rows(question=error)
            self.handle_failure(f"Your table has an open question, on the Your data page. {error.text}")
        else:
            self.show_rows()
            self.controller.set_failure(str(error))
            self.handle_failure(str(error))

    def _show_status(self, *_: object) -> None:
        self._summary.set_text(*self.controller.status.paragraphs)

    def _show_file(self) -> None:
        has_file = self.file is not None
        self.upload.compact = has_file
        self._toolbar.visible = has_file
        self._details.visible = has_file
        self._undo_button.visible = bool(self._history)
        self._title.set_text(f"Your table: {self.file_label}")
        self.option_controls.show_options(self.options, self._reader)
