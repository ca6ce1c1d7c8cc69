"""Conversion of a Figure to HoloViews elements, styled for the Bokeh and matplotlib backends."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import holoviews as hv
import holoviews.plotting.bokeh  # the first to be imported is the default backend
import holoviews.plotting.mpl
import numpy as np
from bokeh.palettes import interp_palette

from .bokeh_plot import DASH_PATTERNS
from .figure import MARKERS, Area, Bars, Figure, Heatmap, Labels, Layer, Line, Points

BACKENDS = ("bokeh", "matplotlib")
MATPLOTLIB_MARKERS = dict(zip(MARKERS, "o^sDvP*H", strict=True))
Options = dict[str, Any]
_OVERLAY_OPTIONS: dict[str, Options] = {
    "bokeh": {"legend_position": "top", "legend_cols": 2, "shared_axes": False},
    "matplotlib": {"legend_opts": {"fontsize": 7, "framealpha": 0.6}},
}
# The complement of the Char production of XML 1.0. These cannot be escaped either.
_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _StyledElement(NamedTuple):
    element: hv.Element
    bokeh_options: Options
    matplotlib_options: Options


def build_overlay(figure: Figure, backends: Sequence[str]) -> hv.Overlay:
    """Return the layers of `figure` as elements that have their legend labels, and options for `backends`."""
    figure = sanitize_text(figure)
    dimensions = [
        hv.Dimension("x", label=figure.x_label or "x"),
        hv.Dimension("y", label=figure.y_label or "y"),
    ]
    if dimensions[0].label == dimensions[1].label:  # HoloViews identifies dimensions by label
        dimensions[1].label += " "
    elements = []
    for layer in figure.layers:
        if not np.size(layer.x):
            continue
        for element, *backend_options in _build_elements(layer, dimensions):
            if layer.label and not isinstance(layer, Heatmap):
                element = element.relabel(layer.label)
            # Each element has the axis options, since an overlay loses its own when it is overlaid again.
            for backend, options in zip(BACKENDS, backend_options, strict=True):
                if backend in backends:
                    element.opts(backend=backend, **_build_axis_options(figure, backend) | options)
            elements.append(element)
    overlay = hv.Overlay(elements)
    for backend in backends:
        overlay.opts(backend=backend, **_OVERLAY_OPTIONS[backend])
    return overlay


def sanitize_text(figure: Figure) -> Figure:
    """Return `figure` with U+FFFD for each character of its drawn text that XML forbids.

    Matplotlib copies such characters into an SVG file, which is then not well-formed.
    """

    def sanitize_text(text: str) -> str:
        return _INVALID_XML_CHARACTER.sub("\ufffd", text)

    layers = []
    for layer in figure.layers:
        if isinstance(layer, Labels):
            layer = replace(layer, texts=tuple(map(sanitize_text, layer.texts)))
        layers.append(replace(layer, label=sanitize_text(layer.label), note=sanitize_text(layer.note)))
    return replace(
        figure,
        title=sanitize_text(figure.title),
        x_label=sanitize_text(figure.x_label),
        y_label=sanitize_text(figure.y_label),
        x_ticks=tuple((position, sanitize_text(label)) for position, label in figure.x_ticks),
        y_ticks=tuple((position, sanitize_text(label)) for position, label in figure.y_ticks),
        layers=layers,
    )


def _escape_math(text: str, backend: str) -> str:
    """Prevent `backend` from parsing the dollar signs in `text` as math delimiters."""
    return text.replace("$", "\\$") if backend == "matplotlib" else text.replace("$$", "$\u200b$")


def _build_axis_options(figure: Figure, backend: str) -> Options:
    title = _escape_math(figure.title, backend).replace("{", "{{").replace("}", "}}")  # it is a format string
    options: Options = {"title": title, "axiswise": True}
    for axis in "xy":
        options[f"{axis}label"] = _escape_math(getattr(figure, f"{axis}_label"), backend)
        options[f"{axis}lim"] = tuple(map(float, getattr(figure, f"{axis}_range")))
        options[f"log{axis}"] = getattr(figure, f"log_{axis}")
        if ticks := getattr(figure, f"{axis}_ticks"):
            options[f"{axis}ticks"] = [(position, _escape_math(label, backend)) for position, label in ticks]
    if backend == "matplotlib":
        return options | {"aspect": "equal" if figure.equal_aspect else 1.5}
    aspect = np.ptp(figure.x_range) / np.ptp(figure.y_range) if figure.equal_aspect else 1.5
    return options | {"frame_height": 280, "frame_width": round(280 * aspect)}


def _build_elements(layer: Layer, dimensions: list[hv.Dimension]) -> Iterator[_StyledElement]:
    style = layer.style
    x = np.asarray(layer.x, float)
    y = np.asarray(layer.y, float)
    color_options: Options = {"color": style.color, "alpha": style.alpha}
    bokeh_fill = {"alpha": style.alpha, "fill_color": style.color, "line_color": None, "show_legend": True}
    matplotlib_fill = color_options | {"facecolor": style.color, "linewidth": 0, "show_legend": False}
    if isinstance(layer, Line):
        yield _StyledElement(
            hv.Curve((x, y), *dimensions),
            color_options
            | {"line_width": style.width, "line_dash": DASH_PATTERNS[style.dash], "tools": ["hover"]},
            color_options | {"linewidth": 0.7 * style.width, "linestyle": style.dash},
        )
    elif isinstance(layer, Points):
        yield from _build_scatter_elements(layer, dimensions)
    elif isinstance(layer, Bars):
        bottom = 0 * y + 1e-100  # a log axis has no 0
        corners = (x - layer.width / 2, bottom, x + layer.width / 2, y)
        yield _StyledElement(
            hv.Rectangles(corners, [*dimensions, "right", "top"]), bokeh_fill, matplotlib_fill
        )
    elif isinstance(layer, Labels):
        yield _StyledElement(
            hv.Labels((x, y, list(layer.texts)), dimensions, "text"),
            {"text_color": style.color, "text_align": layer.align},
            {"color": style.color, "horizontalalignment": layer.align, "size": 11},
        )
    elif isinstance(layer, Heatmap):
        colormap_options = {
            "cmap": list(interp_palette(layer.colors, 255)),
            "clim": layer.limits,
            "colorbar": bool(layer.label),
            "clabel": layer.label,
        }
        image = hv.Image(y[::-1], dimensions, layer.label or "value", bounds=(x[0], x[0], x[1], x[1]))
        yield _StyledElement(image, colormap_options | {"tools": ["hover"]}, colormap_options)
    else:
        chunks = np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x)))
        polygons = [chunk[~np.isnan(chunk[:, 0])] for chunk in chunks]
        yield _StyledElement(hv.Polygons(polygons, dimensions), bokeh_fill, matplotlib_fill)
    if layer.label and isinstance(layer, Area | Bars):  # matplotlib's legend omits filled shapes
        yield _StyledElement(
            hv.Scatter([(np.nan, np.nan)], *dimensions),
            {"show_legend": False},
            color_options | {"marker": "s", "s": 60, "edgecolors": "none"},
        )


def _build_scatter_elements(layer: Points, dimensions: list[hv.Dimension]) -> Iterator[_StyledElement]:
    """Yield one element per (color, marker) pair, since a matplotlib scatter plot has a single marker."""
    point_count = len(layer.x)
    point_styles = np.column_stack(
        [layer.colors or [layer.style.color] * point_count, layer.markers or [layer.marker] * point_count]
    )
    columns = {"x": layer.x, "y": layer.y}
    hover_options: Options = {"tools": ["hover"]}
    if layer.hover:
        columns["about"] = np.array(layer.hover)
        hover_options = {"hover_tooltips": [("", "@about")]}
    for color, marker in np.unique(point_styles, axis=0).tolist():
        mask = (point_styles == [color, marker]).all(axis=1)
        subset = {name: np.asarray(column)[mask] for name, column in columns.items()}
        color_options = {"color": color, "alpha": layer.style.alpha}
        yield _StyledElement(
            hv.Scatter(subset, dimensions[0], [dimensions[1], *list(columns)[2:]]),
            color_options | hover_options | {"size": layer.size, "marker": marker},
            color_options
            | {"s": 0.5 * layer.size**2, "marker": MATPLOTLIB_MARKERS[marker], "edgecolors": "none"},
        )
