"""The draws of several anchors, and their weights under a target prior."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ..distributions import InverseGamma, get_representative_variance
from ..model.observations import Observations
from ..model.prior import Prior
from ..posterior.assembly import build_sampler
from .anchors import Anchor
from .mbar import Mbar
from .prior_density import AtomStatistics, PriorDensity, integrate_last_axis

_CELL_WIDTH = 0.08  # in the log of the atoms' sum of squares
_MIN_BATCH_COUNT = 8  # for each anchor
_MIN_K_SD = 0.25  # an almost constant K is held to the absolute error that this sd would allow
_MAX_CACHED_DISCOUNTS = 32
# How far a target may lie beyond an anchor in each of its coordinates, and still count as bracketed.
_COORDINATE_MARGINS = np.array([1.0, 0.8, 0.15, 1.0, 1.0])
_DISCOUNT_PER_LOG_CONCENTRATION = 0.2  # a finite mixture's small concentration favours small clusters too


class Moments(NamedTuple):
    mean: float
    sd: float
    mcse: float


class Weighting(NamedTuple):
    """The pool under one target prior."""

    density: PriorDensity
    weights: np.ndarray  # by draw; they sum to 1
    moments: dict[str, Moments]  # of K and, where the model has them, of log v² and the slopes
    ess: float  # the least effective sample size: of the weights, and of each of `moments`
    is_bracketed: bool  # by anchors that favour fewer clusters and more clusters, and overlap with it


class Pool:
    """The draws of `anchors`, for the rows `data`. It is immutable, so threads can share it.

    `previous` is a pool of the first anchors, whose solution is the starting point.
    """

    def __init__(
        self, data: Observations, anchors: Sequence[Anchor], chain_count: int, previous: Pool | None = None
    ) -> None:
        self.data = data
        self.anchors = tuple(anchors)
        # A stuck chain would distort every normalizer. An anchor that took its whole budget has no successor.
        usable = [one for one in anchors if one.request.draws >= one.budget or not one.has_stuck_chain]
        self._has_usable_anchors: bool = bool(usable)
        anchors = self._pooled_anchors = usable or self.anchors
        if previous is not None and not previous._has_usable_anchors:
            previous = None
        self.replicate_count = max(chain_count, 2)
        parts = [anchor.draws for anchor in anchors]
        self.trace = np.concatenate([part.trace for part in parts])
        self.offsets = np.concatenate([part.offsets for part in parts])
        self.k = np.ascontiguousarray(self.trace["k"])
        self._counts = np.array([part.trace.size for part in parts])
        self._cluster_sizes = np.concatenate([part.cluster_sizes for part in parts])
        self._log_size_factors: dict[float, np.ndarray] = {}

        prior = anchors[0].request.prior
        parameters = build_sampler(data, prior).convert_trace(self.trace)
        monitored = {"k": self.k}
        if isinstance(prior.v2, InverseGamma):
            self._noise_statistics = np.array([np.log(parameters["v2"]), 1 / parameters["v2"]])
            monitored["log_v2"] = self._noise_statistics[0]
        monitored |= {name: parameters[name] for name in data.rows.slope_names}
        self._monitored_names = list(monitored)
        self._monitored_values = np.array(list(monitored.values()), dtype=float)

        scales = prior.scales or 1
        self._data_variance = float(np.mean((data.residual_sds / scales) ** 2))
        sum_of_squares = np.concatenate([part.sum_of_squares for part in parts])
        self._group_cells(prior, sum_of_squares, parameters.get("mu", np.zeros(self.k.size)))
        densities = [PriorDensity(anchor.request.prior, data.n, self._cells) for anchor in anchors]
        pairs = [(anchor.request.prior, density) for anchor, density in zip(anchors, densities, strict=True)]
        self._anchor_coordinates = np.array([self.compute_coordinates(*pair) for pair in pairs])
        log_densities = np.array([self._compute_log_densities(*pair) for pair in pairs])
        # A density's constant factor depends on the cells, so fix it at the anchor's first draw.
        log_densities -= log_densities[range(len(anchors)), np.cumsum(self._counts) - self._counts, None]
        self._mbar: Mbar = Mbar(
            log_densities,
            self._counts,
            chain_count * math.ceil(_MIN_BATCH_COUNT / chain_count),
            np.empty(0) if previous is None else previous._mbar.log_normalizers,
        )

    def compute_weighting(self, prior: Prior) -> Weighting:
        density = PriorDensity(prior, self.data.n, self._cells)
        log_weights = self._compute_log_densities(prior, density) - self._mbar.log_mixture_densities
        weights = integrate_last_axis(log_weights)[1]
        weights /= weights.sum()

        means = self._monitored_values @ weights
        deviations = self._monitored_values - means[:, None]
        residuals = deviations * weights
        variances = np.einsum("ij,ij->i", residuals, deviations)
        error_variances = self._mbar.compute_variances(residuals)
        moments = map(Moments._make, np.array([means, variances**0.5, error_variances**0.5]).T.tolist())
        variances[0] = max(variances[0], _MIN_K_SD**2)
        ess = 1 / max(weights @ weights, np.max(error_variances / np.maximum(variances, 1e-300)))

        anchors = self._anchor_coordinates[self._mbar.find_connected_anchors(weights)]
        distances = anchors - self.compute_coordinates(prior, density)
        is_bracketed = bool(np.all(distances <= 1, axis=1).any() and np.all(distances >= -1, axis=1).any())
        is_bracketed &= self._has_usable_anchors
        named_moments = dict(zip(self._monitored_names, moments, strict=True))
        return Weighting(density, weights, named_moments, max(float(ess), 1), is_bracketed)

    def compute_coordinates(self, prior: Prior, density: PriorDensity) -> np.ndarray:
        """Return coordinates of `prior`, in units of their margins, that grow as it favours more clusters.

        Weights cannot reveal a mode that no anchor visited, so a target also needs anchors on both sides.
        """
        log_odds = density.log_densities[-1] - density.log_densities[-2]
        log_shrinkage = -math.log1p(self._data_variance / get_representative_variance(prior.tau2))
        noise = prior.v2 if isinstance(prior.v2, InverseGamma) else InverseGamma(1, 1)
        discount = prior.sigma - _DISCOUNT_PER_LOG_CONCENTRATION * math.log(
            prior.dirichlet_concentration or 1
        )
        coordinates = [log_odds, log_shrinkage, discount, math.log(noise.shape), -math.log(noise.scale)]
        return np.array(coordinates) / _COORDINATE_MARGINS

    def resample_indices(self, weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return replicates × `count` draw indices, by systematic resampling within each replicate."""
        rows = []
        for indices, factors in self._replicates:
            cumulative = np.cumsum(weights[indices] * factors)
            levels = (rng.permutation(count) + rng.random()) / count
            rows.append(indices[np.searchsorted(cumulative, levels * cumulative[-1])])
        return np.array(rows)

    def get_partitions(self, indices: np.ndarray) -> np.ndarray:
        """Return the labels of the draws at `indices`."""
        partitions = np.empty((indices.size, self.data.n), np.min_scalar_type(self.k.max()))
        ends = np.cumsum(self._counts)
        anchor_indices = np.searchsorted(ends, indices, side="right")
        for index, anchor in enumerate(self._pooled_anchors):
            is_selected = anchor_indices == index
            partitions[is_selected] = anchor.draws.partitions[indices[is_selected] - ends[index]]
        return partitions

    @cached_property
    def _replicates(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each replicate, its draws in order of cell, and the factors on their weights."""
        replicates, factors = self._mbar.split_replicates(self.replicate_count)
        order = np.argsort(self.cell_indices, kind="stable")
        members = [order[replicates[order] == index] for index in range(self.replicate_count)]
        return [(indices, factors[indices]) for indices in members]

    def _group_cells(self, prior: Prior, sum_of_squares: np.ndarray, mu: np.ndarray) -> None:
        """Group draws whose `AtomStatistics` nearly agree, so that a prior is integrated once for each group.

        Two more cells, with one typical cluster and with two, give the prior odds for the coordinates.
        """
        squared_offsets = self.offsets**2
        offset_unit = prior.coefficients[0].var if prior.coefficients else 1
        min_sum_of_squares = 1e-9 * np.median(sum_of_squares) + 1e-300
        keys = self.k
        typical_mu = np.median(mu)
        for values in (
            np.log(sum_of_squares + min_sum_of_squares),
            np.log1p(squared_offsets / offset_unit),
            np.arcsinh((mu - typical_mu) / np.sqrt(self._data_variance + 1e-300)),
        ):
            bins = np.floor(values / _CELL_WIDTH).astype(np.int64)
            keys = keys * (np.ptp(bins) + 1) + bins - bins.min()
        _, first_draws, self.cell_indices, counts = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        typical_square = self._data_variance * self.data.dimensions
        self._cells = AtomStatistics(
            np.append(self.k[first_draws], [1, 2]),
            np.append(np.bincount(self.cell_indices, sum_of_squares) / counts, [0, 2 * typical_square]),
            np.append(np.bincount(self.cell_indices, squared_offsets) / counts, [0, 0]),
            np.append(np.bincount(self.cell_indices, mu) / counts, [typical_mu] * 2),
        )

    def _compute_log_densities(self, prior: Prior, density: PriorDensity) -> np.ndarray:
        log_densities = density.log_densities[self.cell_indices]
        if isinstance(prior.v2, InverseGamma):
            log_densities -= np.array([prior.v2.shape, prior.v2.scale]) @ self._noise_statistics
        if prior.signed_discount:
            log_densities += self._compute_log_size_factors(prior.signed_discount)
        return log_densities

    def _compute_log_size_factors(self, sigma: float) -> np.ndarray:
        """Return the log of ∏ (1 − σ)…(size − 1 − σ) over each draw's clusters, relative to σ = 0."""
        factors = self._log_size_factors.get(sigma)
        if factors is None:
            sizes = np.arange(1, self.data.n + 1)
            table = special.gammaln(sizes - sigma) - special.gammaln(1 - sigma) - special.gammaln(sizes)
            factors = np.add.reduceat(table[self._cluster_sizes - 1], np.cumsum(self.k) - self.k)
            if len(self._log_size_factors) >= _MAX_CACHED_DISCOUNTS:
                self._log_size_factors.clear()
            self._log_size_factors[sigma] = factors
        return factors
