"""A text area for new rows, and the table of their predictions under a fit."""

import pandas as pd
import panel as pn

import lmpcore as lmp
from lmpcore.data.new_rows import list_new_columns
from lmpcore.formatting import join_words

from ..export.predictions import build_prediction_table, describe_predictions
from ..export.result_tables import MAX_DISPLAY_ROWS
from ..export.tables import render_table_csv, render_table_html
from ..runtime.run_controller import RunController
from .controls import make_button
from .downloads import make_download_button
from .layout import make_column, make_row
from .resources import FULL_WIDTH_OPTIONS
from .result_table import ResultTable
from .run_controls import make_error_text
from .text import Text


class PredictionForm(pn.viewable.Viewer):
    """Predicts at the click of its button. A new fit clears the predictions, and keeps the text."""

    def __init__(self) -> None:
        super().__init__()
        self.controller = RunController()
        self.text_area = pn.widgets.TextAreaInput(
            label="New rows, below a line of headings", rows=4, max_length=1_000_000, **FULL_WIDTH_OPTIONS
        )
        self.predictions = pd.DataFrame()
        self._model: tuple[lmp.Dataset, lmp.Fit] | None = None
        self._hint = Text(kind="small")
        self._table = ResultTable()
        self._caption = Text(kind="small")
        download = make_download_button(
            "Predictions (CSV)", "predictions.csv", lambda: render_table_csv(self.predictions)
        )
        self._result = make_column(self._table, self._caption, make_row(download), visible=False)

    def __panel__(self) -> pn.viewable.Viewable:
        button = make_row(make_button("Predict", self.predict_rows))
        return make_column(self._hint, self.text_area, button, make_error_text(self.controller), self._result)

    def set_fit(self, data: lmp.Dataset, fit: lmp.Fit) -> None:
        self._model = (data, fit)
        self.controller.reset_state()
        self._result.visible = False
        required, optional = list_new_columns(data)
        hint = f"Give the columns {join_words(map(repr, required))}."
        if optional:
            hint += f" You may add {join_words(map(repr, optional))}."
        self._hint.set_text(hint)
        self._caption.set_text(describe_predictions(data))

    def predict_rows(self) -> None:
        if self._model is None:
            return
        data, fit = self._model
        content = str(self.text_area.value).encode()
        self._result.visible = False
        self.controller.run_task(
            lambda: build_prediction_table(data, fit, lmp.read_table(content)), self._show_predictions
        )

    def _show_predictions(self, predictions: pd.DataFrame) -> None:
        self.predictions = predictions
        self._table.set_html(render_table_html(predictions.head(MAX_DISPLAY_ROWS)))
        self._result.visible = True
