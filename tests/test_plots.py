"""Figures as HoloViews objects on both backends, and as SVG."""

from xml.etree import ElementTree

import holoviews as hv
import matplotlib.pyplot as plt
import numpy as np
import pytest
from bokeh.models import GridPlot, Plot
from matplotlib.colors import to_hex
from plot_gallery import FIGURES

import lmpcore as lmp
from lmpapp.figures.figure import DATA, MIDDLE, Figure, Heatmap, Labels, Line
from lmpapp.figures.static_image import render_image
from lmpapp.plots import Widening, plots, to_holoviews

pytestmark = pytest.mark.slow
SHORT_RUN = {"draws": 100, "chains": 2}


def assert_renderable(figures):
    for backend in ("bokeh", "matplotlib"):
        for figure in figures.values():
            assert hv.render(figure, backend=backend)
            plt.close("all")


def test_overlay_has_exact_values_and_keeps_options_when_overlaid():
    widening = Widening(sigma=0.5)
    figures = plots(widening, tilted=True)
    curve = figures["mean"].Curve.Independence
    assert np.allclose(curve["y"], widening.curves.mean_independence[curve["x"].astype(int)])
    curve.opts(color="green", backend="bokeh")
    plot = hv.render(figures["mean"] * hv.HLine(4), backend="bokeh")
    assert (plot.title.text, plot.y_range.end) == ("Expected clusters in the middle", 8)
    assert "green" in [renderer.glyph.line_color for renderer in plot.renderers if hasattr(renderer, "glyph")]
    (axes,) = hv.render(figures["middle"], backend="matplotlib").axes
    assert to_hex(axes.collections[0].get_facecolor()[0]) == MIDDLE.color.lower()
    assert "middle" in [text.get_text() for text in axes.get_legend().texts]


def test_layout_keeps_separate_axes_and_literal_labels():
    figures = [*map(to_holoviews, FIGURES.values()), plots(Widening())["law"]]
    grid = hv.render(hv.Layout(figures), backend="bokeh")
    assert isinstance(grid, GridPlot)
    assert sorted(plot.y_range.end for plot in grid.select({"type": Plot})) == [0.4, 2, 4, 10_000]
    assert hv.render(figures[0], backend="bokeh").xaxis.axis_label == "Size {kg} $x$"


@pytest.mark.parametrize("name", ["galaxies", "mammals", "schools", "penguins"])
def test_fit_figures_render_with_and_without_dataset(name):
    data = lmp.load_dataset(name)
    fit = lmp.sample(data.y, data.prior, data.x, se=data.se, **SHORT_RUN)
    figures = plots(fit, data)
    assert list(figures) == list(plots(fit))
    bars = figures["k"].Rectangles.values()[0]
    assert np.allclose(bars["top"], fit.k_pmf[(bars["x"] + 0.4).round().astype(int)])
    assert_renderable(
        {name: figures[name] for name in ("data", "clusters", "k", "pairs", "groups", "trace-k")}
    )


def test_cluster_figure_has_one_element_per_cluster_in_selected_coordinates():
    data = lmp.load_dataset("penguins-all")
    result = lmp.compare(data.y, **SHORT_RUN)
    fit = result.fits["independence", "inflated"]
    name = "clusters-independence-inflated"
    for draw, labels in ((None, fit.best_partition), (3, fit.mixtures(40)[3].labels)):
        figures = plots(result, data, coordinates=(3, 1), draw=draw)
        actual = [
            sorted(zip(element["x"], element["y"], strict=True))
            for element in figures[name]
            if type(element) is hv.Scatter
        ]
        expected = [sorted(map(tuple, data.y[labels == label][:, [3, 1]])) for label in np.unique(labels)]
        assert sorted(points for points in actual if np.isfinite(points).all()) == sorted(expected)
    assert "partitions" in figures
    assert figures["data"].get(0).kdims[0].label == "body mass (g)"
    for source in (fit, result):
        for invalid_options in ({"draw": 40}, {"draw": -1}, {"coordinates": (0, 4)}, {"coordinates": (1, 1)}):
            with pytest.raises(lmp.InputError, match=r"draw|coordinate"):
                plots(source, data, **invalid_options)


def test_comparisons_and_sweeps_render_and_invalid_arguments_are_rejected():
    galaxies = lmp.load_dataset("galaxies")
    result = lmp.compare(galaxies.y, structures=("local-mass", "tilted"), **SHORT_RUN)
    assert_renderable(plots(result, galaxies))
    assert_renderable({"k": plots(lmp.sweep(galaxies.y, values=[1, 100], **SHORT_RUN))["k"]})
    with pytest.raises(lmp.InputError, match="is not what was fitted"):
        plots(result, lmp.load_dataset("mammals"))
    with pytest.raises(lmp.InputError, match="no coordinates to choose"):
        plots(result, coordinates=(2, 1))
    with pytest.raises(lmp.InputError, match="has no plots"):
        plots(result.stability)


@pytest.mark.parametrize("character", ["\x00", "\x08", "\x0b", "\x1b", "\udcff", "\uffff"], ids=ascii)
def test_svg_is_well_formed_with_invalid_xml_character_in_every_text(character, tmp_path):
    text = f"a{character}b"
    x = np.array([0.0, 1.0])
    layers = [
        Heatmap(x, np.eye(2), DATA, text),
        Line(x, x, DATA, text, note=text),
        Labels(x, x / 2, DATA, texts=(text, text)),
    ]
    ticks = ((0.5, text),)
    figure = Figure(
        text, text, f"x {text}", f"y {text}", layers, (0, 1), (0, 1), x_ticks=ticks, y_ticks=ticks
    )
    svg = ElementTree.fromstring(render_image([figure]))
    # The title, two axis labels, two ticks, the color bar, the legend's label and note, and two labels.
    assert "".join(svg.itertext()).count("a\ufffdb") == 10

    hv.save(to_holoviews(figure), tmp_path / "figure.svg", backend="matplotlib")
    assert ElementTree.parse(tmp_path / "figure.svg").getroot().tag.endswith("svg")
