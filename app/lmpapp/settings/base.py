"""The base class of all settings, their parameter types and common ranges."""

import math
from typing import Any

import param

from lmpcore import limits
from lmpcore.errors import InputError
from lmpcore.validation import validate_integer, validate_range

# Values for `Number.allowed_range`: wider than any practical use, and numerically safe.
POSITIVE_RANGE = (1e-9, 1e9)
SIGNED_RANGE = (-1e9, 1e9)
SEED_RANGE = (0, 2**53)
SAMPLE_SIZE_RANGE = (1, limits.MAX_CURVE_N)
VARIANCE_RANGE = (1 / limits.MAX_INFLATION, limits.MAX_INFLATION)

PROCESS_LABELS = {"dirichlet": "Dirichlet", "pitman-yor": "Pitman–Yor", "finite-mixture": "Finite mixture"}


class Number(param.Number):
    """A numeric setting, with a slider over `softbounds` if those are given.

    A value outside `allowed_range` can be assigned, but `Settings.validate_setting` rejects it. `log` selects
    a logarithmic slider, and `integer` integer values. A `default` of None means "automatic".
    """

    __slots__ = ["allowed_range", "integer", "log"]

    def __init__(
        self,
        default: float | None = None,
        *,
        log: bool = False,
        integer: bool = False,
        allowed_range: tuple[float, float] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(default=default, **options)
        self.log = log
        self.integer = integer
        self.allowed_range = allowed_range


def make_selector(label: str, options: dict[str, str]) -> Any:
    """Return a selector over `options`, which maps each value to its label. The first is the default."""
    return param.Selector(objects={text: value for value, text in options.items()}, label=label)


class Settings(param.Parameterized):
    """A group of settings that can be validated, described, parsed from text and reset."""

    released = param.Event(doc="A slider was released, so oversized axis ranges may be refitted.")
    preset_applied = param.Event(doc="A preset was applied, so retained axis ranges must be discarded.")

    @classmethod
    def get_input_names(cls) -> list[str]:
        """Return the names of all parameters on which a result can depend."""
        return [name for name in cls.param if name not in ("name", "released", "preset_applied")]

    @classmethod
    def get_control_names(cls) -> list[str]:
        """Return the names of the inputs that have a control and a link key."""
        return cls.get_input_names()

    def validate_setting(self, name: str) -> None:
        """Raise an InputError that quotes the control's label if setting `name` is out of range."""
        parameter = type(self).param[name]
        if isinstance(parameter, Number) and parameter.allowed_range:
            validator: Any = validate_integer if parameter.integer else validate_range
            validator(f"“{parameter.label}”", getattr(self, name), *parameter.allowed_range)

    def describe_value(self, name: str) -> str:
        """Return the label and value of setting `name`, as its control shows them."""
        parameter = type(self).param[name]
        value = getattr(self, name)
        if isinstance(parameter, Number):
            text = f"{value:,.12g}"
        elif isinstance(parameter, param.Boolean):
            text = "yes" if value else "no"
        else:
            text = next(label for label, option in parameter.names.items() if option == value)
        return f"{parameter.label}: {text}."

    def get_changed_values(self) -> dict[str, Any]:
        """Return the values that differ from their defaults, by setting name."""
        parameters = type(self).param.objects(False)
        values = {name: getattr(self, name) for name in self.get_control_names()}
        return {name: value for name, value in values.items() if value != parameters[name].default}

    def get_link_values(self) -> dict[str, Any]:
        """Return the values that the address bar holds."""
        return self.get_changed_values()

    def apply_preset(self, **values: Any) -> None:
        """Assign `values`, and reset all other settings to their defaults."""
        defaults = {name: type(self).param[name].default for name in self.get_control_names()}
        self.param.update(defaults | values)
        self.param.trigger("preset_applied")

    @classmethod
    def parse_value(cls, name: str, text: str) -> Any:
        """Convert `text`, from a link or the command line, to a value of setting `name`."""
        parameter = cls.param[name]
        if isinstance(parameter, param.Number):
            try:
                value = float(text)
            except ValueError:
                value = math.nan
            if not math.isfinite(value):
                raise InputError(f"“{parameter.label}” is {text[:40]!r}, which is not a number.")
            return int(value) if parameter.integer and value.is_integer() else value
        if isinstance(parameter, param.String):
            return text
        options = {"true": True, "false": False}
        if isinstance(parameter, param.Selector):
            options = {option: option for option in parameter.objects}
        if text.lower() not in options:
            raise InputError(
                f"“{parameter.label}” is {text[:40]!r}, which is not one of: {', '.join(options)}."
            )
        return options[text.lower()]
