"""The data with the middle and the fits, in the type of plot that suits the model."""

from dataclasses import replace

import numpy as np

import lmpcore as lmp
from lmpcore.posterior.bands import compute_density_band

from .figure import (
    DATA,
    Bars,
    Figure,
    Layer,
    Line,
    Points,
    compute_axis_limit,
    compute_padded_range,
    make_band,
    make_middle_area,
    with_alpha,
)
from .fits import (
    CoordinatePair,
    Fits,
    describe_excluded_rows,
    describe_fit_colors,
    format_tooltips,
    locate_middle,
    select_even_indices,
    select_styled_fits,
)
from .forest import plot_forest
from .group_estimates import plot_group_estimates
from .plane import plot_coordinate_pair
from .regression import plot_regression

_MAX_BAND_POINTS = 600


def data_and_fit(
    data: lmp.Dataset,
    prior: lmp.Prior,
    fits: Fits | None = None,
    finished: bool = True,
    axes: CoordinatePair = (0, 1),
) -> Figure:
    """Plot the data with the middle shaded, and any fits over them.

    Parameters
    ----------
    data : Dataset
        Determines the type of plot: a histogram, a regression plot if it has a covariate, a forest plot if
        it has only standard errors, a scatter plot if it is multivariate, or for counts or groups each
        group's observed and estimated value.
    prior : Prior
        Defines the middle.
    fits : dict, optional
        Fits by (structure, stage), as in `Comparison.fits`.
    finished : bool
        If False, the credible bands, intervals and clusters are omitted, since they are expensive.
    axes : tuple of int
        The indices of the two columns of multivariate data to plot.

    Returns
    -------
    Figure
        Pass it to `LivePlot` or `lmpapp.plots.to_holoviews` to display it.

    Examples
    --------
    >>> mammals = lmp.load_dataset("mammals")
    >>> figure = data_and_fit(mammals, mammals.prior)
    >>> [layer.label for layer in figure.layers if layer.label]
    ['middle', 'least squares']
    """
    if data.observations.has_group_estimates:
        return plot_group_estimates(data, prior, fits if fits and finished else {})
    mixture_data = data.select_mixture_rows(prior)
    mixture_fits = {key: fit.mixture_fit for key, fit in (fits or {}).items()}
    figure = _plot_by_model(mixture_data, prior, mixture_fits, finished, axes)
    return replace(figure, caption=figure.caption + describe_excluded_rows(data, mixture_data))


def _plot_by_model(
    data: lmp.Dataset, prior: lmp.Prior, fits: Fits, finished: bool, axes: CoordinatePair
) -> Figure:
    if data.y.ndim > 1:
        return plot_coordinate_pair(data, prior, fits, finished, axes)
    if data.x is not None:
        return plot_regression(data, prior, fits, finished)
    if data.se is not None:
        return plot_forest(data, prior, fits, finished)
    return _plot_densities(data, prior, fits, finished)


def _plot_densities(data: lmp.Dataset, prior: lmp.Prior, fits: Fits, finished: bool) -> Figure:
    x_range = compute_padded_range(data.y, 0.1)
    histogram = _build_histogram(data.y)
    bands: list[Layer] = []
    curves: list[Layer] = []
    for fit, style, _, label in select_styled_fits(fits):
        grid = fit.predictive.make_grid(*x_range)
        curves.append(Line(grid, fit.predictive.compute_density(grid), style, label))
        if finished:
            band_grid = grid[select_even_indices(grid.size, _MAX_BAND_POINTS)]
            low, high = compute_density_band(fit, band_grid)
        else:  # an empty band, so that a preview has the same plot skeleton as the final figure
            band_grid = low = high = np.empty(0)
        bands.append(make_band(band_grid, low, high, with_alpha(style, 0.1)))
    y_max = compute_axis_limit(max(layer.y.max(initial=0) for layer in (histogram, *bands, *curves)))

    n = data.y.size
    middle = locate_middle(data, prior)
    middle_count = np.count_nonzero((middle[0] <= data.y) & (data.y <= middle[1]))
    if fits:
        caption = f"{middle_count:,} of {n:,} observations lie in the middle.{describe_fit_colors(fits)}"
        if finished:
            caption += " Bands are 95% credible, point by point."
    else:
        caption = f"{middle_count:,} of the {n:,} observations lie in the middle, the shaded strip."
    row_indices = select_even_indices(n)
    tooltips = format_tooltips(data.labels, row_indices, (data.y_label, data.y))
    rug = Points(data.y[row_indices], np.zeros(row_indices.size), DATA, size=6, hover=tooltips)
    return Figure(
        f"Data: {data.title}",
        caption,
        data.y_label,
        "Density",
        [make_middle_area([middle], y_max), histogram, *bands, *curves, rug],
        x_range,
        (-0.04 * y_max, y_max),
        hold_axes=False,
    )


def _build_histogram(y: np.ndarray) -> Bars:
    bin_count = int(np.clip(3.5 * np.sqrt(y.size), 8, 80))
    resolution = np.diff(np.unique(y)).min()
    is_rounded = np.ptp(y) / resolution < 2 * bin_count  # rounded data get one bin per possible value
    bins = np.arange(y.min() - resolution / 2, y.max() + resolution, resolution) if is_rounded else bin_count
    heights, edges = np.histogram(y, bins, density=True)
    centers = (edges[1:] + edges[:-1]) / 2
    return Bars(centers, heights, with_alpha(DATA, 0.4), width=0.9 * (edges[1] - edges[0]))
