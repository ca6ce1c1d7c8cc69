"""The components of the posterior predictive mixture, and the density of new rows under each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ..mcmc.chain import Draws
from ..mcmc.rao_blackwell import ClusterPosteriors
from ..mcmc.sampler import Sampler
from ..model.observations import Observations
from .mixtures import extract_slopes
from .summaries import compute_cluster_posteriors

_DRAW_COUNT = 2000
_MAX_LABELS = 4_000_000  # draws × groups
_NODE_COUNT = 61  # of the quadrature over a new cluster's atom
_MAX_NEWTON_STEPS = 50


@dataclass(frozen=True, eq=False)
class Components:
    """For each of some draws, its occupied clusters and then a new one.

    With counts, an occupied cluster's atom is an exact draw with no variance, since its posterior is not
    normal. Every other atom is integrated out.
    """

    data: Observations  # the rows of the fit
    clusters: ClusterPosteriors
    slopes: np.ndarray  # components × p
    indices: np.ndarray  # draws × groups: the component that holds each group
    is_new: np.ndarray

    @classmethod
    def from_chains(cls, data: Observations, sampler: Sampler, chains: list[Draws]) -> Components:
        count = int(np.clip(_MAX_LABELS // data.group_count, 64, _DRAW_COUNT))
        parts = [chain.thin_partitions(count // len(chains)) for chain in chains]
        trace = np.concatenate([part.trace[part.partition_indices] for part in parts])
        labels = np.concatenate([part.partitions for part in parts])
        draws = Draws(trace, np.arange(trace.size), labels, chains[0].move_counters)
        clusters = compute_cluster_posteriors(sampler, draws)
        counts = trace["k"] + 1
        is_new = np.isin(np.arange(counts.sum()), counts.cumsum() - 1)
        if data.link.is_count:
            sds = np.sqrt(clusters.mean_variance_ratios * clusters.scale_matrices[:, 0, 0])
            clusters.means[~is_new, 0] += (sds * clusters.atom_scores)[~is_new]
            clusters.mean_variance_ratios[~is_new] = 0
        return cls(
            data=data,
            clusters=clusters._replace(weights=clusters.weights / clusters.weights.sum()),
            slopes=extract_slopes(sampler, trace).repeat(counts, axis=0),
            indices=labels + (counts.cumsum() - counts)[:, None],
            is_new=is_new,
        )

    @cached_property
    def atom_variances(self) -> np.ndarray:
        """Components × d."""
        return self.clusters.mean_variance_ratios[:, None] * self._diagonals

    def get_noise_variances(self, se: np.ndarray) -> np.ndarray:
        """Return v², or with known errors the square of `se`, in a shape that broadcasts with components."""
        return self._diagonals if self.data.se is None else np.atleast_2d(se**2)

    def compute_log_densities(self, y: np.ndarray, design: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return, by component, the joint log density of rows `y` (m × d) that share one atom."""
        if np.isfinite(self.clusters.dfs[0]):
            return self._compute_student_log_densities(y[0])
        eta = self.clusters.means + self.slopes @ design.T
        variances = self.atom_variances[:, 0]
        if not self.data.link.is_count:
            noise_variances = np.broadcast_to(self.get_noise_variances(sizes), eta.shape)
            return _integrate_normal_atom(y[:, 0] - eta, noise_variances, variances)
        log_densities = self.data.link.compute_log_density(y[:, 0], sizes, eta).sum(axis=1)
        log_densities[self.is_new] = self._integrate_count_atom(
            y[:, 0], sizes, eta[self.is_new], variances[self.is_new]
        )
        return log_densities

    @property
    def _diagonals(self) -> np.ndarray:
        return np.diagonal(self.clusters.scale_matrices, axis1=1, axis2=2)

    @cached_property
    def _student_factors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each component's whitening matrix and log normalizing constant."""
        clusters = self.clusters
        d = self.data.dimensions
        dfs = clusters.dfs
        roots = np.linalg.cholesky(
            (1 + clusters.mean_variance_ratios)[:, None, None] * clusters.scale_matrices
        )
        log_constants = (
            special.gammaln((dfs + d) / 2) - special.gammaln(dfs / 2) - d / 2 * np.log(np.pi * dfs)
        )
        return np.linalg.inv(roots), log_constants - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)

    def _compute_student_log_densities(self, point: np.ndarray) -> np.ndarray:
        whitening, log_constants = self._student_factors
        dfs = self.clusters.dfs
        scores = np.einsum("cij,cj->ci", whitening, point - self.clusters.means)
        return log_constants - (dfs + point.size) / 2 * np.log1p(np.einsum("ci,ci->c", scores, scores) / dfs)

    def _integrate_count_atom(
        self, y: np.ndarray, sizes: np.ndarray, eta: np.ndarray, variances: np.ndarray
    ) -> np.ndarray:
        """Return log ∫ p(y | `eta` + u) N(u | 0, `variances`) du, for each row of `eta`.

        The nodes are spaced as sinh around the mode, so they resolve both a narrow likelihood and a wide base
        on the side where the likelihood is flat.
        """
        link = self.data.link
        modes = link.estimate_eta(y.sum(), sizes.sum())[0] - eta.mean(axis=1)
        for _ in range(_MAX_NEWTON_STEPS):
            totals, curvatures = (
                part.sum(axis=1) for part in link.compute_moments(sizes, eta + modes[:, None])
            )
            precisions = curvatures + 1 / variances
            steps = np.clip((y.sum() - totals - modes / variances) / precisions, -1, 1)
            modes += steps
            if np.all(steps**2 * precisions < 0.01):
                break
        widths = np.minimum(precisions**-0.5, 1)
        spacings = 2 * np.arcsinh(8 * np.sqrt(variances) / widths) / (_NODE_COUNT - 1)
        log_terms = []
        for node in np.arange(_NODE_COUNT) - _NODE_COUNT // 2:
            shifts = modes + widths * np.sinh(node * spacings)
            log_likelihoods = link.compute_log_density(y, sizes, eta + shifts[:, None]).sum(axis=1)
            log_terms.append(log_likelihoods - shifts**2 / (2 * variances) + np.log(np.cosh(node * spacings)))
        return special.logsumexp(log_terms, axis=0) + np.log(
            widths * spacings / np.sqrt(2 * np.pi * variances)
        )


def _integrate_normal_atom(
    residuals: np.ndarray, noise_variances: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """Return the log density of each row of `residuals`, whose entries share a N(0, `variances`) term."""
    precisions = np.sum(1 / noise_variances, axis=1)
    means = np.sum(residuals / noise_variances, axis=1) / precisions
    within = np.sum(
        (residuals - means[:, None]) ** 2 / noise_variances + np.log(2 * np.pi * noise_variances), axis=1
    )
    return -0.5 * (within + means**2 / (variances + 1 / precisions) + np.log1p(variances * precisions))
