"""The app's figures as HoloViews objects, for notebooks and scripts."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.errors import InputError
from lmpcore.exact.widening import Widening
from lmpcore.experiments.comparison import STAGES

from .figures.animation import build_animation, key_fits_by_inflation
from .figures.clusters import ClusterFigures
from .figures.figure import Figure
from .figures.fits import CoordinatePair, get_first_fit
from .figures.holoviews_elements import BACKENDS, build_overlay
from .figures.partitions import plot_partitions
from .figures.posterior import build_comparison_figures
from .figures.prior_curves import get_prior_plotters
from .figures.single_fit import build_fit_figures
from .figures.sweep import build_sweep_figures

__all__ = ["Widening", "plots", "to_holoviews"]
hv.Store.set_current_backend(hv.Store.current_backend)  # populates `hv.opts`, as `hv.extension` would


def plots(
    source: lmp.Fit | lmp.Comparison | pd.DataFrame | Widening,
    data: lmp.Dataset | None = None,
    *,
    coordinates: CoordinatePair = (0, 1),
    draw: int | None = None,
    tilted: bool = False,
) -> dict[str, hv.Overlay]:
    """Return every figure of a fit, a comparison, a sweep or a `Widening`.

    Parameters
    ----------
    source : Fit, Comparison, DataFrame or Widening
        The result of `lmp.sample`, `lmp.compare` or `lmp.sweep`, or a `Widening` for the prior figures.
    data : Dataset, optional
        The data set that was fitted. It supplies the axis labels and row names.
    coordinates : tuple of int
        The indices of the two columns of multivariate data to plot.
    draw : int, optional
        The index, from 0 to 39, of the posterior draw in the cluster figures. By default they show the best
        partition.
    tilted : bool
        Whether to add the tilted prior to the figures of a `Widening`.

    Returns
    -------
    dict of str to holoviews.Overlay
        The figures by name, with options for the Bokeh and matplotlib backends.

    Examples
    --------
    >>> figures = plots(Widening())
    >>> list(figures)
    ['middle', 'mean', 'distance', 'law']
    >>> [curve.label for curve in figures["mean"]]
    ['local mass', 'baseline', 'independence']
    """
    if isinstance(source, lmp.Fit):
        figures = build_fit_figures(_resolve_dataset(source, data), source, coordinates, draw)
    elif isinstance(source, lmp.Comparison):
        data = _resolve_dataset(get_first_fit(source.fits), data)
        figures = _build_cluster_figures(data, source, coordinates, draw)
        figures |= build_comparison_figures(data, source, coordinates=coordinates)
    elif isinstance(source, Widening):
        figures = {name: plot(source) for name, plot in get_prior_plotters(tilted=tilted).items()}
    elif isinstance(source, pd.DataFrame) and source.index.nlevels == 2 and source.index.names[0] == "curve":
        figures = build_sweep_figures(source, np.unique(source.index.get_level_values(1)))
    else:
        raise InputError(
            "source must be a Widening, or the result of lmp.sample, lmp.compare or lmp.sweep; "
            f"this {type(source).__name__} has no plots."
        )
    return {name: to_holoviews(figure) for name, figure in figures.items()}


def to_holoviews(figure: Figure) -> hv.Overlay:
    """Convert one figure to HoloViews.

    Parameters
    ----------
    figure : Figure
        A panel from `lmpapp.figures.paper`, or the `figure` of one of a component's `plots`.

    Returns
    -------
    holoviews.Overlay
        Its elements have their legend labels, and options for the Bokeh and matplotlib backends.

    Examples
    --------
    >>> from lmpapp.figures.paper import prior_figure
    >>> overlay = to_holoviews(prior_figure(Widening())[0])
    >>> float(overlay.Curve.Baseline["y"][0])
    1.0
    """
    return build_overlay(figure, BACKENDS)


def _build_cluster_figures(
    data: lmp.Dataset, result: lmp.Comparison, coordinates: CoordinatePair, draw: int | None
) -> dict[str, Figure]:
    animation = build_animation(key_fits_by_inflation(result.fits, result.inflation))
    cluster_figures = ClusterFigures(data, result.prior, animation, coordinates)
    figures = {
        f"clusters-{structure}-{stage}": cluster_figures.figure(structure, inflation, draw)
        for structure in result.structures
        for stage, inflation in zip(STAGES, (1, result.inflation), strict=True)
    }
    return figures | {"partitions": plot_partitions(result, animation)}


def _resolve_dataset(fit: lmp.Fit, data: lmp.Dataset | None) -> lmp.Dataset:
    """Return `data` if it matches the observations of `fit`. If it is None, return one with default names."""
    fitted = fit.data
    if data is None:
        y_labels = (
            ("y",) if fitted.y.ndim == 1 else tuple(f"y{index + 1}" for index in range(fitted.dimensions))
        )
        labels = np.arange(1, fitted.n + 1).astype(str) if fitted.names is None else fitted.names
        arrays: dict[str, Any] = fitted.arrays
        return lmp.Dataset(
            "y",
            y_label=y_labels[0],
            y_labels=y_labels,
            labels=labels,
            x_label="x",
            likelihood=fitted.likelihood,
            trials_label="" if fitted.trials is None else "trials",
            exposure_label="" if fitted.exposure is None else "exposure",
            group_label="" if fitted.groups is None else "group",
            coding=fitted.coding,
            **arrays,
        )
    if not isinstance(data, lmp.Dataset):
        raise InputError(f"data must be the Dataset that was fitted, or None; got a {type(data).__name__}.")
    for name in fitted.arrays | data.observations.arrays:
        if not np.array_equal(getattr(data.observations, name), getattr(fitted, name)):
            raise InputError(
                f"data.{name} of “{data.name}” is not what was fitted. Give the fitted Dataset, or None."
            )
    return data
