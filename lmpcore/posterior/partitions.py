"""One partition to stand for many: the least expected variation of information (Wade and Ghahramani 2018).

The search is that of Dahl, Johnson and Müller (2022): move one item at a time to its best cluster, and
reassign the members of each cluster in turn to see whether that lowers the loss.

With f(m) = m log m, n × the loss is Σ f(size) over the estimate's clusters, less twice the average over
draws of Σ f(overlap) over pairs of an estimated and a drawn cluster, plus a constant.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..jit import compile_kernel, inline_kernel, shared_kernel

_START_COUNT = 6
_NO_CLUSTER = -1
# NumPy scalars, since numba compiles a function again for each literal integer that it is passed.
_ADD, _REMOVE = np.int64(1), np.int64(-1)
_MAX_SEPARATION_RATIO = 0.2  # co-clustering between two separated clusters, over that within them


class Scratch(NamedTuple):
    candidates: np.ndarray  # clusters of the estimate
    gains: np.ndarray  # by candidate: the increase in Σ f(overlap), summed over draws
    label_counts: np.ndarray  # by drawn cluster: the rows of one item; 0 between uses


class SearchState(NamedTuple):
    drawn: np.ndarray  # rows × draws: the labels
    bounds: np.ndarray  # item t is the equal rows bounds[t]:bounds[t + 1]
    f: np.ndarray
    labels: np.ndarray  # by item; _NO_CLUSTER until it is first assigned
    sizes: np.ndarray  # rows in each cluster of the estimate
    overlaps: np.ndarray  # draws × drawn cluster × cluster of the estimate
    scratch: Scratch


def find_best_partition(partitions: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Return labels from 0. `items` numbers the rows from 0; those with the same number stay together.

    It has at most the draws' median number of clusters. Where rows pair up at random, the unconstrained
    optimum is all singletons, which the draws do not support.
    """
    order = np.argsort(items, kind="stable")
    bounds = np.searchsorted(items[order], np.arange(items.max() + 2))
    drawn = np.ascontiguousarray(partitions[:, order].T, dtype=np.uint32)
    cluster_counts = partitions.max(axis=1).astype(int) + 1
    max_clusters = int(np.quantile(cluster_counts, 0.5, method="lower"))
    f = special.xlogy(*[np.arange(items.size + 1.0)] * 2)
    rng = np.random.default_rng(0)
    eligible = np.flatnonzero(cluster_counts <= max_clusters)
    start_draws = np.unique(eligible[np.linspace(0, eligible.size - 1, _START_COUNT).astype(int)])
    scratch = Scratch(
        np.empty(max_clusters, np.uint32), np.empty(max_clusters), np.zeros(cluster_counts.max(), np.uint32)
    )
    results = []
    for labels in [np.zeros(bounds.size - 1), *drawn[bounds[:-1]].T[start_draws]]:
        overlaps = np.zeros((len(partitions), cluster_counts.max(), max_clusters), np.int32)
        sizes = np.zeros(max_clusters, np.int64)
        search = SearchState(drawn, bounds, f, np.full(labels.size, _NO_CLUSTER), sizes, overlaps, scratch)
        loss = _minimise_loss(search, labels.astype(np.int64), rng.permutation(labels.size))
        results.append((loss, search.labels))
    return np.unique(min(results, key=lambda result: result[0])[1], return_inverse=True)[1][items]


