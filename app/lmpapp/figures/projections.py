"""The plot coordinates of the rows, the middle and the mixture components, for each kind of model.

Each component is an affine transform of one outline: (u, v) maps to (au + cv + e, bu + dv + f). Its six
coefficients are in the order of SVG's `matrix`, so a browser can interpolate between frames.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import lmpcore as lmp
from lmpcore.model.middle import BallRegion
from lmpcore.model.observations import ZeroLine
from lmpcore.posterior.mixtures import MixtureDraw
from lmpcore.validation import validate_integer

from .figure import Range, compute_padded_range
from .fits import locate_middle

_Z_SCORES = np.linspace(-3.6, 3.6, 73)
_ANGLES = np.linspace(0, 2 * np.pi, 361)
_GAUSSIAN_CURVE = np.column_stack([_Z_SCORES, np.exp(-(_Z_SCORES**2) / 2)])
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SQUARE = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
_FUNNEL = np.array([[0.0, 0], [1, 1], [-1, 1]])
_MAX_AXIS_EXPANSION = 8  # outliers are clipped if they would lengthen an axis by more than this factor


@dataclass(frozen=True, eq=False)
class Projection:
    x: np.ndarray  # per displayed row
    y: np.ndarray
    x_label: str
    y_label: str
    x_range: Range
    y_range: Range
    middle: np.ndarray  # the vertices of a polygon
    outline: np.ndarray  # the vertices of an untransformed component
    compute_transforms: Callable[[MixtureDraw], np.ndarray]  # returns shape (clusters, 6)
    legend: str  # describes a component
    is_middle_vertical: bool = False  # a strip over the full height, which has room for a label
    cell_size: tuple[float, float] | None = None  # the width and height of each row in a dot plot
    errors: np.ndarray | None = None  # half the length of each row's error bar


def build_projection(
    data: lmp.Dataset,
    prior: lmp.Prior,
    row_indices: np.ndarray,
    coordinates: Sequence[int],
    zero_line: ZeroLine | None = None,
) -> Projection:
    """Return the projection for the model. A regression's `zero_line` defaults to that of least squares."""
    if isinstance(prior.region, BallRegion):
        pair = [
            validate_integer("An index in coordinates", index, 0, prior.dimensions - 1)
            for index in coordinates
        ]
        if len(pair) != 2 or pair[0] == pair[1]:
            raise lmp.InputError(f"coordinates must be two distinct column indices, from 0; got {pair}.")
        return _build_scatter_projection(data, prior.region, row_indices, pair)
    if tuple(coordinates) != (0, 1):
        raise lmp.InputError(
            f"coordinates is {tuple(coordinates)}, but one-dimensional data have no coordinates to choose."
        )
    if data.x is not None:
        zero_line = zero_line or data.observations.compute_zero_line(prior.base_mean)
        return _build_regression_projection(data, data.x, prior, row_indices, zero_line)
    if data.se is not None:
        return _build_funnel_projection(data, data.se, prior, row_indices)
    return _build_dot_plot_projection(data, prior, row_indices)


def apply_affine_transform(vertices: np.ndarray, transform: Sequence[float] | np.ndarray) -> np.ndarray:
    return vertices @ np.reshape(transform[:4], (2, 2)) + transform[4:]


def _build_dot_plot_projection(data: lmp.Dataset, prior: lmp.Prior, row_indices: np.ndarray) -> Projection:
    """Stack the rows into a histogram on the density scale. `row_indices` must be sorted by y."""
    y = data.y[row_indices]
    x_range = _compute_axis_range(data, data.y, 0.07)
    bin_width = np.ptp(x_range) / np.clip(4.2 * np.sqrt(y.size), 24, 64)
    resolution = np.diff(np.unique(data.y)).min()
    if resolution < 3 * bin_width:  # for rounded data, every bin must cover equally many possible values
        bin_width = resolution * max(1, np.round(bin_width / resolution))
    first_edge = y.min() - min(resolution, bin_width) / 2
    bin_indices = np.floor((y - first_edge) / bin_width)
    ranks_in_bin = np.arange(y.size) - np.searchsorted(bin_indices, bin_indices)
    dot_height = 1 / (y.size * bin_width)
    y_max = 1.18 * dot_height * max(ranks_in_bin.max() + 1, 8)

    def compute_transforms(mixture: MixtureDraw) -> np.ndarray:
        sd = np.sqrt(mixture.covariances[:, 0, 0])
        return _stack_coefficients(
            sd, 0, 0, mixture.weights / (sd * np.sqrt(2 * np.pi)), mixture.atoms[:, 0], 0
        )

    return Projection(
        x=first_edge + (bin_indices + 0.5) * bin_width,
        y=(ranks_in_bin + 0.5) * dot_height,
        x_label=data.y_label,
        y_label="",
        x_range=x_range,
        y_range=(0.0, y_max),
        middle=_make_vertical_strip(locate_middle(data, prior), y_max),
        is_middle_vertical=True,
        outline=_GAUSSIAN_CURVE,
        compute_transforms=compute_transforms,
        legend="each curve is a cluster's share of the density",
        cell_size=(bin_width, dot_height),
    )


