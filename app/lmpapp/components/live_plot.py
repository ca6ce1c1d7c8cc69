"""A figure rendered with Bokeh and updated in place, fast enough to follow a slider.

The plot's Bokeh models exist only in the browser. The server sends their JSON once, from a cache that all
sessions share, and then one message per change. Server-side models in every session would make page loads
and slider moves too costly for a whole class.
"""

import base64
import json
from html import escape
from weakref import WeakKeyDictionary

import numpy as np

from ..figures.bokeh_plot import build_skeleton, build_source_columns, get_root_id, render_legend_html
from ..figures.figure import Figure, Range
from ..widgets.plot_view import PlotView
from ..widgets.resources import FULL_WIDTH_OPTIONS

_SHRINK_RATIO = 3  # on slider release, an axis is refitted if it is this many times longer than required
# Sessions that share a run or an exhibit's figures draw the same Figure objects, each with its own ranges.
_SERIALIZED_FIGURES: WeakKeyDictionary[Figure, str] = WeakKeyDictionary()


class LivePlot(PlotView):
    """The title, legend, plot and caption of a figure.

    Parameters
    ----------
    figure : Figure, optional
        The figure to draw first.
    name : str
        Identifies the plot in the page, and in a `#present=` link.
    height : int
        The height in pixels, in a window of 1280 × 720. It scales with the window.

    Examples
    --------
    >>> from lmpapp.components.restaurant import TableCount
    >>> figure = TableCount().plots["table-count"].figure
    >>> LivePlot(figure, height=300).figure is figure
    True
    """

    def __init__(self, figure: Figure | None = None, name: str = "plot", height: int = 225) -> None:
        super().__init__(plot_name=name, plot_height=height, styles={"min-width": "0"}, **FULL_WIDTH_OPTIONS)
        if figure is not None:
            self.draw_figure(figure)

    def reset_axes(self) -> None:
        """Make the next `draw_figure` fit the axes to its figure."""
        self.ranges = PlotView.ranges

    def draw_figure(self, figure: Figure, released: bool = False) -> None:
        """Show `figure`. Held axes grow to contain it, but shrink only once the slider is `released`."""
        new_skeleton = self.skeleton if figure is self.figure else build_skeleton(figure, self.plot_name)
        keep_y = figure.hold_axes and new_skeleton == self.skeleton
        keep_x = keep_y and figure.integer_x  # an axis of sample sizes must end where its curves end
        ranges = (
            _choose_range(self.ranges[0], figure.x_range, keep_x, released),
            _choose_range(self.ranges[1], figure.y_range, keep_y, released),
        )
        if figure is not self.figure or ranges != self.ranges:
            self.figure = figure
            self.ranges = ranges
            if new_skeleton != self.skeleton:
                self.skeleton = new_skeleton
            self.content = _serialize_content(figure, ranges, get_root_id(new_skeleton))


def warm_plot_cache(figures: dict[str, Figure], prefix: str = "") -> dict[str, Figure]:
    """Cache the Bokeh JSON of each figure for the plot `prefix + name`, on any thread. Return `figures`."""
    for name, figure in figures.items():
        build_skeleton(figure, prefix + name)
    return figures


def _choose_range(current: Range, required: Range, keep: bool, released: bool) -> Range:
    contains_required = current[0] <= required[0] and required[1] <= current[1]
    is_too_long = current[1] - current[0] >= _SHRINK_RATIO * (required[1] - required[0])
    if keep and contains_required and not (released and is_too_long):
        return current
    return float(required[0]), float(required[1])


def _serialize_content(figure: Figure, ranges: tuple[Range, Range], root: str) -> str:
    """Return one JSON object with the axes, the cached data of `figure`, and its skeleton's id `root`."""
    if (figure_json := _SERIALIZED_FIGURES.get(figure)) is None:
        figure_json = _SERIALIZED_FIGURES[figure] = _serialize_figure(figure)
    axes = zip("xy", (figure.x_label, figure.y_label), ranges, strict=True)
    limits = {axis: {"label": label, "start": start, "end": end} for axis, label, (start, end) in axes}
    view_json = json.dumps({"root": root, **limits})
    return f"{view_json.removesuffix('}')}, {figure_json.removeprefix('{')}"


def _serialize_figure(figure: Figure) -> str:
    array_indices: dict[tuple, int] = {}  # an array that several layers share is sent once

    def encode_column(column: np.ndarray | list) -> int | list:
        if isinstance(column, list):
            return column
        return array_indices.setdefault((column.tobytes(), column.dtype, column.shape), len(array_indices))

    layers = [
        {name: encode_column(column) for name, column in build_source_columns(layer).items()}
        for layer in figure.layers
    ]
    title = f'<div class="title">{escape(figure.title)}</div>'
    return json.dumps(
        {
            "head": title + render_legend_html(figure),
            "caption": figure.caption,
            "equal_aspect": figure.equal_aspect,
            "layers": layers,
            "arrays": [
                {"base64": base64.b64encode(buffer).decode(), "dtype": dtype.type.__name__, "shape": shape}
                for buffer, dtype, shape in array_indices
            ],
        }
    )
