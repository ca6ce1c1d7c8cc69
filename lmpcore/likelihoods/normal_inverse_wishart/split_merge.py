"""Split–merge moves by sequential allocation (Dahl and Newcomb 2022), with X and Σ integrated out.

Two anchor rows are drawn. If they share a cluster, each starts one side of a split, and the other members are
allocated in a random order by their predictive densities. Otherwise their clusters are merged, and the same
calculation gives the probability of the reverse split.
"""

import math

import numpy as np

from ...jit import inline_kernel
from ...mcmc.interfaces.partition_prior import (
    compute_cluster_weight,
    compute_log_eppf_size_factor,
    compute_new_cluster_weight,
)
from ...mcmc.metropolis import accept_proposal, record_outcome
from ...mcmc.numerics import fast_exp, fast_log
from ...mcmc.random_variates import draw_index, draw_other_index
from ...mcmc.state import drop_empty_clusters, replace_label
from .statistics import (
    NormalInverseWishartData,
    WishartModel,
    WishartState,
    add_to_statistics,
    compute_log_marginal_likelihood,
    get_degrees_of_freedom,
    get_prior_scale,
)

_MAX_LOG_ODDS = 600.0  # prevents overflow
_MIN_PRODUCT = 1e-30  # prevents underflow


@inline_kernel
def propose_split_or_merge(model: WishartModel, state: WishartState, rng: np.random.Generator) -> bool:
    """Make one proposal from current sufficient statistics. Return whether it was accepted.

    An accepted proposal leaves the statistics out of date.
    """
    first_anchor = draw_index(state.labels.size, rng)
    second_anchor = draw_other_index(first_anchor, state.labels.size, rng)
    cluster = int(np.int64(state.labels[first_anchor]))
    other = int(np.int64(state.labels[second_anchor]))
    k = state.parameters[0].k
    counters = state.move_counters[0]

    # A merge is accepted if the log probability of the reverse split exceeds this threshold. That starts
    # at 0 and decreases with each allocated row, so most merges are rejected early.
    threshold = -math.inf
    if cluster != other:
        _pool_statistics(state, cluster, other, k)
        threshold = _compute_log_split_ratio(model, state, k, cluster, other, k - 1)
        threshold -= rng.standard_exponential()
        if not threshold < 0:
            return record_outcome(counters.merge, False)

    _list_members(state, first_anchor, second_anchor)
    d = model.likelihood.y.shape[0]
    if d == 1:  # a constant number of coordinates lets the compiler remove the loops over them
        log_proposal = _allocate_sides(model, state, int(np.int64(1)), threshold, rng)
    elif d == 2:
        log_proposal = _allocate_sides(model, state, int(np.int64(2)), threshold, rng)
    else:
        log_proposal = _allocate_sides(model, state, d, threshold, rng)

    if cluster == other:
        log_ratio = _compute_log_split_ratio(model, state, cluster, k, k + 1, k) - log_proposal
        accepted = record_outcome(counters.split, accept_proposal(log_ratio, rng))
        if accepted:
            _split_cluster(state, cluster)
    else:
        accepted = record_outcome(counters.merge, log_proposal > threshold)
        if accepted:
            _merge_clusters(model, state, cluster, other)
    return accepted


@inline_kernel
def _split_cluster(state: WishartState, cluster: int) -> None:
    sizes = state.sizes
    k = state.parameters[0].k
    for i in range(sizes[cluster]):
        state.labels[state.workspace.members[i]] = k if state.workspace.sides[i] else cluster
    sizes[cluster] = sizes[k]
    sizes[k] = sizes[k + 1]
    state.parameters[0].k += 1


@inline_kernel
def _merge_clusters(model: WishartModel, state: WishartState, cluster: int, other: int) -> None:
    replace_label(state.labels, other, cluster)
    state.sizes[cluster] += state.sizes[other]
    state.sizes[other] = 0
    drop_empty_clusters(model, state, state.parameters[0].k)


@inline_kernel
def _compute_log_split_ratio(
    model: WishartModel, state: WishartState, union: int, first: int, second: int, merged_count: int
) -> float:
    """Return the log posterior odds of `first` and `second` against `union`, one of `merged_count`."""
    log_ratio = math.log(compute_new_cluster_weight(model.partition_prior, state.parameters[0], merged_count))
    for cluster in (first, second, union):
        size = state.sizes[cluster]
        log_factor = compute_log_eppf_size_factor(model.partition_prior, size)
        log_factor += compute_log_marginal_likelihood(model, state, cluster, size)
        log_ratio += -log_factor if cluster == union else log_factor
    return log_ratio


@inline_kernel
def _pool_statistics(state: WishartState, first: int, second: int, union: int) -> None:
    means = state.workspace.means
    scatters = state.workspace.scatters
    sizes = state.sizes
    sizes[union] = sizes[first] + sizes[second]
    fraction = sizes[second] / sizes[union]
    for a in range(means.shape[1]):
        difference = means[second, a] - means[first, a]
        means[union, a] = means[first, a] + fraction * difference
        for b in range(a + 1):
            between = sizes[first] * fraction * difference * (means[second, b] - means[first, b])
            scatters[union, a, b] = scatters[first, a, b] + scatters[second, a, b] + between


@inline_kernel
def _list_members(state: WishartState, first_anchor: int, second_anchor: int) -> None:
    """Fill `members` with the anchors, and then the other members of their clusters."""
    members = state.workspace.members
    labels = state.labels
    first_label = labels[first_anchor]
    second_label = labels[second_anchor]
    members[0] = first_anchor
    members[1] = second_anchor
    count = np.uint64(2)
    for row in range(labels.size):
        members[count] = row  # branchless: the next row overwrites one that is not a member
        is_member = (labels[row] == first_label) | (labels[row] == second_label)
        count += np.uint64(is_member & (row != first_anchor) & (row != second_anchor))