def _build_funnel_projection(
    data: lmp.Dataset, se: np.ndarray, prior: lmp.Prior, row_indices: np.ndarray
) -> Projection:
    """Plot each row's standard error against its value, as in the funnel plot of a meta-analysis."""
    y_max = 1.12 * se[row_indices].max()

    def compute_transforms(mixture: MixtureDraw) -> np.ndarray:
        return _stack_coefficients(y_max, 0, 0, y_max, mixture.atoms[:, 0], 0)

    return Projection(
        x=data.y[row_indices],
        y=se[row_indices],
        x_label=data.y_label,
        y_label=data.se_label or "standard error",
        x_range=_compute_axis_range(data, data.y, 0.2),
        y_range=(0.0, y_max),
        middle=_make_vertical_strip(locate_middle(data, prior), y_max),
        is_middle_vertical=True,
        outline=_FUNNEL,
        compute_transforms=compute_transforms,
        legend="each funnel is a cluster's value ± one standard error",
    )


def _build_regression_projection(
    data: lmp.Dataset, x: np.ndarray, prior: lmp.Prior, row_indices: np.ndarray, zero_line: ZeroLine
) -> Projection:
    x_range = compute_padded_range(x)
    center = float(np.mean(x_range))
    half_length = float(np.ptp(x_range))  # a band is twice as long as the axis, so its ends are clipped

    def compute_transforms(mixture: MixtureDraw) -> np.ndarray:
        heights = mixture.atoms[:, 0] + mixture.slope * (center - x.mean())
        sd = np.sqrt(mixture.covariances[:, 0, 0])
        return _stack_coefficients(half_length, mixture.slope * half_length, 0, sd, center, heights)

    low, high = prior.interval
    middle_height = zero_line.height + zero_line.slope * (center - x.mean()) + (low + high) / 2
    middle_transform = [
        half_length,
        zero_line.slope * half_length,
        0,
        (high - low) / 2,
        center,
        middle_height,
    ]
    return Projection(
        x=x[row_indices],
        y=data.y[row_indices],
        x_label=data.x_label,
        y_label=data.y_label,
        x_range=x_range,
        y_range=_compute_axis_range(data, data.y, 0.08 if data.se is None else 0.25),
        middle=apply_affine_transform(_SQUARE, middle_transform),
        outline=_SQUARE,
        compute_transforms=compute_transforms,
        legend=f"each band is a cluster's line ± {'one sd' if data.se is None else 'the median error'}",
        errors=None if data.se is None else data.se[row_indices],
    )


def _build_scatter_projection(
    data: lmp.Dataset, ball: BallRegion, row_indices: np.ndarray, pair: list[int]
) -> Projection:
    def compute_transforms(mixture: MixtureDraw) -> np.ndarray:
        factors = 2 * np.linalg.cholesky(mixture.covariances[:, pair][:, :, pair])
        return np.column_stack([factors.mT.reshape(-1, 4), mixture.atoms[:, pair]])

    x, y = data.y[:, pair].T
    legend = "each ellipse reaches two sd from a cluster's centre"
    if data.y.shape[1] > 2:
        legend += f", seen in 2 of the {data.y.shape[1]} dimensions"
    return Projection(
        x=x[row_indices],
        y=y[row_indices],
        x_label=data.y_labels[pair[0]],
        y_label=data.y_labels[pair[1]],
        x_range=_compute_axis_range(data, x, 0.1),
        y_range=_compute_axis_range(data, y, 0.1),
        middle=_CIRCLE * ball.bounds * np.take(ball.scales, pair) + np.take(ball.centre, pair),
        outline=_CIRCLE[::5],
        compute_transforms=compute_transforms,
        legend=legend,
    )


def _compute_axis_range(data: lmp.Dataset, values: np.ndarray, margin: float) -> Range:
    inliers = values[data.observations.inlier_rows]
    clip_outliers = np.ptp(values) > _MAX_AXIS_EXPANSION * np.ptp(inliers) > 0
    return compute_padded_range(inliers if clip_outliers else values, margin)


def _make_vertical_strip(interval: Range, y_max: float) -> np.ndarray:
    return np.column_stack([np.take(interval, [0, 1, 1, 0]), [0, 0, y_max, y_max]])


def _stack_coefficients(*coefficients: np.ndarray | float) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(*coefficients))