def find_separated_pairs(partitions: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Return a mask, by pair of clusters of `best`, of the pairs that `partitions` keep apart.

    Two clusters are kept apart if rows across them co-cluster far less often than rows within either.
    """
    sizes = np.bincount(best)
    pair_counts = np.zeros((sizes.size, sizes.size))
    for labels in partitions.astype(np.int64):
        overlaps = _count_overlaps(labels, best).astype(float)
        pair_counts += overlaps.T @ overlaps - np.diag(sizes)
    possible_pairs = np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    coclustering = pair_counts / (len(partitions) * possible_pairs)
    # A singleton has no pairs, so it is held to the standard of the least cohesive cluster.
    within = coclustering.diagonal()
    within = np.where(sizes > 1, within, within[sizes > 1].min(initial=1))
    is_separated = coclustering < _MAX_SEPARATION_RATIO * np.minimum.outer(within, within)
    np.fill_diagonal(is_separated, False)
    return is_separated


def _count_overlaps(labels: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Return the contingency table of a drawn partition (rows) and the best one (columns)."""
    column_count = best.max() + 1
    counts = np.bincount(labels * column_count + best, minlength=(labels.max() + 1) * column_count)
    return counts.reshape(-1, column_count)


def compute_certainty(partitions: np.ndarray, best: np.ndarray, items: np.ndarray) -> np.ndarray:
    """For each row, the share of draws that put it in the counterpart of its cluster.

    Two clusters, one best and one drawn, are counterparts if each shares more rows with the other than
    with any third. Equal rows get their average.
    """
    hits = np.zeros(best.size)
    for labels in partitions.astype(np.int64):
        overlaps = _count_overlaps(labels, best)
        hits += (overlaps.argmax(axis=0)[best] == labels) & (overlaps.argmax(axis=1)[labels] == best)
    return (np.bincount(items, hits) / np.bincount(items))[items] / len(partitions)


def _minimise_loss(search: SearchState, initial_labels: np.ndarray, order: np.ndarray) -> float:
    """Fill `search.labels`, starting from `initial_labels`, until no move helps. Return the loss."""
    loss = _reassign_items(search, order, initial_labels, 1)
    no_labels = np.full(order.size, _NO_CLUSTER)
    # With many rows, boundaries creep for many passes, by far less than the loss's Monte Carlo error.
    tolerance = (len(search.drawn) / 5000) ** 2
    while True:
        previous_loss = loss
        loss += _reassign_items(search, order, no_labels, 1)
        for cluster in np.flatnonzero(search.sizes):
            labels = search.labels.copy()
            members = order[labels[order] == cluster]
            change = _reassign_items(search, members, no_labels, order.size)
            if change < 0:
                loss += change
            else:
                _reassign_items(search, members, labels, 1)
        if loss > previous_loss - tolerance:
            return loss


@compile_kernel
def _reassign_items(search: SearchState, items: np.ndarray, targets: np.ndarray, block_size: int) -> float:
    """Remove `block_size` of the `items` at a time, and add them again. Return the change in loss.

    An item joins the cluster `targets[item]`, or its best cluster if that is _NO_CLUSTER.
    """
    change = 0.0
    for start in range(0, items.size, block_size):
        block = items[start : start + block_size]
        for item in block:
            if search.labels[item] != _NO_CLUSTER:
                change += _update_membership(search, item, search.labels[item], _REMOVE)
        for item in block:
            cluster = _find_best_cluster(search, item) if targets[item] == _NO_CLUSTER else targets[item]
            change += _update_membership(search, item, cluster, _ADD)
    return change


@inline_kernel
def _find_best_cluster(search: SearchState, item: int) -> int:
    """Return the cluster, occupied or the first empty one, that `item` joins with the least loss."""
    candidates, gains, label_counts = search.scratch
    f = search.f
    candidate_count = 0
    has_empty = False
    for cluster in range(search.sizes.size):
        if search.sizes[cluster] or not has_empty:
            has_empty |= search.sizes[cluster] == 0
            candidates[candidate_count] = cluster
            gains[candidate_count] = 0.0
            candidate_count += 1

    drawn = search.drawn[search.bounds[item] : search.bounds[item + 1]]
    row_count, draw_count = drawn.shape
    for draw in range(draw_count):
        for row in range(row_count):  # equal rows may lie in different clusters of a draw
            label_counts[drawn[row, draw]] += 1
        for row in range(row_count):
            label = drawn[row, draw]
            count = label_counts[label]
            if count:
                label_counts[label] = 0
                for i in range(candidate_count):
                    overlap = np.uint32(search.overlaps[draw, label, candidates[i]])
                    gains[i] += f[overlap + count] - f[overlap]

    best = 0
    min_cost = np.inf
    for i in range(candidate_count):
        size = search.sizes[candidates[i]]
        cost = f[size + row_count] - f[size] - 2 * gains[i] / draw_count
        if cost < min_cost - 1e-12:
            best = int(np.int64(candidates[i]))
            min_cost = cost
    return best


@shared_kernel
def _update_membership(search: SearchState, item: int, cluster: int, sign: np.int64) -> float:
    """Add `item` to `cluster` or remove it, according to `sign`. Return the change in loss."""
    shared = 0.0
    size = search.sizes[cluster]
    f = search.f
    for row in range(search.bounds[item], search.bounds[item + 1]):
        search.sizes[cluster] += sign
        for draw in range(search.drawn.shape[1]):
            overlap = search.overlaps[draw, search.drawn[row, draw], cluster]
            search.overlaps[draw, search.drawn[row, draw], cluster] = overlap + sign
            shared += f[overlap + sign] - f[overlap]
    search.labels[item] = cluster
    return float(f[search.sizes[cluster]] - f[size] - 2 * shared / search.drawn.shape[1])