@inline_kernel
def _allocate_sides(
    model: WishartModel, state: WishartState, d: int, threshold: float, rng: np.random.Generator
) -> float:
    """Return the log proposal probability of a split, stopping early once it is below `threshold`.

    The `members`, which have `d` coordinates, are shuffled as they are allocated. Their sides are drawn if
    the anchors share a cluster, and are read from the labels otherwise. The sides' statistics go to the
    spare clusters k and k + 1.
    """
    data = model.likelihood
    workspace = state.workspace
    members = workspace.members
    k = state.parameters[0].k
    first_label = state.labels[members[0]]
    second_label = state.labels[members[1]]
    is_split = first_label == second_label
    member_count = state.sizes[first_label] + (0 if is_split else state.sizes[second_label])
    for side in range(2):
        _reset_side(model, state, d, k + side, members[side])
        workspace.sides[side] = side
    # The probability is exp(log_probability) × product, which saves a logarithm for most rows.
    log_probability = 0.0
    product = 1.0
    min_product = max(math.exp(threshold), _MIN_PRODUCT)
    for position in range(2, member_count):
        index = position + draw_index(member_count - position, rng)
        row = members[index]
        members[index] = members[position]
        members[position] = row
        uniform = rng.random()
        first_growth = _compute_growth(data, state, d, k, row)
        second_growth = _compute_growth(data, state, d, k + 1, row)
        first_log_growth = fast_log(first_growth)
        second_log_growth = fast_log(second_growth)
        log_odds = _compute_log_side_density(data, state, k, first_log_growth)
        log_odds -= _compute_log_side_density(data, state, k + 1, second_log_growth)
        prior_odds = compute_cluster_weight(model.partition_prior, state.sizes[k])
        prior_odds /= compute_cluster_weight(model.partition_prior, state.sizes[k + 1])
        odds = prior_odds * fast_exp(min(max(log_odds, -_MAX_LOG_ODDS), _MAX_LOG_ODDS))  # of side 0
        is_second = uniform * (1 + odds) < 1 if is_split else state.labels[row] == second_label
        workspace.sides[position] = is_second
        if is_second:
            _add_to_side(data, state, d, k + 1, row, second_growth, second_log_growth)
        else:
            _add_to_side(data, state, d, k, row, first_growth, first_log_growth)
        product *= (1.0 if is_second else odds) / (1 + odds)
        if product < min_product:
            log_probability += math.log(product)
            product = 1.0
            if log_probability < threshold:
                break
            min_product = max(math.exp(threshold - log_probability), _MIN_PRODUCT)
    return log_probability + math.log(product)


# During allocation, a side's `whitening` holds the full matrix Ψ⁻¹, and its `whitened_means` holds Ψ⁻¹ × the
# current row's deviation. This Ψ only guides the proposal, so it omits the term from the prior mean.


@inline_kernel
def _reset_side(model: WishartModel, state: WishartState, d: int, cluster: int, anchor: int) -> None:
    """Make the row `anchor` the only member of `cluster`."""
    workspace = state.workspace
    state.sizes[cluster] = 1
    workspace.log_determinants[cluster] = 0.0
    for a in range(d):
        workspace.means[cluster, a] = model.likelihood.y[a, anchor]
        diagonal = get_prior_scale(model, state) + model.likelihood.rounding_variances[a]
        for b in range(d):
            workspace.scatters[cluster, a, b] = 0.0
            workspace.whitening[cluster, a, b] = 1 / diagonal if a == b else 0.0


@inline_kernel
def _compute_growth(
    data: NormalInverseWishartData, state: WishartState, d: int, cluster: int, row: int
) -> float:
    """Return the factor by which |Ψ| would grow if `row` joined `cluster`."""
    workspace = state.workspace
    distance = 0.0
    for a in range(d):
        product = 0.0
        for b in range(d):
            product += workspace.whitening[cluster, a, b] * (data.y[b, row] - workspace.means[cluster, b])
        workspace.whitened_means[cluster, a] = product
        distance += product * (data.y[a, row] - workspace.means[cluster, a])
    return float(1 + max(distance, 0.0) * (state.sizes[cluster] / (state.sizes[cluster] + 1)))


@inline_kernel
def _compute_log_side_density(
    data: NormalInverseWishartData, state: WishartState, cluster: int, log_growth: float
) -> float:
    size = state.sizes[cluster]
    constant = data.log_constants[size + 1] - data.log_constants[size]
    log_determinant = state.workspace.log_determinants[cluster]
    return float(constant - (log_determinant + get_degrees_of_freedom(data, size + 1) * log_growth) / 2)


@inline_kernel
def _add_to_side(
    data: NormalInverseWishartData,
    state: WishartState,
    d: int,
    cluster: int,
    row: int,
    growth: float,
    log_growth: float,
) -> None:
    """Add `row` to the statistics of `cluster`, and update Ψ⁻¹ by the Sherman–Morrison formula."""
    workspace = state.workspace
    size = state.sizes[cluster]
    gain = size / (size + 1) / growth
    for a in range(d):
        coefficient = gain * workspace.whitened_means[cluster, a]
        for b in range(a + 1):
            entry = workspace.whitening[cluster, a, b] - coefficient * workspace.whitened_means[cluster, b]
            workspace.whitening[cluster, a, b] = workspace.whitening[cluster, b, a] = entry
    add_to_statistics(data.y, workspace, cluster, size, row)
    workspace.log_determinants[cluster] += log_growth
    state.sizes[cluster] += 1
