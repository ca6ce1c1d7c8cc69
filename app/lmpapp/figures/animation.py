"""Animation data for several fits of one data set: posterior draws of each fit, in shared colors."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lmpcore.experiments.verdicts import NO_STRUCTURE
from lmpcore.model.observations import Observations, ZeroLine
from lmpcore.posterior.fit import Fit
from lmpcore.posterior.mixtures import MixtureDraw
from lmpcore.posterior.relabeling import encode_one_hot, estimate_label_probabilities, match_labels

FRAME_COUNT = 40
MAX_DISPLAYED_ROWS = 400  # more markers would be indistinguishable on a screen
_MAX_COUNTED_LABELS = 2_000_000  # rows × draws used for `mean_middle_cluster_count`

FitKey = tuple[str, float]  # (structure, inflation)


class Frame(NamedTuple):
    """One partition. The counts cover all rows, whether displayed or not."""

    color_indices: np.ndarray  # per displayed row
    cluster_count: int
    middle_cluster_count: int  # clusters with a member in the middle
    mixture: MixtureDraw | None  # None for the best partition
    cluster_color_indices: np.ndarray  # per cluster


class FrameSequence(NamedTuple):
    """The frames of one fit. `best_frame` and `certainty` are None in a preview."""

    frames: list[Frame]
    best_frame: Frame | None
    certainty: np.ndarray | None  # per displayed row
    mean_middle_cluster_count: float  # estimated from many more draws than `frames`
    converged: bool

    def find_typical_frame(self) -> int:
        """Return the index of the frame whose two counts of clusters are nearest to their means."""
        counts = np.array([(frame.cluster_count, frame.middle_cluster_count) for frame in self.frames])
        return int(np.abs(counts - counts.mean(axis=0)).sum(axis=1).argmin())


class ClusterAnimation(NamedTuple):
    """The frame sequences of several fits of the same data."""

    row_indices: np.ndarray  # the displayed rows
    sequences: dict[FitKey, FrameSequence]
    label_probabilities: np.ndarray  # displayed rows × color indices
    note: str  # empty unless the data have no cluster structure
    zero_line: ZeroLine | None  # of the fit that determines which rows are in the middle


def build_animation(
    fits: Mapping[FitKey, Fit], label_probabilities: np.ndarray | None = None, preview: bool = False
) -> ClusterAnimation:
    """Return the animation of `fits`, with colors estimated from those at inflation 1.

    Pass an earlier animation's `label_probabilities` to keep its colors. With `preview`, for a run in
    progress, the best partitions are not computed.
    """
    fits = {key: fit.mixture_fit for key, fit in fits.items()}
    calibrated_fits = {key: fit for key, fit in fits.items() if key[1] == 1}
    reference_fit = next(iter(calibrated_fits.values()))
    row_indices = select_displayed_rows(reference_fit.data)
    middle_mask = reference_fit.prior.region.contains(reference_fit.positions)
    shortest_chain = min(fit.draws_per_chain for fit in fits.values())
    frame_count = min(FRAME_COUNT, shortest_chain // 4) if preview else FRAME_COUNT
    mixtures = {key: fit.mixtures(frame_count) for key, fit in fits.items()}

    partitions = [mixture.labels[row_indices] for key in calibrated_fits for mixture in mixtures[key]]
    if label_probabilities is None:
        initial_labels = partitions[0] if preview else reference_fit.best_partition[row_indices]
        unsorted = estimate_label_probabilities(partitions, encode_one_hot(initial_labels))
        # The most frequent labels get the first colors of the palette, which are the most distinct.
        label_probabilities = unsorted[:, np.argsort(-unsorted.sum(axis=0), kind="stable")]
    else:
        label_probabilities = estimate_label_probabilities(partitions, label_probabilities)

    def build_frame(labels: np.ndarray, mixture: MixtureDraw | None = None) -> Frame:
        colors = match_labels(labels[row_indices], labels.max() + 1, label_probabilities)
        return Frame(
            color_indices=colors[labels[row_indices]],
            cluster_count=colors.size,
            middle_cluster_count=_count_clusters(labels[middle_mask]),
            mixture=mixture,
            cluster_color_indices=colors,
        )

    sequences = {
        key: FrameSequence(
            frames=[build_frame(mixture.labels, mixture) for mixture in mixtures[key]],
            best_frame=None if preview else build_frame(fit.best_partition - 1),
            certainty=None if preview else fit.certainty[row_indices],
            mean_middle_cluster_count=estimate_middle_cluster_count(fit, reference_fit, preview),
            converged=fit.converged,
        )
        for key, fit in fits.items()
    }
    has_structure = preview or any(fit.has_cluster_structure for fit in calibrated_fits.values())
    note = "" if has_structure else NO_STRUCTURE
    return ClusterAnimation(row_indices, sequences, label_probabilities, note, reference_fit.zero_line)


def key_fits_by_inflation(fits: Mapping[tuple[str, str], Fit], inflation: float) -> dict[FitKey, Fit]:
    """Return a comparison's `fits` keyed by (structure, inflation). At `inflation` 1, only the calibrated."""
    return {
        (structure, 1 if stage == "calibrated" else inflation): fit
        for (structure, stage), fit in fits.items()
        if stage == "calibrated" or inflation != 1
    }


def select_displayed_rows(data: Observations) -> np.ndarray:
    """Return at most MAX_DISPLAYED_ROWS row indices, at evenly spaced ranks of the first coordinate."""
    ranks = np.linspace(0, data.n - 1, min(data.n, MAX_DISPLAYED_ROWS)).round().astype(int)
    return np.argsort(data.residuals[0], kind="stable")[ranks]


def estimate_middle_cluster_count(fit: Fit, reference_fit: Fit, preview: bool = False) -> float:
    """Return the posterior mean number of clusters with a member among the middle rows of `reference_fit`."""
    row_mask = reference_fit.prior.region.contains(reference_fit.positions)
    max_draws = 200 if preview else 2000
    draws_per_chain = min(_MAX_COUNTED_LABELS // fit.data.n, max_draws) // len(fit.chains)
    partitions = (
        labels for chain in fit.chains for labels in chain.thin_partitions(draws_per_chain).partitions
    )
    return float(np.mean([_count_clusters(labels[row_mask]) for labels in partitions]))


def _count_clusters(labels: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(labels)))
