"""Menus that assign the columns of a user's table to the keywords of `select`."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd
import panel as pn

from lmpcore import limits
from lmpcore.data.columns import numeric_columns
from lmpcore.data.counts import find_trials_column
from lmpcore.data.uncertainty import classify_heading
from lmpcore.model.links import LINKS, Link

from ...settings.analysis import AnalysisSettings
from ..controls import Controls
from ..layout import make_column, make_grid
from ..resources import FULL_WIDTH_OPTIONS
from .column_code import decode_columns, encode_columns
from .covariate_menus import NONE, CovariateMenus

_ERROR_KINDS = {"Standard errors": "se", "Variances": "variance", "Lower confidence limits": "ci"}
_LEVELS = {"95%": 0.95, "90%": 0.9, "99%": 0.99, "80%": 0.8}


class ColumnSelector(pn.viewable.Viewer):
    """Calls `on_change` after an edit. A menu that conflicts with the others is hidden unless it is set."""

    def __init__(self, settings: AnalysisSettings, on_change: Callable[[], None]) -> None:
        super().__init__()
        self.names: list[str] = []
        self._table = pd.DataFrame()
        self._settings = settings
        self._on_change = on_change
        self._is_updating = True
        self._trust_errors = False
        self._independent_rows = False
        self.responses = [self._make_menu("Response y")]  # one for each dimension, and an empty one
        self.trials = self._make_menu("Trials")
        self.exposure = self._make_menu("Exposure")
        self._size_menus = {"trials": self.trials, "exposure": self.exposure}
        self.group = self._make_menu("Group")
        self.covariates = CovariateMenus(self._make_menu)
        self.errors = self._make_menu("Known errors of y")
        self.error_kind = self._make_menu("The errors are", _ERROR_KINDS)
        self.upper_limit = self._make_menu("Upper confidence limits")
        self.level = self._make_menu("Confidence level", _LEVELS)
        self.label = self._make_menu("Labels of the rows")
        self._controls = Controls(settings)
        self.layout = make_grid(min_width=135, columns=3)
        # Many covariates scroll, so that the plot and the buttons below stay on the first screen.
        self.layout.styles |= {"max-height": "17em", "overflow-y": "auto"}
        self._log_layout = make_grid(self._controls["log_y"], self._controls["log_x"], min_width=215)
        settings.param.watch(partial(self._handle_edit, None), ["likelihood", "log_y", "log_x"])

    def __panel__(self) -> pn.viewable.Viewable:
        return make_column(self.layout, self._log_layout)

    @property
    def _link(self) -> Link:
        return LINKS[self._settings.likelihood]

    def set_table(self, table: pd.DataFrame) -> None:
        """Offer the columns of `table`. The choices are kept if it has the same columns as the last one."""
        self._is_updating = True
        self._table = table
        self.covariates.set_table(table)
        if list(table) != self.names:
            self._reset_menus(list(table), numeric_columns(table))
        self._update_layout()

    def _reset_menus(self, names: list[str], numeric: list[str]) -> None:
        """Offer `names`. Choose an estimate with its errors, as in "yi, vi", or the last numeric column."""
        self.names = names
        self._trust_errors = False
        self._independent_rows = False
        del self.responses[1:]
        for menu in (self.trials, self.exposure):
            menu.param.update(options=self._make_options("(1 in every row)"), value=NONE)
        for menu in (self.group, self.errors, self.upper_limit):
            menu.param.update(options=self._make_options("(none)"), value=NONE)
        self.label.param.update(options=self._make_options("(work it out)"), value=NONE)
        candidates = [name for name in numeric if not classify_heading(name)] or numeric or names
        pairs = [
            (estimate, errors)
            for estimate, errors in pairwise(numeric)
            if not classify_heading(estimate) and classify_heading(errors) in ("se", "variance")
        ]
        if len(pairs) == 1 and not self._settings.log_y and not self._link.is_count:
            candidates = [pairs[0][0]]
            self.errors.value = names.index(pairs[0][1])
            self._infer_error_kind()
        response = names.index(candidates[-1]) if candidates else NONE
        self.responses[0].param.update(options=self._make_options(), value=response)

    def get_keywords(self) -> dict[str, Any]:
        """Return the keywords of `select`."""
        responses = [self._get_name(menu) for menu in self.responses if menu.value != NONE]
        size_menu = self._size_menus.get(self._link.size_name)
        group = self._get_name(self.group)
        keywords = {
            "y": responses[0] if len(responses) == 1 else responses,
            **self.covariates.get_keywords(),
            "likelihood": self._link.name if self._link.is_count else None,
            self._link.size_name: None if size_menu is None else self._get_name(size_menu),
            "group": group,
            "independent_rows": self._independent_rows and group is None,
            "label": self._get_name(self.label),
            "log_y": self._settings.log_y,
            "log_x": self._settings.log_x and self._has_numeric_covariate(),
            "trust_errors": self._trust_errors,
        }
        errors = self._get_name(self.errors)
        if errors is not None and self.error_kind.value == "ci":
            keywords |= {"ci": (errors, self._get_name(self.upper_limit)), "ci_level": self.level.value}
        elif errors is not None:
            keywords[self.error_kind.value] = errors
        return {name: value for name, value in keywords.items() if value is not None}

    def get_selected_columns(self) -> list[str]:
        """Return the names of the columns that enter the model."""
        menus = [*self.responses, self.trials, self.exposure, self.group, self.errors, self.upper_limit]
        columns = [self.names[menu.value] for menu in menus if menu.visible and menu.value != NONE]
        return columns + [term.column for term in self.covariates.terms]

    def get_code(self, content: bytes) -> str:
        """Return the choices for the file `content`, as text for a link."""
        indices = {
            key: [menu.values.index(menu.value) for menu in menus] for key, menus in self._get_menus().items()
        }
        flags = (self._settings.log_y, self._settings.log_x, self._trust_errors, self._independent_rows)
        return encode_columns(self._table, content, indices | {"f": list(map(int, flags))})

    def apply_code(self, content: bytes, code: str) -> bool:
        """Restore the choices in a result of `get_code`. Return False if it is for another file."""
        indices = decode_columns(self._table, content, code)
        if indices is None:
            return False
        for key, initial_menus in self._get_menus().items():
            for position, index in enumerate(indices.get(key, [0] * len(initial_menus))):
                self._is_updating = True
                for menu in self._get_menus()[key][position : position + 1]:
                    menu.value = menu.values[index if index < len(menu.values) else 0]
                self._update_layout()  # a choice can add the next menu
        self._is_updating = True
        log_y, log_x, self._trust_errors, self._independent_rows = map(
            bool, [*indices.get("f", []), 0, 0, 0, 0][:4]
        )
        self._settings.param.update(log_y=log_y, log_x=log_x)
        self._update_layout()
        return True

    def apply_answer(self, options: dict[str, Any]) -> None:
        """Apply the keywords of `select` that answer a question about the errors or the groups."""
        self._is_updating = True
        if "group" in options:
            self.group.value = self.names.index(options["group"])
        elif "independent_rows" in options:
            self._independent_rows = True
        else:
            self._trust_errors = options.get("trust_errors", False)
        self._settings.log_y = options.get("log_y", self._settings.log_y)
        for kind in _ERROR_KINDS.values():
            if options.get(kind):
                self.error_kind.value = kind
        self._update_layout()
        self._on_change()

    def _get_menus(self) -> dict[str, list[pn.widgets.Select]]:
        """Return the menus by their key in a link."""
        return {
            "y": self.responses,
            "l": [self._controls["likelihood"]],
            "t": [self.trials],
            "e": [self.exposure],
            "g": [self.group],
            "x": self.covariates.menus,
            "r": list(self.covariates.references.values()),
            "s": [self.errors, self.error_kind, self.upper_limit, self.level],
            "n": [self.label],
        }

    def _get_name(self, menu: pn.widgets.Select) -> str | None:
        return None if menu.value == NONE else self.names[menu.value]

    def _make_menu(self, label: str, options: dict[str, Any] | None = None) -> pn.widgets.Select:
        menu = pn.widgets.Select(label=label, options=options or {}, **FULL_WIDTH_OPTIONS)
        menu.param.watch(partial(self._handle_edit, menu), "value")
        return menu

    def _make_options(self, *empty_label: str) -> dict[str, int]:
        return dict.fromkeys(empty_label, NONE) | {name: index for index, name in enumerate(self.names)}

    def _infer_error_kind(self) -> None:
        kind = classify_heading(self._get_name(self.errors) or "")
        self.error_kind.value = kind if kind in _ERROR_KINDS.values() else "se"
        following = self.errors.value + 1
        is_limit = following < len(self.names) and classify_heading(self.names[following]) == "ci"
        self.upper_limit.value = following if is_limit else NONE

    def _infer_trials(self) -> None:
        if column := find_trials_column(self._table, self.names[self.responses[0].value]):
            self.trials.value = self.names.index(column)

    def _has_numeric_covariate(self) -> bool:
        return not all(term.is_factor for term in self.covariates.terms)

    def _handle_edit(self, menu: pn.widgets.Select | None, *_: object) -> None:
        if self._is_updating or not self.names:
            return
        with pn.io.hold():
            self._is_updating = True
            if menu is self.errors:
                self._infer_error_kind()
            if menu in (self.errors, self.error_kind, self.upper_limit):
                self._trust_errors = False
            needs_trials = self._link.is_bounded and self.trials.value == NONE
            if needs_trials and menu in (None, self.responses[0]):
                self._infer_trials()
            self._update_layout()
            self._on_change()

    def _update_layout(self) -> None:
        """Close any gap among the responses, and show the menus that apply."""
        chosen = [menu.value for menu in self.responses if menu.value != NONE]
        values = [*chosen, NONE][: max(1, min(limits.MAX_DIMENSIONS, len(self.names)))]
        del self.responses[len(values) :]
        for number in range(len(self.responses) + 1, len(values) + 1):
            self.responses.append(self._make_menu(f"Response {number}", self._make_options("(no more)")))
        for menu, value in zip(self.responses, values, strict=True):
            menu.value = value
        covariate_menus = self.covariates.update_menus()
        is_normal = not self._link.is_count
        has_covariate = bool(self.covariates.terms)
        has_group = self.group.value != NONE
        has_errors = self.errors.value != NONE
        has_limits = has_errors and self.error_kind.value == "ci"
        self._controls["likelihood"].visible = len(chosen) == 1 or not is_normal
        for name, menu in self._size_menus.items():
            menu.visible = name == self._link.size_name
        self.group.visible = len(chosen) == 1 or has_group
        self.covariates.menus[0].visible = len(chosen) == 1 or has_covariate
        self.errors.visible = (len(chosen) == 1 and is_normal) or has_errors
        self.error_kind.visible = has_errors
        self.upper_limit.visible = has_limits
        self.level.visible = has_limits
        for menu in self.responses[1:]:
            menu.visible = menu.value != NONE or (
                is_normal and not (has_covariate or has_errors or has_group)
            )
        self._controls["log_x"].visible = self._has_numeric_covariate()
        self._controls["log_y"].visible = (
            is_normal and (has_limits or not has_errors)
        ) or self._settings.log_y
        response, *other_responses = self.responses
        count_menus = [self._controls["likelihood"], self.trials, self.exposure]
        error_menus = [self.errors, self.error_kind, self.upper_limit, self.level]
        menus = [
            response,
            *count_menus,
            *other_responses,
            self.group,
            *covariate_menus,
            *error_menus,
            self.label,
        ]
        if self.layout.objects != menus:
            self.layout[:] = menus
        self._is_updating = False
