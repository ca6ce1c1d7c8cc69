"""The base class of components that can be recorded, and then played back without Python."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import panel as pn
import param

from lmpcore.errors import InputError

from ...recording.document import render_standalone_document
from ...recording.recorder import Part, Recorder, StateSpace
from ...settings.base import Number, Settings
from ...settings.slider_steps import discretize_slider

# The dial that counts sampler runs. A component with this dial shows no result before the first input.
RUN_DIAL = "take"
_MIN_SLIDER_STOPS = 3
_MAX_SLIDER_STOPS = 45


class ButtonAction(NamedTuple):
    """In a recording, the button advances `dial` by `increment` through `stops`. 0 resets the dial."""

    dial: str
    stops: Sequence[int]
    increment: int = 1


class Recordable(pn.viewable.Viewer):
    """A component with finitely many recorded states.

    A *dial* is one dimension of those states: a setting, or a click count. Its *stops* are its recorded
    values. A subclass implements `build_layout`, and declares its dials in `get_recorded_controls` and
    `get_button_actions`.
    """

    state_budget = 500  # the approximate number of states at the default stops
    settings: Any

    def __init__(self) -> None:
        super().__init__()
        self._custom_stops: dict[str, list[Any]] = {}

    def with_stops(self, **stops: Iterable[Any]) -> Self:
        """Set the values that controls offer on the site or in a saved file. Live controls are unaffected.

        Parameters
        ----------
        **stops : iterable
            The values of each named control. None stands for an empty box. The current value is added.

        Returns
        -------
        Self
            This component.

        Examples
        --------
        >>> from lmpapp.components.restaurant import TableCount
        >>> TableCount().with_stops(mass=[0.5, 2]).dials()["mass"]
        [0.5, 1.0, 2.0]
        """
        for name, values in stops.items():
            if name not in self.get_recorded_controls():
                allowed = ", ".join(self.get_recorded_controls()) or "none"
                raise InputError(
                    f"stops must name recorded controls of {type(self).__name__} ({allowed}); got {name!r}."
                )
            settings = self._find_settings(name)
            self._custom_stops[name] = [
                None if value is None else settings.parse_value(name, str(value)) for value in values
            ]
        return self

    def dials(self) -> dict[str, list[Any]]:
        """Return the values that each control or button takes on the site or in a saved file.

        Returns
        -------
        dict of str to list
            The stops of each dial. They include its current value.

        Examples
        --------
        >>> from lmpapp.components.restaurant import Sticks
        >>> Sticks().with_stops(mass=[1]).dials()
        {'mass': [1.0, 3.0], 'seed': [0, 1, 2, 3, 4, 5, 6, 7]}
        """
        current_values = self.get_dial_values()
        actions = self.get_button_actions().values()
        stops: dict[str, list[Any]] = {action.dial: list(action.stops) for action in actions}
        stops |= self._custom_stops
        sliders = {}
        for name in current_values.keys() - stops.keys():
            parameter = self._find_settings(name).param[name]
            stops[name] = _get_required_stops(parameter)
            if isinstance(parameter, Number) and parameter.softbounds:
                sliders[name] = parameter
        remaining_budget = float(self.state_budget)
        for values in stops.values():
            remaining_budget /= len(values) or 1
        for name, parameter in sliders.items():
            stop_count = min(_MAX_SLIDER_STOPS, round(remaining_budget ** (1 / len(sliders))))
            stops[name] += discretize_slider(parameter, max(stop_count, _MIN_SLIDER_STOPS))
        return {name: _sort_stops([*stops[name], value]) for name, value in current_values.items()}

    def save(self, file: str | Path) -> None:
        """Write one HTML file in which the controls work without Python or a network.

        Parameters
        ----------
        file : str or Path
            The output file.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from lmpapp.components.restaurant import TableCount
        >>> with TemporaryDirectory() as directory:
        ...     file = Path(directory, "tables.html")
        ...     TableCount().with_stops(mass=[3], n=[]).save(file)
        ...     file.read_bytes().startswith(b"<!DOCTYPE html>")
        True
        """
        Path(file).write_bytes(render_standalone_document(self))

    def build_layout(self) -> pn.viewable.Viewable:
        raise NotImplementedError

    def get_settings_groups(self) -> list[Settings]:
        return [self.settings] if hasattr(self, "settings") else []

    def get_recorded_controls(self) -> Sequence[str]:
        """Return the names of the recorded settings. One that shows or hides another must precede it."""
        return ()

    def get_button_actions(self) -> dict[str, ButtonAction]:
        """Return the action of each recorded button, by label."""
        return {}

    def get_button_presets(self) -> dict[str, dict[str, float]]:
        """Return the values, by dial, of each recorded button that sets sliders, by label."""
        return {}

    def get_dial_values(self) -> dict[str, Any]:
        setting_values = {
            name: getattr(settings, name)
            for settings in self.get_settings_groups()
            for name in settings.get_control_names()
        }
        values = {name: setting_values[name] for name in self.get_recorded_controls()}
        for action in self.get_button_actions().values():
            values[action.dial] = setting_values.get(action.dial, action.stops[0])
        return values

    def show_state(self, values: Mapping[str, Any]) -> None:
        """Set the dials to `values`, and block until the result is shown."""
        self.apply_values(values)

    def apply_values(self, values: Mapping[str, Any]) -> None:
        """Assign those of `values` that are settings."""
        for settings in self.get_settings_groups():
            settings.param.update({name: value for name, value in values.items() if name in settings.param})

    def record_with(self, recorder: Recorder) -> Part:
        """Return this component's recording. `Recorder.record_view` calls this."""
        layout = self.__panel__()
        dials = self.dials()
        if not dials:
            return recorder.record_static(layout) | {"is_exhibit": True}
        buttons: dict[str, dict[str, Any]] = {
            label: {"dial": action.dial, "increment": action.increment}
            for label, action in self.get_button_actions().items()
        }
        buttons |= {label: {"values": values} for label, values in self.get_button_presets().items()}
        space = StateSpace(
            component_name=type(self).__name__,
            dials=dials,
            initial_values=self.get_dial_values(),
            buttons=buttons,
            run_dial=RUN_DIAL if RUN_DIAL in dials else None,
            state_budget=self.state_budget,
            show_state=self.show_state,
        )
        return recorder.record_states(layout, space) | {"is_exhibit": True}

    def __panel__(self) -> pn.viewable.Viewable:
        view = self.build_layout()
        view.owner = self  # type: ignore[attr-defined]  # a parent layout references only the view
        return view

    def _find_settings(self, name: str) -> Settings:
        return next(settings for settings in self.get_settings_groups() if name in settings.param)


def _get_required_stops(parameter: Any) -> list[Any]:
    if isinstance(parameter, Number):
        return [parameter.default]
    return list(parameter.objects) if isinstance(parameter, param.Selector) else [False, True]


def _sort_stops(stops: list[Any]) -> list[Any]:
    """Return the distinct `stops`: strings in their given order, and numbers ascending after None."""
    distinct = list(dict.fromkeys(stops))
    if isinstance(distinct[0], str):
        return distinct
    return sorted(distinct, key=lambda value: (value is not None, value))
