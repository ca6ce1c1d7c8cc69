"""The best partition of each fit of a comparison, as one bar above another."""

import numpy as np

import lmpcore as lmp
from lmpcore.experiments.findings import CURVE_LABELS

from . import palette
from .animation import ClusterAnimation, key_fits_by_inflation
from .figure import Area, Figure, Labels, Layer, Style, join_segments

_BAR_HEIGHT = 0.72
_GAP_SHARE = 0.003  # of the axis, between clusters; it separates them for readers who confuse their colors
_MIN_TICK_SHARE = 0.03  # a smaller cluster gets no tick, which would overlap its neighbors'
_CAPTION = (
    "Every bar has the data in the same order, coloured by cluster, and ends in its number of clusters. "
    "That can be below mean K, which also counts clusters that differ from draw to draw."
)
_UNDIVIDED_CAPTION = (
    "In every fit the best partition is one cluster. Mean K can be higher, since it also counts clusters "
    "that differ from draw to draw."
)


def plot_partitions(result: lmp.Comparison, animation: ClusterAnimation) -> Figure:
    """Plot each fit's best partition in the colors of `animation`, with the rows in one shared order."""
    fits = key_fits_by_inflation(result.mixture_comparison.fits, result.inflation)
    partitions = np.array([fit.best_partition for fit in fits.values()])
    order = np.lexsort(partitions[::-1])
    n = order.size
    positions = np.arange(len(fits), 0, -1.0)
    rectangles: dict[int, list[np.ndarray]] = {}  # by color index
    for key, labels, y in zip(fits, partitions[:, order], positions, strict=True):
        frame = animation.sequences[key].best_frame
        assert frame is not None
        starts = np.flatnonzero(np.diff(labels, prepend=0))
        for start, end in zip(starts, [*starts[1:], n], strict=True):
            right = end - min(_GAP_SHARE * n, (end - start) / 2)
            vertices = np.array(
                [[start, start, right, right], y + _BAR_HEIGHT * np.array([-1, 1, 1, -1]) / 2]
            )
            rectangles.setdefault(int(frame.cluster_color_indices[labels[start] - 1]), []).append(vertices)
    layers: list[Layer] = [
        Area(
            join_segments([x for x, _ in polygons])[:-1],
            join_segments([y for _, y in polygons])[:-1],
            Style(palette.get_color(index)),
        )
        for index, polygons in sorted(rectangles.items())
    ]
    is_undivided = partitions.max(axis=1) == 1
    texts = (f"all {n:,} together",) * is_undivided.sum()
    layers.append(
        Labels(
            np.full(is_undivided.sum(), n / 2),
            positions[is_undivided],
            Style("#ffffff"),
            texts=texts,
            align="center",
        )
    )
    counts = tuple(map(str, partitions.max(axis=1)))
    layers.append(Labels(np.full(len(fits), 1.01 * n), positions, Style("#000000"), texts=counts))

    sizes = np.bincount(partitions[0])[1:]
    centers = sizes.cumsum() - sizes / 2
    names = [
        f"{CURVE_LABELS[structure]}, {'calibrated' if inflation == 1 else 'inflated'}"
        for structure, inflation in fits
    ]
    return Figure(
        "The best partition of each fit",
        _UNDIVIDED_CAPTION if is_undivided.all() else _CAPTION,
        "Cluster in the first bar",
        "",
        layers,
        (0, 1.12 * n),
        (0.4, len(fits) + 0.6),
        x_ticks=tuple(
            (float(centers[index]), str(index + 1))
            for index in np.flatnonzero(sizes >= np.minimum(_MIN_TICK_SHARE * n, sizes.max()))
        ),
        hold_axes=False,
        y_ticks=tuple(sorted(zip(positions, names, strict=True))),
    )
