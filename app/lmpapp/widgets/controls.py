"""Input widgets, generated from the parameter definitions of a `Settings` object."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import panel as pn
import param

from ..runtime.panel_patches import SliderComponent
from ..settings.base import Number, Settings
from .collapsible import make_collapsible
from .layout import make_column
from .resources import FULL_WIDTH_OPTIONS, STYLESHEETS, build_script


class NumberControl(SliderComponent):
    """A native text input and range input. Bokeh's slider has no accessible label and no log scale."""

    title = param.String()
    value = param.Number(None, allow_None=True)
    fallback = param.Number(None, allow_None=True, doc="The value when the text input is cleared.")
    placeholder = param.String(doc="Shown while the value is None.")
    start = param.Number(0)
    end = param.Number(0, doc="The slider is hidden if this equals `start`.")
    step = param.Number(1)
    log = param.Boolean()
    integer = param.Boolean()
    releases = param.Integer(doc="Incremented when the slider is released or a typed value is committed.")
    stops = param.List(doc="In a recording, the only allowed values.")

    _esm = build_script("number_control.js")


class Checkbox(pn.custom.JSComponent):
    """A checkbox with an associated label, which Panel's checkbox lacks."""

    title = param.String()
    value = param.Boolean()

    _esm = """
    export function render({ model, el }) {
      el.innerHTML = `<label class="checkbox"><input type="checkbox"></label>`;
      const input = el.querySelector("input");
      input.after(Object.assign(document.createElement("lmp-terms"), { textContent: model.title }));
      input.checked = model.value;
      input.addEventListener("change", () => (model.value = input.checked));
      model.on("value", () => (input.checked = model.value));
    }"""


class ButtonGroup(pn.custom.JSComponent):
    """Radio buttons that set `aria-pressed`. Panel's indicate the selection by colour only."""

    title = param.String()
    options = param.List(doc="(label, value) pairs.")
    value = param.String()

    _esm = build_script("button_group.js")


def make_control(settings: Settings, name: str, max_buttons: int = 2) -> Any:
    """Return a widget linked both ways to the setting `name`.

    A selector with more than `max_buttons` options becomes a menu.
    """
    widget = _make_widget(type(settings).param[name], getattr(settings, name), max_buttons)
    if isinstance(widget, NumberControl):
        widget.param.watch(lambda _: setattr(settings, "released", True), "releases", precedence=1)

    def update_setting(event: Any) -> None:
        with pn.io.hold():  # sends all resulting changes to the browser in one message
            setattr(settings, name, event.new)

    widget.param.watch(update_setting, "value")
    settings.param.watch(lambda event: setattr(widget, "value", event.new), name)
    return widget


def _make_widget(parameter: Any, value: Any, max_buttons: int) -> Any:
    # A recording identifies a control's setting by its tag.
    options = {"value": value, "tags": [parameter.name], **FULL_WIDTH_OPTIONS}
    if isinstance(parameter, Number):
        start, end = parameter.softbounds or (0, 0)
        return NumberControl(
            title=parameter.label,
            fallback=parameter.default,
            start=start,
            end=end,
            step=parameter.step or 1,
            log=parameter.log,
            integer=parameter.integer,
            **options,
        )
    if isinstance(parameter, param.Boolean):
        return Checkbox(title=parameter.label, **options)
    if len(parameter.names) <= max_buttons:
        return ButtonGroup(title=parameter.label, options=list(parameter.names.items()), **options)
    return pn.widgets.Select(label=parameter.label, options=dict(parameter.names), **options)


class Controls(dict[str, Any]):
    """The controls of `settings` by name, each created on first access.

    `visibility_rules` maps the name of a setting that does not always apply to a predicate for when it does.
    """

    def __init__(
        self, settings: Settings, visibility_rules: dict[str, Callable[[], bool]] | None = None
    ) -> None:
        self.settings = settings
        self.visibility_rules = visibility_rules or {}
        settings.param.watch(lambda *_: self.update_visibility(), list(settings.param))

    def __missing__(self, name: str) -> Any:
        self[name] = make_control(self.settings, name)
        self.update_visibility()
        return self[name]

    def make_column(self, names: Iterable[str]) -> pn.Column:
        return make_column(*(self[name] for name in names))

    def make_collapsible(
        self, title: str, names: Sequence[str], build_content: Callable[[], Any] | None = None
    ) -> pn.Column:
        """Return a section with the controls `names`. While collapsed, it lists their non-default values."""

        def describe_changes(*_: object) -> str:
            changed = [name for name in self._get_applicable_changes() if name in names]
            return " ".join(map(self.settings.describe_value, changed))

        note = pn.bind(describe_changes, *(self.settings.param[name] for name in names))
        return make_collapsible(title, build_content or (lambda: self.make_column(names)), note)

    def validate_settings(self) -> None:
        """Raise InputError, with the control's label, if an applicable setting is out of range."""
        for name in self._get_applicable_changes():
            self.settings.validate_setting(name)

    def update_visibility(self) -> None:
        for name in self.keys() & self.visibility_rules.keys():
            visible = self._is_applicable(name)
            if self[name].visible != visible:
                self[name].visible = visible

    def _get_applicable_changes(self) -> list[str]:
        return [name for name in self.settings.get_changed_values() if self._is_applicable(name)]

    def _is_applicable(self, name: str) -> bool:
        return name not in self.visibility_rules or self.visibility_rules[name]()


def make_button(label: str, on_click: Callable[[], object], primary: bool = False) -> pn.widgets.Button:
    return pn.widgets.Button(
        label=label,
        on_click=lambda _: on_click(),
        css_classes=["primary"] if primary else [],
        stylesheets=STYLESHEETS,
        margin=0,
    )
